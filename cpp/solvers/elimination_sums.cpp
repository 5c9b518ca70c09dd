// What follows an elimination on the way back from the root: draws, marginals and probabilities.
#include <cmath>
#include <map>
#include <numeric>

#include "kernels/log_sum.hpp"
#include "solvers/elimination.hpp"

namespace gugo {
namespace {

// A smaller logarithm is right to 1e-10.
constexpr double kHugeResult = 1e6;

}  // namespace

void Elimination::sample(Random& random, Assignment& assignment) {
  for (auto bucket = plan_.buckets.rbegin(); bucket != plan_.buckets.rend(); ++bucket) {
    score_places(*bucket);
    for (double& score : scores_) score -= std::log(-std::log(random.uniform()));  // Gumbel-max
    places_[bucket->variable] = std::ranges::max_element(scores_) - scores_.begin();
  }
  write(assignment);
}

// Turns `joint_` into the probabilities of the bucket's variable, given the rest. Beside a huge
// weight `result` has lost the log of the number of ties, so each column is divided by its sum.
void Elimination::condition_rows(int size, std::size_t length, const double* result) {
  exponentiate_rows(size, length, result);
  for (std::size_t k = 0; k < length; ++k) {
    if (std::abs(result[k]) < kHugeResult || result[k] == kBan) continue;
    double sum = 0;
    for (int place = 0; place < size; ++place) sum += joint_[place * length + k];
    for (int place = 0; place < size; ++place) joint_[place * length + k] /= sum;
  }
}

// Last bucket first. `outside_` holds each result's own marginals, which the bucket that used it
// worked out; a result that none used is certain.
void Elimination::marginals(AlignedScores& out, Deadline& deadline, bool of_terms) {
  const bool sum = mode_ == Mode::kSum;
  const double nothing = sum ? 0 : kBan;
  const auto gather = [sum](double& into, double value) {
    into = sum ? into + value : std::max(into, value);
  };
  outside_.assign(tables_.size(), sum ? 1 : 0);
  out.assign(region_->unary.size(), nothing);
  for (int id = 0; id < region_->size(); ++id) {
    if (plan_.size(id) == 1) out[region_->variables[id].at + plan_.choice(id, 0)] = sum ? 1 : 0;
  }
  for (auto bucket = plan_.buckets.rbegin(); bucket != plan_.buckets.rend(); ++bucket) {
    const std::size_t length = join(*bucket);
    const int size = plan_.size(bucket->variable);
    const double* result = &tables_[starts_[bucket->result]];
    const double* outside = &outside_[starts_[bucket->result]];
    double* row = &out[region_->variables[bucket->variable].at];
    if (sum) condition_rows(size, length, result);
    for (int place = 0; place < size; ++place) {
      double* joint = &joint_[place * length];
      double own = nothing;
      for (std::size_t k = 0; k < length; ++k) {
        if (sum) {
          joint[k] *= outside[k];
        } else if (joint[k] != kBan) {
          joint[k] = outside[k] + (joint[k] - result[k]);
        }
        gather(own, joint[k]);
      }
      row[plan_.choice(bucket->variable, place)] = sum ? std::min(own, 1.0) : own;
    }
    for (int id = bucket->pieces; id != kNone; id = plan_.pieces[id].next) {
      if (plan_.pieces[id].term != kNone && !of_terms) continue;
      const std::size_t step = align(*bucket, plan_.pieces[id]);
      std::fill_n(&outside_[starts_[id]], entries(id), nothing);
      for (int place = 0; place < size; ++place) {
        double* to = &outside_[starts_[id] + place * step];
        for (std::size_t k = 0; k < length; ++k) gather(to[cells_[k]], joint_[place * length + k]);
      }
    }
    deadline.spend(10 * length * size);
  }
}

double Elimination::log_probability(const Assignment& assignment) {
  double sum = 0;
  for (auto bucket = plan_.buckets.rbegin(); bucket != plan_.buckets.rend(); ++bucket) {
    score_places(*bucket);
    int& place = places_[bucket->variable];
    for (place = 0; plan_.choice(bucket->variable, place) != assignment[bucket->variable];) ++place;
    sum += scores_[place] -
           log_sum(static_cast<int>(scores_.size()), [&](int k) { return scores_[k]; });
  }
  return sum;
}

void Elimination::link_buckets() {
  const int count = static_cast<int>(plan_.buckets.size());
  bucket_of_.assign(region_->size(), kNone);
  for (int id = 0; id < count; ++id) bucket_of_[plan_.buckets[id].variable] = id;
  parent_.assign(count, count);
  for (int id = 0; id < count; ++id) {
    for (const int variable : plan_.scope(plan_.pieces[plan_.buckets[id].result])) {
      parent_[id] = std::min(parent_[id], bucket_of_[variable]);
    }
  }
}

// With the evidence laid on, a bucket's result falls by the log of the probability, given the rest,
// of the evidence below it. The top bucket's own marginals then average that.
double Elimination::probability(std::span<const Evidence> evidence, Deadline& deadline) {
  if (bucket_of_.empty()) link_buckets();
  const auto allows = [&](const Evidence& given, int place) {
    const std::size_t at = region_->variables[given.variable].at;
    return given.labels[region_->label_of[at + plan_.choice(given.variable, place)]] != 0;
  };
  std::map<int, const Evidence*> waiting;  // by bucket
  for (const Evidence& given : evidence) {
    if (bucket_of_[given.variable] != kNone) {
      waiting[bucket_of_[given.variable]] = &given;
    } else if (!allows(given, 0)) {
      return 0;
    }
  }
  std::vector<std::pair<double*, std::vector<double>>> replaced;
  double product = 1;
  while (!waiting.empty()) {
    const auto [id, given] = *waiting.begin();
    waiting.erase(id);
    const Bucket& bucket = plan_.buckets[id];
    const std::size_t length = join(bucket);
    const int size = plan_.size(bucket.variable);
    for (int place = 0; given != nullptr && place < size; ++place) {
      if (!allows(*given, place)) std::fill_n(&joint_[place * length], length, kBan);
    }
    double* result = &tables_[starts_[bucket.result]];
    if (!waiting.empty() && parent_[id] < std::ssize(parent_)) {
      replaced.emplace_back(result, std::vector(result, result + length));
      reduce(size, length, result);
      waiting.emplace(parent_[id], nullptr);
    } else {
      exponentiate_rows(size, length, result);
      const double* outside = marginals_of(bucket.result);
      double sum = 0;
      for (int place = 0; place < size; ++place) {
        sum = std::inner_product(outside, outside + length, &joint_[place * length], sum);
      }
      product *= sum;
    }
    deadline.spend(10 * length * size);
  }
  for (const auto& [result, values] : replaced) std::ranges::copy(values, result);
  return product;
}

}  // namespace gugo
