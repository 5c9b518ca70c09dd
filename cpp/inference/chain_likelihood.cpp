#include "inference/chain_likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "support/errors.hpp"

namespace gugo::learning {
namespace {

constexpr int kMostLabels = 32768;  // So that a pair of labels fits 32 bits.

void check(const Rows& rows, const char* name, std::int64_t limit) {
  if (rows.starts.empty() || rows.starts.front() != 0 ||
      rows.starts.back() != std::ssize(rows.items) || !std::ranges::is_sorted(rows.starts)) {
    throw InputError(text(name, ": starts must rise from 0 to the number of items"));
  }
  for (const std::int32_t item : rows.items) {
    if (item < 0 || item >= limit) {
      throw InputError(text(name, ": ", item, " is not in 0..", limit - 1));
    }
  }
}

ChainData checked(ChainData data) {
  if (data.labels < 1 || data.labels > kMostLabels) {
    throw InputError(text("labels: ", data.labels, " is not in 1..", kMostLabels));
  }
  check(data.gold, "gold", data.labels);
  check(data.emissions, "emissions", data.labels);
  check(data.transitions, "transitions", data.labels * data.labels);
  check(data.features, "features", std::min(data.emissions.size(), data.transitions.size()));
  const std::int64_t squares = std::ssize(data.gold.items);
  if (data.features.size() != squares ||
      (!data.log_priors.empty() && std::ssize(data.log_priors) != squares * data.labels)) {
    throw InputError(text("features and log_priors need a row for each of ", squares, " squares"));
  }
  return data;
}

}  // namespace

// One evaluation's scratch. `factors` and `alpha` are (length, C) for the sequence at hand.
struct ChainLikelihood::Pass {
  const double* weights;
  double* gradient;
  std::vector<double> pairs, pairs_transposed, transitions;  // exp of those weights
  std::vector<double> factors;  // exp of a square's scores, over the sum that rescaled its alpha
  std::vector<double> alpha;    // Each row sums to 1.
  std::vector<double> edge, beta, ahead, mass, pair_mass_transposed;
};

ChainLikelihood::ChainLikelihood(ChainData data)
    : data_(checked(std::move(data))),
      emissions_at_(1 + data_.labels),
      pairs_at_(emissions_at_ + std::ssize(data_.emissions.items)),
      transitions_at_(pairs_at_ + data_.labels * data_.labels),
      weight_count_(transitions_at_ + std::ssize(data_.transitions.items)) {
  const int c = data_.labels;
  for (const std::int32_t cell : data_.transitions.items) {
    transposed_.push_back(cell % c * c + cell / c);
  }
  count_gold();
}

void ChainLikelihood::count_gold() {
  const int c = data_.labels;
  const auto& gold = data_.gold.items;
  const Rows& clues = data_.transitions;
  gold_counts_.assign(weight_count_, 0.0);
  std::vector<double> mass(c);
  for (std::int64_t sequence = 0; sequence < data_.gold.size(); ++sequence) {
    const std::int64_t first = data_.gold.starts[sequence];
    for (std::int64_t square = first; square < data_.gold.starts[sequence + 1]; ++square) {
      mass[gold[square]] = 1;
      add_square(square, mass.data(), gold_counts_.data());
      mass[gold[square]] = 0;
      if (square == first) continue;
      const int cell = gold[square - 1] * c + gold[square];
      gold_counts_[pairs_at_ + cell] += 1;
      for (const std::int32_t feature : data_.features[square]) {
        for (auto k = clues.starts[feature]; k < clues.starts[feature + 1]; ++k) {
          if (clues.items[k] == cell) gold_counts_[transitions_at_ + k] += 1;
        }
      }
    }
  }
}

double ChainLikelihood::evaluate(std::span<const double> weights,
                                 std::span<double> gradient) const {
  if (std::ssize(weights) != weight_count_ || std::ssize(gradient) != weight_count_) {
    throw InputError(text("weights: expected ", weight_count_, ", got ", weights.size()));
  }
  const int c = data_.labels;
  Pass pass{};
  pass.weights = weights.data();
  pass.gradient = gradient.data();
  for (auto* table : {&pass.pairs, &pass.pairs_transposed, &pass.pair_mass_transposed}) {
    table->resize(c * c);
  }
  for (auto* row : {&pass.beta, &pass.ahead, &pass.mass}) row->resize(c);
  for (int cell = 0; cell < c * c; ++cell) {
    pass.pairs[cell] = std::exp(weights[pairs_at_ + cell]);
    pass.pairs_transposed[cell % c * c + cell / c] = pass.pairs[cell];
  }
  for (const double weight : weights.subspan(transitions_at_)) {
    pass.transitions.push_back(std::exp(weight));
  }

  std::ranges::transform(gold_counts_, gradient.begin(), [](double count) { return -count; });
  double loss = std::inner_product(weights.begin(), weights.end(), gradient.begin(), 0.0);
  for (std::int64_t sequence = 0; sequence < data_.gold.size(); ++sequence) {
    const std::int64_t first = data_.gold.starts[sequence];
    const std::int64_t length = data_.gold.starts[sequence + 1] - first;
    loss += forward(pass, first, length);
    backward(pass, first, length);
  }
  for (int cell = 0; cell < c * c; ++cell) {
    gradient[pairs_at_ + cell] += pass.pair_mass_transposed[cell % c * c + cell / c];
  }
  return std::isfinite(loss) ? loss : std::numeric_limits<double>::infinity();
}

void ChainLikelihood::score_square(Pass& pass, std::int64_t square, double* scores) const {
  const int c = data_.labels;
  std::copy_n(pass.weights + 1, c, scores);
  if (!data_.log_priors.empty()) {
    for (int b = 0; b < c; ++b) scores[b] += pass.weights[0] * data_.log_priors[square * c + b];
  }
  const Rows& clues = data_.emissions;
  const double* weights = pass.weights + emissions_at_;
  for (const std::int32_t feature : data_.features[square]) {
    for (auto k = clues.starts[feature]; k < clues.starts[feature + 1]; ++k) {
      scores[clues.items[k]] += weights[k];
    }
  }
}

// The transpose of score_square: adds mass[b] for every weight that scores label b here.
void ChainLikelihood::add_square(std::int64_t square, const double* mass, double* gradient) const {
  const int c = data_.labels;
  for (int b = 0; b < c; ++b) gradient[1 + b] += mass[b];
  if (!data_.log_priors.empty()) {
    gradient[0] += std::inner_product(mass, mass + c, &data_.log_priors[square * c], 0.0);
  }
  const Rows& clues = data_.emissions;
  for (const std::int32_t feature : data_.features[square]) {
    for (auto k = clues.starts[feature]; k < clues.starts[feature + 1]; ++k) {
      gradient[emissions_at_ + k] += mass[clues.items[k]];
    }
  }
}

// Returns the log of the sequence's partition sum.
double ChainLikelihood::forward(Pass& pass, std::int64_t first, std::int64_t length) const {
  const int c = data_.labels;
  const Rows& clues = data_.transitions;
  pass.factors.resize(length * c);
  pass.alpha.assign(length * c, 0.0);
  double log_sum = 0;
  for (std::int64_t i = 0; i < length; ++i) {
    double* factors = &pass.factors[i * c];
    double* alpha = &pass.alpha[i * c];
    if (i == 0) {
      std::fill_n(alpha, c, 1.0);
    } else {
      pass.edge = pass.pairs;
      for (const std::int32_t feature : data_.features[first + i]) {
        for (auto k = clues.starts[feature]; k < clues.starts[feature + 1]; ++k) {
          pass.edge[clues.items[k]] *= pass.transitions[k];
        }
      }
      for (int a = 0; a < c; ++a) {
        const double before = alpha[a - c];
        const double* edge = &pass.edge[a * c];
        for (int b = 0; b < c; ++b) alpha[b] += before * edge[b];
      }
    }
    score_square(pass, first + i, factors);
    const double top = *std::max_element(factors, factors + c);
    double sum = 0;
    for (int b = 0; b < c; ++b) {
      factors[b] = std::exp(factors[b] - top);
      alpha[b] *= factors[b];
      sum += alpha[b];
    }
    const double inverse = 1 / sum;
    for (int b = 0; b < c; ++b) {
      alpha[b] *= inverse;
      factors[b] *= inverse;
    }
    log_sum += top + std::log(sum);
  }
  return log_sum;
}

// Adds each weight's expected count to the gradient. Edges are held transposed here, which turns
// the sums over b into loops that vectorise without reordering an addition.
void ChainLikelihood::backward(Pass& pass, std::int64_t first, std::int64_t length) const {
  const int c = data_.labels;
  const Rows& clues = data_.transitions;
  double* beta = pass.beta.data();
  std::fill_n(beta, c, 1.0);
  for (std::int64_t i = length - 1; i >= 0; --i) {
    for (int b = 0; b < c; ++b) {
      pass.mass[b] = pass.alpha[i * c + b] * beta[b];
      pass.ahead[b] = pass.factors[i * c + b] * beta[b];
    }
    add_square(first + i, pass.mass.data(), pass.gradient);
    if (i == 0) break;

    pass.edge = pass.pairs_transposed;
    for (const std::int32_t feature : data_.features[first + i]) {
      for (auto k = clues.starts[feature]; k < clues.starts[feature + 1]; ++k) {
        pass.edge[transposed_[k]] *= pass.transitions[k];
      }
    }
    const double* before = &pass.alpha[(i - 1) * c];
    std::fill_n(beta, c, 0.0);
    for (int b = 0; b < c; ++b) {
      const double ahead = pass.ahead[b];
      double* edge = &pass.edge[b * c];
      for (int a = 0; a < c; ++a) {
        const double onward = edge[a] * ahead;
        beta[a] += onward;
        edge[a] = onward * before[a];  // From here on, the probability of the pair (a, b).
      }
    }
    for (int cell = 0; cell < c * c; ++cell) pass.pair_mass_transposed[cell] += pass.edge[cell];
    for (const std::int32_t feature : data_.features[first + i]) {
      for (auto k = clues.starts[feature]; k < clues.starts[feature + 1]; ++k) {
        pass.gradient[transitions_at_ + k] += pass.edge[transposed_[k]];
      }
    }
  }
}

}  // namespace gugo::learning
