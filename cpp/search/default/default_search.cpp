#include "search/default/default_search.hpp"

namespace gugo {
namespace {

constexpr int kLazyRounds = 3;

}  // namespace

void DefaultSearch::begin(const Options& options, Deadline& deadline, Stats& stats) {
  options_ = &options;
  deadline_ = &deadline;
  stats_ = &stats;
}

std::int64_t DefaultSearch::simulations_left() const {
  const std::int64_t budget = options_->search.simulations;
  return budget == SearchOptions::kScaled ? budget : budget - stats_->simulations;
}

double DefaultSearch::best(Board& board) { return search(board, 0); }
double DefaultSearch::any_legal(Board& board) { return search(board, kBan); }

double DefaultSearch::search(Board& board, double slack) {
  ranking_.reset(1, board.squares, slack);
  ++stats_->evaluations;
  const Chain::Path path = chain_.best_path(board, *deadline_, reference_);
  if (path == Chain::Path::kNone) return kBan;
  double bound = board.chain_score(reference_);
  double score = bound;
  for (const Factor& factor : board.factors) {
    bound += factor.top();
    score += board.value(factor, reference_.data());
  }
  for (const CountTerm& count : board.counts) score += count.value(reference_);
  ranking_.offer(reference_, score);
  if (path == Chain::Path::kLegal) return kInfinity;

  if (bound > ranking_.cutoff()) {
    const bool at_once =
        board.counts.empty() || (board.factors.empty() && CountedChain::fits(board));
    bound = at_once ? std::min(bound, solve(board, ranking_, simulations_left()))
                    : add_counts_lazily(board, bound);
  }
  return bound <= ranking_.cutoff() ? ranking_.best() : bound;
}

// A count never adds to a score, so a board without some of them bounds the board with all.
double DefaultSearch::add_counts_lazily(Board& board, double bound) {
  const std::vector<CountTerm> all = board.counts;
  std::vector<CountTerm> active;
  std::vector<CountTerm> waiting = all;
  for (int round = 0; bound > ranking_.cutoff() && !waiting.empty() && !deadline_->expired();
       ++round) {
    const auto broken = std::ranges::stable_partition(
        waiting, [&](const CountTerm& count) { return count.value(reference_) == 0; });
    const bool take_all = round >= kLazyRounds || (round > 0 && broken.empty());
    const auto from = take_all ? waiting.begin() : broken.begin();
    active.insert(active.end(), from, waiting.end());
    waiting.erase(from, waiting.end());

    board.counts = active;
    relaxed_.reset(1, board.squares, ranking_.slack());
    relaxed_.offer(reference_, board.score(reference_));
    if (!ranking_.empty()) relaxed_.offer(ranking_.labels(0), board.score(ranking_.labels(0)));
    const std::int64_t left = simulations_left();
    {
      const Deadline::Share share(*deadline_, waiting.empty() ? 1 : 2);
      const double open = solve(board, relaxed_, waiting.empty() || left < 0 ? left : left / 2);
      const bool first_will_do = ranking_.slack() < 0 && !relaxed_.empty();
      if (!first_will_do) bound = std::min(bound, std::max(open, relaxed_.best()));
    }
    board.counts = all;
    if (relaxed_.empty()) continue;
    reference_.assign(relaxed_.labels(0).begin(), relaxed_.labels(0).end());
    ranking_.offer(reference_, board.score(reference_));
  }
  return bound;
}

// Returns a bound on the labelings that it may have missed.
double DefaultSearch::solve(Board& board, Ranking& ranking, std::int64_t simulations) {
  const bool countable =
      !board.counts.empty() && options_->search.exact_solvers && CountedChain::fits(board);
  double open = kInfinity;
  if (countable && board.factors.empty())
    open = count_search_.run(board, ranking, *deadline_, *stats_);
  if (open <= ranking.cutoff()) return open;
  if (tallies_fit(board) && !deadline_->expired()) {
    const std::span<const int> start = ranking.empty() ? reference_ : ranking.labels(0);
    open = std::min(open, decomposition_.run(board, start, simulations, *options_, ranking,
                                             *deadline_, *stats_));
  }
  if (open > ranking.cutoff() && countable && !board.factors.empty()) meet_counts(board, ranking);
  return open;
}

// Where the tree cannot hold the counts or did not settle them: meets them on the chain, with the
// factors frozen around the best labeling so far.
void DefaultSearch::meet_counts(const Board& board, Ranking& ranking) {
  Ranking found;
  for (int round = 0; round < kLazyRounds && !deadline_->expired(); ++round) {
    const Board frozen = board.frozen(ranking.empty() ? reference_ : ranking.labels(0));
    found.reset(1, board.squares, 0);
    count_search_.run(frozen, found, *deadline_, *stats_);
    if (found.empty() || !ranking.offer(found.labels(0), board.score(found.labels(0)))) return;
  }
}

double DefaultSearch::widen(Board& board, std::size_t k, double bound) {
  reference_.assign(ranking_.labels(0).begin(), ranking_.labels(0).end());
  const double score = ranking_.best();
  ranking_.reset(k, board.squares);
  ranking_.offer(reference_, score);
  if (deadline_->expired()) return bound;
  // Any k legal labelings show how far behind the best the k-th can be.
  offer_single_changes(board);
  if (ranking_.full()) ranking_.narrow(std::max(bound, ranking_.best()) - ranking_.score(k - 1));
  const double open = solve(board, ranking_, simulations_left());
  return open <= ranking_.cutoff() ? kBan : std::min(open, bound);
}

void DefaultSearch::offer_single_changes(const Board& board) {
  board.condition(reference_, rows_);
  const std::size_t wanted = ranking_.capacity() * (board.counts.empty() ? 1 : 8);
  changes_.clear();  // a heap of the least losses
  for (int square = 0; square < board.squares; ++square) {
    double* row = &rows_[board.cell(square)];
    const auto add = [&](const double* weights) {
      for (int label = 0; label < board.labels; ++label) row[label] += weights[label];
    };
    if (square > 0) add(board.edges[square - 1]->row(reference_[square - 1]));
    if (square + 1 < board.squares) add(board.edges[square]->column(reference_[square + 1]));
    for (int label = 0; label < board.labels; ++label) {
      const double loss = row[reference_[square]] - row[label];
      if (loss >= (changes_.size() < wanted ? kInfinity : changes_[0].first)) continue;
      if (label == reference_[square]) continue;
      if (changes_.size() == wanted) {
        std::ranges::pop_heap(changes_);
        changes_.pop_back();
      }
      changes_.emplace_back(loss, board.cell(square) + label);
      std::ranges::push_heap(changes_);
    }
  }
  std::ranges::sort_heap(changes_);
  for (const auto& [loss, cell] : changes_) {
    int& label = reference_[cell / board.stride];
    const int held = std::exchange(label, static_cast<int>(cell % board.stride));
    ranking_.offer(reference_, board.score(reference_));
    label = held;
    if (ranking_.full() || deadline_->spend(board.squares + board.scopes.size())) return;
  }
}

}  // namespace gugo
