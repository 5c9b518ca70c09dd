// Numbers for the names of features, in the order in which they were added.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/lanes.hpp"

namespace gugo::features {

// The 64-bit FNV-1a hash of a name, which may be given in parts. It stands for the name: among a
// million names, the chance that any two share one is 3 in 100 million. Saved models hold these, so
// the function never changes.
struct Hash {
  std::uint64_t bits = 0xCBF29CE484222325ULL;

  Hash then(char byte) const {
    return {(bits ^ static_cast<unsigned char>(byte)) * 0x100000001B3ULL};
  }
  Hash then(std::string_view part) const {
    Hash hash = *this;
    for (const char byte : part) hash = hash.then(byte);
    return hash;
  }
};

// A hash table with linear probing.
class FeatureIndex {
 public:
  FeatureIndex() { make_room(0); }
  // The names lie end to end in `text`. An empty one is withheld, and the next of `withheld` is its
  // hash. Throws InputError unless `ends` cut the text into distinct names.
  FeatureIndex(std::string_view text, std::span<const std::int64_t> ends,
               std::span<const std::uint64_t> withheld);

  std::int32_t size() const { return size_; }

  // The name's number, or -1.
  std::int32_t find(Hash hash) const { return slots_[place_of(hash)].number; }
  // A table outgrows the cache, so a run of names should ask for its slots before any is probed.
  void fetch(Hash hash) const { prefetch(&slots_[home_of(hash)]); }
  // The name's number. A new name gets the next.
  std::int32_t add(Hash hash);

  // Each name's hash, by number.
  void write_hashes(std::uint64_t* hashes) const;

 private:
  struct Slot {
    std::uint32_t low = 0, high = 0;  // In halves, so that a slot needs no padding.
    std::int32_t number = -1;

    Hash hash() const { return {std::uint64_t{high} << 32 | low}; }
  };

  std::size_t home_of(Hash hash) const { return (hash.bits * 0x9E3779B97F4A7C15ULL) >> shift_; }
  // The name's slot, or the free one that it would take.
  std::size_t place_of(Hash hash) const {
    std::size_t at = home_of(hash);
    while (slots_[at].number >= 0 && slots_[at].hash().bits != hash.bits) at = (at + 1) & last_;
    return at;
  }
  void make_room(std::size_t names);

  std::vector<Slot> slots_;  // A power of two of them, at most half of them taken.
  std::size_t last_ = 0;
  int shift_ = 0;
  std::int32_t size_ = 0;
};

// An index for training, which keeps the text of each name that is added to it.
struct NamedIndex {
  FeatureIndex index;
  std::string text;
  std::vector<std::int64_t> ends;

  std::int32_t add(std::string_view name);
};

}  // namespace gugo::features
