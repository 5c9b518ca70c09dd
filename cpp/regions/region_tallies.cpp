// Writes a clue with a state into a region as a row of tallies, one for each square that can
// change it: a term joins the state before the square, the square, and the state after.
#include "clues/count.hpp"
#include "regions/region_builder.hpp"
#include "regions/unrolling.hpp"

namespace gugo {

namespace {

// Each state is a double in several arrays of the relaxation, so this is some hundreds of
// megabytes.
constexpr std::size_t kMaxTallyStates = std::size_t{1} << 24;
// One sweep of the relaxation over this many takes some 20 ms.
constexpr std::size_t kMostUnrolledArcs = std::size_t{1} << 23;

}  // namespace

bool tallies_fit(const Board& board) {
  std::size_t states = 0, arcs = 0;
  for_each_count(board.stateful, [&](const CountTerm& count) {
    states +=
        std::size_t{1} * (count.end - count.begin) * (count.cap() + 1) * (count.clue->runs ? 2 : 1);
  });
  const auto has_room = [&](const UnrolledStep& step) {
    return (arcs += step.arcs.size()) <= kMostUnrolledArcs;
  };
  return states <= kMaxTallyStates &&
         std::ranges::all_of(board.stateful, [&](const StatefulTerm& term) {
           return term.clue->as_count() != nullptr || unroll(board, board.unary, term, has_room);
         });
}

void RegionBuilder::add_tallies(const StatefulTerm& term) {
  term.clue->as_count() != nullptr ? add_sums(term) : add_unrolled(term);
}

int RegionBuilder::add_state(int size, int square) {
  const int id = add_variable(size, square);
  std::fill_n(&region_.unary[region_.variables[id].at], size, 0.0);
  return id;
}

void RegionBuilder::add_unrolled(const StatefulTerm& term) {
  int state = -1;
  unroll(*board_, domains_->rows(), term, [&](const UnrolledStep& step) {
    if (state < 0) state = add_state(1, step.square - 1);
    const int next = add_state(step.states, step.square);
    open_.assign({{state, 0}, {variable_of_[step.square], 0}, {next, 0}});
    add_term(Region::Kind::kTally).first_arc = region_.arcs.size();
    const Region::Variable& square = region_.variables[variable_of_[step.square]];
    for (std::size_t row = 0; row < step.arcs.size(); row += board_->labels) {
      for (const int label : std::span(region_.label_of).subspan(square.at, square.size)) {
        region_.arcs.push_back(step.arcs[row + label]);
      }
    }
    state = next;
    return true;
  });
}

void RegionBuilder::add_sums(const StatefulTerm& summed) {
  const CountTerm count{summed.clue->as_count(), summed.begin, summed.end};
  const bool runs = count.clue->runs;
  const auto changes = [&](int at) {
    if (at < count.begin || at >= count.end || domains_->size(at) < 2) return false;
    const int counted = domains_->size_among(*board_, at, count.clue->set);
    return counted > 0 && counted < domains_->size(at);
  };
  const auto stays_counted = [&](int at) {
    return at >= count.begin && at < count.end && !changes(at) && count.has(labels_[at]);
  };
  std::int64_t certain = 0;
  changing_.clear();
  for (int at = count.begin; at < count.end; ++at) {
    if (changes(at)) {
      changing_.push_back(at);
    } else if (count.has(labels_[at]) && !(runs && (changes(at - 1) || stays_counted(at - 1)))) {
      ++certain;
    }
  }
  Quota quota = count.clue->quota;
  quota.at_least = std::max<std::int64_t>(quota.at_least - certain, 0);
  quota.at_most = std::max<std::int64_t>(quota.at_most - certain, 0);
  Tally tally;
  tally.upper = quota.at_most < std::ssize(changing_);
  if (changing_.empty() || (!tally.upper && quota.at_least == 0)) return;
  tally.cap = quota.cap(std::ssize(changing_));

  int state = add_state(1, changing_[0] - 1);
  int steps = 0;
  for (const int at : changing_) {
    tally.bit_in = tally.bit_out;
    tally.bit_out = runs && changes(at + 1);
    // An uncounted label here adds a run too, if it leaves the next square to start one.
    tally.adds[0][0] = tally.adds[1][0] = runs && stays_counted(at + 1);
    tally.adds[0][1] = !(runs && stays_counted(at - 1));
    const int next = add_state((std::min(++steps, tally.cap) + 1) * (tally.bit_out ? 2 : 1), at);
    open_.assign({{state, 0}, {variable_of_[at], 0}, {next, 0}});
    Region::Term& term = add_term(Region::Kind::kTally);
    term.tally = tally;
    term.weight = quota.weight;
    mark(region_.arguments[term.first + 1], count.clue->set);
    state = next;
  }
  const Region::Variable& last = region_.variables[state];
  for (int sum = 0; sum < last.size; ++sum) region_.unary[last.at + sum] = quota.shortfall(sum);
}

}  // namespace gugo
