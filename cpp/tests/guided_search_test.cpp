#include "search/mm_tag/guided_search.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "support/errors.hpp"

namespace gugo {
namespace {

using Flags = std::vector<std::uint8_t>;
using Lengths = std::vector<std::int64_t>;

LegalMoves anything(std::size_t labels) {
  return {Flags(labels * labels, 1), Flags(labels, 1), Flags(labels, 1), 100};
}

// The evaluation of a state is a function of its sequence and labels, carried from slot to slot.
GuidedRecord play_out(GuidedSearch search) {
  std::vector<std::uint32_t> keys(search.slots());
  while (!search.done()) {
    std::vector<double> policy, value;
    for (const Leaf& leaf : search.select()) {
      std::minstd_rand random(leaf.parent < 0 ? leaf.sequence : keys.at(leaf.parent) + leaf.label);
      random.discard(3);
      keys.at(leaf.slot) = random();
      for (int label = 0; label < search.labels(); ++label) policy.push_back(random() % 9 / 8.0);
      value.push_back(random() % 101 / 100.0);
    }
    search.backpropagate(policy, value);
  }
  return search.record();
}

TEST_CASE("guided search: legal labelings with K visits a square, whatever the batch size") {
  int played = 0;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    std::mt19937 random(seed);
    const std::size_t count = 1 + random() % 10;
    Flags transition(count * count), start(count), end(count);
    for (Flags* table : {&transition, &start, &end}) {
      for (std::uint8_t& flag : *table) flag = random() % 3;
    }
    const LegalMoves legal(transition, start, end, 12);
    Lengths lengths(5);
    for (std::int64_t& length : lengths) length = random() % 13;
    std::vector<double> draws(seed % 2 * std::reduce(lengths.begin(), lengths.end()));
    for (double& draw : draws) draw = random() % 2 == 0 ? 0 : std::nextafter(1.0, 0.0);
    const std::int64_t simulations = 1 + random() % 90;
    GuidedRecord alone;
    try {
      alone = play_out({lengths, legal, {simulations, 1.5, 1}, draws});
    } catch (const InfeasibleError&) {
      continue;
    }
    ++played;
    const GuidedRecord together = play_out({lengths, legal, {simulations, 1.5, 3}, draws});
    CHECK(together.visits == alone.visits);
    CHECK(together.labels == alone.labels);
    std::size_t square = 0;
    for (const std::int64_t length : lengths) {
      for (std::int64_t at = 0; at < length; ++at, ++square) {
        const int label = alone.labels[square];
        CHECK((at == 0 ? start[label] : transition[alone.labels[square - 1] * count + label]));
        CHECK((at + 1 < length || end[label]));
        const std::int32_t* visits = &alone.visits[square * count];
        CHECK(std::reduce(visits, visits + count) == simulations);
        CHECK(visits[label] > 0);
      }
    }
  }
  CHECK(played > 150);
}

TEST_CASE("guided search: a refused evaluation changes nothing") {
  const Lengths lengths{3, 4};
  const GuidedSearch fresh(lengths, anything(2), {9, 1, 2});
  GuidedSearch search = fresh;
  REQUIRE(search.select().size() == 2);
  const std::vector<double> policy(4, 0.5);
  CHECK_THROWS_AS(search.backpropagate(policy, std::vector{0.5, std::nan("")}), InputError);
  CHECK_THROWS_AS(search.backpropagate(policy, std::vector{0.5}), InputError);
  CHECK(play_out(search).visits == play_out(fresh).visits);
}

TEST_CASE("guided search: large trees take fewer sequences at once") {
  GuidedSearch search(Lengths(100, 2), anything(64), {16383, 1, 100});
  CHECK(search.select().size() == 4);
}

TEST_CASE("guided search: impossible sizes are refused") {
  CHECK_THROWS_AS(LegalMoves(Flags(3), Flags(2), Flags(2), 1), InputError);
  CHECK_THROWS_AS(GuidedSearch(Lengths{INT64_MAX, INT64_MAX}, anything(2), {}), InputError);
  CHECK_THROWS_AS(GuidedSearch(Lengths{1}, anything(2), {INT64_MAX, 1, 1}), InputError);
  CHECK_THROWS_AS(GuidedSearch(Lengths{1}, anything(2), {}, std::vector{1.0}), InputError);
}

}  // namespace
}  // namespace gugo
