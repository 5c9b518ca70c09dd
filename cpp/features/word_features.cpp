#include "features/word_features.hpp"

#include <algorithm>
#include <optional>

#include "support/errors.hpp"

namespace gugo::features {
namespace {

constexpr std::int32_t kNotLookedUp = -2;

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

}  // namespace

void number_words(FeatureIndex& index, bool grow, std::span<const Template> templates,
                  const Words& words, std::int32_t* table) {
  // What a template of one reading gives for each distinct word.
  std::vector<std::int32_t> known(check_words(templates, words) * templates.size(), kNotLookedUp);
  std::string name;
  const auto look_up = [&](const Template& pattern, std::int64_t square) -> std::int32_t {
    name = pattern.prefix;
    for (const auto [aspect, affix, offset] : pattern.readings) {
      const auto value = affix_of(words.aspects[aspect][words.types[square + offset]], affix);
      if (!value) return -1;
      (name += *value) += ' ';
    }
    name.pop_back();
    return index.number(name, grow);
  };
  for (std::size_t sequence = 1; sequence < words.starts.size(); ++sequence) {
    const std::int64_t start = words.starts[sequence - 1];
    const std::int64_t stop = words.starts[sequence];
    for (std::int64_t square = start; square < stop; ++square) {
      for (std::size_t column = 0; column < templates.size(); ++column, ++table) {
        const Template& pattern = templates[column];
        const std::int64_t first = square + pattern.readings.front().offset;
        if (first < start || square + pattern.readings.back().offset >= stop) {
          *table = -1;
        } else if (pattern.readings.size() > 1) {
          *table = look_up(pattern, square);
        } else {
          std::int32_t& number = known[words.types[first] * templates.size() + column];
          if (number == kNotLookedUp) number = look_up(pattern, square);
          *table = number;
        }
      }
    }
  }
}

}  // namespace gugo::features
