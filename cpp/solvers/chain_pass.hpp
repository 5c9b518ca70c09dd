// The one dense pass along a chain of squares, forward or backward, over any semiring:
//
//   row(at)[b] = finish(at, b, (+) over a of row(previous)[a] (x) table(at)[a][b])
//
// Under MaxPlus it is Viterbi's recurrence, and under SumProduct or LogSum the forward algorithm's
// (Rabiner 1989; Goodman 1999 for the semirings). It costs labels^2 a square.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "kernels/semirings.hpp"
#include "support/deadline.hpp"

namespace gugo {

// The caller has filled the row of `from`. The pass fills those after it, up to and including `to`,
// and runs backward if that is the smaller.
struct Sweep {
  int labels;
  int from, to;
};

// row(at):    the square's padded row. Only the previous one is read, so two may take turns.
// table(at):  padded rows, one for each label of the previous square.
// finish(at, lane, reach): the lanes to store, given those of the product.
// close(at):  runs once the square's row is whole.
// Returns the last square filled, which is `to` unless time ran out.
template <class Semiring, class Row, class Table, class Finish, class Close>
int chain_pass(Sweep sweep, Deadline& deadline, const Row& row, const Table& table,
               const Finish& finish, const Close& close) {
  // NOLINTNEXTLINE(readability-redundant-typename): Clang before 16 needs it.
  using Number = typename Semiring::Number;
  // Table entries between looks at the clock: some ten microseconds' worth.
  constexpr int kBatchEntries = 1 << 16;
  const int labels = sweep.labels;
  const int stride = padded_for<Number>(labels);
  const int way = sweep.to < sweep.from ? -1 : 1;
  const int batch = std::max(1, kBatchEntries / (labels * stride));
  int done = sweep.from;
  while (done != sweep.to) {
    const int steps = std::min(batch, std::abs(sweep.to - done));
    vectorized([&, done, steps, way, labels, stride] {
      const Number* in = row(done);
      for (int at = done + way, left = steps; left > 0; at += way, --left) {
        Number* out = row(at);
        Semiring::multiply(in, labels, table(at), stride, [&](int lane, auto reach) {
          store(out + lane, finish(at, lane, reach));
        });
        close(at);
        in = out;
      }
    });
    done += way * steps;
    if (deadline.spend(static_cast<std::size_t>(steps) * labels * stride / kLanesOf<Number>)) break;
  }
  return done;
}

template <class Semiring, class Row, class Table, class Finish>
int chain_pass(Sweep sweep, Deadline& deadline, const Row& row, const Table& table,
               const Finish& finish) {
  return chain_pass<Semiring>(sweep, deadline, row, table, finish, [](int /*at*/) {});
}

// The same pass, finished however late it is. Ctrl-C still ends it.
template <class Semiring, class... Callbacks>
void whole_chain_pass(Sweep sweep, Deadline& deadline, const Callbacks&... callbacks) {
  while (sweep.from != sweep.to) sweep.from = chain_pass<Semiring>(sweep, deadline, callbacks...);
}

}  // namespace gugo
