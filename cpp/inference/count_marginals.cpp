#include "inference/count_marginals.hpp"

#include <cmath>

#include "kernels/log_sum.hpp"
#include "solvers/lattice.hpp"

namespace gugo {
namespace {

constexpr std::size_t kMaxStates = std::size_t{1} << 22;
constexpr std::size_t kLeastWidth = 8;

// The states of one square. A value is the log of a sum over the paths into the state.
struct Layer {
  std::vector<CountState> states;
  std::vector<double> raises;  // what sampling added to each value
};

// Keeps the first state and `width` of the others.
Layer thin(const std::vector<CountState>& states, std::size_t width, Random& random) {
  if (states.size() <= width + 1) return {states, std::vector<double>(states.size(), 0.0)};
  std::vector<std::pair<double, std::size_t>> priorities;
  priorities.reserve(states.size());
  for (std::size_t k = 1; k < states.size(); ++k) {
    priorities.emplace_back(states[k].value - std::log(random.uniform()), k);
  }
  std::ranges::nth_element(priorities, priorities.begin() + width, std::greater<>());
  Layer kept{{states[0]}, {0.0}};
  for (const auto& [priority, k] : std::span(priorities).first(width)) {
    kept.states.push_back(states[k]);
    kept.raises.push_back(std::max(0.0, priorities[width].first - states[k].value));
    kept.states.back().value += kept.raises.back();
  }
  return kept;
}

}  // namespace

bool count_marginals(const Board& board, const Labels& legal, std::size_t width, Random& random,
                     Deadline& deadline, double* out) {
  width =
      std::min(width, std::max(kLeastWidth, kMaxStates / std::max(board.squares, board.labels)));
  CountedChain chain;
  Ranking unused;
  unused.reset(1, board.squares);
  chain.load(board, deadline);
  if (!deadline.expired()) chain.tune_prices(CountedChain::kThorough, unused, deadline);
  if (deadline.expired()) return false;

  std::vector<Layer> layers{{{chain.start()}, {0.0}}};
  std::vector<CountState> next;
  StateTable table;
  bool exact = true;
  for (int square = 0; square < board.squares; ++square) {
    const std::vector<CountState>& from = layers.back().states;
    chain.enter(square);
    next.clear();
    table.clear(from.size() * board.labels);
    std::size_t guide = 0;  // the state of `legal`; it is moved to the front of each layer
    for (int at = 0; at < std::ssize(from); ++at) {
      chain.successors(from[at], at, kBan, [&](const CountState& state) {
        int same = -1;
        int& slot = table.probe(next, state, [&](int other) { same = other; });
        if (same >= 0) {
          next[same].value = log_add(next[same].value, state.value);
          return;
        }
        slot = static_cast<int>(next.size());
        if (at == 0 && state.label == legal[square]) guide = next.size();
        next.push_back(state);
      });
    }
    std::swap(next[0], next[guide]);
    if (deadline.spend(30 * from.size() * board.labels)) width = std::min(width, kLeastWidth);
    layers.push_back(thin(next, width, random));
    exact = exact && layers.back().states.size() == next.size();
  }

  // Backward, in probabilities: a state hands its own to its parents, by their shares of its value.
  std::vector<double> later;
  for (const CountState& state : layers.back().states) later.push_back(state.value);
  softmax(later.data(), static_cast<int>(later.size()));
  for (int square = board.squares - 1; square >= 0; --square) {
    const Layer& layer = layers[square + 1];
    double* row = out + static_cast<std::size_t>(square) * board.labels;
    std::fill_n(row, board.labels, 0.0);
    table.clear(layer.states.size());
    for (int at = 0; at < std::ssize(layer.states); ++at) {
      row[layer.states[at].label] += later[at];
      table.probe(layer.states, layer.states[at], [](int /*other*/) {}) = at;
    }
    const std::vector<CountState>& from = layers[square].states;
    std::vector<double> earlier(from.size(), 0.0);
    chain.enter(square);
    for (int at = 0; at < std::ssize(from); ++at) {
      chain.successors(from[at], at, kBan, [&](const CountState& state) {
        table.probe(layer.states, state, [&](int to) {
          earlier[at] +=
              later[to] * std::exp(state.value + layer.raises[to] - layer.states[to].value);
        });
      });
    }
    later = std::move(earlier);
    deadline.spend(30 * from.size() * board.labels);
  }
  return exact;
}

}  // namespace gugo
