#include "features/word_features.hpp"

#include <algorithm>
#include <optional>

#include "support/errors.hpp"

namespace gugo::features {
namespace {

std::optional<std::string_view> affix_of(std::string_view word, int affix) {
  if (affix == 0) return word;
  // Finds where the character after the prefix starts, or the first of the suffix.
  int wanted = affix > 0 ? affix + 1 : -affix;
  for (std::size_t step = 0; step < word.size(); ++step) {
    const std::size_t at = affix > 0 ? step : word.size() - 1 - step;
    const bool continues = (static_cast<unsigned char>(word[at]) & 0xC0U) == 0x80U;
    if (continues || --wanted > 0 || at == 0) continue;
    return affix > 0 ? word.substr(0, at) : word.substr(at);
  }
  return std::nullopt;
}

// Returns the number of distinct words.
std::size_t check_words(std::span<const Template> templates, const Words& words) {
  const std::size_t types = words.aspects.empty() ? 0 : words.aspects[0].size();
  bool valid = !words.starts.empty() && words.starts.front() == 0 &&
               words.starts.back() == std::ssize(words.types) &&
               std::ranges::is_sorted(words.starts);
  for (const auto& aspect : words.aspects) valid = valid && aspect.size() == types;
  for (const std::int32_t type : words.types) valid = valid && std::size_t(type) < types;
  for (const Template& each : templates) {
    valid = valid && !each.readings.empty() &&
            std::ranges::is_sorted(each.readings, {}, &Reading::offset);
    for (const Reading& reading : each.readings) {
      valid = valid && std::size_t(reading.aspect) < words.aspects.size();
    }
  }
  if (!valid) throw InputError("the templates, aspects, types and starts do not fit each other");
  return types;
}

// Adds the template's name for the words that `type_at(offset)` gives; an empty one if it has none.
template <class TypeAt>
void add_name(const Template& pattern, const Words& words, const TypeAt& type_at, Names& names) {
  const auto read = [&](const Reading& reading) {
    return affix_of(words.aspects[reading.aspect][type_at(reading.offset)], reading.affix);
  };
  if (std::ranges::all_of(pattern.readings,
                          [&](const Reading& each) { return read(each).has_value(); })) {
    std::string_view before = pattern.prefix;
    for (const Reading& reading : pattern.readings) {
      names.append(std::exchange(before, " "));
      names.append(read(reading).value_or(""));
    }
  }
  names.close();
}

// Calls `visit(square)` wherever all the template's readings lie in the square's sequence.
template <class Visit>
void for_each_fit(const Template& pattern, const Words& words, const Visit& visit) {
  const int before = std::max(0, -pattern.readings.front().offset);
  const int after = std::max(0, pattern.readings.back().offset);
  for (std::size_t next = 1; next < words.starts.size(); ++next) {
    const std::int64_t stop = words.starts[next] - after;
    for (auto square = words.starts[next - 1] + before; square < stop; ++square) visit(square);
  }
}

}  // namespace

// A template of one reading is looked up once for each distinct word, and any other for each
// square.
void number_words(FeatureIndex& index, bool grow, std::span<const Template> templates,
                  const Words& words, std::int32_t* table) {
  const std::size_t types = check_words(templates, words);
  std::fill_n(table, templates.size() * words.types.size(), -1);
  Names names;
  std::vector<std::int32_t> numbers;
  for (const Template& pattern : templates) {
    const bool single = pattern.readings.size() == 1;
    names.clear();
    if (single) {
      for (std::size_t type = 0; type < types; ++type) {
        add_name(pattern, words, [=](int /*offset*/) { return type; }, names);
      }
    } else {
      for_each_fit(pattern, words, [&](std::int64_t square) {
        add_name(pattern, words, [&](int offset) { return words.types[square + offset]; }, names);
      });
    }
    numbers.resize(names.size());
    index.number(names, grow, numbers.data());
    const int offset = pattern.readings[0].offset;
    std::size_t next = 0;
    for_each_fit(pattern, words, [&](std::int64_t square) {
      table[square] = numbers[single ? words.types[square + offset] : next++];
    });
    table += words.types.size();
  }
}

}  // namespace gugo::features
