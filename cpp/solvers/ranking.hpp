// The k best distinct labelings seen so far.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "support/errors.hpp"
#include "support/limits.hpp"

namespace gugo {

// A bound this close to a labeling's score is met.
inline constexpr double kTolerance = 1e-9;

struct Board;
class Deadline;

class Ranking {
 public:
  // Throws InputError if the board surely has so many legal labelings that `capacity` of them would
  // pass the limit. Where bans off the chain leave that open, `offer` throws once it is so.
  static void check_room(const Board& board, std::span<const int> legal, std::size_t capacity,
                         Deadline& deadline);

  // Labelings `slack` or more behind the best are not wanted; at -inf, any one labeling will do.
  void reset(std::size_t capacity, std::size_t length, double slack = kInfinity) {
    capacity_ = capacity;
    length_ = length;
    slack_ = slack;
    entries_.clear();
    if (!places_.empty()) places_ = decltype(places_)();
    cutoff_ = kBan;
  }

  void narrow(double slack) { slack_ = slack; }

  std::size_t size() const { return entries_.size(); }
  std::size_t capacity() const { return capacity_; }
  double slack() const { return slack_; }
  bool empty() const { return entries_.empty(); }
  bool full() const { return size() == capacity_; }
  double score(std::size_t rank) const { return entries_[rank].score; }
  double best() const { return empty() ? kBan : score(0); }
  std::span<const int> labels(std::size_t rank) const {
    return {storage_.data() + entries_[rank].at, length_};
  }

  // A labeling that scores no more than this can be ignored.
  double cutoff() const { return cutoff_; }

  // Returns whether it was kept. The same labeling must always come with the same score.
  bool offer(std::span<const int> labeling, double value) {
    if (value == kBan || (full() && value <= entries_.back().score)) return false;
    const auto ties = std::ranges::equal_range(entries_, value, std::greater<>(), &Entry::score);
    const auto is_at = [&](std::size_t at) {
      return std::equal(labeling.begin(), labeling.end(), storage_.begin() + at);
    };
    const bool hashed = capacity_ > kMostUnhashed;
    std::uint64_t hash = 0;
    if (hashed) {
      for (const int label : labeling) hash = (hash + label + 1) * 0x9E3779B97F4A7C15ULL;
      const auto [first, last] = places_.equal_range(hash);
      if (std::any_of(first, last, [&](const auto& same) { return is_at(same.second); }))
        return false;
    } else if (std::ranges::any_of(ties, is_at, &Entry::at)) {
      return false;
    }
    const auto place = ties.end() - entries_.begin();
    std::size_t at = size() * length_;
    if (full()) {
      at = entries_.back().at;
      entries_.pop_back();
    } else if (at + length_ > kMaxTableEntries) {
      refuse();
    } else if (storage_.size() < at + length_) {
      storage_.resize(at + length_);
    }
    std::ranges::copy(labeling, storage_.begin() + at);
    if (hashed) places_.emplace(hash, at);
    entries_.insert(entries_.begin() + place, {value, at});
    cutoff_ = std::max(full() ? entries_.back().score + kTolerance : kBan, best() - slack_);
    return true;
  }

 private:
  // Up to this many, comparing a labeling with its ties is quicker than hashing it.
  static constexpr std::size_t kMostUnhashed = 32;

  [[noreturn]] static void refuse();

  struct Entry {
    double score;
    std::size_t at;
  };

  std::size_t capacity_ = 1;
  std::size_t length_ = 0;
  double slack_ = kInfinity;
  double cutoff_ = kBan;
  std::vector<Entry> entries_;  // best first
  std::vector<int> storage_;
  std::unordered_multimap<std::uint64_t, std::size_t> places_;  // by hash; some are stale
};

}  // namespace gugo
