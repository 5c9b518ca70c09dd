// Numbers for the names of features, in the order in which they were added.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace gugo::features {

// Strings end to end.
class Names {
 public:
  void clear() {
    bounds_.resize(1);
    size_ = 0;
  }
  // Adds to the name that `close` will end.
  void append(std::string_view part) {
    if (size_ + part.size() > text_.size()) text_.resize(2 * (size_ + part.size()));
    for (char* out = text_.data() + std::exchange(size_, size_ + part.size());
         const char byte : part) {
      *out++ = byte;  // Parts are too short to repay a call to memcpy.
    }
  }
  void close() { bounds_.push_back(static_cast<std::int64_t>(size_)); }

  std::size_t size() const { return bounds_.size() - 1; }
  std::string_view operator[](std::size_t k) const {
    return {text_.data() + bounds_[k], text_.data() + bounds_[k + 1]};
  }
  std::string_view text() const { return {text_.data(), size_}; }
  std::span<const std::int64_t> ends() const { return std::span(bounds_).subspan(1); }

 private:
  std::vector<char> text_;
  std::size_t size_ = 0;
  std::vector<std::int64_t> bounds_{0};
};

// A hash table with linear probing over `Names`, so that opening a model allocates no name.
class FeatureIndex {
 public:
  // The names lie end to end in `text`. Throws InputError unless `ends` cut it into distinct ones.
  FeatureIndex(std::string_view text, std::span<const std::int64_t> ends);

  // Writes each name's number. One that is not known gets the next with `grow`, and is -1 without.
  // An empty name is always -1.
  void number(const Names& names, bool grow, std::int32_t* numbers);

  const Names& names() const { return names_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t number = -1;
  };

  Slot& slot_of(std::string_view name, std::uint32_t hash);
  void make_room(std::size_t names);

  Names names_;
  std::vector<Slot> slots_;  // A power of two of them, at most half of them taken.
};

}  // namespace gugo::features
