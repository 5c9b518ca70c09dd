#include "inference/junction_tree.hpp"

#include <cmath>
#include <numeric>

#include "inference/small_tables.hpp"
#include "kernels/unpadded.hpp"

namespace gugo {
namespace {

// The tables' entries are at most about 1, and a smaller product may have lost its digits.
constexpr double kLeastTrustedResult = 1e-200;
constexpr int kNoBucket = -1;

// Whether the values lie on average within the share `slack` of their mean.
bool is_level(const double* values, const double* chances, std::size_t count, double mean,
              double slack) {
  return sum_over(count, [&](const auto& at) {
           return at(chances) * at.greater(at(values) - at(mean), at(mean) - at(values));
         }) <= slack * mean;
}

}  // namespace

bool JunctionTree::plan(const PairModel& model, std::span<const int> kept, double entries,
                        Deadline& deadline) {
  model_ = &model;
  const int count = model.variables();
  if (std::ssize(neighbours_) < count) neighbours_.resize(count);
  for (int variable = 0; variable < count; ++variable) neighbours_[variable].clear();
  for (const int id : kept) {
    const PairModel::Pair& pair = model.pairs[id];
    neighbours_[pair.first].push_back(pair.second);
    neighbours_[pair.second].push_back(pair.first);
  }
  if (!order(entries, deadline)) return false;
  lay_out(kept);
  return true;
}

// The pairs of its neighbours that eliminating it would newly join, and its bucket's entries.
std::pair<int, double> JunctionTree::cost_of(int variable) {
  const std::vector<int>& near = neighbours_[variable];
  double entries = model_->size(variable);
  for (const int other : near) entries *= model_->size(other);
  if (near.size() <= 2) return {0, entries};
  int unjoined = static_cast<int>(near.size() * (near.size() - 1));
  for (const int other : near) marked_[other] = 1;
  for (const int other : near) {
    for (const int next : neighbours_[other]) unjoined -= marked_[next];
  }
  for (const int other : near) marked_[other] = 0;
  return {unjoined, entries};
}

// Greedily, by the least cost (the min-fill rule).
bool JunctionTree::order(double entries, Deadline& deadline) {
  const int count = model_->variables();
  marked_.assign(count, 0);
  bucket_of_.assign(count, kNoBucket);
  costs_.assign(count, {-1, 0});
  queue_.clear();
  buckets_.clear();
  rests_.clear();
  const auto enqueue = [&](int variable) {
    const std::pair<int, double> cost = cost_of(variable);
    if (std::exchange(costs_[variable], cost) == cost) return;
    queue_.emplace_back(cost, variable);
    std::ranges::push_heap(queue_, std::greater<>());
  };
  for (int variable = 0; variable < count; ++variable) enqueue(variable);
  Bucket next{};
  while (std::ssize(buckets_) < count) {
    std::ranges::pop_heap(queue_, std::greater<>());
    const auto [cost, variable] = queue_.back();
    queue_.pop_back();
    if (bucket_of_[variable] != kNoBucket || cost != costs_[variable]) continue;
    const std::vector<int>& near = neighbours_[variable];
    entries -= cost.second;
    if (entries < 0 || deadline.spend(100 * (near.size() + 1))) return false;
    bucket_of_[variable] = static_cast<int>(buckets_.size());
    next.variable = variable;
    next.length = static_cast<std::size_t>(cost.second) / model_->size(variable);
    buckets_.push_back(next);
    rests_.insert(rests_.end(), near.begin(), near.end());
    next.first_neighbour = static_cast<int>(rests_.size());
    next.rest_at += next.length;
    next.joint_at += static_cast<std::size_t>(cost.second);
    for (const int other : near) {
      std::vector<int>& own = neighbours_[other];
      std::erase(own, variable);
      for (const int joined : near) {
        if (joined != other && std::ranges::count(own, joined) == 0) own.push_back(joined);
      }
    }
    for (const int other : near) enqueue(other);
  }
  buckets_.push_back(next);
  return true;
}

void JunctionTree::lay_out(std::span<const int> kept) {
  const int count = model_->variables();
  for (int id = 0; id < count; ++id) {
    // In one order for all, a bucket and its parent share long blocks.
    const std::span<int> rest(rests_.data() + buckets_[id].first_neighbour, rest_of(id).size());
    std::ranges::sort(rest, {}, [&](int variable) { return bucket_of_[variable]; });
    buckets_[id].parent = rest.empty() ? count : bucket_of_[rest[0]];
  }
  children_.fill(count + 1, [&](const auto& add) {
    for (int id = 0; id < count; ++id) add(buckets_[id].parent, id);
  });
  pairs_in_.fill(count, [&](const auto& add) {
    for (const int id : kept) {
      add(std::min(bucket_of_[model_->pairs[id].first], bucket_of_[model_->pairs[id].second]), id);
    }
  });
  inputs_.clear();
  cells_.clear();
  first_inputs_.assign(1, 0);
  input_of_pair_.resize(model_->pairs.size());
  steps_.assign(count, 0);
  for (int id = 0; id < count; ++id) {
    for (const int pair : pairs_in_[id]) {
      input_of_pair_[pair] = inputs_.size();
      const int scope[] = {model_->pairs[pair].first, model_->pairs[pair].second};
      add_input(id, pair, -1, scope);
    }
    for (const int child : children_[id]) {
      buckets_[child].as_input = inputs_.size();
      add_input(id, -1, child, rest_of(child));
    }
    first_inputs_.push_back(inputs_.size());
  }
}

// In every table the last variable runs fastest.
void JunctionTree::add_input(int bucket, int pair, int child, std::span<const int> scope) {
  std::size_t step = 1;
  for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
    steps_[*variable] = std::exchange(step, step * model_->size(*variable));
  }
  const std::span<const int> rest = rest_of(bucket);
  const bool level = rest.empty() || steps_[rest.back()] != 1;
  std::size_t block = 1;
  auto variable = rest.rbegin();
  for (; variable != rest.rend() && steps_[*variable] == (level ? 0 : block); ++variable) {
    block *= model_->size(*variable);
  }
  inputs_.push_back({pair, child, steps_[buckets_[bucket].variable], cells_.size(), block, level});
  cells_.resize(cells_.size() + buckets_[bucket].length / block);
  std::uint32_t* const cells = &cells_[inputs_.back().cells_at];
  for (std::size_t filled = 1; variable != rest.rend(); ++variable) {
    const auto own_step = static_cast<std::uint32_t>(steps_[*variable]);
    const std::size_t done = std::exchange(filled, filled * model_->size(*variable));
    for (std::size_t k = done; k < filled; ++k) cells[k] = cells[k - done] + own_step;
  }
  for (const int each : scope) steps_[each] = 0;
}

void JunctionTree::multiply(const double* row, std::size_t length, const Input& input,
                            const double* table, int value, double* out) const {
  table += value * input.step;
  const std::uint32_t* cell = &cells_[input.cells_at];
  const std::size_t block = input.block;
  for (const double* const end = row + length; row < end; row += block, out += block) {
    const double* const from = table + *cell++;
    if (input.level) {
      const double factor = *from;
      fill_row(out, block, [&](const auto& at) { return at(row) * at(factor); });
    } else {
      fill_row(out, block, [&](const auto& at) { return at(row) * at(from); });
    }
  }
}

// The reverse: adds each entry of the row to the one of the table that it reads.
void JunctionTree::gather(const double* row, std::size_t length, const Input& input, double* table,
                          int value) const {
  table += value * input.step;
  const std::uint32_t* cell = &cells_[input.cells_at];
  const std::size_t block = input.block;
  for (const double* const end = row + length; row < end; row += block) {
    double* const to = table + *cell++;
    if (input.level) {
      *to += sum_over(block, [&](const auto& at) { return at(row); });
    } else {
      fill_row(to, block, [&](const auto& at) { return at(to) + at(row); });
    }
  }
}

double JunctionTree::run(std::span<const double> weights, Deadline& deadline) {
  marginals_.resize(weights.size());
  return vectorized([&] {
    const double log_partition = sum_up(weights, deadline);
    if (log_partition != kBan) pass_down();
    return log_partition;
  });
}

double JunctionTree::sum_up(std::span<const double> weights, Deadline& deadline) {
  const PairModel& model = *model_;
  const int count = model.variables();
  conditionals_.resize(buckets_.back().joint_at);
  results_.assign(buckets_.back().rest_at, 0.0);
  double log_partition = 0;
  for (int id = 0; id < count; ++id) {
    const Bucket& bucket = buckets_[id];
    const std::size_t length = bucket.length;
    const int size = model.size(bucket.variable);
    double* const result = &results_[bucket.rest_at];
    double* const joint = &conditionals_[bucket.joint_at];
    for (int value = 0; value < size; ++value) {
      double* const row = joint + value * length;
      std::fill_n(row, length, weights[model.starts[bucket.variable] + value]);
      for (const Input& input : inputs_of(id)) {
        const double* table = input.pair >= 0 ? &model.tables[model.pairs[input.pair].at]
                                              : &results_[buckets_[input.child].rest_at];
        multiply(row, length, input, table, value, row);
      }
      fill_row(result, length, [&](const auto& at) { return at(result) + at(row); });
    }
    const double top = greatest_of(result, length);
    if (!(top > kLeastTrustedResult && top < kInfinity)) return kBan;
    log_partition += std::log(top);
    row_.resize(std::max(row_.size(), length));
    double* const inverse = row_.data();
    fill_row(inverse, length, [&](const auto& at) {
      return at(1.0) / at.greater(at(result), at(std::numeric_limits<double>::min()));
    });
    fill_row(result, length, [&](const auto& at) { return at(result) * at(1 / top); });
    for (double* row = joint; row < joint + size * length; row += length) {
      fill_row(row, length, [&](const auto& at) { return at(row) * at(inverse); });
    }
    deadline.spend(8 * size * length);
  }
  return log_partition;
}

void JunctionTree::pass_down() {
  const PairModel& model = *model_;
  const int count = model.variables();
  double* const row = row_.data();
  outside_.assign(results_.size(), 0.0);
  joints_.assign(model.tables.size(), 0.0);
  for (int id = count - 1; id >= 0; --id) {
    const Bucket& bucket = buckets_[id];
    double* const outside = &outside_[bucket.rest_at];
    if (bucket.parent == count) outside[0] = 1;
    for (int value = 0; value < model.size(bucket.variable); ++value) {
      const double* const given = &conditionals_[bucket.joint_at + value * bucket.length];
      fill_row(row, bucket.length, [&](const auto& at) { return at(given) * at(outside); });
      marginals_[model.starts[bucket.variable] + value] =
          sum_over(bucket.length, [&](const auto& at) { return at(row); });
      for (const Input& input : inputs_of(id)) {
        double* const table = input.pair >= 0 ? &joints_[model.pairs[input.pair].at]
                                              : &outside_[buckets_[input.child].rest_at];
        gather(row, bucket.length, input, table, value);
      }
    }
  }
}

// A bucket passes on the mean, given its rest, of the functions that have reached it. That takes
// the place of its result, which nothing reads after `run`.
double JunctionTree::expectation(std::span<const Weighting> weightings, double slack) {
  pending_.clear();
  double product = 1;
  for (const auto& [variable, pair, table] : weightings) {
    const int first = pair < 0 ? variable : model_->pairs[pair].first;
    const int second = pair < 0 ? variable : model_->pairs[pair].second;
    const double* const chances = pair < 0 ? &marginals_[model_->starts[variable]] : joint(pair);
    const std::size_t size = model_->size(first) * (pair < 0 ? 1 : model_->size(second));
    const double mean = dot(table, chances, size);
    if (is_level(table, chances, size, mean, slack)) {
      product *= mean;
      continue;
    }
    pending_.push_back({std::min(bucket_of_[first], bucket_of_[second]),
                        pair < 0 ? nullptr : &inputs_[input_of_pair_[pair]], table});
  }
  std::make_heap(pending_.begin(), pending_.end());
  return product * vectorized([&] { return expectation_of_pending(slack); });
}

double JunctionTree::expectation_of_pending(double slack) {
  double product = 1;
  while (!pending_.empty()) {
    const int id = pending_.front().bucket;
    for (arrived_.clear(); !pending_.empty() && pending_.front().bucket == id;
         pending_.pop_back()) {
      std::pop_heap(pending_.begin(), pending_.end());
      arrived_.push_back(pending_.back());
    }
    const Bucket& bucket = buckets_[id];
    const std::size_t length = bucket.length;
    double* const result = &results_[bucket.rest_at];
    std::fill_n(result, length, 0.0);
    for (int value = 0; value < model_->size(bucket.variable); ++value) {
      double weight = 1;
      for (const Pending& each : arrived_) weight *= each.input == nullptr ? each.table[value] : 1;
      if (weight == 0) continue;
      const double* row = &conditionals_[bucket.joint_at + value * length];
      for (const Pending& each : arrived_) {
        if (each.input == nullptr) continue;
        multiply(std::exchange(row, row_.data()), length, *each.input, each.table, value,
                 row_.data());
      }
      add_scaled(row, weight, length, result);
    }
    const double* const outside = &outside_[bucket.rest_at];
    const double mean = dot(result, outside, length);
    if (pending_.empty() || bucket.parent == model_->variables() ||
        is_level(result, outside, length, mean, slack)) {
      product *= mean;
      continue;
    }
    pending_.push_back({bucket.parent, &inputs_[bucket.as_input], result});
    std::push_heap(pending_.begin(), pending_.end());
  }
  return product;
}

}  // namespace gugo
