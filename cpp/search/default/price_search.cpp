#include "search/default/price_search.hpp"

#include <cmath>
#include <numeric>

namespace gugo {
namespace {

// A scaled budget, in table entries: most of a second for the proof, and then a fifth as much to
// improve the answer.
constexpr std::size_t kProofWork = 2'500'000'000;
constexpr std::size_t kAnswerWork = kProofWork / 5;
// The worst case of a transportation problem or a beam that is worth waiting for, in additions.
constexpr std::size_t kMostTransportWork = std::size_t{1} << 28;
constexpr std::size_t kMostBeamWork = std::size_t{1} << 24;

// The rest were tuned on permutations with random transitions, and on forms with links. Halving or
// doubling a number of steps or rounds moves the time by under a fifth.
constexpr int kRootSteps = 40;
constexpr int kNodeSteps = 16;
// A node is copied afresh and stepped again, this many times at most, while a round strikes this
// share of its labels or closes this share of its gap.
constexpr int kTighteningRounds = 3;
constexpr double kWorthwhileShare = 0.3;
// The root's beams, each after more steps. A narrow one settles most boards.
constexpr std::size_t kBeamWidths[] = {8, 48, 256};
// Half of the last direction is kept, which damps the zigzag across a ridge of the bound.
constexpr double kMomentum = 0.5;
// The aim holds steady when about a third of the steps find a new least bound.
constexpr double kAimGrowth = 1.15;
constexpr double kAimDecay = 0.92;
// Each round of deepening should cost this many times the last: the earlier ones then add a third.
constexpr double kRoundGrowth = 4;

double lowest_finite(std::span<const double> scores) {
  double least = kInfinity;
  for (const double score : scores) least = score == kBan ? least : std::min(least, score);
  return least == kInfinity ? 0 : least;
}

// Well below the score of any legal labeling, so that a bound down there proves that there is none.
double below_all_scores(const Board& board) {
  double sum = -1;
  const auto add = [&](double score) { sum += score == kBan ? 0 : 2 * std::min(score, 0.0); };
  double edge = 0;
  for (int square = 0; square < board.squares; ++square) {
    add(lowest_finite({board.row(square), board.cell(1)}));
    if (square == 0) continue;
    if (square == 1 || board.edges[square - 1] != board.edges[square - 2]) {
      edge = lowest_finite({board.edges[square - 1]->row(), board.cell(board.labels)});
    }
    add(edge);
  }
  for (const Factor& factor : board.factors) {
    const std::size_t size = factor.clue->table.layer_size;
    add(factor.weight * (factor.table == nullptr ? 1 : lowest_finite({factor.table, size})));
  }
  for_each_count(board.stateful, [&](const CountTerm& count) {
    add(count.clue->quota.shortfall(0) + count.clue->quota.excess(count.end - count.begin));
  });
  return sum;
}

}  // namespace

void PriceSearch::Node::copy(const Node& other) {
  live.copy(other.live);
  prices = other.prices;
  bound = other.bound;
  aim = other.aim;
}

double PriceSearch::run(const Board& board, std::int64_t simulations, const Options& options,
                        Ranking& ranking, Deadline& deadline, Stats& stats) {
  board_ = &board;
  options_ = &options;
  ranking_ = &ranking;
  deadline_ = &deadline;
  stats_ = &stats;
  const bool scaled = simulations == SearchOptions::kScaled;
  last_simulation_ = scaled ? INT64_MAX : stats.simulations + simulations - simulations / 4;
  last_work_ = scaled ? deadline.spent() + kProofWork : SIZE_MAX;
  floor_ = kBan;
  if (!start()) return kBan;
  {
    const Deadline::Share share(deadline, 2);
    root_.bound = deepen();
  }
  if (root_.bound <= ranking.cutoff()) return kBan;
  // Under a floor no worse labeling is ever met, so the rest of the budget goes without one.
  if (scaled) {
    last_work_ = deadline.spent() + kAnswerWork;
  } else {
    last_simulation_ += simulations / 4;
  }
  return search_above(kBan);
}

bool PriceSearch::is_spent() const {
  return deadline_->expired() || deadline_->spent() >= last_work_ ||
         stats_->simulations >= last_simulation_;
}

bool PriceSearch::start() {
  root_.live.reset(*board_);
  root_.aim = 1;
  root_.bound = kInfinity;
  chain_.load(*board_, root_.live, root_.prices);
  if (!chain_.focus(root_.live, root_.prices) || !assign()) return false;
  usage_.resize(board_->unary.size());
  // Prices that prove the best labeling cannot be bettered, so the runners-up need only branching.
  if (ranking_->full() && root_.bound <= ranking_->best() + kTolerance) return tighten(root_, 1, 1);
  const std::size_t widest = kMostBeamWork / board_->squares /
                             (board_->labels + board_->stateful.size() + board_->factors.size());
  for (int rounds = 1; const std::size_t width : kBeamWidths) {
    if (deadline_->expired()) break;
    if (!tighten(root_, kRootSteps, std::exchange(rounds, kTighteningRounds))) return false;
    if (widest > 0) beam_.run(chain_, root_.prices, std::min(width, widest), *ranking_, *deadline_);
    if (!strike(root_)) return false;
  }
  return true;
}

// Assigns by the squares' own scores, which is exact if nothing else tells labels apart, and then
// by their ceilings, which know the edges. Keeps the better prices.
bool PriceSearch::assign() {
  const std::size_t squares = board_->squares;
  const std::size_t bins = chain_.trellis().bins.size();
  if (bins < 2 || squares * squares * bins > kMostTransportWork) return true;
  trial_ = root_.prices;
  for (const bool by_ceilings : {false, true}) {
    if (by_ceilings) chain_.look_back();
    const Transport::Outcome outcome = chain_.assign(by_ceilings, trial_, labels_, *deadline_);
    if (outcome != Transport::Outcome::kSolved) return outcome == Transport::Outcome::kLate;
    ranking_->offer(labels_, board_->score(labels_));
    const double bound = evaluate(trial_);
    if (bound <= cutoff()) return false;
    if (bound >= root_.bound) break;
    root_.bound = bound;
    root_.prices = trial_;
    if (bound <= ranking_->best() + kTolerance) break;
  }
  return true;
}

// If the node stays open, the chain has looked back at its prices.
bool PriceSearch::tighten(Node& node, int steps, int rounds) {
  for (int round = 1;; ++round) {
    if (!chain_.focus(node.live, node.prices)) return false;
    deadline_->spend(8 * chain_.trellis().cost);  // a copy is as slow as that many passes
    const double before = node.bound;
    const std::size_t live = node.live.total();
    if (std::cmp_equal(live, board_->squares)) {
      labels_.resize(live);
      for (int square = 0; square < board_->squares; ++square) {
        labels_[square] = node.live.at(square)[0];
      }
      ranking_->offer(labels_, board_->score(labels_));
      return false;
    }
    if (!descend(node, steps)) return false;
    chain_.look_back();
    if (!strike(node)) return false;
    const bool worthwhile = static_cast<double>(live - node.live.total()) >
                                kWorthwhileShare * static_cast<double>(live) ||
                            before - node.bound > kWorthwhileShare * (before - cutoff());
    if (!worthwhile || round == rounds || deadline_->expired()) return true;
  }
}

// Polyak's step, aim / |slope|^2, with an aim that adapts and so needs no knowledge of the scores'
// scale. Leaves the node with the best prices met, and the chain evaluated at them.
bool PriceSearch::descend(Node& node, int steps) {
  for (int square = 0; square < board_->squares; ++square) {
    for (const int label : node.live.at(square)) usage_[board_->cell(square) + label] = 0;
  }
  trial_ = node.prices;
  direction_.assign(trial_.size(), 0);
  double least = kInfinity;
  bool improved = false;
  for (int step = 1;; ++step) {
    const double bound = evaluate(trial_);
    node.bound = std::min(node.bound, bound);
    if (node.bound <= cutoff()) return false;
    // Later paths weigh more: their average tends to the relaxation's own, fractional answer.
    for (int square = 0; square < board_->squares; ++square) {
      usage_[board_->cell(square) + chain_.path()[square]] += static_cast<float>(step);
    }
    improved = bound < least;
    if (improved) {
      least = bound;
      node.prices = trial_;
    }
    const Prices& slope = chain_.slope();
    const double norm = std::inner_product(slope.begin(), slope.end(), slope.begin(), 0.0);
    if (step == steps || norm == 0 || deadline_->expired()) break;
    // Aiming a little past the cutoff crosses it, where aiming at it would only come near.
    node.aim = std::min(
        {node.aim * (improved ? kAimGrowth : kAimDecay), 1.5 * (least - cutoff()), kMaxMagnitude});
    for (std::size_t id = 0; id < slope.size(); ++id) {
      direction_[id] = slope[id] + kMomentum * direction_[id];
    }
    chain_.step(trial_, direction_, node.aim / norm);
  }
  if (!improved) evaluate(node.prices);
  return node.bound > cutoff();
}

bool PriceSearch::strike(Node& node) {
  if (node.bound <= cutoff()) return false;
  chain_.strike(cutoff(), node.live);
  return true;
}

double PriceSearch::evaluate(const Prices& prices) {
  ++stats_->evaluations;
  deadline_->spend(chain_.trellis().cost + kLanes * prices.size());
  const double bound = chain_.evaluate(prices);
  if (bound != kBan && chain_.path_score() > ranking_->cutoff() - kTolerance) {
    ranking_->offer(chain_.path(), board_->score(chain_.path()));
  }
  return bound;
}

// Returns the bound that the rounds proved, or -inf.
double PriceSearch::deepen() {
  const double lowest = ranking_->full() ? kBan : below_all_scores(*board_);
  double bound = root_.bound;
  // The best labeling so far may be far off, so the first floor is near the bound, though never
  // so near that rounding swallows the difference.
  double drop = std::max(std::min(1.0, (bound - ranking_->cutoff()) / 8), 1e-12 * std::abs(bound));
  for (std::size_t work = 0; bound > std::max(ranking_->cutoff(), lowest) && !is_spent();) {
    const std::size_t before = deadline_->spent();
    // A floor so near the cutoff would spare less than the round after it costs.
    const double floor = bound - 1.7 * drop < ranking_->cutoff() ? kBan : bound - drop;
    bound = std::min(bound, search_above(std::max(floor, lowest)));
    if (depth_ > 0) break;
    const auto last = static_cast<double>(std::exchange(work, deadline_->spent() - before));
    if (last == 0) continue;
    // Work grows about exponentially as the floor falls.
    const double growth = static_cast<double>(work) / last;
    drop *= std::clamp(std::sqrt(kRoundGrowth / growth), 0.7, 2.0);
  }
  return bound <= lowest ? kBan : bound;
}

// Returns a bound on the labelings that it did not offer.
double PriceSearch::search_above(double floor) {
  floor_ = floor;
  if (stack_.empty()) stack_.emplace_back();
  stack_[0].copy(root_);
  const std::size_t bytes = stack_[0].live.bytes() + root_.prices.size() * sizeof(double);
  for (depth_ = 1; depth_ > 0 && !is_spent() && depth_ * bytes <= options_->tree_bytes;) {
    Node& node = stack_[depth_ - 1];
    ++stats_->simulations;
    ++stats_->nodes;
    // The parent's aim has died away, and a move opens new room.
    if (cutoff() != kBan)
      node.aim = std::max(node.aim, std::min(1.0, 0.4 * (node.bound - cutoff())));
    if (node.bound > cutoff() && tighten(node, kNodeSteps, kTighteningRounds)) {
      branch();
    } else {
      --depth_;
    }
  }
  double bound = floor;
  for (const Node& node : std::span(stack_).first(depth_)) bound = std::max(bound, node.bound);
  return bound;
}

// Takes the square whose most used label is nearest to half of the paths, since both children must
// then change most, and prefers one with few labels left. The child that plays it goes first.
void PriceSearch::branch() {
  if (stack_.size() == depth_) stack_.emplace_back();
  Node& node = stack_[depth_ - 1];
  int contested = -1;
  int played = 0;
  double most = -1;
  for (int square = 0; square < board_->squares; ++square) {
    const std::span<const int> labels = node.live.at(square);
    if (labels.size() < 2) continue;
    const auto usage = [&](int label) { return usage_[board_->cell(square) + label]; };
    const int label = *std::ranges::max_element(labels, {}, usage);
    double sum = 0;
    for (const int each : labels) sum += usage(each);
    const double share = usage(label) / std::max(sum, 1.0);
    const double contest = share * (1 - share) / static_cast<double>(labels.size());
    if (contest <= most) continue;
    most = contest;
    contested = square;
    played = label;
  }
  if (contested < 0) return;
  Node& child = stack_[depth_++];
  child.copy(node);
  child.live.strike_if(contested, [&](int label) { return label != played; });
  node.live.strike_if(contested, [&](int label) { return label == played; });
}

}  // namespace gugo
