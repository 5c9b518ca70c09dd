#include "inference/relation_sums.hpp"

#include <cmath>

#include "inference/pruned_lattice.hpp"
#include "inference/small_tables.hpp"
#include "kernels/max_plus.hpp"
#include "solvers/lattice.hpp"

namespace gugo {
namespace {

// The coarse sweep keeps the moves that have this share of their square's mass.
constexpr double kCoarseShare = 0.01;
// No move is dropped that has this share of Z, so that runners-up are still among those kept.
constexpr double kGreatestShare = 1e-5;
// The search for a square's threshold starts so far above the last one, takes a threshold that
// drops up to so many times the square's share, and aims a little low.
constexpr double kMostRise = 8, kMostExcess = 1.5, kAim = 0.8;
constexpr std::size_t kUsualMemories = 64;
// With so few labels and nodes, nothing is worth dropping.
constexpr int kMostLabelsNeverPruned = 16;
constexpr std::size_t kMostNodesNeverPruned = 48;
// One drawn move stands for this share of a mass between the square's and Z: the more that is still
// to pay, the fewer draws count. Under learned clues, errors are then about 0.003.
constexpr double kShareOfADrawnMove = 1e-4;
constexpr double kLeastOfZ = 0.01;
// Of one board. Longer boards, whose draws would be too few, are left to the general sums.
constexpr std::size_t kMostNodesOfABoard = 1 << 20;
constexpr int kMostSquaresUnderRelations = 1000;
// A smaller Z may have been swayed by what was rounded to 0.
constexpr double kLeastTotal = 1e-50;

}  // namespace

bool RelationSums::run(const Board& board, const SpanSets& sets, std::size_t width,
                       Deadline& deadline, Weighing& weighing) {
  if (!load(board, sets, weighing) || !outlook_.run(board, moves_)) return false;
  deadline.spend(board.unary.size() * width_ / kLanes);
  width = std::min(width, kMostNodesOfABoard / board.squares);
  const double given = std::exp(board.score(labels_) - outlook_.log_scale());
  if (!sweep({.share = kCoarseShare}, width, deadline)) return false;
  const double least = std::max(total_, given);
  if (!(least > kLeastTotal)) return false;
  if (lost_ > 0 && !sweep({0, kExactWithin * least, kGreatestShare * least}, width, deadline)) {
    return false;
  }
  if (!(total_ > kLeastTotal && total_ < kInfinity)) return false;
  weighing.sequences.resize(1);
  weighing.sequences[0].probability = std::min(given / total_, 1.0);
  weighing.sequences[0].exact = lost_ <= kExactWithin * (total_ + lost_) && lost_ < kInfinity;
  write(weighing);
  return true;
}

bool RelationSums::load(const Board& board, const SpanSets& sets, const Weighing& weighing) {
  if (!board.factors.empty() || board.stateful.size() != 1 || weighing.breaks.size() != 2 ||
      board.edges.empty() || board.squares > kMostSquaresUnderRelations ||
      std::ranges::count(board.edges, board.edges[0]) != std::ssize(board.edges)) {
    return false;
  }
  const auto [clue, begin, end] = board.stateful[0];
  const auto* relations = dynamic_cast<const SpanRelations*>(clue);
  if (relations == nullptr || end - begin != board.squares ||
      !moves_.set(*relations, *board.edges[0])) {
    return false;
  }
  board_ = &board;
  sets_ = &sets;
  labels_ = weighing.labels;
  stride_ = board.stride;
  width_ = moves_.width();
  // `own` follows a span along steps, so no opening may continue one of the given types.
  for (const int label : moves_.columns()) {
    if (!sets.continues(label)) continue;
    for (const int from : sets.labels_of(sets.type_of(label))) {
      if (sets.joins(from, label) && relations->opens_after(from, label)) return false;
    }
  }
  return true;
}

bool RelationSums::sweep(Pruning pruning, std::size_t width, Deadline& deadline) {
  const int squares = board_->squares;
  squares_.assign({{0, 0, 0, 0}, {1, 1, 0, 0}});
  nodes_.assign(1, {1, 0, 0, 0, moves_.start()});
  cells_.clear();
  memories_.reset(1, kUsualMemories);
  latest_.clear();
  cell_of(moves_.first_memory());
  openings_.clear();
  steps_.clear();
  lost_ = coarsest_ = 0;
  random_ = Random();
  double threshold = pruning.greatest;
  for (int square = 0; square < squares; ++square) {
    const std::size_t before = nodes_on(square - 1).size();
    if (before > width) lost_ = kInfinity;
    vectorized([&] {
      const double mass = weigh_moves(square);
      double least = 0;
      if (lost_ == kInfinity) {
        const double of_z = std::clamp(pruning.allowance / kExactWithin, mass * kLeastOfZ, mass);
        least = std::max(kShareOfADrawnMove * std::sqrt(mass * of_z),
                         mass * squares / kMostNodesOfABoard);
        draw(least);
      } else if (board_->labels <= kMostLabelsNeverPruned && before <= kMostNodesNeverPruned) {
        least = 0;
      } else if (pruning.share > 0) {
        least = mass * pruning.share;
        lost_ = 1;  // At most all: nothing reads how much a coarse sweep loses.
      } else {
        const double left = std::max(pruning.allowance - lost_, 0.0);
        least = std::min(threshold_within(left / (squares - square), left, threshold),
                         pruning.greatest);
        threshold = least;
        lost_ += mass_up_to(least);
      }
      coarsest_ = std::max(coarsest_, least);
      keep_above(square, lost_ == kInfinity ? 0 : least);
    });
    squares_.push_back({static_cast<int>(nodes_.size()), static_cast<int>(cells_.size()),
                        static_cast<int>(openings_.size()), static_cast<int>(steps_.size())});
    if (deadline.spend(bounds_.size() + before * width_)) return false;
  }
  total_ = 0;
  for (Node& node : nodes_on(squares - 1)) {
    node.kept = 1;
    total_ += node.mass;
  }
  return true;
}

// Fills `sums_`, `bounds_` and `candidates_` for the moves into the square. Returns their bound.
double RelationSums::weigh_moves(int square) {
  const int width = width_;
  const int first = at(square - 1).cell;
  const std::span<Cell> cells = std::span(cells_).subspan(first);
  const std::span<const Node> nodes = nodes_on(square - 1);
  const float* const hopes = outlook_.hopes(square, labels_[square]);
  for (Cell& cell : cells) {
    int bit = moves_.bits();
    for (Word left = cell.memory.types; left != 0; left &= left - 1) {
      bit = hopes[std::countr_zero(left)] < hopes[bit] ? std::countr_zero(left) : bit;
    }
    cell.bit = bit;
  }
  std::size_t steps = 0;
  for (const Node& node : nodes) steps += moves_.steps(node.label).size();
  sums_.resize(cells.size() * width);
  bounds_.resize(sums_.size() + padded(static_cast<int>(steps)));
  candidates_.resize(steps);

  const double* const inverse = outlook_.inverses(square - 1);
  const double* const ahead = outlook_.ahead(square);
  double* bound = bounds_.data() + sums_.size();
  Candidate* candidate = candidates_.data();
  double mass = 0;
  std::fill(sums_.begin(), sums_.end(), 0.0);
  for (int id = at(square - 1).node; const Node& node : nodes) {
    const double weight = node.mass * inverse[node.label];
    add_scaled(moves_.openings_from(node.label), weight, width,
               &sums_[(node.cell - first) * width]);
    for (const RelationMoves::Step& step : moves_.steps(node.label)) {
      const double hope = outlook_.hopes(square, step.label)[cells_[node.cell].bit];
      *bound = weight * step.weight * ahead[step.label] * hope;
      mass += *bound++;
      *candidate++ = {hope, id, step.label};
    }
    ++id;
  }
  std::fill(bound, bounds_.data() + bounds_.size(), 0.0);

  hopes_.resize(static_cast<std::size_t>(moves_.bits() + 1) * width);
  has_hopes_.assign(moves_.bits() + 1, 0);
  const double* const by_column = outlook_.ahead_by_column(square);
  const double* sum = sums_.data();
  bound = bounds_.data();
  Lanes opened = splat(0);
  for (const Cell& cell : cells) {
    const double* const hope = hopes_by_column(square, cell.bit);
    const double* const cost = &costs_[cell.costs * width];
    Lanes own = splat(0);
    for (int k = 0; k < width; k += kLanes) {
      const Lanes lanes = gugo::load(sum + k) * gugo::load(cost + k) *
                          (gugo::load(hope + k) * gugo::load(by_column + k));
      store(bound + k, lanes);
      own = own + lanes;
    }
    opened = opened + own;
    sum += width;
    bound += width;
  }
  return mass + total(opened);
}

const double* RelationSums::hopes_by_column(int square, int bit) {
  double* const row = &hopes_[bit * width_];
  if (std::exchange(has_hopes_[bit], 1) != 0) return row;
  store(row + width_ - kLanes, splat(0));
  std::ranges::transform(moves_.columns(), row,
                         [&](int label) { return outlook_.hopes(square, label)[bit]; });
  return row;
}

double RelationSums::mass_up_to(double threshold) const {
  const Lanes most = splat(threshold);
  const auto light = [&](std::size_t at) {
    const Lanes lanes = gugo::load(&bounds_[at]);
    return if_greater(lanes, most, splat(0), lanes);
  };
  Lanes sum = splat(0);
  std::size_t at = 0;
  for (; at + 4 * kLanes <= bounds_.size(); at += 4 * kLanes) {
    sum = sum +
          ((light(at) + light(at + kLanes)) + (light(at + 2 * kLanes) + light(at + 3 * kLanes)));
  }
  for (; at < bounds_.size(); at += kLanes) sum = sum + light(at);
  return total(sum);
}

// A threshold that drops about `share`, and never more than `most`, found from one that is near.
double RelationSums::threshold_within(double share, double most, double threshold) const {
  threshold *= kMostRise;
  for (double dropped = 0;
       (dropped = mass_up_to(threshold)) > std::min(kMostExcess * share, most);) {
    threshold *= kAim * share / dropped;
  }
  return threshold;
}

// Systematic sampling: each light move gets the threshold's mass with the chance that is fair.
void RelationSums::draw(double threshold) {
  double next = threshold * random_.uniform();
  for (double& mass : bounds_) {
    if (mass > threshold) continue;
    next -= std::exchange(mass, 0);
    if (next >= 0) continue;
    next += mass = threshold;
  }
}

// Makes the square's cells and nodes, and the arcs into them.
void RelationSums::keep_above(int square, double threshold) {
  const int first = at(square - 1).cell;
  const int last = at(square).cell;
  const std::span<const int> columns = moves_.columns();
  const bool begins = square == 0 || !sets_->joins(labels_[square - 1], labels_[square]);
  is_made_.clear();
  const auto above = [&](const double* bounds, int count, const auto& visit) {
    for_each_above(
        count, threshold, [&](int lane) { return gugo::load(bounds + lane); },
        [](int /*first*/) { return ~0U; }, visit);
  };
  // On the last square a memory is paid for at once, so that all share one cell.
  const bool ends = square + 1 == board_->squares;
  if (ends) cells_.emplace_back();
  const auto arrive = [&](int cell, int from, int label, double& mass) -> Node& {
    if (ends) mass *= moves_.finish(moves_.after(cells_[cell].memory, from, label));
    return node_at(ends ? last : cell_after(cell, from, label), label);
  };
  for (int cell = first; cell < last; ++cell) {
    const double* const bounds = &bounds_[(cell - first) * width_];
    const double* const sums = &sums_[(cell - first) * width_];
    const double* const hopes = &hopes_[cells_[cell].bit * width_];
    above(bounds, width_, [&](int column) {
      double mass = bounds[column] / hopes[column];
      Node& node = arrive(cell, moves_.start(), columns[column], mass);
      node.mass += mass;
      node.own += begins ? mass : 0;
      openings_.push_back(
          {mass / sums[column], cell, static_cast<int>(&node - nodes_.data()), column});
    });
  }
  const double* const bounds = bounds_.data() + sums_.size();
  above(bounds, static_cast<int>(bounds_.size() - sums_.size()), [&](int k) {
    const auto [hope, id, label] = candidates_[k];
    const Node from = nodes_[id];
    double mass = bounds[k] / hope;
    Node& node = arrive(from.cell, from.label, label, mass);
    const double factor = mass / from.mass;
    const bool joins = square > 0 && sets_->joins(from.label, label);
    node.mass += mass;
    if (begins != joins) node.own += begins ? mass : factor * from.own;
    steps_.push_back({factor, id, static_cast<int>(&node - nodes_.data()), 0});
  });
}

int RelationSums::cell_after(int cell, int from, int label) {
  const Cell held = cells_[cell];
  const Memory memory = moves_.after(held.memory, from, label);
  if (memory.types != held.memory.types || memory.last != held.memory.last) return cell_of(memory);
  return cell_at(memory, held.costs);
}

int RelationSums::cell_of(Memory memory) {
  *memories_.draft() = memory.types;
  const int row = memories_.intern(memory.last);
  if (row == std::ssize(latest_)) {
    latest_.push_back(-1);
    if (costs_.size() < latest_.size() * width_) costs_.resize(2 * latest_.size() * width_);
    moves_.find_costs(memory, &costs_[row * width_]);
  }
  return cell_at(memory, row);
}

// The cell of a known memory on the square that is being made.
int RelationSums::cell_at(Memory memory, int row) {
  if (latest_[row] < squares_.back().cell) {
    latest_[row] = static_cast<int>(cells_.size());
    cells_.push_back({memory, row});
  }
  return latest_[row];
}

RelationSums::Node& RelationSums::node_at(int cell, int label) {
  const std::size_t place = static_cast<std::size_t>(cell - squares_.back().cell) * stride_ + label;
  if (place / kBitsOfAWord >= is_made_.size()) {
    is_made_.resize(2 * (place / kBitsOfAWord + 1));
    node_of_.resize(is_made_.size() * kBitsOfAWord);
  }
  Word& word = is_made_[place / kBitsOfAWord];
  const Word bit = Word{1} << place % kBitsOfAWord;
  if ((word & bit) != 0) return nodes_[node_of_[place]];
  word |= bit;
  node_of_[place] = static_cast<int>(nodes_.size());
  return nodes_.emplace_back(Node{0, 0, 0, cell, label});
}

}  // namespace gugo
