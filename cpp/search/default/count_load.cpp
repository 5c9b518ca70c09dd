#include "search/default/count_load.hpp"

#include <bit>

namespace gugo {
namespace {

// On sharp scores Viterbi misses a few limits by one, which the lattice mends in microseconds.
constexpr int kManyCounts = 8;
constexpr std::int64_t kManyMisses = 8;

// The greatest sum of weight(count) over the counts that lie on one square.
template <class Weight>
int heaviest_square(const Board& board, const Weight& weight) {
  int sum = 0;
  std::vector<std::pair<int, int>> changes;
  for (const CountTerm& count : board.counts) {
    const int own = static_cast<int>(weight(count.clue->quota, count));
    if (count.end - count.begin == board.squares) {
      sum += own;
    } else if (own > 0) {
      changes.insert(changes.end(), {{count.begin, own}, {count.end, -own}});
    }
  }
  std::ranges::sort(changes);
  int most = sum;
  for (const auto& [square, change] : changes) most = std::max(most, sum += change);
  return most;
}

}  // namespace

int bits_of_counts(const Board& board) {
  return heaviest_square(board, [](const Quota& quota, const CountTerm& count) {
    const std::int64_t length = count.end - count.begin;
    const std::int64_t cap =
        quota.at_most < length ? quota.at_most : std::min(quota.at_least, length);
    return std::bit_width(static_cast<std::uint64_t>(cap));
  });
}

bool is_crowded(const Board& board, std::span<const int> labels) {
  const auto misses = [&](const Quota& quota, const CountTerm& count) {
    const std::int64_t used = count.count(labels);
    return std::clamp<std::int64_t>(std::max(used - quota.at_most, quota.at_least - used), 0,
                                    kManyMisses);
  };
  if (std::ssize(board.counts) < kManyCounts) return false;
  const int bits = bits_of_counts(board);
  if (board.factors.empty() && bits <= kListedBits) return false;
  return bits > kHopelessBits || heaviest_square(board, misses) >= kManyMisses;
}

}  // namespace gugo
