#include "inference/bounded_sums.hpp"

#include <cmath>
#include <numeric>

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

double dot(const double* left, const double* right, int count) {
  return std::inner_product(left, left + count, right, 0.0);
}

void add_scaled(const double* from, double weight, int count, double* to) {
  for (int k = 0; k < count; ++k) to[k] += weight * from[k];
}

void set_identity(int size, std::vector<double>& table) {
  table.assign(static_cast<std::size_t>(size) * size, 0.0);
  for (int k = 0; k < size; ++k) table[k * size + k] = 1;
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

// Fills `walk_` with p(a, b) / T(a, b) for the ends of a gap with an anchor on its right. Where its
// pair is cut they count as independent, for which `word_error` answers.
void BoundedSums::weigh_ends(const Gap& gap) {
  const bool joint = gap.pair != kNone && !sums_.is_cut(gap.pair);
  walk_.resize(static_cast<std::size_t>(gap.rows) * gap.columns);
  for (int b = 0, cell = 0; b < gap.columns; ++b) {
    for (int a = 0; a < gap.rows; ++a, ++cell) {
      const double both =
          joint ? sums_.joint(gap.pair)[cell] : marginal(gap.left)[a] * marginal(gap.right)[b];
      walk_[cell] =
          transfer(gap)[cell] > std::numeric_limits<double>::min() ? both / transfer(gap)[cell] : 0;
    }
  }
}

void BoundedSums::marginals(std::span<const int> held, double* rows) {
  const int labels = board_->labels;
  std::fill_n(rows, static_cast<std::size_t>(board_->squares) * labels, 0.0);
  for (const Gap& gap : gaps_) {
    if (gap.right != kNone) weigh_ends(gap);
    const bool doubted = gap.pair != kNone && sums_.is_cut(gap.pair) && sums_.error() < kInfinity;
    for (int square = gap.end - 1; square >= gap.begin; --square) {
      const std::vector<int>& nodes = lattice_.layer(square).labels;
      const bool is_anchor = variable_of_[square] != kNone;
      if (gap.right != kNone && !is_anchor) {
        next_.assign(nodes.size() * gap.rows, 0.0);
        pull(square + 1, gap.rows, walk_.data(), next_.data());
        std::swap(walk_, next_);
      }
      double* const row = rows + static_cast<std::size_t>(square) * labels;
      const double* const forward = &forward_[forward_at_[square]];
      double sum = 0;
      for (int node = 0; node < std::ssize(nodes); ++node) {
        const double* onward = gap.right == kNone ? marginal(gap.left) : &walk_[node * gap.rows];
        const double mass = is_anchor ? marginal(gap.right)[node]
                                      : dot(forward + node * gap.rows, onward, gap.rows);
        row[nodes[node]] += mass;
        sum += mass;
      }
      for (int label = 0; sum > 0 && label < labels; ++label) row[label] /= sum;
      if (!doubted || is_anchor) continue;
      errors_[square] += std::abs(1 - sum) + word_error(gap, square, held[square]);
    }
  }
}

// With g(a, b) the label's probability given the gap's ends, a part of g that is a sum of functions
// of a and of b has the same mean however those depend on each other. This bounds the rest's.
double BoundedSums::word_error(const Gap& gap, int square, int label) {
  const std::vector<int>& nodes = lattice_.layer(square).labels;
  const int rows = gap.rows;
  shares_.assign(static_cast<std::size_t>(rows) * gap.columns, 0.0);
  for (int node = 0; node < std::ssize(nodes); ++node) {
    for (int b = 0; nodes[node] == label && b < gap.columns; ++b) {
      add_scaled(&forward_[forward_at_[square] + node * rows],
                 backward_[backward_at_[square] + node * gap.columns + b], rows,
                 &shares_[b * rows]);
    }
  }
  for (std::size_t cell = 0; cell < shares_.size(); ++cell) {
    if (shares_[cell] > 0) shares_[cell] /= transfer(gap)[cell];
  }
  const double* const left = marginal(gap.left);
  const double* const right = marginal(gap.right);
  const std::ptrdiff_t mode = std::max_element(left, left + rows) - left;
  const double* const usual =
      &shares_[(std::max_element(right, right + gap.columns) - right) * rows];
  double error = 0;
  for (int b = 0; b < gap.columns; ++b) {
    const double* const own = &shares_[b * rows];
    for (int a = 0; a < rows; ++a) {
      error += std::min(left[a], right[b]) * std::abs(own[a] - own[mode] - usual[a] + usual[mode]);
    }
  }
  return error;
}

// The forward pass again, over the event's squares and labels only. `walk_` is (nodes, rows).
BoundedSums::Chance BoundedSums::chance(const Events& events, std::size_t event) {
  const int begin = events.begin(event);
  const int end = events.end(event);
  Chance found{1, 0};
  tables_.clear();
  weightings_.clear();
  for (int square = begin; square < end; ++square) {
    const Gap& gap = gaps_[gap_of_[square]];
    const PrunedLattice::Layer& layer = lattice_.layer(square);
    const Events::Set allowed = events.set(event, square);
    const int rows = gap.rows;
    next_.assign(static_cast<std::size_t>(layer.size()) * rows, 0.0);
    if (square == begin) {
      for (int node = 0; node < layer.size(); ++node) {
        if (allowed[layer.labels[node]] == 0) continue;
        std::copy_n(&forward_[forward_at_[square] + node * rows], rows, &next_[node * rows]);
      }
    } else {
      const std::vector<int>& before = lattice_.layer(square - 1).labels;
      const Events::Set was_allowed = events.set(event, square - 1);
      for (int node = 0; node < std::ssize(before); ++node) {
        if (was_allowed[before[node]] == 0) continue;
        for (const PrunedLattice::Arc& arc : layer.arcs_from(node)) {
          if (allowed[layer.labels[arc.to]] == 0) continue;
          add_scaled(&walk_[node * rows], arc.probability, rows, &next_[arc.to * rows]);
        }
      }
    }
    std::swap(walk_, next_);
    const bool is_anchor = variable_of_[square] != kNone;
    if (is_anchor) {
      if (square > begin) found.error += add_weighting(gap, walk_.data());
      weightings_.push_back({gap.right, kNone, tables_.size()});
      for (const int label : layer.labels) tables_.push_back(allowed[label]);
      set_identity(layer.size(), walk_);
    } else if (square + 1 == end) {
      next_.assign(static_cast<std::size_t>(gap.columns) * rows, 0.0);
      for (int node = 0; node < layer.size(); ++node) {
        for (int b = 0; allowed[layer.labels[node]] != 0 && b < gap.columns; ++b) {
          const double onward =
              gap.right == kNone ? 1 : backward_[backward_at_[square] + node * gap.columns + b];
          add_scaled(&walk_[node * rows], onward, rows, &next_[b * rows]);
        }
      }
      if (gap.left == kNone && gap.right == kNone) return {next_[0], 0};
      found.error += add_weighting(gap, next_.data());
    }
  }
  placed_.clear();
  for (const auto& [variable, pair, at] : weightings_)
    placed_.push_back({variable, pair, &tables_[at]});
  found.probability = sums_.expectation(placed_);
  return found;
}

// `shares` is p(the event's part in the gap, b | a). The weighting is that given both ends, or
// where their pair is cut, the nearest product of two. Returns a bound on the error of doing so.
double BoundedSums::add_weighting(const Gap& gap, const double* shares) {
  const std::size_t at = tables_.size();
  const int rows = gap.rows;
  const int cells = rows * gap.columns;
  for (int cell = 0; cell < cells; ++cell) {
    const bool as_given = gap.right == kNone || shares[cell] == 0;
    tables_.push_back(as_given ? shares[cell] : shares[cell] / transfer(gap)[cell]);
  }
  if (gap.pair == kNone || !sums_.is_cut(gap.pair)) {
    weightings_.push_back(
        {gap.pair == kNone ? std::max(gap.left, gap.right) : kNone, gap.pair, at});
    return 0;
  }
  tables_.resize(at + cells + rows + gap.columns);
  weightings_.push_back({gap.left, kNone, at + cells});
  weightings_.push_back({gap.right, kNone, at + cells + rows});
  const double* const given = &tables_[at];
  double* const by_left = &tables_[at + cells];
  double* const by_right = by_left + rows;
  const double* const left = marginal(gap.left);
  const double* const right = marginal(gap.right);
  for (int b = 0; b < gap.columns; ++b) {
    add_scaled(given + b * rows, right[b], rows, by_left);
    by_right[b] = dot(given + b * rows, left, rows);
  }
  const double mean = dot(by_left, left, rows);
  double error = 0;
  for (int b = 0; b < gap.columns; ++b) {
    by_right[b] = mean > std::numeric_limits<double>::min() ? by_right[b] / mean : 0;
    for (int a = 0; a < rows; ++a) {
      error +=
          std::min(left[a], right[b]) * std::abs(given[b * rows + a] - by_left[a] * by_right[b]);
    }
  }
  return error;
}

void BoundedSums::add_links_from_outside(int begin, Board& part) {
  // Messages are estimates, and must ban nothing.
  constexpr double kLeastPull = 1e-12;
  if (links_.empty()) return;
  if (!std::exchange(has_messages_, true)) {
    sums_.find_messages();
    pairs_of_.fill(square_of_.size(), [&](const auto& add) {
      for (int id = 0; id < std::ssize(model_.pairs); ++id) {
        add(model_.pairs[id].first, id);
        add(model_.pairs[id].second, id);
      }
    });
  }
  for (int square = 0; square < part.squares; ++square) {
    const int variable = variable_of_[begin + square];
    if (variable == kNone) continue;
    const std::vector<int>& nodes = lattice_.layer(begin + square).labels;
    for (const int id : pairs_of_[variable]) {
      const PairModel::Pair& pair = model_.pairs[id];
      const int other = square_of_[pair.first + pair.second - variable] - begin;
      if ((other >= 0 && other < part.squares) ||
          gaps_[gap_of_[square_of_[pair.first]]].pair == id) {
        continue;
      }
      const double* const message = sums_.message(id, pair.first == variable ? 0 : 1);
      walk_.assign(part.labels, 0.0);
      for (int node = 0; node < std::ssize(nodes); ++node) {
        walk_[nodes[node]] = std::log(std::max(message[node], kLeastPull));
      }
      add_scaled(walk_.data(), 1, part.labels, part.row(square));
    }
  }
}

}  // namespace gugo
