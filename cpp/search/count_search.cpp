#include "search/count_search.hpp"

namespace gugo {
namespace {

constexpr std::size_t kUnpricedWidth = 128;
constexpr std::size_t kMaxStates = std::size_t{1} << 22;  // on all squares together
constexpr std::size_t kMaxWidth = std::size_t{1} << 15;

}  // namespace

double CountSearch::run(const Board& board, Ranking& ranking, Watch& watch, Stats& stats) {
  board_ = &board;
  ranking_ = &ranking;
  watch_ = &watch;
  stats_ = &stats;
  chain_.load(board, watch);
  const std::size_t widest =
      std::clamp<std::size_t>(kMaxStates / std::max(board.squares, board.labels), 4, kMaxWidth);
  double open = deepen(std::min(kUnpricedWidth, widest));
  if (open <= ranking.cutoff() || watch.expired()) return open;
  chain_.tune_prices(ranking, watch);
  open = std::min(open, chain_.bound());
  for (std::size_t width = 8; open > ranking.cutoff() && !watch.expired(); width *= 8) {
    open = std::min(open, pass(ranking.cutoff(), std::min(width, widest), false).dropped);
    if (width >= widest) break;
  }
  return open;
}

// Lowers the floor until enough paths get through, so that no state far below them is ever made.
double CountSearch::deepen(std::size_t width) {
  double open = chain_.bound();
  for (double depth = 0.5; open > ranking_->cutoff() && !watch_->expired(); depth *= 1.5) {
    depth = std::max(depth, (chain_.bound() - open) * 1.1);
    const Pass last = pass(std::max(chain_.bound() - depth, ranking_->cutoff()), width, true);
    if (last.crowded) break;
    open = std::min(open, last.dropped);
  }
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

CountSearch::Pass CountSearch::pass(double floor, std::size_t width, bool stop_if_crowded) {
  ++stats_->evaluations;
  Pass result;
  states_.assign(1, chain_.start());
  std::size_t first = 0;
  for (int square = 0; square < board_->squares; ++square) {
    chain_.enter(square);
    const std::size_t end = states_.size();
    for (std::size_t at = first; at < end; ++at) {
      const CountState from = states_[at];
      const double dropped =
          chain_.successors(from, static_cast<int>(at), floor,
                            [&](const CountState& next) { states_.push_back(next); });
      result.dropped = std::max(result.dropped, dropped);
    }
    if (watch_->spend(8 * (end - first) * board_->labels)) return {kInfinity, true};
    first = end;
    if (first == states_.size()) return result;
    merge(first);
    if (states_.size() - first <= width) continue;
    if (stop_if_crowded) return {kInfinity, true};
    const auto cut = states_.begin() + first + width;
    std::ranges::nth_element(states_.begin() + first, cut, states_.end(), std::greater<>(),
                             &CountState::value);
    result.dropped = std::max(result.dropped, cut->value);
    states_.resize(first + width);
  }
  labels_.resize(board_->squares);
  for (; first < states_.size(); ++first) {
    int at = static_cast<int>(first);
    for (int square = board_->squares - 1; square >= 0; --square, at = states_[at].parent) {
      labels_[square] = states_[at].label;
    }
    ranking_->offer(labels_, board_->score(labels_));
  }
  return result;
}

}  // namespace gugo
