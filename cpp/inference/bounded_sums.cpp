#include "inference/bounded_sums.hpp"

#include <cmath>
#include <numeric>

#include "inference/small_tables.hpp"

namespace gugo {
namespace {

// Where there are links, pruning and cuts have these shares of the error; gaps have the rest.
constexpr double kErrorOfPruning = 0.15 * kExactWithin;
constexpr double kErrorOfCuts = 0.7 * kExactWithin;
// Links may favour what was pruned. A second pruning makes up for that, if it is no more than this.
constexpr double kMostTightening = 1e5;
// Past this, links may well favour what was dropped, and the sum is no estimate at all.
constexpr double kMostErrorOfPruning = 0.01;
// A gap costs the product of its ends' nodes.
constexpr std::size_t kMostNodesBesideLinks = 256;

std::pair<int, int> ends_of(const Board& board, const Factor& link) {
  return std::minmax(board.scopes[link.first], board.scopes[link.first + 1]);
}

double link_value(const Factor& link, int first, int second) {
  return value_of(*link.clue, link.table, link.weight, 2,
                  [&](int axis) { return axis == 0 ? first : second; });
}

// The most by which two labelings can differ in what it adds.
double link_range(const Factor& link) {
  if (link.table == nullptr) return std::abs(link.weight);
  const auto [least, most] =
      std::ranges::minmax(std::span(link.table, link.clue->table.layer_size));
  return link.weight * (most - least);
}

}  // namespace

bool BoundedSums::run(const Board& board, std::span<const int> starts, std::span<const int> held,
                      const SearchOptions& options, Deadline& deadline) {
  board_ = &board;
  if (!lattice_.load(board, starts, deadline)) return false;
  links_.clear();
  variable_of_.assign(board.squares, kNone);
  for (const Factor& factor : board.factors) {
    if (factor.arity > 2) continue;
    links_.push_back(&factor);
    for (const int square : board.scope(factor)) variable_of_[square] = 0;
  }
  std::ranges::sort(links_, {},
                    [&](const Factor* link) { return std::pair(ends_of(board, *link), link); });
  square_of_.clear();
  for (int square = 0; square < board.squares; ++square) {
    if (variable_of_[square] == kNone) continue;
    variable_of_[square] = static_cast<int>(square_of_.size());
    square_of_.push_back(square);
  }

  errors_.resize(board.squares);
  for (PrunedLattice::Piece& piece : lattice_.pieces()) {
    if (has_anchor(piece)) continue;
    if (!lattice_.build(piece, held, kExactWithin, options.lattice_width, deadline)) return false;
    std::fill(&errors_[piece.begin], &errors_[piece.end - 1] + 1, piece.lost);
  }
  const std::size_t width = std::min(options.lattice_width, kMostNodesBesideLinks);
  double tolerance = kErrorOfPruning / 10;
  double pruned = 0;
  for (const bool last : {false, true}) {
    for (PrunedLattice::Piece& piece : lattice_.pieces()) {
      if (!has_anchor(piece) || (last && piece.lost <= tolerance)) continue;
      if (!lattice_.build(piece, held, tolerance, width, deadline)) return false;
    }
    if (!sum_links(options, deadline)) return false;
    if (links_.empty()) return true;
    pruned = pruning_error();
    const double excess = pruned / kErrorOfPruning;
    if (excess <= 1 || excess > kMostTightening || sums_.error() == kInfinity) break;
    tolerance /= 2 * excess;
  }
  if (pruned > kMostErrorOfPruning && !has_draws()) return false;
  for (const PrunedLattice::Piece& piece : lattice_.pieces()) {
    if (!has_anchor(piece)) continue;
    std::fill(&errors_[piece.begin], &errors_[piece.end - 1] + 1, pruned + sums_.error());
  }
  return true;
}

bool BoundedSums::has_draws() {
  return std::ranges::count(lattice_.pieces(), kInfinity, &PrunedLattice::Piece::lost) > 0;
}

bool BoundedSums::has_anchor(const PrunedLattice::Piece& piece) const {
  const auto next = std::ranges::lower_bound(square_of_, piece.begin);
  return next != square_of_.end() && *next < piece.end;
}

// Links can favour a piece's dropped labelings by no more than their range. Nor can they by more
// than 1 / Z, since the model scales each of them to a greatest weight of 1.
double BoundedSums::pruning_error() {
  // The lattice rounds far smaller masses to 0, and `is_in_range` answers for those.
  constexpr double kRounding = 1e-100;
  const std::span<PrunedLattice::Piece> pieces = lattice_.pieces();
  double log_growth = 0;
  for (const PrunedLattice::Piece& piece : pieces) {
    if (has_anchor(piece) && piece.lost > kRounding) log_growth += std::log1p(piece.lost);
  }
  if (log_growth == 0) return 0;
  walk_.assign(board_->squares, 0.0);
  for (const Factor* link : links_) {
    const double range = link_range(*link);
    for (const int square : board_->scope(*link)) walk_[square] += range;
  }
  double by_ranges = 0;
  for (const PrunedLattice::Piece& piece : pieces) {
    if (!has_anchor(piece) || piece.lost <= kRounding) continue;
    const auto first = walk_.begin();
    by_ranges +=
        piece.lost * std::exp(std::accumulate(first + piece.begin, first + piece.end, 0.0));
  }
  return std::min(by_ranges, std::expm1(log_growth) * std::exp(-sums_.log_partition()));
}

bool BoundedSums::sum_links(const SearchOptions& options, Deadline& deadline) {
  model_.starts.assign(1, 0);
  for (const int square : square_of_) {
    model_.starts.push_back(model_.starts.back() + lattice_.layer(square).size());
  }
  model_.weights.assign(model_.starts.back(), 1.0);
  model_.pairs.clear();
  model_.tables.clear();
  gaps_.clear();
  forward_.clear();
  backward_.clear();
  gap_of_.resize(board_->squares);
  forward_at_.resize(board_->squares);
  backward_at_.resize(board_->squares);
  for (const PrunedLattice::Piece& piece : lattice_.pieces()) {
    int begin = piece.begin;
    int left = kNone;
    for (int square = begin; square < piece.end; ++square) {
      const int right = variable_of_[square];
      if (right == kNone && square + 1 < piece.end) continue;
      add_gap(std::exchange(begin, square + 1), square + 1, std::exchange(left, right), right);
      if (forward_.size() + backward_.size() > kMaxTableEntries) return false;
    }
    if (deadline.spend(100 * (piece.end - piece.begin))) return false;
  }
  if (links_.empty()) return true;
  add_links();
  has_messages_ = false;
  return sums_.run(model_, kErrorOfCuts, options.exact_entries, deadline) && is_in_range();
}

// to(node, k) += the sum over arcs into the square's node of from(their start, k) * probability.
void BoundedSums::push(int square, int width, const double* from, double* to) const {
  for (const PrunedLattice::Arc& arc : lattice_.layer(square).arcs) {
    add_scaled(from + arc.from * width, arc.probability, width, to + arc.to * width);
  }
}

// The same from the square's nodes to those before them.
void BoundedSums::pull(int square, int width, const double* from, double* to) const {
  for (const PrunedLattice::Arc& arc : lattice_.layer(square).arcs) {
    add_scaled(from + arc.to * width, arc.probability, width, to + arc.from * width);
  }
}

void BoundedSums::add_gap(int begin, int end, int left, int right) {
  const auto size = [&](int variable) { return variable == kNone ? 1 : model_.size(variable); };
  std::fill(&gap_of_[begin], &gap_of_[end - 1] + 1, static_cast<int>(gaps_.size()));
  Gap& gap = gaps_.emplace_back(Gap{begin, end, left, right, size(left), size(right)});
  const auto grow = [&](std::vector<double>& table, int square, int width) {
    const std::size_t at = table.size();
    table.resize(at + static_cast<std::size_t>(lattice_.layer(square).size()) * width);
    return at;
  };
  set_identity(gap.rows, walk_);
  for (int square = begin; square < end; ++square) {
    forward_at_[square] = grow(forward_, square, gap.rows);
    const double* from = square == begin ? walk_.data() : &forward_[forward_at_[square - 1]];
    push(square, gap.rows, from, &forward_[forward_at_[square]]);
  }
  if (right == kNone) return;
  set_identity(gap.columns, walk_);
  for (int square = end - 2; square >= begin; --square) {
    backward_at_[square] = grow(backward_, square, gap.columns);
    const double* from = square == end - 2 ? walk_.data() : &backward_[backward_at_[square + 1]];
    pull(square + 1, gap.columns, from, &backward_[backward_at_[square]]);
  }
  if (left == kNone) {
    std::copy_n(transfer(gap), gap.columns, &model_.weights[model_.starts[right]]);
    return;
  }
  // All tables of a gap are (columns, rows), as `forward_` has them.
  gap.pair = static_cast<int>(model_.pairs.size());
  model_.pairs.push_back({right, left, model_.tables.size()});
  model_.tables.insert(model_.tables.end(), transfer(gap), transfer(gap) + gap.rows * gap.columns);
}

// The links between two squares become one table, which joins their gap's if they have one.
void BoundedSums::add_links() {
  const Board& board = *board_;
  for (auto link = links_.begin(); link != links_.end();) {
    const auto [earlier, later] = ends_of(board, **link);
    const std::vector<int>& rows = lattice_.layer(later).labels;
    const std::vector<int>& columns = lattice_.layer(earlier).labels;
    walk_.assign(rows.size() * columns.size(), 0.0);
    for (; link != links_.end() && ends_of(board, **link) == std::pair(earlier, later); ++link) {
      const bool rises = board.scopes[(*link)->first] == earlier;
      const double top = (*link)->top();
      for (double* cell = walk_.data(); const int row : rows) {
        for (const int column : columns) {
          *cell++ += link_value(**link, rises ? column : row, rises ? row : column) - top;
        }
      }
    }
    const Gap& gap = gaps_[gap_of_[later]];
    std::size_t at = model_.tables.size();
    if (gap.left == variable_of_[earlier]) {
      at = model_.pairs[gap.pair].at;
    } else {
      model_.pairs.push_back({variable_of_[later], variable_of_[earlier], at});
      model_.tables.resize(at + walk_.size(), 1.0);
    }
    for (const double score : walk_) model_.tables[at++] *= std::exp(score);
  }
}

// Whether links have left unlikely every node that the lattice all but rules out.
bool BoundedSums::is_in_range() const {
  constexpr double kUnlikely = 1e-12;
  std::vector<double> before{1}, alone;
  for (const Gap& gap : gaps_) {
    if (gap.right == kNone) continue;
    if (gap.left == kNone) before.assign(1, 1.0);
    alone.resize(gap.columns);
    for (int b = 0; b < gap.columns; ++b) {
      alone[b] = dot(transfer(gap) + b * gap.rows, before.data(), gap.rows);
      if (alone[b] < kLeastTrustedShare && marginal(gap.right)[b] > kUnlikely) return false;
    }
    std::swap(before, alone);
  }
  return true;
}

const double* BoundedSums::marginal(int variable) const {
  static constexpr double kCertain = 1;
  return variable == kNone ? &kCertain : sums_.marginal(variable);
}

}  // namespace gugo
