#include "solvers/lattice_sums.hpp"

#include "solvers/lattice_forward.hpp"
#include "solvers/lattice_prices.hpp"

namespace gugo {

// By square: what the labeling gains from there until the clues that are open there have closed,
// plus the bound from then on. What it loses later says nothing about that square's nodes.
std::vector<double> LatticeSums::rest_of(const LabelSequence& legal) {
  const Board& board = lattice_.board();
  Product& product = lattice_.product();
  std::vector<Word> key(product.words(), 0);
  std::vector<double> so_far(board.squares + 1, 0.0);
  for (int at = 0; at < board.squares; ++at) {
    product.enter(at);
    const double move = lattice_.moves_into(at)[board.cell(at > 0 ? legal[at - 1] : 0) + legal[at]];
    so_far[at + 1] =
        so_far[at] + move + board.row(at)[legal[at]] + product.advance(key.data(), legal[at]);
  }
  std::vector<int> ends(board.squares, 0);
  for (const StatefulTerm& term : board.stateful)
    ends[term.begin] = std::max(ends[term.begin], term.end);
  std::vector<double> rest(board.squares);
  for (int at = 0, end = 0; at < board.squares; ++at) {
    end = std::max({end, ends[at], at + 1});
    rest[at] = so_far[end] - so_far[at] + lattice_.after(end - 1)[legal[end - 1]];
  }
  return rest;
}

template <class Ring>
bool LatticeSums::run_forward(const Thinning& thinning, Deadline& deadline) {
  const Board& board = lattice_.board();
  for (AlignedScores* row : {&row_, &own_, &outlook_}) row->resize(board.stride);
  table_source_ = nullptr;
  thinned_ = false;
  log_total_ = lattice_.product().credit();
  nodes_.assign(1, {Ring::kOne, Ring::kOne, 0});
  arcs_.clear();
  members_.clear();
  fans_.clear();
  squares_.clear();
  if (log_total_ == kBan) return false;
  Forward<Ring> forward(*this, thinning, deadline);
  if (lattice_.sweep(forward, Ring::kOne, deadline) == nullptr) {
    log_total_ = forward.died_out() ? kBan : 0;
    return false;
  }
  squares_.push_back({static_cast<int>(nodes_.size()), static_cast<int>(fans_.size())});
  fans_.push_back({static_cast<int>(members_.size()), static_cast<int>(arcs_.size())});
  return true;
}

// Calls visit(node, its row of the edge, onward) for each node before `square`, where `onward` is a
// padded row: each label's arc times the backward value at its end.
template <class Ring, class Visit>
void LatticeSums::for_each_fan_member(int square, const Visit& visit) {
  const double* table = table_into<Ring>(square);
  const int stride = lattice_.board().stride;
  double* const onward = row_.data();
  vectorized([&] {
    for (int fan = squares_[square].first_fan; fan < squares_[square + 1].first_fan; ++fan) {
      for (int lane = 0; lane < stride; lane += kLanes) store(onward + lane, splat(Ring::kZero));
      for (const Arc& arc : arcs_of(fan)) {
        onward[arc.label] = Ring::times(arc.factor, nodes_[arc.node].backward);
      }
      for (const int member : members_of(fan)) {
        visit(nodes_[member], table + nodes_[member].label * stride, onward);
      }
    }
  });
}

// Returns whether the ring held every value.
template <class Ring>
bool LatticeSums::run_backward(Deadline& deadline) {
  const Board& board = lattice_.board();
  const int stride = board.stride;
  for (int square = board.squares - 1; square >= 0; --square) {
    for (const Node& node : nodes_on(square)) {
      const double scale = std::max(squares_[square].scale, Ring::kOne);
      if (!Ring::is_trusted(Ring::times(node.backward, scale))) return false;
    }
    for_each_fan_member<Ring>(square, [=](Node& node, const double* moves, const double* onward) {
      Lanes sum = Ring::times(load(moves), load(onward));
      for (int lane = kLanes; lane < stride; lane += kLanes) {
        sum = Ring::plus(sum, Ring::times(load(moves + lane), load(onward + lane)));
      }
      node.backward = Ring::plus(Ring::plus(sum[0], sum[2]), Ring::plus(sum[1], sum[3]));
    });
    deadline.spend(nodes_on(square).size() * stride);
  }
  return Ring::is_trusted(std::abs(log_total_) < kInfinity ? Ring::kOne : kInfinity);
}

bool LatticeSums::run(const Thinning& thinning, Deadline& deadline) {
  in_logs_ = false;
  if (run_forward<InProbabilities>(thinning, deadline)) {
    if (run_backward<InProbabilities>(deadline)) return true;
  } else if (thinning.legal == nullptr) {
    return log_total_ == kBan;
  }
  in_logs_ = true;
  return run_forward<InLogs>(thinning, deadline) && run_backward<InLogs>(deadline);
}

bool LatticeSums::exact(const Board& board, std::size_t width, Deadline& deadline) {
  const auto is_too_wide = [&](const StatefulTerm& term) {
    return term.clue->log_states(term.end - term.begin) > std::log(static_cast<double>(width));
  };
  if (std::ranges::any_of(board.stateful, is_too_wide)) return false;
  lattice_.load(board, Lattice::Backward::kChain);
  priced_ = false;
  return run({width}, deadline);
}

bool LatticeSums::estimate(const Board& board, const LabelSequence& legal, std::size_t width,
                           Random& random, Deadline& deadline) {
  using Pass = Forward<InLogs>;
  // A node that is kept has about one arc more than its own.
  const std::size_t affordable = Pass::kMostStored / 3 / std::max(board.squares, 2 * board.labels);
  width = std::min(width, std::max(Pass::kLeastWidth, affordable));
  std::vector<double> prices;
  lattice_.load(board, Lattice::Backward::kChain);
  lattice_.look_back(prices, deadline);
  priced_ = lattice_.has_prices();
  if (priced_ && !deadline.expired()) {
    Ranking unused;
    unused.reset(1, board.squares);
    tune_prices(lattice_, kThoroughPriceRounds, prices, unused, deadline);
  }
  return !deadline.expired() && run({width, kBan, &legal, &random}, deadline);
}

bool LatticeSums::maxima(const Board& board, double floor, std::size_t width, Deadline& deadline,
                         AlignedScores& out) {
  lattice_.load(board, Lattice::Backward::kChain);
  lattice_.look_back({}, deadline);
  priced_ = false;
  if (deadline.expired() || !run_forward<InMaxima>({width, floor}, deadline)) return false;
  run_backward<InMaxima>(deadline);
  out.assign(board.unary.size(), kBan);
  for (int square = 0; square < board.squares; ++square) {
    for (const Node& node : nodes_on(square)) {
      const double score = log_total_ + node.forward + node.backward;
      double& best = out[board.cell(square) + node.label];
      if (score > floor) best = std::max(best, score);
    }
  }
  return true;
}

template <class Call>
auto LatticeSums::in_own_ring(const Call& call) const {
  return in_logs_ ? call(InLogs{}) : call(InProbabilities{});
}

void LatticeSums::marginals(double* out) const {
  const Board& board = lattice_.board();
  for (int square = 0; square < board.squares; ++square, out += board.labels) {
    std::fill_n(out, board.labels, in_logs_ ? kBan : 0.0);
    for (const Node& node : nodes_on(square)) {
      double& sum = out[node.label];
      sum = in_logs_ ? log_add(sum, node.forward + node.backward)
                     : sum + node.forward * node.backward;
    }
    // Logarithms beside a huge weight have lost digits, and would not sum to one by themselves.
    if (in_logs_) softmax(out, board.labels);
  }
}

void LatticeSums::add_pair_counts(double* out) {
  const Board& board = lattice_.board();
  const int stride = board.stride;
  counts_.assign(board.cell(board.labels), 0.0);
  in_own_ring([&]<class Ring>(Ring /*ring*/) {
    const auto add = [&](const Node& node, const double* moves, const double* onward) {
      double* counts = &counts_[board.cell(node.label)];
      const Lanes from = splat(node.forward);
      for (int lane = 0; lane < stride; lane += kLanes) {
        const Lanes mass = Ring::times(Ring::times(from, load(moves + lane)), load(onward + lane));
        const auto share = [&](int k) {
          return Ring::to_probability(std::min(mass[k], Ring::kOne));
        };
        store(counts + lane, load(counts + lane) + by_lane(share));
      }
    };
    for (int square = 1; square < board.squares; ++square) for_each_fan_member<Ring>(square, add);
  });
  for (int first = 0; first < board.labels; ++first) {
    for (int second = 0; second < board.labels; ++second)
      *out++ += counts_[board.cell(first) + second];
  }
}

// The forward pass again, over these squares and their allowed labels only.
double LatticeSums::probability(int begin, int end,
                                const std::function<bool(int square, int label)>& allowed) {
  if (begin >= end) return 1;
  const Board& board = lattice_.board();
  const int first = squares_[begin].first_node;
  return in_own_ring([&]<class Ring>(Ring /*ring*/) {
    walk_.assign(squares_[end].first_node - first, Ring::kZero);
    for (int at = 0; const Node& node : nodes_on(begin)) {
      walk_[at++] = allowed(begin, node.label) ? node.forward : Ring::kZero;
    }
    for (int square = begin + 1; square < end; ++square) {
      const double* table = table_into<Ring>(square);
      for (int fan = squares_[square].first_fan; fan < squares_[square + 1].first_fan; ++fan) {
        for (const int member : members_of(fan)) {
          const double mass = walk_[member - first];
          if (mass == Ring::kZero) continue;
          const double* moves = table + board.cell(nodes_[member].label);
          for (const Arc& arc : arcs_of(fan)) {
            if (!allowed(square, arc.label)) continue;
            double& sum = walk_[arc.node - first];
            sum = Ring::plus(sum, Ring::times(Ring::times(mass, moves[arc.label]), arc.factor));
          }
        }
      }
    }
    double total = 0;
    for (int at = squares_[end - 1].first_node - first; const Node& node : nodes_on(end - 1)) {
      total += Ring::to_probability(Ring::times(walk_[at++], node.backward));
    }
    return total;
  });
}

}  // namespace gugo
