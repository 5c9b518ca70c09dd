#include "solvers/span_choice.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "support/errors.hpp"

namespace gugo {

// Makes candidates of the rows that score above this.
void SpanChoice::list(double above) {
  // Whether a row is kept is hard to predict, so this takes no branch.
  std::vector<int> kept(rows_.size() + 1);
  std::size_t count = 0;
  for (int row = 0; row < rows_.size(); ++row) {
    kept[count] = row;
    count += rows_.scores[row] > above ? 1 : 0;
  }
  kept.resize(count);
  if (nested_) {
    std::ranges::sort(kept, std::greater<>(),
                      [&](int row) { return std::pair(rows_.start(row), row); });
  }
  first_.assign(squares_ + 3, 0);
  for (const int row : kept) ++first_[rows_.stop(row) + 2];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  candidates_.resize(count);
  for (const int row : kept) {
    candidates_[first_[rows_.stop(row) + 1]++] = {rows_.start(row), row, rows_.scores[row], kNone};
  }
  best_.resize(squares_ + 1);
  choice_.resize(squares_ + 1);
}

void SpanChoice::scan_every_start() {
  std::vector<int> reach(squares_);
  std::iota(reach.begin(), reach.end(), 0);
  for (const Candidate& each : candidates_) reach[each.start] = rows_.stop(each.row);
  std::size_t work = 0;
  for (int start = 0; start < squares_; ++start) {
    work += reach[start] - start + first_[reach[start] + 1] - first_[start + 1];
  }
  if (work > kMostWork) {
    throw InputError(text("the nested spans take ", work, " steps, past the limit of ", kMostWork,
                          "; list fewer wide spans, or split the sequence"));
  }
  for (int start = squares_ - 1; start >= 0; --start) scan(start, reach[start]);
}

void SpanChoice::scan(int begin, int end) {
  best_[begin] = 0;
  for (int stop = begin + 1; stop <= end; ++stop) {
    double best = best_[stop - 1];
    int choice = kNone;
    for (int k = first_[stop]; k < first_[stop + 1] && candidates_[k].start >= begin; ++k) {
      Candidate& each = candidates_[k];
      if (nested_ && each.start == begin) {
        each.total = rows_.scores[each.row] + best;
        each.inner = choice;
      }
      const double sum = best_[each.start] + each.total;
      choice = sum > best ? k : choice;
      best = std::max(best, sum);
    }
    best_[stop] = best;
    choice_[stop] = choice;
  }
  deadline_.spend(end - begin + first_[end + 1] - first_[begin + 1]);
}

std::vector<int> SpanChoice::best_rows() {
  list(0);
  if (nested_) scan_every_start();
  std::vector<int> chosen;
  std::vector<int> unopened;  // chosen candidates whose insides are still to be read
  // Reads the best set back from a choice at `stop`, after a scan from `begin`.
  const auto read = [&](int begin, int stop, int choice) {
    while (stop > begin) {
      if (choice == kNone) {
        choice = choice_[--stop];
        continue;
      }
      const Candidate& each = candidates_[choice];
      chosen.push_back(each.row);
      if (nested_ && each.start == begin) {
        choice = each.inner;
        continue;
      }
      if (nested_) unopened.push_back(choice);
      choice = choice_[stop = each.start];
    }
  };
  scan(0, squares_);
  read(0, squares_, choice_[squares_]);
  while (!unopened.empty()) {
    const Candidate& outer = candidates_[unopened.back()];
    unopened.pop_back();
    scan(outer.start, rows_.stop(outer.row));
    read(outer.start, rows_.stop(outer.row), outer.inner);
  }
  std::ranges::sort(chosen, {}, [&](int row) {
    return std::tuple(rows_.start(row), rows_.stop(row), rows_.type(row), row);
  });
  return chosen;
}

std::vector<double> SpanChoice::totals() {
  list(kBan);
  if (nested_) scan_every_start();
  std::vector<double> totals(rows_.size(), kBan);
  for (const Candidate& each : candidates_) totals[each.row] = each.total;
  return totals;
}

}  // namespace gugo
