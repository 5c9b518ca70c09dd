#include <doctest/doctest.h>

#include <vector>

#include "kernels/max_plus.hpp"
#include "search/puct.hpp"
#include "search/tree.hpp"
#include "support/random.hpp"

namespace gugo {

TEST_CASE("max-plus and arg-max agree with plain loops at every width") {
  Random random(1);
  const auto draw = [&] {
    return random.below(5) == 0 ? kBan : static_cast<double>(random.below(9));
  };
  for (int count = 1; count < 60; ++count) {
    const int stride = padded(count);
    AlignedScores in(stride, kBan), table(count * stride, kBan), out(stride);
    for (int row = 0; row < count; ++row) {
      in[row] = draw();
      for (int column = 0; column < count; ++column) table[row * stride + column] = draw();
    }
    const int first_best = vectorized([&] {
      max_plus(in.data(), count, table.data(), stride,
               [&](int lane, Lanes best) { store(&out[lane], best); });
      return arg_max(in.data(), stride);
    });
    CHECK(first_best == std::ranges::max_element(in) - in.begin());
    for (int column = 0; column < stride; ++column) {
      double best = kBan;
      for (int row = 0; row < count; ++row)
        best = std::max(best, in[row] + table[row * stride + column]);
      CHECK(out[column] == best);
    }
  }
}

TEST_CASE("both PUCT kernels give the same scores and the first of the best moves") {
  Random random(2);
  for (int count = 1; count < 40; ++count) {
    std::vector<double> value(count), prior(count), visits(count), fast(count), plain(count);
    for (int k = 0; k < count; ++k) {
      value[k] = random.below(3);
      prior[k] = 0.1 * random.below(2);
      visits[k] = random.below(3);
    }
    const MoveStats moves{value.data(), prior.data(), visits.data(), count};
    const Puct rule{0.3, 0.7, 1.9};
    const int chosen = puct_select(moves, rule, fast.data());
    CHECK(chosen == puct_select_portable(moves, rule, plain.data()));
    CHECK(fast == plain);
    CHECK(chosen == std::ranges::max_element(plain) - plain.begin());
  }
}

TEST_CASE("playing a move keeps its subtree's statistics and drops the rest") {
  Tree<int> tree;
  tree.reset();
  tree.reserve(kRoot, 2);
  tree.add_child(tree.add_edge(kRoot, 0, 0.5), 10);
  const EdgeId played = tree.add_edge(kRoot, 1, 0.5);
  const NodeId child = tree.add_child(played, 11);
  const Step path[] = {{kRoot, played}, {child, tree.add_edge(child, 7, 1)}};
  tree.backpropagate(path, 1);
  tree.backpropagate(path, 4);
  tree.play(child);
  const auto& root = tree.node(kRoot);
  CHECK(tree.size() == 1);
  CHECK(root.payload == 11);
  CHECK(root.visits == 2);
  CHECK(tree.move(root.first) == 7);
  CHECK(tree.value(root.first) == 2.5);
}

}  // namespace gugo
