#include "search/default/stretch_search.hpp"

#include <cmath>

namespace gugo {
namespace {

// Struck labels shrink the pulls, but a third round finds little more.
constexpr int kNarrowingRounds = 2;
// A stretch with more nodes than this on a square would keep too many labels to unroll.
constexpr std::size_t kNarrowingWidth = 4096;
// A greater gain comes from lifting a ban, and would swallow the digits of all other scores.
constexpr double kGreatestNarrowingGain = 1e6;
// Wider than the rounding of sums of such gains.
constexpr double kNarrowingMargin = 1e-6;
// Frozen factors seldom lead to a better labeling more often than this.
constexpr int kFrozenRounds = 3;

}  // namespace

std::size_t StretchSearch::split(const Board& board, Cuts cuts) {
  board_ = &board;
  reach_.assign(board.squares, 0);
  const bool all =
      cuts == Cuts::kAroundAll || std::ranges::count_if(board.stateful, &StatefulTerm::is_vast) < 2;
  for (const StatefulTerm& term : board.stateful) {
    if (all || term.is_vast()) reach_[term.begin] = std::max(reach_[term.begin], term.end);
  }
  stretches_.clear();
  stretch_of_.resize(board.squares);
  bool last_plain = false;
  for (int begin = 0, end = 1, reach = 0; begin < board.squares; ++end) {
    reach = std::max(reach, reach_[end - 1]);
    if (end < board.squares && (end < reach || board.edges[end - 1] != board.blank_edge)) continue;
    // Plain chains side by side gain nothing from being apart.
    const bool plain = reach <= begin;
    if (!(plain && last_plain)) stretches_.push_back({begin, end, {}, false, false});
    stretches_.back().end = end;
    last_plain = plain;
    for (; begin < end; ++begin) stretch_of_[begin] = static_cast<int>(stretches_.size()) - 1;
  }
  is_crossed_ = false;
  for (const StatefulTerm& term : board.stateful) {
    if (crosses(term)) {
      is_crossed_ = true;
      for (int id = stretch_of_[term.begin]; id <= stretch_of_[term.end - 1]; ++id) {
        stretches_[id].crossed = true;
      }
      continue;
    }
    Stretch& stretch = stretches_[stretch_of_[term.begin]];
    stretch.stateful.push_back({term.clue, term.begin - stretch.begin, term.end - stretch.begin});
  }
  return stretches_.size();
}

double StretchSearch::granted_score(const LabelSequence& labels) const {
  double sum = board_->chain_score(labels);
  for (const Factor& factor : board_->factors) sum += factor.top();
  for (const StatefulTerm& term : board_->stateful) {
    sum += crosses(term) ? term.top() : term.value(labels);
  }
  return sum;
}

const Board& StretchSearch::slice(const Stretch& stretch, const AlignedScores& unary) {
  const Board& board = *board_;
  slice_.squares = stretch.end - stretch.begin;
  slice_.labels = board.labels;
  slice_.stride = board.stride;
  slice_.unary.resize(slice_.cell(slice_.squares));
  std::copy_n(&unary[board.cell(stretch.begin)], slice_.unary.size(), slice_.unary.data());
  slice_.edges.assign(board.edges.begin() + stretch.begin, board.edges.begin() + stretch.end - 1);
  slice_.blank_edge = board.blank_edge;
  slice_.stateful = stretch.stateful;
  return slice_;
}

double StretchSearch::solve(LabelSequence& labels, Deadline& deadline, Stats& stats) {
  double excess = 0;
  for (std::size_t left = stretches_.size(); Stretch& stretch : stretches_) {
    if (deadline.expired()) return kInfinity;
    // Most stretches take far less than their share of the time, so each may have several.
    const Deadline::Share share(deadline, (left-- + 3) / 4);
    const Board& board = slice(stretch, board_->unary);
    const std::span<int> own = std::span(labels).subspan(stretch.begin, board.squares);
    found_.reset(1, board.squares, 0);
    found_.offer(own, board.score(own));
    const double open = search_.run(board, found_, deadline, stats);
    if (found_.empty() && open == kBan) return kBan;
    stretch.proved = open <= found_.cutoff();
    if (!stretch.proved) excess += open - found_.best();
    if (!found_.empty()) std::ranges::copy(found_.labels(0), own.begin());
  }
  return excess;
}

const Board& StretchSearch::narrow(const LabelSequence& labels, double slack, double gap,
                                   Deadline& deadline) {
  used_gap_ = false;
  narrowed_ = *board_;
  copy_scores(board_->unary, narrowed_.unary);
  // The lattice holds these exactly, so they need no pulls.
  narrowed_.stateful.clear();
  index_.build(narrowed_);
  for (int round = 0; round < kNarrowingRounds && !deadline.expired(); ++round) {
    domains_.reset(narrowed_);
    domains_.find_gains(narrowed_, index_, labels, deadline, gains_);
    std::size_t left = 0;
    for (const Stretch& stretch : stretches_) {
      const auto own = std::span(labels).subspan(stretch.begin, stretch.end - stretch.begin);
      if (!stretch.stateful.empty() || stretch.crossed)
        left += narrow(stretch, own, slack, gap, deadline);
    }
    if (left == 0 || narrowed_.factors.empty()) break;
  }
  narrowed_.stateful = board_->stateful;
  return narrowed_;
}

// Returns how many labels are left beside `labels`.
std::size_t StretchSearch::narrow(const Stretch& stretch, std::span<const int> labels, double slack,
                                  double gap, Deadline& deadline) {
  const Board& board = slice(stretch, gains_);
  bool pulled = stretch.crossed;
  for (int at = 0; at < board.squares; ++at) {
    // The reference gains nothing over itself, even where it breaks a factor's ban.
    slice_.row(at)[labels[at]] = 0;
    pulled = pulled || !index_.at(stretch.begin + at).empty();
  }
  const auto is_open = [](double gain) { return gain != kBan; };
  const std::size_t rivals = std::ranges::count_if(board.unary, is_open) - labels.size();
  const bool bounded = !stretch.crossed && std::ranges::max(board.unary) <= kGreatestNarrowingGain;
  if (!bounded) slice(stretch, narrowed_.unary);
  const double own = board.score(labels);
  const double floor = own - (bounded ? slack : gap) - kNarrowingMargin * (1 + std::abs(own));
  if (rivals == 0 || (stretch.proved && !pulled && slack == 0)) {
    maxima_.assign(board.unary.size(), kBan);
  } else if (floor == kBan || !sums_.maxima(board, floor, kNarrowingWidth, deadline, maxima_)) {
    return rivals;
  }
  std::size_t left = 0;
  for (int at = 0; at < board.squares; ++at) {
    for (int label = 0; label < board.labels; ++label) {
      if (label == labels[at]) continue;
      if (is_open(maxima_[board.cell(at) + label])) {
        ++left;
        continue;
      }
      const std::size_t cell = board.cell(stretch.begin + at) + label;
      narrowed_.unary[cell] = kBan;
      // A label with no gain is banned, or its factors ban it, whatever the gap.
      used_gap_ = used_gap_ || (!bounded && is_open(gains_[cell]));
    }
  }
  return left;
}

void meet_on_chain(const Board& board, std::span<const int> around, LatticeSearch& search,
                   Ranking& ranking, Deadline& deadline, Stats& stats) {
  StretchSearch stretches(search);
  LabelSequence labels(around.begin(), around.end());
  for (int round = 0; round < kFrozenRounds && !deadline.expired(); ++round) {
    const Board frozen = board.frozen(labels);
    stretches.split(frozen, StretchSearch::Cuts::kAroundAll);
    stretches.solve(labels, deadline, stats);
    if (!ranking.offer(labels, board.score(labels))) return;
  }
}

}  // namespace gugo
