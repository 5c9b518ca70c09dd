// Numbers for the names of features, in the order in which they were added.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gugo::features {

// A hash table with linear probing over one string, so that opening a model allocates no name.
class FeatureIndex {
 public:
  // The names lie end to end in `text`. Throws InputError unless `ends` cut it into distinct ones.
  FeatureIndex(std::string_view text, std::span<const std::int64_t> ends);

  // A name that is not known gets the next number with `grow`, and is -1 without.
  std::int32_t number(std::string_view name, bool grow);

  const std::string& text() const { return text_; }
  std::span<const std::int64_t> ends() const { return std::span(bounds_).subspan(1); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t number = -1;
  };

  void make_room(std::size_t names);

  std::string text_;
  std::vector<std::int64_t> bounds_{0};
  std::vector<Slot> slots_;  // A power of two of them, at most half of them taken.
};

}  // namespace gugo::features
