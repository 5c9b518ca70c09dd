#include "solvers/chain_sum.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "kernels/log_sum.hpp"
#include "kernels/semirings.hpp"
#include "support/random.hpp"

namespace gugo {

TEST_CASE_TEMPLATE("the vector exp is within a few roundings", T, float, double) {
  for (int step = 0; step < 4000; ++step) {
    const T x = static_cast<T>(step) * static_cast<T>(kTinyExponent<T> * 0.69 / 4000);
    const double found = exp_or_zero<T>(broadcast(x))[1];
    CHECK(std::abs(found / std::exp(double{x}) - 1) < 3 * std::numeric_limits<T>::epsilon());
  }
  CHECK(exp_or_zero<T>(broadcast(static_cast<T>(kBan)))[0] == 0);
}

TEST_CASE_TEMPLATE("forward-backward agrees with enumeration at any scale", T, float, double) {
  const double tolerance = sizeof(T) == sizeof(float) ? 1e-5 : 1e-11;
  Random random(3);
  Deadline deadline;
  ChainSum<T> sum;
  for (int round = 0; round < 600; ++round) {
    const int labels = 1 + static_cast<int>(random.below(10));
    const int squares = 1 + static_cast<int>(random.below(labels > 4 ? 3 : 6));
    const double scale = std::pow(6.0, round % 6);
    const auto draw = [&](std::size_t count) {
      std::vector<T> scores(count);
      for (T& score : scores) {
        score = static_cast<T>(random.below(4) == 0 ? kBan : scale * (random.uniform() - 0.5));
      }
      return scores;
    };
    const std::vector<T> unary = draw(squares * labels);
    const std::vector<T> edges = draw(2 * labels * labels);  // the second is edge 1's own
    ScaledTable<T> tables[2];
    for (int k = 0; k < 2; ++k) tables[k].set(&edges[k * labels * labels], labels, labels);
    sum.reset(squares, labels, &tables[0]);
    if (squares > 2) sum.set_edge(1, &tables[1]);
    for (int at = 0; at < squares; ++at) std::copy_n(&unary[at * labels], labels, sum.scores(at));

    const int paths = static_cast<int>(std::lround(std::pow(labels, squares)));
    const auto walk = [&](int path, const auto& visit) {
      for (int at = 0, before = 0; at < squares; ++at, before = path % labels, path /= labels) {
        visit(at, at * labels + path % labels, before * labels + path % labels);
      }
    };
    const auto score = [&](int path) {
      double total = 0;
      walk(path, [&](int at, int cell, int pair) {
        total += double{unary[cell]} + (at > 0 ? edges[(at == 2 ? labels * labels : 0) + pair] : 0);
      });
      return total;
    };
    const double log_partition = log_sum(paths, score);
    const double found = sum.run(deadline);
    REQUIRE((found == kBan) == (log_partition == kBan));
    if (found == kBan) continue;
    CHECK(std::abs(found - log_partition) < tolerance * (1 + scale));

    std::vector<double> cells(unary.size()), pairs(labels * labels);
    std::vector<bool> legal(unary.size());
    for (int path = 0; path < paths; ++path) {
      const double share = std::exp(score(path) - log_partition);
      walk(path, [&](int at, int cell, int pair) {
        cells[cell] += share;
        legal[cell] = legal[cell] || score(path) != kBan;
        if (at > 0) pairs[pair] += share;
      });
    }
    std::vector<T> counts(pairs.size());
    sum.add_pairs(0, squares - 1, 1, counts.data());
    for (std::size_t k = 0; k < pairs.size(); ++k)
      CHECK(std::abs(counts[k] - pairs[k]) < tolerance);
    for (int cell = 0; cell < squares * labels; ++cell) {
      const double share = sum.probability(cell / labels, cell % labels);
      CHECK(std::abs(share - cells[cell]) < (legal[cell] ? tolerance : 1e-300));
    }
  }
}

// The second label costs so much to enter and to leave that both passes lose it, yet it wins.
TEST_CASE_TEMPLATE("a path that underflows from both sides is still found", T, float, double) {
  constexpr int kSquares = 1002;
  const T edge[] = {0, -1000, -1000, 0};
  ScaledTable<T> table;
  table.set(edge, 2, 2);
  ChainSum<T> sum;
  sum.reset(kSquares, 2, &table);
  for (int at = 0; at < kSquares; ++at) {
    sum.scores(at)[0] = 0;
    sum.scores(at)[1] = static_cast<T>(at == 0 || at == kSquares - 1 ? kBan : 3);
  }
  Deadline deadline;
  CHECK(sum.run(deadline) == doctest::Approx(1000).epsilon(1e-3));
  CHECK(sum.probability(500, 1) == doctest::Approx(1));
}

}  // namespace gugo
