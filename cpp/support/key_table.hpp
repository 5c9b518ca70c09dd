// Numbers distinct keys in the order that they come. A key is some words and a tag.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "support/inlining.hpp"

namespace gugo {

using Word = std::uint64_t;

class KeyTable {
 public:
  // Forgets all keys, and makes room for about `expected` of `words` words each.
  void reset(int words, std::size_t expected) {
    words_ = words;
    size_ = 0;
    resize(std::bit_ceil(std::max(kFewestSlots, 4 * expected)));
  }

  int size() const { return size_; }
  const Word* key(int id) const { return entries_.data() + offset(id); }

  // Starts a key as a copy of `from`, or as zeros. It may be changed until `intern`.
  Word* draft(const Word* from = nullptr) {
    Word* key = entries_.data() + offset(size_);
    key[0] = from != nullptr ? from[0] : 0;
    for (int k = 1; k < words_; ++k) key[k] = from != nullptr ? from[k] : 0;
    return key;
  }

  // The draft's number with this tag: `size()` before the call if it is new.
  int intern(int tag) {
    int& slot = slot_of_draft(tag);
    if (slot != kNone) return slot;
    slot = size_++;
    if (2 * static_cast<std::size_t>(size_) >= slots_.size()) grow();
    return size_ - 1;
  }
  // The same, but -1 if it is new.
  int find(int tag) { return slot_of_draft(tag); }

 private:
  static constexpr int kNone = -1;
  static constexpr std::size_t kFewestSlots = 32;

  std::size_t offset(int id) const { return static_cast<std::size_t>(id) * (words_ + 1); }

  void resize(std::size_t slots) {
    slots_.assign(slots, kNone);
    mask_ = slots - 1;
    shift_ = 64 - std::countr_zero(slots);
    const std::size_t room = offset(static_cast<int>(slots / 2) + 1);
    if (entries_.size() < room) entries_.resize(room);
  }

  GUGO_APART void grow() {
    resize(4 * slots_.size());
    for (int id = 0; id < size_; ++id) slot_of(key(id)) = id;
  }

  int& slot_of_draft(int tag) {
    entries_[offset(size_) + words_] = tag;
    return slot_of(key(size_));
  }

  // Nearly all keys are one word, and for those the loops below unroll.
  int& slot_of(const Word* wanted) {
    return words_ == 1 ? probe(wanted, 1) : probe(wanted, words_);
  }

  // Linear probing, from the top bits of a multiplicative hash.
  int& probe(const Word* wanted, int words) {
    constexpr Word kOdd = 0x9E3779B97F4A7C15ULL;
    Word hash = wanted[0] * kOdd;
    for (int k = 1; k <= words; ++k) hash = (std::rotl(hash, 32) + wanted[k]) * kOdd;
    for (std::size_t at = hash >> shift_;; at = (at + 1) & mask_) {
      if (slots_[at] == kNone) return slots_[at];
      const Word* held = entries_.data() + static_cast<std::size_t>(slots_[at]) * (words + 1);
      Word difference = 0;
      for (int k = 0; k <= words; ++k) difference |= held[k] ^ wanted[k];
      if (difference == 0) return slots_[at];
    }
  }

  int words_ = 1;
  int size_ = 0;
  int shift_ = 0;
  std::size_t mask_ = 0;
  std::vector<Word> entries_;  // each key's words and tag, then the draft's
  std::vector<int> slots_;     // at most half are taken
};

}  // namespace gugo
