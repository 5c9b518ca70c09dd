#include "solvers/elimination.hpp"

#include <cmath>

#include "kernels/semirings.hpp"

namespace gugo {

// Returns the end of what it wrote.
double* Elimination::fill_table(const Region::Term& term, int axis, const double* from,
                                double* out) {
  const Region::Argument& argument = region_->arguments_of(term)[axis];
  for (int place = 0; place < plan_.size(argument.variable); ++place) {
    const double* entry = from + plan_.choice(argument.variable, place) * argument.step;
    if (axis + 1 == term.arity) {
      *out++ = term.weight * *entry;
    } else {
      out = fill_table(term, axis + 1, entry, out);
    }
  }
  return out;
}

// Writes a term out over the planned choices, the last variable fastest.
void Elimination::fill(const Piece& piece, double* out) {
  const Region::Term& term = region_->terms[piece.term];
  const std::span<const int> scope = plan_.scope(piece);
  if (term.kind == Region::Kind::kPair && inverse_temperature_ == 1) {
    const Region::Argument* args = region_->arguments_of(term);
    for (int a = 0; a < plan_.size(args[0].variable); ++a) {
      const double* row = term.table + plan_.choice(args[0].variable, a) * args[0].step;
      for (int b = 0; b < plan_.size(args[1].variable); ++b) {
        *out++ = row[plan_.choice(args[1].variable, b)];
      }
    }
    return;
  }
  if (term.kind == Region::Kind::kTable && inverse_temperature_ == 1) {
    fill_table(term, 0, term.table, out);
    return;
  }
  for (int axis = 0; axis >= 0;) {
    *out++ = region_->value(term, scratch_.data(), inverse_temperature_);
    for (axis = piece.count - 1; axis >= 0; --axis) {
      const int variable = scope[axis];
      if (++places_[variable] == plan_.size(variable)) places_[variable] = 0;
      scratch_[variable] = plan_.choice(variable, places_[variable]);
      if (places_[variable] != 0) break;
    }
  }
}

// Sets cells_[k] to the piece's cell for cell k of the bucket's result. Returns the piece's step
// for the bucket's own variable.
std::size_t Elimination::align(const Bucket& bucket, const Piece& piece) {
  const std::span<const int> own = plan_.scope(piece);
  for (int axis = piece.count - 1, step = 1; axis >= 0; --axis) {
    steps_[own[axis]] = step;
    step *= plan_.size(own[axis]);
  }
  const std::span<const int> scope = plan_.scope(plan_.pieces[bucket.result]);
  std::uint32_t* cells = cells_.data();
  cells[0] = 0;
  std::size_t count = 1;
  for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
    const std::size_t end = count * plan_.size(*variable);
    const std::uint32_t step = steps_[*variable];
    for (std::size_t at = count, shift = step; at < end; at += count, shift += step) {
      for (std::size_t k = 0; k < count; ++k) cells[at + k] = cells[k] + shift;
    }
    count = end;
  }
  const std::size_t step = steps_[bucket.variable];
  for (const int variable : own) steps_[variable] = 0;
  return step;
}

// Sums the bucket into `joint_`: a row for each place of its variable. Returns a row's length.
std::size_t Elimination::join(const Bucket& bucket) {
  const std::size_t length = entries(bucket.result);
  const int size = plan_.size(bucket.variable);
  if (joint_.size() < length * size + kLanes) joint_.resize(length * size + kLanes);
  if (cells_.size() < length) cells_.resize(length);
  for (int place = 0; place < size; ++place) {
    double score = region_->own_score(bucket.variable, plan_.choice(bucket.variable, place),
                                      inverse_temperature_);
    for (int id = bucket.pieces; id != kNone; id = plan_.pieces[id].next) {
      if (plan_.pieces[id].count == 1) score += tables_[starts_[id] + place];
    }
    std::fill_n(&joint_[place * length], length, score);
  }
  for (int id = bucket.pieces; id != kNone; id = plan_.pieces[id].next) {
    if (plan_.pieces[id].count == 1) continue;
    const std::size_t step = align(bucket, plan_.pieces[id]);
    for (int place = 0; place < size; ++place) {
      const double* from = &tables_[starts_[id] + place * step];
      double* to = &joint_[place * length];
      for (std::size_t k = 0; k < length; ++k) to[k] += from[cells_[k]];
    }
  }
  return length;
}

// Turns each of the `size` rows of `joint_` into exp(row - less).
void Elimination::exponentiate_rows(int size, std::size_t length, const double* less) {
  vectorized([&, joint = joint_.data()] {
    for (int place = 0; place < size; ++place) {
      for (std::size_t k = 0; k < length; ++k) joint[place * length + k] -= less[k];
    }
    store(joint + size * length, splat(0));
    // A ban less a ban is NaN, which comes out as 0.
    for (std::size_t k = 0; k < size * length; k += kLanes) {
      store(joint + k, exp_or_zero<double>(load(joint + k)));
    }
  });
}

// Takes the bucket's variable out of `joint_`.
void Elimination::reduce(int size, std::size_t length, double* result) {
  double* const joint = joint_.data();
  std::copy_n(joint, length, result);
  for (int place = 1; place < size; ++place) {
    const double* row = joint + place * length;
    for (std::size_t k = 0; k < length; ++k) result[k] = std::max(result[k], row[k]);
  }
  if (mode_ == Mode::kMax) return;
  exponentiate_rows(size, length, result);
  for (int place = 1; place < size; ++place) {
    for (std::size_t k = 0; k < length; ++k) joint[k] += joint[place * length + k];
  }
  for (std::size_t k = 0; k < length; ++k) result[k] += std::log(joint[k]);
}

bool Elimination::run(const Region& region, Mode mode, Deadline& deadline,
                      double inverse_temperature) {
  region_ = &region;
  mode_ = mode;
  inverse_temperature_ = inverse_temperature;
  bucket_of_.clear();
  steps_.assign(region.size(), 0);
  places_.assign(region.size(), 0);
  write(scratch_);
  starts_.assign(1, 0);
  for (const Piece& piece : plan_.pieces) {
    std::size_t count = 1;
    for (const int variable : plan_.scope(piece)) count *= plan_.size(variable);
    starts_.push_back(starts_.back() + count);
  }
  tables_.clear();
  tables_.resize(starts_.back());
  for (const Bucket& bucket : plan_.buckets) {
    std::size_t pieces = 1;
    for (int id = bucket.pieces; id != kNone; id = plan_.pieces[id].next, ++pieces) {
      if (plan_.pieces[id].term != kNone) fill(plan_.pieces[id], &tables_[starts_[id]]);
    }
    const std::size_t length = join(bucket);
    const int size = plan_.size(bucket.variable);
    reduce(size, length, &tables_[starts_[bucket.result]]);
    if (deadline.spend(length * size * (mode == Mode::kSum ? pieces + 8 : pieces))) return false;
  }
  return true;
}

// Scores each place of the bucket's variable, given the places of those eliminated after it.
void Elimination::score_places(const Bucket& bucket) {
  const int size = plan_.size(bucket.variable);
  scores_.resize(size);
  for (int place = 0; place < size; ++place) {
    scores_[place] = region_->own_score(bucket.variable, plan_.choice(bucket.variable, place),
                                        inverse_temperature_);
  }
  for (int id = bucket.pieces; id != kNone; id = plan_.pieces[id].next) {
    std::size_t cell = 0;
    std::size_t step = 0;
    for (const int variable : plan_.scope(plan_.pieces[id])) {
      const bool own = variable == bucket.variable;
      cell = cell * plan_.size(variable) + (own ? 0 : places_[variable]);
      step = own ? 1 : step * plan_.size(variable);
    }
    const double* table = &tables_[starts_[id] + cell];
    for (int place = 0; place < size; ++place) scores_[place] += table[place * step];
  }
}

void Elimination::write(Assignment& assignment) const {
  assignment.resize(region_->size());
  for (int id = 0; id < region_->size(); ++id) assignment[id] = plan_.choice(id, places_[id]);
}

void Elimination::best(Assignment& assignment) {
  for (auto bucket = plan_.buckets.rbegin(); bucket != plan_.buckets.rend(); ++bucket) {
    score_places(*bucket);
    places_[bucket->variable] = std::ranges::max_element(scores_) - scores_.begin();
  }
  write(assignment);
}

bool Elimination::rank(Ranking& ranking, Deadline& deadline) {
  best(scratch_);
  const double top = region_->score(scratch_);
  ranking.offer(scratch_, top);
  if (top == kBan || ranking.capacity() == 1) return true;

  found_.clear();
  branches_.clear();
  Branch branch{0, kNone, static_cast<int>(plan_.buckets.size()), 0};
  for (int id = 0;; ++id) {
    for (int at = branch.bucket - 1; at >= 0; --at) {
      score_places(plan_.buckets[at]);
      const int chosen = std::ranges::max_element(scores_) - scores_.begin();
      places_[plan_.buckets[at].variable] = chosen;
      for (int place = 0; place < std::ssize(scores_); ++place) {
        const double loss = branch.loss + (scores_[chosen] - scores_[place]);
        if (place == chosen || top - loss <= ranking.cutoff()) continue;
        branches_.push_back({loss, id, at, place});
        std::push_heap(branches_.begin(), branches_.end());
      }
    }
    found_.insert(found_.end(), places_.begin(), places_.end());
    write(scratch_);
    ranking.offer(scratch_, region_->score(scratch_));
    if (branches_.empty() || top - branches_[0].loss <= ranking.cutoff() ||
        std::cmp_equal(id + 1, ranking.capacity())) {
      return true;
    }
    if (deadline.spend(10 * region_->unary.size() + ranking.size())) return false;
    std::pop_heap(branches_.begin(), branches_.end());
    branch = branches_.back();
    branches_.pop_back();
    std::copy_n(&found_[branch.parent * places_.size()], places_.size(), places_.begin());
    places_[plan_.buckets[branch.bucket].variable] = branch.place;
  }
}

}  // namespace gugo
