#include "solvers/priced_chain.hpp"

#include <cmath>

#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// Prices are added and taken back, which may lose this share of their sum: about 50 roundings.
constexpr double kPriceRounding = 1e-14;

}  // namespace

void PricedChain::load(const Board& board, const LiveLabels& live, Prices& prices) {
  trellis_.load(board, live);
  prices.assign(trellis_.counters.size() + board.factors.size() * board.labels, 0);
  path_.resize(board.squares);
  choices_.resize(board.squares);
  row_.resize(board.stride);
}

bool PricedChain::focus(LiveLabels& live, Prices& prices) {
  if (!trellis_.build(live)) return false;
  forward_.resize(trellis_.unary.size());
  after_.resize(trellis_.unary.size());
  rebates_.resize(trellis_.board().cell(static_cast<int>(trellis_.pairs.size())));
  allowed_.clear();
  for (std::size_t id = 0; const auto& [term, quota, bin, certain, possible] : trellis_.counters) {
    allowed_.push_back({quota.at_most < possible ? quota.weight : 0,
                        quota.at_least > certain ? -quota.weight : 0});
    prices[id] = std::clamp(prices[id], allowed_[id].low, allowed_[id].high);
    ++id;
  }
  return true;
}

inline std::size_t PricedChain::price_at(const Trellis::Pair& pair, int choice) const {
  return trellis_.counters.size() +
         static_cast<std::size_t>(pair.factor) * trellis_.board().labels +
         trellis_.label_of[trellis_.layers[pair.first].at + choice];
}

// The n nearest to `count` at which quota.value(n) - price * n is greatest. That is concave in n,
// and peaks at a limit for as long as the price is no greater in size than the quota's weight.
inline int PricedChain::favourite(int counter, double price, int count) const {
  const auto& [term, quota, bin, certain, possible] = trellis_.counters[counter];
  const std::int64_t low = price < 0 ? quota.at_most : quota.at_least;
  const std::int64_t high = price > 0 ? quota.at_least : quota.at_most;
  const std::int64_t peak = std::min(std::max<std::int64_t>(count, low), high);
  return static_cast<int>(std::clamp<std::int64_t>(peak, certain, possible));
}

// Fills `scores_` and `rebates_`, and returns the part of the bound that no path changes.
inline double PricedChain::apply(const Prices& prices) {
  copy_scores(trellis_.unary, scores_);
  for (const auto [cell, counter] : trellis_.units) scores_[cell] += prices[counter];
  for (const auto& each : trellis_.continuations) trellis_.tables[each.entry] = each.weight;
  for (const auto& each : trellis_.continuations)
    trellis_.tables[each.entry] -= prices[each.counter];
  double constant = 0;
  double moved = 0;
  double dearest = 0;
  for (int id = 0; id < std::ssize(trellis_.counters); ++id) {
    const int count = favourite(id, prices[id], 0);
    constant += trellis_.counters[id].quota.value(count) - prices[id] * count;
    moved += std::abs(prices[id]) * count;
    dearest = std::max(dearest, std::abs(prices[id]));
  }
  for (double* rebates = rebates_.data(); const Trellis::Pair& pair : trellis_.pairs) {
    const Trellis::Layer& first = trellis_.layers[pair.first];
    const Trellis::Layer& second = trellis_.layers[pair.second];
    double most = 0;
    for (int choice = 0; choice < first.size; ++choice) {
      const double price = prices[price_at(pair, choice)];
      scores_[first.at + choice] += price;
      row_[choice] = trellis_.unary[first.at + choice] == kBan ? kBan : -price;
      most = std::max(most, std::abs(price));
    }
    moved += most;
    double* scores = &scores_[second.at];
    max_plus(row_.data(), first.size, &trellis_.tables[pair.table], padded(second.size),
             [=](int lane, Lanes best) {
               store(rebates + lane, best);
               store(scores + lane, gugo::load(scores + lane) + best);
             });
    rebates += trellis_.board().stride;
  }
  return constant + kPriceRounding * (moved + dearest * trellis_.board().squares);
}

double PricedChain::evaluate(const Prices& prices) {
  return vectorized([&] {
    constant_ = apply(prices);
    const std::vector<Trellis::Layer>& layers = trellis_.layers;
    std::copy_n(scores_.begin(), padded(layers[0].size), forward_.begin());
    for (std::size_t square = 1; square < layers.size(); ++square) {
      const Trellis::Layer& before = layers[square - 1];
      const Trellis::Layer& layer = layers[square];
      double* out = &forward_[layer.at];
      const double* scores = &scores_[layer.at];
      max_plus(&forward_[before.at], before.size, &trellis_.tables[layer.table], padded(layer.size),
               [=](int lane, Lanes best) { store(out + lane, best + gugo::load(scores + lane)); });
    }
    path_score_ = row_max(&forward_[layers.back().at], padded(layers.back().size));
    const double bound = path_score_ + constant_;
    if (bound == kBan) return bound;
    trace();
    find_slope(prices);
    return bound;
  });
}

inline void PricedChain::trace() {
  const std::vector<Trellis::Layer>& layers = trellis_.layers;
  int choice = arg_max(&forward_[layers.back().at], padded(layers.back().size));
  for (std::size_t square = layers.size() - 1;; --square) {
    const Trellis::Layer& layer = layers[square];
    choices_[square] = choice;
    path_[square] = trellis_.label_of[layer.at + choice];
    if (square == 0) return;
    const double* column = &trellis_.tables[layer.table + choice];
    const double* forward = &forward_[layers[square - 1].at];
    const std::size_t width = padded(layer.size);
    double best = kBan;
    choice = 0;
    for (int from = 0; from < layers[square - 1].size; ++from) {
      const double value = forward[from] + column[from * width];
      choice = value > best ? from : choice;
      best = std::max(best, value);
    }
  }
}

// Also takes the prices out of `path_score_`.
inline void PricedChain::find_slope(const Prices& prices) {
  slope_.assign(prices.size(), 0);
  used_.assign(trellis_.counters.size(), 0);
  for (int square = 0, before = 0; square < std::ssize(path_); before = path_[square++]) {
    for (const int id : trellis_.counters_of(path_[square])) {
      used_[id] += trellis_.counters[id].term.counts(square, before, path_[square]) ? 1 : 0;
    }
  }
  for (int id = 0; id < std::ssize(used_); ++id) {
    slope_[id] = used_[id] - favourite(id, prices[id], used_[id]);
    path_score_ += trellis_.counters[id].quota.value(used_[id]) - prices[id] * used_[id];
  }
  for (int id = 0; const Trellis::Pair& pair : trellis_.pairs) {
    const int own = choices_[pair.first];
    const int other = choices_[pair.second];
    const Trellis::Layer& first = trellis_.layers[pair.first];
    double least = pair_loss(prices, id, own, other);
    path_score_ -= least;
    int chosen = own;
    for (int choice = 0; least > 0 && choice < first.size; ++choice) {
      const double loss = pair_loss(prices, id, choice, other);
      if (loss >= least || trellis_.unary[first.at + choice] == kBan) continue;
      least = loss;
      chosen = choice;
    }
    ++slope_[price_at(pair, own)];
    --slope_[price_at(pair, chosen)];
    ++id;
  }
}

double PricedChain::pair_loss(const Prices& prices, int pair, int first, int second) const {
  const Trellis::Pair& own = trellis_.pairs[pair];
  const std::size_t width = padded(trellis_.layers[own.second].size);
  return rebates_[trellis_.board().cell(pair) + second] -
         (trellis_.tables[own.table + first * width + second] - prices[price_at(own, first)]);
}

double PricedChain::count_loss(const Prices& prices, int counter, int count) const {
  const int peak = favourite(counter, prices[counter], 0);
  if (count <= peak) return 0;
  const Quota& quota = trellis_.counters[counter].quota;
  return quota.value(peak) - quota.value(count) + prices[counter] * (count - peak);
}

void PricedChain::step(Prices& prices, const Prices& direction, double length) const {
  for (std::size_t id = 0; id < allowed_.size(); ++id) {
    const Quota& quota = trellis_.counters[id].quota;
    const double price = prices[id] - length * direction[id];
    // Between two different limits the bound has a corner at 0, which a step would jump over.
    const bool crosses = price * prices[id] < 0 && quota.at_least < quota.at_most;
    prices[id] = crosses ? 0 : std::clamp(price, allowed_[id].low, allowed_[id].high);
  }
  for (std::size_t id = allowed_.size(); id < prices.size(); ++id) {
    prices[id] -= length * direction[id];
  }
}

void PricedChain::look_back() {
  const std::vector<Trellis::Layer>& layers = trellis_.layers;
  std::ranges::fill(after_, 0.0);
  vectorized([&] {
    for (std::size_t square = layers.size() - 1; square > 0; --square) {
      const Trellis::Layer& before = layers[square - 1];
      const Trellis::Layer& layer = layers[square];
      const int width = padded(layer.size);
      double* ahead = row_.data();
      for (int lane = 0; lane < width; lane += kLanes) {
        const std::size_t cell = layer.at + lane;
        store(ahead + lane, gugo::load(&after_[cell]) + gugo::load(&scores_[cell]));
      }
      const double* row = &trellis_.tables[layer.table];
      for (int from = 0; from < before.size; ++from, row += width) {
        Lanes best = splat(kBan);
        for (int lane = 0; lane < width; lane += kLanes) {
          best = greater(best, gugo::load(row + lane) + gugo::load(ahead + lane));
        }
        after_[before.at + from] = greatest(best);
      }
    }
  });
}

void PricedChain::strike(double cutoff, LiveLabels& live) {
  for (int square = 0; const Trellis::Layer& layer : trellis_.layers) {
    // The live labels are among the layer's, in the same order.
    std::size_t cell = layer.at;
    live.strike_if(square++, [&](int label) {
      while (trellis_.label_of[cell] != label) ++cell;
      if (ceiling(cell) > cutoff) return false;
      trellis_.unary[cell] = kBan;
      return true;
    });
  }
}

Transport::Outcome PricedChain::assign(bool by_ceilings, Prices& prices, LabelSequence& labels,
                                       Deadline& deadline) {
  const std::vector<int>& bins = trellis_.bins;
  quotas_.clear();
  for (const int id : bins) {
    Quota& quota = quotas_.emplace_back(trellis_.counters[id].quota);
    quota.at_least = std::min<std::int64_t>(quota.at_least, trellis_.counters[id].possible);
  }
  quotas_.emplace_back();  // for the labels in no bin
  const auto for_each_cell = [&](const auto& visit) {
    for (int square = 0; const Trellis::Layer& layer : trellis_.layers) {
      for (std::size_t cell = layer.at; cell < layer.at + layer.size; ++cell) {
        const int bin = trellis_.bin_of(square, trellis_.label_of[cell]);
        const double price = bin < std::ssize(bins) ? prices[bins[bin]] : 0;
        const double gain = by_ceilings ? ceiling(cell) - price : trellis_.unary[cell];
        visit(square, cell, bin, gain, gains_[square * quotas_.size() + bin]);
      }
      ++square;
    }
  };
  gains_.assign(path_.size() * quotas_.size(), kBan);
  for_each_cell(
      [](int, std::size_t, int, double gain, double& best) { best = std::max(best, gain); });
  const Transport::Outcome outcome = transport_.solve(gains_, quotas_, deadline);
  if (outcome != Transport::Outcome::kSolved) return outcome;
  labels.resize(path_.size());
  for_each_cell([&](int square, std::size_t cell, int bin, double gain, double best) {
    if (bin == transport_.bin_of(square) && gain == best) labels[square] = trellis_.label_of[cell];
  });
  for (int bin = 0; const int id : bins) {
    prices[id] = std::clamp(transport_.price(bin++), allowed_[id].low, allowed_[id].high);
  }
  return outcome;
}

}  // namespace gugo
