// Each square's features, where squares are words. Python supplies the templates.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/feature_index.hpp"
#include "features/lexicon.hpp"

namespace gugo::features {

// One aspect of the word at `offset` from a square. An affix of k > 0 takes only its first k
// characters, and one of -k its last k; an aspect of no more than k characters has no such affix.
struct Reading {
  int aspect, affix, offset;

  std::optional<std::string_view> of(const Lexicon& lexicon, std::int32_t word) const {
    const std::string_view whole = lexicon.aspect(word, aspect);
    if (affix == 0) return whole;
    // Finds where the character after the prefix starts, or the first of the suffix.
    int wanted = affix > 0 ? affix + 1 : -affix;
    for (std::size_t step = 0; step < whole.size(); ++step) {
      const std::size_t at = affix > 0 ? step : whole.size() - 1 - step;
      const bool continues = (static_cast<unsigned char>(whole[at]) & 0xC0U) == 0x80U;
      if (continues || --wanted > 0 || at == 0) continue;
      return affix > 0 ? whole.substr(0, at) : whole.substr(at);
    }
    return std::nullopt;
  }
};

// A feature's name is the prefix and then the readings, with spaces between. A square has no
// feature of a template if any reading is missing, or lies outside its sequence.
class Template {
 public:
  // Throws InputError unless there are readings, of known aspects and in the order of the offsets.
  Template(std::string prefix, std::vector<Reading> readings);

  int first() const { return readings_.front().offset; }
  int last() const { return readings_.back().offset; }
  // Whether it has a feature on the square at `place` in a sequence of that length.
  bool fits(std::int64_t place, std::int64_t length) const {
    return place + first() >= 0 && place + last() < length;
  }

  // In these two, `words[0]` is the word at offset `first()`, and those after it follow.
  std::optional<Hash> hash(const Lexicon& lexicon, const std::int32_t* words) const {
    Hash hash = start_;
    for (const Reading& reading : readings_) {
      const auto part = reading.of(lexicon, words[reading.offset - first()]);
      if (!part) return std::nullopt;
      hash = (&reading == readings_.data() ? hash : hash.then(' ')).then(*part);
    }
    return hash;
  }
  std::string name(const Lexicon& lexicon, const std::int32_t* words) const;

 private:
  std::string prefix_;
  Hash start_;  // Of the prefix.
  std::vector<Reading> readings_;
};

// Sequences end to end.
struct Words {
  std::vector<std::int32_t> numbers;    // Each square's word, in a lexicon.
  std::vector<std::int64_t> starts{0};  // Each sequence's first square, then the end.
};

// Fills `table`, which is (templates, squares), with numbers from `names` and -1 for none. With
// `grow`, a new name is added.
void number_words(NamedIndex& names, bool grow, std::span<const Template> templates,
                  const Lexicon& lexicon, const Words& words, std::int32_t* table);

}  // namespace gugo::features
