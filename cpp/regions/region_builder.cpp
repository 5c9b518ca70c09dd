#include "regions/region_builder.hpp"

namespace gugo {
namespace {

using Kind = Region::Kind;

// The most entries of tables to copy: 64 MB for a region whose pairs share them, and else 256 MB.
constexpr std::size_t kMaxSharedPool = std::size_t{1} << 23;
constexpr std::size_t kMaxPool = std::size_t{1} << 25;
// Looking a table up costs about as much as writing a small one, so it pays only in a region of so
// many squares that its tables would leave the cache.
constexpr int kSharingSquares = 512;

}  // namespace

void RegionBuilder::reset(const Board& board, const ClueIndex& index, const Domains& domains) {
  board_ = &board;
  index_ = &index;
  domains_ = &domains;
  variable_of_.assign(board.squares, -1);
}

const Region* RegionBuilder::build(const Group& group, const LabelSequence& labels,
                                   Deadline& deadline) {
  labels_ = labels.data();
  sharing_ = std::ssize(group.squares) >= kSharingSquares;
  compact_ = true;
  while (!deadline.expired() && !try_build(group, deadline)) compact_ = false;
  for (const std::size_t id : group.tallied) {
    if (deadline.expired()) break;
    add_tallies(board_->stateful[id]);
  }
  for (const int square : group.squares) variable_of_[square] = -1;
  if (deadline.expired()) return nullptr;
  region_.link();
  return &region_;
}

bool RegionBuilder::try_build(const Group& group, Deadline& deadline) {
  region_.clear();
  region_.squares = static_cast<int>(group.squares.size());
  pair_with_.assign(region_.squares, {-1, 0});
  names_.clear();
  if (sharing_) {
    shared_.reset(board_->labels);
    reserve(group);
  }
  for (const int square : group.squares) add_square(square);
  for (int variable = 0; variable < region_.squares; ++variable) {
    const std::size_t before = region_.pool.size();
    add_edges(variable);
    for (const auto& touch : index_->at(group.squares[variable])) {
      // Most factors that are already added show it here, and need not be fetched.
      if (is_before(touch.next, variable)) continue;
      prefetch(&board_->factors[index_->after(touch).factor]);
      add_factor(board_->factors[touch.factor], variable);
      if (compact_ && is_pool_full()) return false;
    }
    if (compact_ && is_pool_full()) return false;
    if (deadline.spend(region_.pool.size() - before + board_->cell(kLanes))) return false;
  }
  return true;
}

// Arrays that grew by doubling would cost a long document twice its memory in fresh pages.
void RegionBuilder::reserve(const Group& group) {
  std::size_t cells = 0, arguments = 0;
  for (const int square : group.squares) {
    cells += padded(compact_ ? domains_->size(square) : board_->labels);
    arguments += 2 + index_->at(square).size();
  }
  region_.unary.reserve(cells);
  region_.label_of.resize(std::max(cells, region_.label_of.size()));
  region_.terms.reserve(arguments / 2);
  region_.arguments.reserve(arguments);
}

bool RegionBuilder::is_pool_full() const {
  return region_.pool.size() > (sharing_ ? kMaxSharedPool : kMaxPool);
}

int RegionBuilder::add_variable(int size, int square) {
  const std::size_t at = region_.unary.size();
  region_.variables.push_back({size, square, at});
  region_.unary.resize(at + padded(size));
  store(&region_.unary[at + padded(size) - kLanes], splat(kBan));
  return region_.size() - 1;
}

void RegionBuilder::add_square(int square) {
  std::size_t at = region_.unary.size();
  variable_of_[square] = add_variable(compact_ ? domains_->size(square) : board_->labels, square);
  if (region_.label_of.size() < region_.unary.size())
    region_.label_of.resize(2 * region_.unary.size());
  const double* row = &domains_->rows()[board_->cell(square)];
  for (int label = 0; label < board_->labels; ++label) {
    if (compact_ && row[label] == kBan) continue;
    region_.label_of[at] = label;
    region_.unary[at++] = row[label];
  }
  if (!sharing_) return;
  const Region::Variable& added = region_.variables.back();
  names_.push_back(shared_.name_of(std::span(region_.label_of).subspan(added.at, added.size)));
}

Region::Term& RegionBuilder::add_term(Kind kind) {
  region_.terms.push_back({kind, static_cast<int>(open_.size()), region_.arguments.size()});
  for (const Open& open : open_) region_.arguments.push_back({open.step, open.variable});
  return region_.terms.back();
}

void RegionBuilder::mark(Region::Argument& argument, const LabelSet& set) {
  const Region::Variable& variable = region_.variables[argument.variable];
  argument.step = region_.marked.size();
  for (const int label : std::span(region_.label_of).subspan(variable.at, variable.size)) {
    region_.marked.push_back(set.contains(label) ? 1 : 0);
  }
}

// All clues on one pair of squares share a table, which makes the relaxation tighter.
template <class Weight>
void RegionBuilder::add_pair(int first, int second, PairPool::Recipe recipe, const Weight& weight) {
  const Region::Variable left = region_.variables[first];
  const Region::Variable right = region_.variables[second];
  const int width = padded(right.size);
  const int height = padded(left.size);
  auto& [partner, id] = pair_with_[second];
  if (std::exchange(partner, first) != first) {
    id = static_cast<int>(region_.terms.size());
    open_.assign({{first, static_cast<std::size_t>(width)}, {second, 1}});
    add_term(Kind::kPair);
  }
  std::size_t& place = region_.terms[id].pooled;
  const std::size_t end = region_.pool.size();
  const std::size_t base = recipe.base = place;
  if (sharing_) {
    recipe.rows = names_[first];
    recipe.columns = names_[second];
    place = shared_.place_of(recipe, end);
    if (place != end) return;
  } else if (base == PairPool::kNone) {
    place = end;
  }
  if (place == end) {
    region_.pool.resize(end + left.size * width + right.size * height);
    std::fill(region_.pool.begin() + end, region_.pool.end(), kBan);
  }
  const double* before = base == PairPool::kNone ? nullptr : &region_.pool[base];
  double* rows = &region_.pool[place];
  double* columns = rows + left.size * width;
  const int* left_labels = &region_.label_of[left.at];
  const int* right_labels = &region_.label_of[right.at];
  for (int a = 0; a < left.size; ++a) {
    for (int b = 0; b < right.size; ++b) {
      const double sum =
          weight(left_labels[a], right_labels[b]) + (before == nullptr ? 0 : before[a * width + b]);
      rows[a * width + b] = columns[b * height + a] = sum;
    }
  }
}

// Adds weight * table over the variables in `open_`.
void RegionBuilder::add_table(const double* table, double weight) {
  if (open_.size() == 1) {
    const Region::Variable& only = region_.variables[open_[0].variable];
    for (std::size_t at = only.at; at < only.at + only.size; ++at) {
      region_.unary[at] += weight * table[region_.label_of[at] * open_[0].step];
    }
  } else if (!compact_ && (open_.size() > 2 || !sharing_ || is_pool_full())) {
    Region::Term& term = add_term(Kind::kTable);
    term.table = table;
    term.weight = weight;
  } else if (open_.size() == 2) {
    const auto [first, second] = std::ranges::minmax({open_[0], open_[1]}, {}, &Open::variable);
    add_pair(first.variable, second.variable, {table, weight, first.step, second.step},
             [=, row = first.step, column = second.step](int a, int b) {
               return weight * table[a * row + b * column];
             });
  } else {
    cells_.assign(1, 0);
    for (auto open = open_.rbegin(); open != open_.rend(); ++open) {
      const Region::Variable& variable = region_.variables[open->variable];
      wider_.clear();
      for (int k = 0; k < variable.size; ++k) {
        const std::size_t shift = region_.label_of[variable.at + k] * open->step;
        for (const std::size_t cell : cells_) wider_.push_back(cell + shift);
      }
      open->step = cells_.size();
      std::swap(cells_, wider_);
    }
    add_term(Kind::kTable).pooled = region_.pool.size();
    for (const std::size_t cell : cells_) region_.pool.push_back(weight * table[cell]);
  }
}

void RegionBuilder::add_edges(int variable) {
  const int square = region_.variables[variable].square;
  if (square > 0 && variable_of_[square - 1] < 0) {
    open_.assign({{variable, 1}});
    add_table(board_->edges[square - 1]->row(labels_[square - 1]), 1);
  }
  if (square + 1 == board_->squares || board_->edges[square] == board_->blank_edge) return;
  if (variable_of_[square + 1] < 0) {
    open_.assign({{variable, 1}});
    add_table(board_->edges[square]->column(labels_[square + 1]), 1);
  } else {
    open_.assign({{variable, static_cast<std::size_t>(board_->stride)}, {variable + 1, 1}});
    add_table(board_->edges[square]->row(), 1);
  }
}

// A factor is added when `variable` is the first of its open squares.
void RegionBuilder::add_factor(const Factor& factor, int variable) {
  const std::span<const int> scope = board_->scope(factor);
  for (const int square : scope) {
    if (is_before(square, variable)) return;
  }
  if (factor.table == nullptr) return add_pattern(factor);
  open_.clear();
  const double* table = factor.table;
  std::size_t step = factor.clue->table.layer_size;
  for (const int square : scope) {
    step /= board_->labels;
    if (variable_of_[square] < 0) {
      table += step * labels_[square];
    } else {
      open_.push_back({variable_of_[square], step});
    }
  }
  add_table(table, factor.weight);
}

void RegionBuilder::add_pattern(const Factor& factor) {
  if (!domains_->can_match(*board_, factor)) return;
  open_.clear();
  for (std::size_t k = 0; const int square : board_->scope(factor)) {
    if (variable_of_[square] >= 0) open_.push_back({variable_of_[square], k});
    ++k;
  }
  const std::vector<LabelSet>& sets = factor.clue->sets;
  const LabelSet& first = sets[open_.front().step];
  const LabelSet& last = sets[open_.back().step];
  if (open_.size() == 1) {
    const Region::Variable& only = region_.variables[open_[0].variable];
    for (std::size_t at = only.at; at < only.at + only.size; ++at) {
      if (first.contains(region_.label_of[at])) region_.unary[at] += factor.weight;
    }
  } else if (open_.size() == 2 && compact_) {
    const PairPool::Recipe recipe{factor.clue, factor.weight, open_[0].step, open_[1].step};
    add_pair(open_[0].variable, open_[1].variable, recipe, [&](int a, int b) {
      return first.contains(a) && last.contains(b) ? factor.weight : 0;
    });
  } else {
    Region::Term& term = add_term(Kind::kPattern);
    term.weight = factor.weight;
    for (Region::Argument& argument : std::span(region_.arguments).subspan(term.first)) {
      mark(argument, sets[argument.step]);
    }
  }
}

}  // namespace gugo
