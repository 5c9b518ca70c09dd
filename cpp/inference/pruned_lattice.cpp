#include "inference/pruned_lattice.hpp"

#include <cmath>
#include <numeric>

#include "inference/ahead.hpp"
#include "kernels/max_plus.hpp"
#include "solvers/chain_pass.hpp"
#include "solvers/lattice.hpp"

namespace gugo {
namespace {

// With so few labels and nodes, nothing is worth dropping.
constexpr int kMostLabelsKeptWhole = 16;
constexpr std::size_t kMostNodesKeptWhole = 48;
// The first threshold, as a share of the tolerance. It is a cheap look at how much must be kept.
constexpr double kFirstThreshold = 0.01;
// On real boards, lowering the threshold by x lowers what is lost by about x^0.6, and adds arcs by
// x^0.4. The margin saves most second tries.
constexpr double kPowerOfLoss = 0.6;
constexpr double kPowerOfArcs = 0.4;
constexpr double kMargin = 1.6;
// A bound that needs more arcs than this share of the width, on the mean square, is not worth it.
constexpr double kMostArcsPerWidth = 0.5;
// The share of a square's mass for which one drawn arc stands. Errors are then about 0.002.
constexpr double kShareOfADraw = 5e-5;
// A square that keeps less than this share of the mass is drawn again, this much more finely.
constexpr double kLeastDrawnShare = 0.03;
// A threshold is a share of one square's mass, and stays between these.
constexpr double kLeastThreshold = 1e-200;
constexpr double kGreatestThreshold = 1e-4;
constexpr int kMostSweeps = 5;
// The most nodes of one piece, unless that leaves a square fewer than `kMostNodesKeptWhole`.
constexpr std::size_t kMostNodes = 1 << 18;

}  // namespace

bool PrunedLattice::load(const Board& board, std::span<const int> starts, Deadline& deadline) {
  board_ = &board;
  terms_ = board.stateful;
  factors_.clear();
  for (const Factor& factor : board.factors) {
    if (factor.arity > 2) terms_.push_back(factors_.emplace_back(board, factor).term());
  }
  opening_.fill(board.squares, [&](const auto& add) {
    for (const StatefulTerm& term : terms_) add(term.begin, &term);
  });
  pieces_.clear();
  for (int next = 1, reach = 0, begin = 0; next < std::ssize(starts); ++next) {
    const int end = starts[next];
    for (int square = starts[next - 1]; square < end; ++square) {
      for (const StatefulTerm* term : opening_[square]) reach = std::max(reach, term->end);
    }
    if (end < board.squares && (reach > end || board.edges[end - 1] != board.blank_edge)) continue;
    pieces_.push_back({std::exchange(begin, end), end});
  }
  if (std::ssize(layers_) < board.squares) layers_.resize(board.squares);
  return look_back(deadline);
}

// beta[t - 1][a] = the sum over b of edge(a, b) ahead[t][b], and ahead[t] is exp(unary[t]) beta[t],
// scaled to a sum of 1.
bool PrunedLattice::look_back(Deadline& deadline) {
  const Board& board = *board_;
  edges_.clear();
  std::ranges::unique_copy(board.edges, std::back_inserter(edges_));
  std::ranges::sort(edges_);
  edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
  if (tables_.size() < edges_.size()) tables_.resize(edges_.size());
  for (std::size_t k = 0; k < edges_.size(); ++k) {
    tables_[k].set(edges_[k]->row(), board.labels, board.stride);
  }
  table_of_.clear();
  for (const PairTable* edge : board.edges) {
    table_of_.push_back(static_cast<int>(std::ranges::lower_bound(edges_, edge) - edges_.begin()));
  }

  ahead_.resize(board.unary.size());
  beta_.resize(board.unary.size());
  ones_.assign(board.stride, 1.0);
  weights_.resize(board.stride);
  const int last = board.squares - 1;
  std::ranges::copy(ones_, &beta_[board.cell(last)]);
  bool in_range = true;
  const auto look_ahead = [&](int square) {
    const std::size_t row = board.cell(square);
    const double sum = fill_ahead(board.row(square), &beta_[row], board.stride, &ahead_[row]).sum;
    in_range = in_range && sum > kLeastTrustedShare;
  };
  vectorized([&] { look_ahead(last); });
  whole_chain_pass<SumProduct<double>>(
      {board.labels, last, 0}, deadline, [&](int square) { return &ahead_[board.cell(square)]; },
      [&](int square) { return edge_into(square + 1).columns(); },
      [&](int square, int lane, Lanes reach) {
        store(&beta_[board.cell(square) + lane], reach + splat(kAddedToBeta));
        return reach;
      },
      look_ahead);
  return in_range;
}

bool PrunedLattice::build(Piece& piece, std::span<const int> held, double tolerance,
                          std::size_t width, Deadline& deadline) {
  const int squares = piece.end - piece.begin;
  width = std::min(width, std::max(kMostNodes / squares, kMostNodesKeptWhole));
  Pass pass = Pass::kFailed;
  if (board_->labels <= kMostLabelsKeptWhole) pass = sweep(piece, held, {}, deadline);
  double threshold = kFirstThreshold * tolerance;
  for (int sweeps = 1; pass != Pass::kDone || piece.lost > tolerance; ++sweeps) {
    if (sweeps > 1) {
      const double lowering = kMargin * std::pow(piece.lost / tolerance, 1 / kPowerOfLoss);
      const double arcs = static_cast<double>(arcs_) * std::pow(lowering, kPowerOfArcs) / squares;
      threshold /= lowering;
      if (pass == Pass::kCrowded || sweeps > kMostSweeps ||
          arcs > kMostArcsPerWidth * static_cast<double>(width)) {
        if (piece.lost <= kExactWithin) break;
        pass = sweep(piece, held, {kShareOfADraw, width, true}, deadline);
        piece.lost = kInfinity;
        break;
      }
    }
    pass = sweep(piece, held, {threshold, width}, deadline);
    if (pass == Pass::kFailed) break;
  }
  if (pass != Pass::kFailed) condition(piece);
  return pass != Pass::kFailed;
}

// Lays out the keys after the square. Returns the bound of the clues that open on it.
double PrunedLattice::enter(int square) {
  std::erase_if(readers_, [](const Reader& reader) { return reader.after < 0; });
  double opened = 0;
  for (const StatefulTerm* term : opening_[square]) {
    readers_.push_back({term, -1, -1});
    opened += term->top();
  }
  int words = 0;
  for (Reader& reader : readers_) {
    const bool stays = reader.term->end > square + 1;
    reader.before = std::exchange(reader.after, stays ? words : -1);
    words += stays ? reader.term->traits().words : 0;
  }
  std::swap(keys_before_, keys_);
  std::swap(nodes_before_, nodes_);
  words_ = std::max(words, 1);
  return opened;
}

// Drafts the key that follows the node. Returns what the clues add, and sets their new bound.
double PrunedLattice::step(const Node& node, int square, int label, double& outlook) {
  const Word* const before = keys_before_.key(node.key);
  Word* const after = keys_.draft();
  Word closing[StatefulClue::kMostWords];
  double gain = 0;
  outlook = 0;
  for (const auto& [term, from, to] : readers_) {
    Word* const state = to < 0 ? closing : after + to;
    state[0] = from < 0 ? 0 : before[from];
    for (int k = 1; k < term->traits().words; ++k) state[k] = from < 0 ? 0 : before[from + k];
    gain += term->step(state, square, label);
    if (gain == kBan) return kBan;
    if (to < 0) continue;
    outlook += term->clue->bound(state, square + 1 - term->begin, term->end - square - 1);
  }
  return gain;
}

// Fills the square's layer with the arcs that carry more than `least`, and with any that are drawn.
// It leaves in each arc the ratio of what it carries to the mass that it leaves from.
PrunedLattice::Masses PrunedLattice::expand(int square, bool is_first, double opened, Held held,
                                            double least, bool draws) {
  const Board& board = *board_;
  const double* const ahead = &ahead_[board.cell(square)];
  Layer& layer = layers_[square];
  layer.labels.clear();
  layer.arcs.clear();
  keys_.reset(words_, nodes_before_.size());
  nodes_.clear();
  Masses found;
  double next_draw = draws ? least * random_.uniform() : kInfinity;
  const auto follow = [&](int from, int label, double share) {
    const Node& node = nodes_before_[from];
    double outlook = 0;
    const double change = step(node, square, label, outlook) + outlook - node.outlook - opened;
    if (change != 0) share *= std::exp(change);
    double mass = node.mass * share;
    const bool is_held = from == held.from && label == held.label;
    if (!(mass > (is_held ? kLeastThreshold : least))) {
      found.dropped += mass;
      if (!draws || is_held || !(least * random_.uniform() < mass)) return;
      share = least / node.mass;
      mass = least;
    }
    const int to = keys_.intern(label);
    if (to == layer.size()) {
      layer.labels.push_back(label);
      nodes_.push_back({0, outlook, to});
    }
    nodes_[to].mass += mass;
    found.kept += mass;
    layer.arcs.push_back({from, to, share});
    if (is_held) found.held_node = to;
  };
  vectorized([&] {
    for (int from = 0; from < std::ssize(nodes_before_); ++from) {
      const double* edge = ones_.data();
      double scale = 1;
      if (!is_first) {
        const int before = layers_[square - 1].labels[from];
        edge = edge_into(square).rows() + board.cell(before);
        scale = 1 / beta_[board.cell(square - 1) + before];
      }
      const double mass = nodes_before_[from].mass * scale;
      discounts_.clear();
      for (const Reader& reader : readers_) {
        if (reader.before < 0) continue;
        const Word* const state = keys_before_.key(nodes_before_[from].key) + reader.before;
        reader.term->clue->add_discounts(state, discounts_);
      }
      const auto discount = [&](int label) {
        double product = 1;
        for (const double* row : discounts_) product *= row[label];
        return product;
      };
      double floor = least / mass;
      if (const int own = held.label; from == held.from) {
        floor = std::min(floor, edge[own] * ahead[own] * discount(own) / 2);
      }
      Lanes below = splat(0);
      const auto weigh = [&](int lane) {
        Lanes weights = gugo::load(edge + lane) * gugo::load(ahead + lane);
        for (const double* row : discounts_) weights = weights * gugo::load(row + lane);
        below = below + if_greater(weights, splat(floor), splat(0), weights);
        store(&weights_[lane], weights);
        return weights;
      };
      for_each_above(
          board.stride, floor, weigh, [](int /*first*/) { return ~0U; },
          [&](int label) { follow(from, label, edge[label] * ahead[label] * scale); });
      const double unseen = total(below) * mass;
      found.dropped += unseen;
      if (unseen < next_draw) {
        next_draw -= unseen;
        continue;
      }
      for (int label = 0; label < board.labels; ++label) {
        if (weights_[label] > floor) continue;
        next_draw -= weights_[label] * mass;
        if (next_draw > 0) continue;
        next_draw += least;
        follow(from, label, least / nodes_before_[from].mass / discount(label));
      }
    }
  });
  return found;
}

// One forward pass, which scales each square's masses to a sum of 1.
PrunedLattice::Pass PrunedLattice::sweep(Piece& piece, std::span<const int> held,
                                         const Pruning& pruning, Deadline& deadline) {
  constexpr std::size_t kWorkPerArc = 40;
  auto [threshold, width, draws] = pruning;
  Pass pass = Pass::kDone;
  random_ = Random();
  arcs_ = 0;
  readers_.clear();
  keys_.reset(1, 1);
  nodes_.assign(1, {1, 0, 0});
  piece.lost = 0;
  Masses found{.held_node = 0};
  for (int square = piece.begin; square < piece.end; ++square) {
    const double opened = enter(square);
    const Held own{found.held_node, held[square]};
    Layer& layer = layers_[square];
    double least = std::clamp(threshold, kLeastThreshold, kGreatestThreshold);
    // Where the clues take nearly all of the mass, too few draws would stand for the rest.
    for (bool again = true; again; least *= kLeastDrawnShare) {
      found = expand(square, square == piece.begin, opened, own, least, draws);
      again =
          draws && found.kept * threshold < least * kLeastDrawnShare && least > kLeastTrustedShare;
    }
    if (width == 0 && nodes_.size() > kMostNodesKeptWhole) return Pass::kFailed;
    if (width > 0 && nodes_.size() > width) {
      const double cut = keep_heaviest(layer, width, found.held_node);
      found.dropped += cut;
      found.kept -= cut;
      pass = Pass::kCrowded;
    }
    if (deadline.spend(kWorkPerArc * layer.arcs.size()) || !(found.kept > kLeastTrustedShare)) {
      return Pass::kFailed;
    }
    const double scale = 1 / found.kept;
    for (Node& node : nodes_) node.mass *= scale;
    for (Arc& arc : layer.arcs) arc.probability *= scale;
    piece.lost = (piece.lost + found.dropped) * scale;
    if (!draws) threshold *= scale;
    arcs_ += layer.arcs.size();
  }
  return pass;
}

// Returns the mass of the nodes that it drops.
double PrunedLattice::keep_heaviest(Layer& layer, std::size_t width, int& held_node) {
  order_.resize(nodes_.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::nth_element(order_, order_.begin() + width, std::greater<>(), [&](int node) {
    return std::pair(node == held_node ? kInfinity : nodes_[node].mass, node);
  });
  places_.assign(nodes_.size(), -1);
  for (const int node : std::span(order_).first(width)) places_[node] = 0;
  double dropped = 0;
  for (int node = 0, place = 0; node < std::ssize(places_); ++node) {
    if (places_[node] < 0) {
      dropped += nodes_[node].mass;
      continue;
    }
    nodes_[place] = nodes_[node];
    layer.labels[place] = layer.labels[node];
    places_[node] = place++;
  }
  nodes_.resize(width);
  layer.labels.resize(width);
  for (Arc& arc : layer.arcs) arc.to = places_[arc.to];
  std::erase_if(layer.arcs, [](const Arc& arc) { return arc.to < 0; });
  if (held_node >= 0) held_node = places_[held_node];
  return dropped;
}

// A backward pass over the arcs that were kept, which turns their ratios into probabilities.
void PrunedLattice::condition(const Piece& piece) {
  later_.assign(layers_[piece.end - 1].size(), 1.0);
  for (int square = piece.end - 1; square >= piece.begin; --square) {
    Layer& layer = layers_[square];
    const int count = square > piece.begin ? layers_[square - 1].size() : 1;
    earlier_.assign(count, 0.0);
    layer.first_arcs.assign(count + 1, 0);
    for (Arc& arc : layer.arcs) {
      earlier_[arc.from] += arc.probability *= later_[arc.to];
      ++layer.first_arcs[arc.from + 1];
    }
    for (Arc& arc : layer.arcs) {
      if (arc.probability > 0) arc.probability /= earlier_[arc.from];
    }
    std::partial_sum(layer.first_arcs.begin(), layer.first_arcs.end(), layer.first_arcs.begin());
    std::swap(earlier_, later_);
  }
}

}  // namespace gugo
