// What a BoundedSums that has run can be asked.
#include <cmath>

#include "inference/bounded_sums.hpp"
#include "inference/small_tables.hpp"

namespace gugo {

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
