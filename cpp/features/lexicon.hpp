// Distinct words, each with the aspects that features read of it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "features/feature_index.hpp"

namespace gugo::features {

// As `aspects` in learn/features.py gives them, in UTF-8.
enum Aspect : std::uint8_t { kLower, kShape, kEnding, kForm, kCore, kSearchable, kAspects };
using Aspects = std::array<std::string, kAspects>;

// Gives the aspects of a word that is not ASCII, for which Unicode's tables are needed.
using AspectsOf = std::function<Aspects(std::string_view)>;

class Lexicon {
 public:
  Lexicon();

  // The word's number. A new word gets the next.
  std::int32_t add(std::string_view word, const AspectsOf& aspects_of) {
    const Hash hash = seed_.then(word);
    const std::int32_t number = index_.find(hash);
    return number >= 0 ? number : add_new(word, hash, aspects_of);
  }

  std::int32_t size() const { return index_.size(); }
  std::size_t bytes() const { return text_.size() + bounds_.size() * sizeof(std::size_t); }

  std::string_view aspect(std::int64_t word, int aspect) const {
    const std::size_t* bounds = &bounds_[word * kAspects + aspect];
    return {text_.data() + bounds[0], text_.data() + bounds[1]};
  }

 private:
  std::int32_t add_new(std::string_view word, Hash hash, const AspectsOf& aspects_of);

  Hash seed_;  // Unknown to whoever writes the text, so that no word can pose as another.
  FeatureIndex index_;
  Aspects newest_;
  std::string text_;  // The aspects of every word, end to end.
  std::vector<std::size_t> bounds_{0};
};

}  // namespace gugo::features
