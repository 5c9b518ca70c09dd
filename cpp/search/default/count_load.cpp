#include "search/default/count_load.hpp"

#include <bit>

#include "clues/count.hpp"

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
  for_each_count(board.stateful, [&](const CountTerm& count) {
    const int own = static_cast<int>(weight(count));
    if (count.end - count.begin == board.squares) {
      sum += own;
    } else if (own > 0) {
      changes.insert(changes.end(), {{count.begin, own}, {count.end, -own}});
    }
  });
  std::ranges::sort(changes);
  int most = sum;
  for (const auto& [square, change] : changes) most = std::max(most, sum += change);
  return most;
}

}  // namespace

bool has_counts(const Board& board) {
  return std::ranges::any_of(board.stateful,
                             [](const auto& term) { return term.clue->as_count() != nullptr; });
}

bool is_priced_at_once(const Board& board) {
  return board.factors.empty() && board.stateful.size() < std::numeric_limits<Word>::digits &&
         !board.has_unpriced_states();
}

int bits_of_counts(const Board& board) {
  return heaviest_square(board, [](const CountTerm& count) {
    return std::bit_width(static_cast<unsigned>(count.cap()));
  });
}

bool is_crowded(const Board& board, std::span<const int> labels) {
  const auto misses = [&](const CountTerm& count) {
    const Quota& quota = count.clue->quota;
    const std::int64_t used =
        count.clue->count(labels.subspan(count.begin, count.end - count.begin));
    return std::clamp<std::int64_t>(std::max(used - quota.at_most, quota.at_least - used), 0,
                                    kManyMisses);
  };
  if (std::ssize(board.stateful) < kManyCounts) return false;
  const int bits = bits_of_counts(board);
  if (board.factors.empty() && bits <= kListedBits) return false;
  return bits > kHopelessBits || heaviest_square(board, misses) >= kManyMisses;
}

}  // namespace gugo
