#include "features/word_vectors.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/errors.hpp"

namespace gugo::features {
namespace {

constexpr std::size_t kLongestPiece = 48;  // In bytes: 16 letters of any script.

bool parts_words(unsigned char byte) {
  return byte < 0x80 && !(byte >= 'a' && byte <= 'z') && !(byte >= '0' && byte <= '9');
}

}  // namespace

WordVectors::WordVectors(FeatureIndex pieces, std::span<const std::int8_t> table, int width,
                         float scale)
    : pieces_(std::move(pieces)), table_(table), width_(width), scale_(scale) {
  if (width < 1 || std::ssize(table) != std::int64_t{width} * pieces_.size()) {
    throw InputError("the table of vectors needs a row for each piece");
  }
}

WordVectors::Piece WordVectors::longest(Hash before, std::string_view text) const {
  std::array<Hash, kLongestPiece> hashes;
  std::size_t size = 0;
  for (const char byte : text.substr(0, kLongestPiece)) {
    if (byte == ' ') break;
    before = hashes[size++] = before.then(byte);
  }
  for (; size > 0; --size) {
    if (const std::int32_t number = pieces_.find(hashes[size - 1]); number >= 0) {
      return {number, size};
    }
  }
  return {};
}

void WordVectors::embed(std::string_view text, float* vector) const {
  const int width = width_;
  std::fill_n(vector, width, 0.0F);
  const Hash inside;
  const Hash opening = inside.then(' ');
  float count = 0;
  for (std::size_t at = 0; at < text.size();) {
    const bool opens = at == 0 || parts_words(text[at - 1]) || parts_words(text[at]);
    Piece piece = longest(opens ? opening : inside, text.substr(at));
    if (piece.number < 0) piece = longest(opens ? inside : opening, text.substr(at));
    at += piece.size;
    if (piece.number < 0) continue;
    const std::int8_t* __restrict row = &table_[std::int64_t{piece.number} * width];
    for (int d = 0; d < width; ++d) vector[d] += static_cast<float>(row[d]);
    ++count;
  }
  const float factor = scale_ / std::max(count, 1.0F);
  for (int d = 0; d < width; ++d) vector[d] *= factor;
}

}  // namespace gugo::features
