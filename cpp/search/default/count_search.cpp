#include "search/default/count_search.hpp"

namespace gugo {
namespace {

constexpr int kQuickRounds = 10;
constexpr std::size_t kQuickWidth = 256;
constexpr std::size_t kMaxStates = std::size_t{1} << 22;  // on all squares together
constexpr std::size_t kMaxWidth = std::size_t{1} << 15;

}  // namespace

double CountSearch::run(const Board& board, Ranking& ranking, Deadline& deadline, Stats& stats) {
  board_ = &board;
  ranking_ = &ranking;
  deadline_ = &deadline;
  stats_ = &stats;
  chain_.load(board, deadline);
  const std::size_t widest =
      std::clamp<std::size_t>(kMaxStates / std::max(board.squares, board.labels), 4, kMaxWidth);
  double open = chain_.bound();
  const auto is_open = [&] { return open > ranking.cutoff() && !deadline.expired(); };
  // Each try prices the counts, finds a good labeling with a narrow beam, and prunes by it.
  const auto try_with = [&](int rounds, std::size_t most) {
    chain_.tune_prices(rounds, ranking, deadline);
    open = std::min(open, chain_.bound());
    for (std::size_t width = 4; is_open(); width *= 8) {
      open = std::min(open, pass(std::min(width, most)));
      if (width >= most) break;
    }
  };
  if (is_open()) try_with(kQuickRounds, std::min(kQuickWidth, widest));
  if (is_open()) try_with(CountedChain::kThorough, widest);
  return open;
}

// Of the states from `first` on that are alike, keeps as many as the ranking holds.
void CountSearch::merge(std::size_t first) {
  if (states_.size() - first < 2) return;
  table_.clear(states_.size() - first);
  std::size_t kept = first;
  for (std::size_t at = first; at < states_.size(); ++at) {
    const CountState state = states_[at];
    std::size_t alike = 0;
    int worst = -1;
    int& slot = table_.probe(states_, state, [&](int other) {
      if (alike++ == 0 || states_[other].value < states_[worst].value) worst = other;
    });
    if (alike < ranking_->capacity()) {
      slot = static_cast<int>(kept);
      states_[kept++] = state;
    } else if (state.value > states_[worst].value) {
      states_[worst] = state;
    }
  }
  states_.resize(kept);
}

// Keeps the `width` best states of each square. Returns a bound on the paths that it left out.
double CountSearch::pass(std::size_t width) {
  ++stats_->evaluations;
  const double floor = ranking_->cutoff();
  double dropped = kBan;
  states_.assign(1, chain_.start());
  std::size_t first = 0;
  for (int square = 0; square < board_->squares; ++square) {
    chain_.enter(square);
    const std::size_t end = states_.size();
    const auto keep = [&](const CountState& next) { states_.push_back(next); };
    vectorized([&] {
      for (std::size_t at = first; at < end; ++at) {
        const CountState from = states_[at];
        dropped = std::max(dropped, chain_.successors(from, static_cast<int>(at), floor, keep));
      }
    });
    if (deadline_->spend(8 * (end - first) * board_->labels)) return kInfinity;
    first = end;
    if (first == states_.size()) return dropped;
    merge(first);
    if (states_.size() - first <= width) continue;

    const auto cut = states_.begin() + first + width;
    std::ranges::nth_element(states_.begin() + first, cut, states_.end(), std::greater<>(),
                             &CountState::value);
    dropped = std::max(dropped, cut->value);
    states_.resize(first + width);
  }
  labels_.resize(board_->squares);
  for (; first < states_.size(); ++first) {
    int at = static_cast<int>(first);
    for (int square = board_->squares - 1; square >= 0; --square, at = states_[at].parent) {
      labels_[square] = states_[at].label;
    }
    ranking_->offer(labels_, chain_.score(labels_));
  }
  return dropped;
}

}  // namespace gugo
