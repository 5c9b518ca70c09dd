// A vector for any text, from a pretrained table that has a row for each of some pieces of words.
//
// The text is cut from the left, each time at the longest piece that the table has, as WordPiece
// does (Wu et al. 2016). A piece that opens a word is listed with a space before it. A word opens
// after, and at, each ASCII character that is no letter or digit.
//
//   vector(text) = scale * the mean of the rows of its pieces
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "features/feature_index.hpp"

namespace gugo::features {

class WordVectors {
 public:
  // `table` is (pieces, width) and belongs to the caller. Throws InputError if the sizes disagree.
  WordVectors(FeatureIndex pieces, std::span<const std::int8_t> table, int width, float scale);

  int width() const { return width_; }

  // Writes the vector of a text's kSearchable aspect. With no known piece, it is 0.
  void embed(std::string_view text, float* vector) const;

 private:
  struct Piece {
    std::int32_t number = -1;
    std::size_t size = 1;  // In bytes of the text.
  };

  Piece longest(Hash before, std::string_view text) const;

  FeatureIndex pieces_;
  std::span<const std::int8_t> table_;
  int width_;
  float scale_;
};

}  // namespace gugo::features
