#include "features/word_features.hpp"

#include <algorithm>
#include <utility>

#include "support/errors.hpp"

namespace gugo::features {

Template::Template(std::string prefix, std::vector<Reading> readings)
    : prefix_(std::move(prefix)), start_(Hash{}.then(prefix_)), readings_(std::move(readings)) {
  const auto known = [](const Reading& each) { return each.aspect >= 0 && each.aspect < kAspects; };
  if (readings_.empty() || !std::ranges::all_of(readings_, known) ||
      !std::ranges::is_sorted(readings_, {}, &Reading::offset)) {
    throw InputError(text("the readings of the template ", prefix_, " are not valid"));
  }
}

std::string Template::name(const Lexicon& lexicon, const std::int32_t* words) const {
  std::string name = prefix_;
  for (const Reading& reading : readings_) {
    if (&reading != readings_.data()) name += ' ';
    name += reading.of(lexicon, words[reading.offset - first()]).value_or("");
  }
  return name;
}

// A template that reads one word is looked up once for each distinct word, and any other for each
// square.
void number_words(NamedIndex& names, bool grow, std::span<const Template> templates,
                  const Lexicon& lexicon, const Words& words, std::int32_t* table) {
  constexpr std::int32_t kNotYet = -2;
  std::fill_n(table, templates.size() * words.numbers.size(), -1);
  std::vector<std::int32_t> by_word;
  for (const Template& pattern : templates) {
    const auto number = [&](const std::int32_t* read) {
      const std::optional<Hash> hash = pattern.hash(lexicon, read);
      const std::int32_t found = hash ? names.index.find(*hash) : -1;
      return hash && found < 0 && grow ? names.add(pattern.name(lexicon, read)) : found;
    };
    by_word.assign(lexicon.size(), kNotYet);
    for (std::size_t next = 1; next < words.starts.size(); ++next) {
      const std::int64_t start = words.starts[next - 1];
      const std::int64_t stop = words.starts[next];
      for (std::int64_t square = start; square < stop; ++square) {
        if (!pattern.fits(square - start, stop - start)) continue;
        const std::int32_t* read = &words.numbers[square + pattern.first()];
        std::int32_t& kept = by_word[*read];
        if (kept == kNotYet || pattern.first() != pattern.last()) kept = number(read);
        table[square] = kept;
      }
    }
    table += words.numbers.size();
  }
}

}  // namespace gugo::features
