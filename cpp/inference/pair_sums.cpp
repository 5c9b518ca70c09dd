#include "inference/pair_sums.hpp"

#include <cmath>
#include <numeric>

namespace gugo {
namespace {

// A limit on the tables' entries.
struct Room {
  double fixed, per_variable;

  double of(const PairModel& model, std::size_t most) const {
    return std::min(fixed + per_variable * model.variables(), static_cast<double>(most));
  }
};
// So few cost less than choosing cuts does.
constexpr Room kRoomUncut{4096, 32};
constexpr Room kRoomForBounds{2'000'000, 1000};
// An estimate is summed several times.
constexpr Room kRoomForEstimates{16'384, 128};

// The share of the tolerance that the cuts are first expected to use, what is left of it after each
// failure, and how many of those there may be.
constexpr double kExpectedShare = 0.9;
constexpr double kLeftAfterFailure = 0.75;
constexpr int kMostCertificates = 10;
// A failed certificate still sums the terms that may have this share of the tolerance.
constexpr double kLeastBlamedShare = 0.03;
// Weighs what a cut adds to Z+ / Z' against its own term, so that the ratio stays near 1.
constexpr double kCostOfRaising = 1e-3;
// The tree's `slack`: for all the weightings of one question where pairs are cut, for a term of a
// certificate, and where nothing is cut.
constexpr double kSlackWithCuts = 5e-5;
constexpr double kSlackOfATerm = 1e-6;
constexpr double kSlackUncut = 1e-10;

// Cavities divide by a message, so none is less than this.
constexpr double kLeastMessage = 1e-40;
constexpr int kFirstSweeps = 3;
// An estimate always cuts pairs whose ends depend less on each other, as a total variation
// distance.
constexpr double kAlwaysCutBelow = 1e-4;
constexpr int kFullSteps = 4;  // Messages that still move may be swinging, which half steps calm.
constexpr int kMostSums = 12;
constexpr double kSettledWithin = 0.005;

void normalize(std::span<double> values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value = sum > 0 ? value / sum : 0;
}

}  // namespace

bool PairSums::run(const PairModel& model, double tolerance, std::size_t entries,
                   Deadline& deadline) {
  model_ = &model;
  messages_.clear();
  ranked_.clear();
  for (int pair = 0; pair < std::ssize(model.pairs); ++pair) ranked_.emplace_back(0, pair);
  error_ = 0;
  if (keep_from(0, kRoomUncut.of(model, entries), deadline)) {
    weights_ = model.weights;
    return sum(deadline);
  }
  propagate();
  if (cut_within(tolerance, kRoomForBounds.of(model, entries), deadline)) return sum(deadline);
  error_ = kInfinity;
  return estimate(kRoomForEstimates.of(model, entries), deadline);
}

// Cuts the pairs that are ranked before `first_kept`. Returns whether the rest fit.
bool PairSums::keep_from(std::size_t first_kept, double entries, Deadline& deadline) {
  kept_.clear();
  cuts_.clear();
  is_cut_.resize(ranked_.size());
  for (std::size_t rank = 0; rank < ranked_.size(); ++rank) {
    is_cut_[ranked_[rank].second] = rank < first_kept ? 1 : 0;
    (rank < first_kept ? cuts_ : kept_).push_back(ranked_[rank].second);
  }
  return tree_.plan(*model_, kept_, entries, deadline);
}

bool PairSums::sum(Deadline& deadline) {
  log_partition_ = tree_.run(weights_, deadline);
  return log_partition_ != kBan;
}

double PairSums::expectation(std::span<const JunctionTree::Weighting> weightings) {
  const double each = kSlackWithCuts / static_cast<double>(weightings.size());
  return tree_.expectation(weightings, cuts_.empty() ? kSlackUncut : each);
}

// Multiplies what is laid out as messages into the weights of the cut pairs' ends.
void PairSums::weigh(const std::vector<double>& messages) {
  for (const int pair : cuts_) {
    const double* message = &messages[message_at(pair, 0)];
    for (const int end : {model_->pairs[pair].first, model_->pairs[pair].second}) {
      for (int k = model_->starts[end]; k < model_->starts[end + 1]; ++k) weights_[k] *= *message++;
    }
  }
}

// Loopy belief propagation, for a first idea of the marginals.
void PairSums::propagate() {
  const int count = static_cast<int>(model_->pairs.size());
  message_starts_.assign(1, 0);
  for (const PairModel::Pair& pair : model_->pairs) {
    for (const int end : {pair.first, pair.second}) {
      message_starts_.push_back(message_starts_.back() + model_->size(end));
    }
  }
  messages_.assign(message_starts_.back(), 1.0);
  beliefs_ = model_->weights;
  for (int sweep = 0; sweep < kFirstSweeps; ++sweep) {
    for (int k = 0; k < count; ++k) send(sweep % 2 == 0 ? k : count - 1 - k, 1);
  }
}

void PairSums::find_messages() {
  if (messages_.empty()) propagate();
}

// Fills `cavities_` with what the pair's ends believe without it, and `sent_` with the messages
// that those give. Returns the pair's total weight under them.
double PairSums::listen(int pair) {
  const auto [first, second, at] = model_->pairs[pair];
  const int rows = model_->size(first);
  const int columns = model_->size(second);
  const double* const held = message(pair, 0);
  cavities_.resize(rows + columns);
  sent_.assign(rows + columns, 0.0);
  for (int a = 0; a < rows; ++a) cavities_[a] = belief(first)[a] / held[a];
  for (int b = 0; b < columns; ++b) cavities_[rows + b] = belief(second)[b] / held[rows + b];
  const double* weight = &model_->tables[at];
  for (int a = 0; a < rows; ++a) {
    for (int b = rows; b < rows + columns; ++b, ++weight) {
      sent_[a] += *weight * cavities_[b];
      sent_[b] += *weight * cavities_[a];
    }
  }
  return std::inner_product(cavities_.begin(), cavities_.begin() + rows, sent_.begin(), 0.0);
}

// Moves the pair's messages by `step` of the way to their new values, and its ends' beliefs too.
void PairSums::send(int pair, double step) {
  if (!(listen(pair) > 0)) return;
  double* const held = &messages_[message_at(pair, 0)];
  for (int begin = 0; const int end : {model_->pairs[pair].first, model_->pairs[pair].second}) {
    const std::span<double> own = belief(end);
    const double scale = step / std::ranges::max(std::span(sent_).subspan(begin, own.size()));
    for (double& value : own) {
      held[begin] = std::max((1 - step) * held[begin] + scale * sent_[begin], kLeastMessage);
      value = cavities_[begin] * held[begin];
      ++begin;
    }
    normalize(own);
  }
}

// The total variation distance between the pair's belief and the product of its ends'.
double PairSums::dependence(int pair) {
  const double total = listen(pair);
  if (!(total > 0)) return 1;
  const int rows = model_->size(model_->pairs[pair].first);
  const double* weight = &model_->tables[model_->pairs[pair].at];
  double distance = 0;
  for (int a = 0; a < rows; ++a) {
    for (int b = rows; b < std::ssize(sent_); ++b, ++weight) {
      const double apart = sent_[a] / total * sent_[b];
      distance += cavities_[a] / total * cavities_[b] * std::abs(*weight - apart);
    }
  }
  return std::min(distance / 2, 1.0);
}

// Fills the pair's part of `at_modes_`, `raises_` and `misses_`. Returns what cutting it would
// cost if its ends were independent, which is infinite where the messages ban what it allows.
double PairSums::cut_at_modes(int pair) {
  const auto [first, second, at] = model_->pairs[pair];
  const std::span<const double> left = belief(first);
  const std::span<const double> right = belief(second);
  const std::size_t rows = left.size();
  const std::size_t columns = right.size();
  const std::size_t row = std::ranges::max_element(left) - left.begin();
  const std::size_t column = std::ranges::max_element(right) - right.begin();
  const double* const table = &model_->tables[at];
  const double corner = table[row * columns + column];
  if (!(corner > 0)) return kInfinity;
  double* const message = &at_modes_[message_at(pair, 0)];
  double* const raise = &raises_[message_at(pair, 0)];
  double* const miss = &misses_[at];
  for (std::size_t a = 0; a < rows; ++a) message[a] = table[a * columns + column];
  for (std::size_t b = 0; b < columns; ++b) message[rows + b] = table[row * columns + b] / corner;
  double cost = 0;
  for (std::size_t a = 0; a < rows; ++a) {
    for (std::size_t b = 0; b < columns; ++b) {
      const double weight = table[a * columns + b];
      const double apart = message[a] * message[rows + b];
      const double ratio = weight == apart ? 1 : weight / apart;
      if (ratio == kInfinity) return kInfinity;
      double& rarer = raise[left[a] < right[b] ? a : rows + b];
      rarer = std::max(rarer, ratio);
      miss[a * columns + b] = std::abs(ratio - 1);
      cost += left[a] * right[b] * miss[a * columns + b];
    }
  }
  for (std::size_t k = 0; k < rows + columns; ++k) {
    cost += kCostOfRaising * (k < rows ? left[k] : right[k - rows]) * (raise[k] - 1);
  }
  for (std::size_t a = 0; a < rows; ++a) {
    for (std::size_t b = 0; b < columns; ++b) miss[a * columns + b] /= raise[a] * raise[rows + b];
  }
  return cost;
}

// A cut's cost is a guess until a certificate fails, and then what that found. If it succeeds, it
// leaves the plan and the weights of p'.
bool PairSums::cut_within(double tolerance, double entries, Deadline& deadline) {
  at_modes_.resize(messages_.size());
  raises_.assign(messages_.size(), 1.0);
  misses_.resize(model_->tables.size());
  for (auto& [cost, pair] : ranked_) cost = cut_at_modes(pair);
  double allowed = kExpectedShare * tolerance;
  for (int tries = 0; tries < kMostCertificates; ++tries, allowed *= kLeftAfterFailure) {
    std::ranges::sort(ranked_);
    std::size_t cuts = 0;
    for (double left = allowed; cuts < ranked_.size() && ranked_[cuts].first <= left; ++cuts) {
      left -= ranked_[cuts].first;
    }
    if (!keep_from(cuts, entries, deadline)) return false;
    error_ = cuts == 0 ? 0 : kSlackWithCuts + certify(tolerance - kSlackWithCuts, deadline);
    weights_ = model_->weights;
    weigh(at_modes_);
    if (error_ <= tolerance) return true;
    for (auto& [cost, pair] : ranked_) cost = std::max(cost, blames_[pair]);
  }
  return false;
}

// Returns a bound on the error, and stops tightening it once it is within `tolerance`. A row's term
// is first bounded by p+(a, b) <= min(p+(a), p+(b)), and the greatest are then summed exactly.
double PairSums::certify(double tolerance, Deadline& deadline) {
  weights_ = model_->weights;
  weigh(at_modes_);
  weigh(raises_);
  blames_.assign(ranked_.size(), 0.0);
  if (!sum(deadline)) return kInfinity;
  double log_ratio = 0;  // By Jensen's inequality, log(Z+ / Z') <= E+[the sum of log(u v)].
  double unsummed = 0;
  doubts_.clear();
  for (const int pair : cuts_) {
    const auto [first, second, at] = model_->pairs[pair];
    const double* raise = &raises_[message_at(pair, 0)];
    for (const int end : {first, second}) {
      for (int k = 0; k < model_->size(end); ++k, ++raise) {
        const double own = *raise > 1 ? marginal(end)[k] * std::log(*raise) : 0;
        log_ratio += own;
        blames_[pair] += kCostOfRaising * own;
      }
    }
    const double* miss = &misses_[at];
    for (int a = 0; a < model_->size(first); ++a) {
      double bound = 0;
      for (int b = 0; b < model_->size(second); ++b) {
        bound += std::min(marginal(first)[a], marginal(second)[b]) * *miss++;
      }
      doubts_.push_back({bound, pair, a});
      unsummed += bound;
    }
  }
  const double ratio = std::exp(log_ratio);
  const double allowed = tolerance / (1 + tolerance) / ratio;
  double summed = 0;
  std::ranges::sort(doubts_, std::greater<>(), &Doubt::bound);
  for (const auto& [bound, pair, value] : doubts_) {
    const bool is_lost = summed > allowed && bound < kLeastBlamedShare * tolerance;
    if (summed + unsummed <= allowed || is_lost || deadline.expired()) break;
    const auto [first, second, at] = model_->pairs[pair];
    sent_.assign(model_->size(first), 0.0);
    sent_[value] = 1;
    const JunctionTree::Weighting term[] = {
        {first, -1, sent_.data()},
        {second, -1, &misses_[at + static_cast<std::size_t>(value) * model_->size(second)]}};
    const double own = tree_.expectation(term, kSlackOfATerm);
    summed += own;
    blames_[pair] += own;
    unsummed -= bound;
  }
  const double distance = ratio * (summed + std::max(unsummed, 0.0));
  return distance < 1 ? distance / (1 - distance) : kInfinity;
}

bool PairSums::estimate(double entries, Deadline& deadline) {
  for (auto& [rank, pair] : ranked_) rank = dependence(pair);
  std::ranges::sort(ranked_);
  entries = std::max(entries, static_cast<double>(model_->weights.size()));
  for (double weak = kAlwaysCutBelow;; weak *= 3) {
    const auto strong = std::ranges::upper_bound(ranked_, std::pair(weak, 0));
    if (keep_from(strong - ranked_.begin(), entries, deadline)) break;
    if (deadline.expired() || weak > 1) return false;
  }
  for (int sums = 1;; ++sums) {
    weights_ = model_->weights;
    weigh(messages_);
    if (!sum(deadline)) return false;
    const auto is_settled = [](double a, double b) { return std::abs(a - b) < kSettledWithin; };
    if (sums == kMostSums || deadline.expired() ||
        std::ranges::equal(beliefs_, tree_.marginals(), is_settled)) {
      return true;
    }
    beliefs_ = tree_.marginals();
    for (const int pair : cuts_) send(pair, sums <= kFullSteps ? 1 : 0.5);
    beliefs_ = tree_.marginals();
  }
}

}  // namespace gugo
