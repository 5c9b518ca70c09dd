#include "learning/chain_descent.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "kernels/lanes.hpp"
#include "learning/adagrad.hpp"
#include "learning/vector_descent.hpp"
#include "solvers/chain_sum.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace gugo::learning {
namespace {

// The weights that all squares share move after this many, since a move costs C * C exponentials.
constexpr std::int64_t kSquaresAMove = 64;
// A square with no larger gradient moves no feature's weight. After the first epochs, most have
// none.
constexpr float kLeastGradient = 2e-3F;

class ChainDescent {
 public:
  ChainDescent(const ChainData& data, Stride stride, float* weights, float* rates)
      : data_(data),
        stride_(stride),
        c_(data.emissions.labels),
        pairs_at_(1 + c_),
        emissions_at_(pairs_at_ + c_ * c_),
        transitions_at_(emissions_at_ + std::ssize(data.emissions.clues.items)),
        vectors_at_(transitions_at_ + std::ssize(data.transitions.clues.items)),
        conditioned_(!data.transitions.clues.items.empty()),
        weights_(weights),
        rates_(rates),
        random_(stride.seed),
        dense_(data.vectors, data.emissions, stride.vector_dropout, random_, weights + vectors_at_,
               rates + vectors_at_),
        columns_(data.emissions.padded_width()),
        shared_(padded_for<float>(static_cast<int>(emissions_at_))) {
    move_shared();
  }

  double visit(std::int32_t sequence) {
    first_ = data_.gold.starts[sequence];
    gold_ = data_.gold[sequence];
    if (gold_.empty()) return 0;
    const float importance = data_.importance[sequence];
    score();
    const double loss = find_gradients(importance);
    if (!std::isfinite(loss)) return 0;
    if (stride_.pace == 0) return importance * loss;
    for (int i = 0; i < length(); ++i) move_square(i, importance);
    waiting_ += length();
    if (waiting_ >= kSquaresAMove) move_shared();
    return importance * loss;
  }

  void move_shared() {
    adagrad_steps(emissions_at_, 1, shared_.data(), stride_.pace, weights_, rates_);
    dense_.move(stride_.pace);
    waiting_ = 0;
    std::ranges::fill(shared_, 0.0F);
    pairs_.resize(c_ * c_);
    for (std::int64_t k = 0; k < c_ * c_; ++k) pairs_[k] = weights_[pairs_at_ + k] + data_.bans[k];
    pair_table_.set(pairs_.data(), labels(), labels());
  }

 private:
  struct Active {
    std::int32_t feature;
    float value;
  };

  int labels() const { return static_cast<int>(c_); }
  int length() const { return static_cast<int>(gold_.size()); }
  std::span<const Active> active(std::int64_t i) const {
    return {active_.data() + active_starts_[i], active_.data() + active_starts_[i + 1]};
  }
  const float* log_priors(std::int64_t i) const { return &data_.log_priors[(first_ + i) * c_]; }

  // Draws the features that each square keeps, and gives `sum_` the scores that follow.
  void score() {
    const Rows& rows = data_.features.rows;
    const auto threshold = static_cast<std::uint32_t>(stride_.dropout * 0x1p32);
    const float boost = 1 / (1 - stride_.dropout);  // Keeps each score's mean as it is.
    const bool recased = data_.recased.cases > 0 && random_.uniform() < stride_.recasing;
    const int letter_case = recased ? static_cast<int>(random_.below(data_.recased.cases)) : 0;
    active_.resize(rows.starts[first_ + length()] - rows.starts[first_]);
    active_starts_.assign(1, 0);
    sum_.reset(length(), labels(), &pair_table_);
    dense_.reset(length());
    std::size_t kept = 0;
    for (int i = 0; i < length(); ++i) {
      auto k = rows.starts[first_ + i];
      const auto stop = rows.starts[first_ + i + 1];
      const auto draw = [&](std::int32_t feature) {
        active_[kept] = {feature, boost * data_.features.value(k++)};
        kept += static_cast<std::size_t>(feature >= 0 && (random_.next() >> 32) >= threshold);
      };
      if (recased) {
        for (const std::int32_t feature : data_.recased.of(first_ + i, letter_case)) {
          if (feature >= 0 && k < stop) draw(feature);
        }
      }
      while (k < stop) draw(rows.items[k]);
      active_starts_.push_back(kept);
      if (i + 2 < length()) {
        data_.emissions.fetch_ahead(rows[first_ + i + 1], rows[first_ + i + 2],
                                    weights_ + emissions_at_);
      }
      std::fill(std::copy_n(weights_ + 1, c_, columns_.begin()), columns_.end(), 0.0F);
      for (const auto [feature, value] : active(i)) {
        data_.emissions.add(feature, value, weights_ + emissions_at_, columns_.data());
      }
      data_.emissions.spread(columns_.data());
      dense_.score(i, first_ + i, columns_.data());
      for (std::int64_t b = 0; b < c_ && !data_.log_priors.empty(); ++b) {
        columns_[b] += weights_[0] * log_priors(i)[b];
      }
      if (gold_[i] >= 0) columns_[gold_[i]] -= stride_.margin;
      std::copy_n(columns_.begin(), c_, sum_.scores(i));
    }
    if (conditioned_) score_edges();
  }

  void score_edges() {
    if (std::ssize(edge_tables_) < length()) edge_tables_.resize(length());
    edges_.resize(std::size_t{1} * length() * data_.transitions.padded_width());
    for (int i = 1; i < length(); ++i) {
      std::ranges::copy(pairs_, edge(i));
      for (const auto [feature, value] : active(i)) {
        data_.transitions.add(feature, value, weights_ + transitions_at_, edge(i));
      }
      edge_tables_[i].set(edge(i), labels(), labels());
      sum_.set_edge(i - 1, &edge_tables_[i]);
    }
  }

  // Returns the loss. If that is finite, it leaves the gradients of each square's scores in
  // `excess_` and of each edge's in `edges_`, and adds those of the pairs to `shared_`.
  double find_gradients(float importance) {
    const bool partial = std::ranges::min(gold_) < 0;
    const double known = partial ? sum_known() : score_gold();
    if (!std::isfinite(known)) return known;
    excess_.assign(length() * c_, 0.0F);
    std::ranges::fill(edges_, 0.0F);
    if (partial) {
      count_expected(-1, importance);
      for (int i = 0; i < length(); ++i) std::copy_n(&scores_[i * c_], c_, sum_.scores(i));
    } else {
      count_gold(importance);
    }
    const double all = sum_.run(deadline_);
    if (std::isfinite(all)) count_expected(1, importance);
    return all - known;
  }

  double score_gold() {
    double score = sum_.scores(0)[gold_[0]];
    for (int i = 1; i < length(); ++i) {
      score += sum_.scores(i)[gold_[i]] + (conditioned_ ? edge(i) : pairs_.data())[gold_pair(i)];
    }
    return score;
  }

  void count_gold(float importance) {
    for (int i = 0; i < length(); ++i) {
      excess_[i * c_ + gold_[i]] -= 1;
      if (i > 0) shared_[pairs_at_ + gold_pair(i)] -= importance;
      if (i > 0 && conditioned_) edge(i)[gold_pair(i)] -= 1;
    }
  }

  // Sets the scores aside, bans all but the known labels, and sums.
  double sum_known() {
    scores_.resize(length() * c_);
    for (int i = 0; i < length(); ++i) {
      std::copy_n(sum_.scores(i), c_, &scores_[i * c_]);
      if (gold_[i] < 0) continue;
      std::fill_n(sum_.scores(i), c_, -std::numeric_limits<float>::infinity());
      sum_.scores(i)[gold_[i]] = scores_[i * c_ + gold_[i]];
    }
    return sum_.run(deadline_);
  }

  void count_expected(float sign, float importance) {
    for (int i = 0; i < length(); ++i) {
      sum_.probabilities(i, columns_.data());
      for (int b = 0; b < c_; ++b) excess_[i * c_ + b] += sign * columns_[b];
      if (i > 0 && conditioned_) sum_.add_pairs(i - 1, i, sign, edge(i));
    }
    sum_.add_pairs(0, length() - 1, sign * importance, &shared_[pairs_at_]);
  }

  // These two are of the edge into square i.
  float* edge(std::int64_t i) { return &edges_[i * data_.transitions.padded_width()]; }
  std::int64_t gold_pair(std::int64_t i) const { return gold_[i - 1] * c_ + gold_[i]; }

  void move_square(int i, float importance) {
    const float* excess = &excess_[i * c_];
    for (std::int64_t b = 0; b < c_; ++b) shared_[1 + b] += importance * excess[b];
    if (!data_.log_priors.empty()) {
      shared_[0] += importance * std::inner_product(excess, excess + c_, log_priors(i), 0.0F);
    }
    if (conditioned_ && i > 0) {
      move_clues(data_.transitions, transitions_at_, active(i), edge(i), importance);
    }
    const auto matters = [](float gradient) { return std::abs(gradient) > kLeastGradient; };
    if (std::none_of(excess, excess + c_, matters)) return;
    for (int b = 0; b < c_ && !data_.vectors.sizes.empty(); ++b) {
      if (matters(excess[b])) dense_.gather(i, b, importance * excess[b]);
    }
    std::fill(std::copy_n(excess, c_, columns_.begin()), columns_.end(), 0.0F);
    data_.emissions.collect(columns_.data());
    move_clues(data_.emissions, emissions_at_, active(i), columns_.data(), importance);
  }

  // The padding of `gradients` is 0, which moves nothing.
  void move_clues(const Columns& table, std::int64_t at, std::span<const Active> features,
                  const float* gradients, float importance) {
    for (const auto [feature, value] : features) {
      const std::span<const std::int32_t> columns = table.clues[feature];
      const std::int64_t first = at + table.clues.starts[feature];
      const std::int64_t count = std::ssize(columns);
      if (count == table.width()) {
        adagrad_steps(count, importance * value, gradients, stride_.pace, weights_ + first,
                      rates_ + first);
        continue;
      }
      for (std::int64_t k = 0; k < count; k += kLanesOf<float>) {
        const auto of = [&](int lane) {
          return k + lane < count ? gradients[columns[k + lane]] : 0.0F;
        };
        const FloatLanes picked{of(0), of(1), of(2), of(3), of(4), of(5), of(6), of(7)};
        adagrad_step(broadcast(importance * value) * picked, stride_.pace, weights_ + first + k,
                     rates_ + first + k);
      }
    }
  }

  const ChainData& data_;
  Stride stride_;
  std::int64_t c_, pairs_at_, emissions_at_, transitions_at_, vectors_at_;
  bool conditioned_;
  float* weights_;
  float* rates_;
  Random random_;
  VectorDescent dense_;
  Deadline deadline_;  // It never falls; Python hears of Ctrl-C between calls.
  ChainSum<float> sum_;
  ScaledTable<float> pair_table_;
  std::vector<float> columns_;  // One square's sums, or gradients, by column.
  std::vector<float> pairs_;    // With the bans.
  std::vector<float> shared_;   // Gradients of the scale, bias and pairs since their last move.
  std::int64_t waiting_ = 0;    // Squares since then.

  // The sequence at hand. Edges are (n, C, C) and the rest (n, C).
  std::int64_t first_ = 0;
  std::span<const std::int32_t> gold_;
  std::vector<Active> active_;
  std::vector<std::size_t> active_starts_;
  std::vector<float> scores_, edges_, excess_;
  std::vector<ScaledTable<float>> edge_tables_;
};

}  // namespace

void ChainData::check() const {
  emissions.check();
  const std::int64_t c = emissions.labels;
  const std::int64_t squares = std::ssize(gold.items);
  gold.check("gold", -1, c);
  transitions.clues.check("transitions", 0, c * c);
  const std::int64_t known = std::min(emissions.clues.size(), transitions.clues.size());
  features.check(known);
  if (std::ssize(recased.features) != squares * recased.cases * recased.width ||
      std::ranges::any_of(recased.features, [&](std::int32_t each) { return each >= known; })) {
    throw InputError("recased: give known features for each square");
  }
  vectors.check(squares);
  if (features.rows.size() != squares ||
      (!log_priors.empty() && std::ssize(log_priors) != squares * c)) {
    throw InputError(text("features and log_priors need a row for each of ", squares, " squares"));
  }
  if (std::ssize(importance) != gold.size() || std::ssize(bans) != c * c) {
    throw InputError("importance needs a value for each sequence, and bans for each pair");
  }
}

double descend(const ChainData& data, std::span<const std::int32_t> sequences, Stride stride,
               std::span<float> weights, std::span<float> rates) {
  const std::size_t count =
      1 + data.emissions.labels + data.bans.size() + data.emissions.clues.items.size() +
      data.transitions.clues.items.size() +
      std::size_t{1} * data.emissions.width() * data.vectors.size() + kSpareWeights;
  if (weights.size() != count || rates.size() != count) {
    throw InputError(text("weights and rates: expected ", count, " of each"));
  }
  for (const std::int32_t sequence : sequences) {
    if (sequence < 0 || sequence >= data.gold.size()) {
      throw InputError(text("sequences: there is no ", sequence));
    }
  }
  ChainDescent descent(data, stride, weights.data(), rates.data());
  return vectorized([&] {
    double loss = 0;
    for (const std::int32_t sequence : sequences) loss += descent.visit(sequence);
    descent.move_shared();
    return loss;
  });
}

}  // namespace gugo::learning
