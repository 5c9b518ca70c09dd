// The set of candidate spans with the highest sum in which none overlap or, if nested, none cross.
//
// One scan from square i finds, for each stop j, the best set within i:j:
//
//   best(j) = max(best(j - 1), max over rows that stop at j of best(start) + total(row)).
//
// Flat, a row's total is its score, and one scan takes time linear in the rows. Nested, the total
// adds the best set inside the row, which is best(stop) in the scan from the row's own start. So
// each start gets a scan as far as its widest row, from right to left. Of rows with one extent, the
// earlier is the outer.
#pragma once

#include <vector>

#include "clues/span_rows.hpp"
#include "support/deadline.hpp"

namespace gugo {

class SpanChoice {
 public:
  // Squares and rows that all scans of nested spans may pass, which takes some seconds.
  static constexpr std::size_t kMostWork = std::size_t{1} << 32;

  // The rows must have passed `check`. Holds on to them and to the deadline.
  SpanChoice(const SpanRows& rows, int squares, bool nested, Deadline& deadline)
      : rows_(rows), squares_(squares), nested_(nested), deadline_(deadline) {}

  // Both throw InputError past the limit.

  // The best set's rows, in the order of start, stop and type. None has a score of 0 or less.
  std::vector<int> best_rows();
  // For each row, its score plus that of the best set inside it.
  std::vector<double> totals();

 private:
  static constexpr int kNone = -1;

  struct Candidate {
    int start, row;
    double total;
    int inner;  // in the scan from its start: the last choice at its stop before it
  };

  void list(double above);
  void scan_every_start();
  void scan(int begin, int end);

  const SpanRows& rows_;
  int squares_;
  bool nested_;
  Deadline& deadline_;
  std::vector<Candidate> candidates_;  // by stop; if nested, then from the innermost out
  std::vector<int> first_;             // by stop
  std::vector<double> best_;           // by stop
  std::vector<int> choice_;            // by stop: the candidate that ends the best set, or kNone
};

}  // namespace gugo
