#include "search/gugo/paper_search.hpp"

#include <cmath>
#include <numeric>

#include "kernels/log_sum.hpp"

namespace gugo {
namespace {

// A random move is drawn this many times before the legal ones are listed.
constexpr int kDraws = 48;
constexpr EdgeId kUntried = UINT32_MAX;

// The log of Eq. 3, less the terms that all moves share.
double confidence(double value, double tau, double log_prior) {
  return std::log(value) / tau + log_prior;
}

}  // namespace

std::vector<int> PaperSearch::run(const Board& clues, const Priors& priors, Witness& witness,
                                  const Options& options, Deadline& deadline, Stats& stats) {
  const PaperOptions& paper = options.paper;
  options_ = &options;
  deadline_ = &deadline;
  stats_ = &stats;
  labels_ = clues.labels;
  random_ = Random(options.seed);
  position_.reset(clues, paper, stats);
  reuse(kNoNode, 0);
  log_priors_.resize(static_cast<std::size_t>(clues.squares) * labels_);
  for (int square = 0; square < clues.squares && !deadline.spend(10 * labels_); ++square) {
    double* row = &log_priors_[static_cast<std::size_t>(square) * labels_];
    for (int label = 0; label < labels_; ++label) row[label] = priors.at(square, label);
    const double sum = log_sum(labels_, [&](int label) { return row[label]; });
    for (int label = 0; label < labels_; ++label) row[label] -= sum;
  }

  std::vector<int> order;
  while (position_.filled() < clues.squares && !deadline.expired()) {
    const int left = clues.squares - position_.filled();
    const int depth =
        paper.max_depth == PaperOptions::kToTheEnd ? left : std::min(left, paper.max_depth);
    horizon_ = position_.filled() + depth;
    for (std::int64_t done = 0; done < paper.simulations && (done == 0 || !must_stop()); ++done) {
      simulate();
    }
    if (deadline.expired()) break;

    const double mean = root_mean();
    const double gain_of_a_piece = (mean - position_.value()) / depth;
    rate_moves(mean);
    // The witness's own move is among them, so this ends.
    auto best = candidates_.begin();
    for (;; candidates_.erase(best)) {
      best = std::ranges::max_element(candidates_, {}, &Candidate::confidence);
      if (witness.try_play(position_.square(best->move), position_.label(best->move))) break;
    }
    order.push_back(position_.square(best->move));
    position_.make(best->move, position_.gain(best->move));
    reuse(paper.reuse_tree ? best->child : kNoNode, depth < left ? gain_of_a_piece : 0);
  }
  const bool backward = paper.order == PaperOptions::Order::kRightToLeft;
  for (int k = 0; k < clues.squares; ++k) {
    const int square = backward ? clues.squares - 1 - k : k;
    if (position_.is_empty(square)) order.push_back(square);
  }
  return order;
}

// Called once a rollout.
bool PaperSearch::must_stop() {
  const std::size_t work = (horizon_ - position_.filled() + 1) * position_.cost();
  return deadline_->spend(work) || tree_.bytes() > options_->tree_bytes;
}

void PaperSearch::simulate() {
  ++stats_->simulations;
  path_.clear();
  for (NodeId node = kRoot;;) {
    if (position_.filled() < horizon_ && expand_untried(node)) break;
    if (position_.filled() == horizon_ || tree_.node(node).count == 0) {
      backpropagate();
      break;
    }
    const EdgeId edge = select(node);
    if (ties_.size() > 1 && !options_->paper.single_candidate) {
      for (const EdgeId tie : ties_) {
        extend({node, tie}, position_.gain(tree_.move(tie)));
        if (must_stop()) break;
      }
      break;
    }
    path_.push_back({node, edge});
    position_.make(tree_.move(edge), position_.gain(tree_.move(edge)));
    node = tree_.child(edge) != kNoNode ? tree_.child(edge) : tree_.add_child(edge);
  }
  for (std::size_t k = 0; k < path_.size(); ++k) position_.unmake();
}

// Untried moves all tie, above every tried one. Returns whether there was any.
bool PaperSearch::expand_untried(NodeId node) {
  Node& draw = tree_.node(node).payload;
  const Move moves = position_.moves();
  if (draw.step == 0) {
    draw.left = moves;
    draw.next = random_.below(moves);
    do {
      draw.step = 1 + random_.below(moves);
    } while (std::gcd(draw.step, moves) != 1);
  }
  bool any = false;
  while (draw.left > 0) {
    const Move move = draw.next;
    draw.next = (draw.next + draw.step) % moves;
    --draw.left;
    const double gain = position_.gain(move);
    if (gain == kBan) continue;
    any = true;
    ++stats_->nodes;
    extend({node, tree_.add_edge(node, move, 1)}, gain);
    if (options_->paper.single_candidate || must_stop()) break;
  }
  return any;
}

// Eq. 1, with P uniform and Q scaled to 0..1. Lists the best moves in `ties_`, and returns one.
EdgeId PaperSearch::select(NodeId id) {
  const auto& node = tree_.node(id);
  const double scale = high_ - low_ > 1e-100 ? 1 / (high_ - low_) : 1;
  const EdgeId best = tree_.select(id, options_->paper.exploration / node.count, low_, scale);
  const double* scores = tree_.scores();
  const double top = scores[best - node.first];
  ties_.assign(1, best);
  for (std::uint32_t k = best - node.first + 1; k < node.count; ++k) {
    if (scores[k] == top) ties_.push_back(node.first + k);
  }
  deadline_->spend(node.count);
  const bool draw = ties_.size() > 1 && options_->paper.single_candidate;
  return draw ? ties_[random_.below(ties_.size())] : best;
}

// One rollout through the step's move.
void PaperSearch::extend(Step step, double gain) {
  const int filled = position_.filled();
  path_.push_back(step);
  position_.make(tree_.move(step.edge), gain);
  while (position_.filled() < horizon_ && make_random_move()) {
  }
  backpropagate();
  while (position_.filled() > filled) position_.unmake();
  path_.pop_back();
}

// Returns false at a dead end.
bool PaperSearch::make_random_move() {
  const Move moves = position_.moves();
  for (int draw = 0; draw < kDraws; ++draw) {
    const Move move = random_.below(moves);
    const double gain = position_.gain(move);
    if (gain == kBan) continue;
    position_.make(move, gain);
    return true;
  }
  legal_.clear();
  for (Move move = 0; move < moves; ++move) {
    if (position_.gain(move) != kBan) legal_.push_back(move);
  }
  if (deadline_->spend(moves * position_.cost()) || legal_.empty()) return false;
  const Move move = legal_[random_.below(legal_.size())];
  position_.make(move, position_.gain(move));
  return true;
}

void PaperSearch::backpropagate() {
  const double value = position_.value();
  low_ = std::min(low_, value);
  high_ = std::max(high_, value);
  tree_.backpropagate(path_, value);
}

double PaperSearch::root_mean() const {
  const auto& root = tree_.node(kRoot);
  double sum = 0;
  for (EdgeId edge = root.first; edge < root.first + root.count; ++edge) {
    sum += tree_.value(edge) * tree_.visits(edge);
  }
  return sum / root.visits;
}

// Lists each legal move with its Eq. 3. An untried one takes the root's mean as its Q.
void PaperSearch::rate_moves(double mean) {
  const auto& root = tree_.node(kRoot);
  edge_of_.assign(position_.moves(), kUntried);
  for (EdgeId edge = root.first; edge < root.first + root.count; ++edge) {
    edge_of_[tree_.move(edge)] = edge;
  }
  candidates_.clear();
  double least = kInfinity;
  for (Move move = 0; move < edge_of_.size(); ++move) {
    const EdgeId edge = edge_of_[move];
    if (edge != kUntried) {
      candidates_.push_back({tree_.value(edge), move, tree_.child(edge)});
    } else if (position_.gain(move) != kBan) {
      candidates_.push_back({mean, move, kNoNode});
    } else {
      continue;
    }
    least = std::min(least, candidates_.back().confidence);
    deadline_->spend(position_.cost());
  }
  for (Candidate& candidate : candidates_) {
    const double value = least > 0 ? candidate.confidence : candidate.confidence - least + 1;
    const std::size_t square = position_.square(candidate.move);
    candidate.confidence =
        confidence(value, options_->paper.tau,
                   log_priors_[square * labels_ + position_.label(candidate.move)]);
  }
}

// The horizon moves one piece on, so kept values are raised; else they would lose to fresh ones.
void PaperSearch::reuse(NodeId child, double raise) {
  if (child == kNoNode || tree_.node(child).payload.step == 0) {
    tree_.reset();
    low_ = kInfinity;
    high_ = kBan;
    return;
  }
  tree_.play(child);
  for (NodeId id = 0; id < tree_.size(); ++id) {
    const auto& node = tree_.node(id);
    for (EdgeId edge = node.first; edge < node.first + node.count; ++edge)
      tree_.value(edge) += raise;
    stats_->reused_nodes += node.count;
  }
  low_ += raise;
  high_ += raise;
}

}  // namespace gugo
