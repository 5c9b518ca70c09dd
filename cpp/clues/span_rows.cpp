#include "clues/span_rows.hpp"

#include <utility>

#include "support/errors.hpp"

namespace gugo {
namespace {

std::string fault_of(const SpanRows& rows, std::size_t row, std::int64_t squares,
                     std::int64_t types) {
  const std::int64_t start = rows.spans[3 * row];
  const std::int64_t stop = rows.spans[3 * row + 1];
  const std::int64_t type = rows.spans[3 * row + 2];
  const std::string where = text("spans[", row, "] (row ", row, ") ");
  if (start < 0) return text(where, "starts at ", start, "; positions count from 0");
  if (stop <= start) {
    return text(where, "has start ", start, " and stop ", stop,
                "; stop is one past the last fragment, so it must be greater than start");
  }
  if (stop > squares) {
    return text(where, "stops at ", stop, ", past the ",
                std::cmp_equal(squares, kMaxSquares) ? "limit" : "end", " of ", squares,
                " fragments; leave out the spans that run off the end");
  }
  if (type < 0 || type >= types) {
    return text(where, "has unknown type ", type, "; types count from 0, and there are ", types);
  }
  return text("scores[", row, "] (row ", row, ") ", score_fault(rows.scores[row]));
}

}  // namespace

void SpanRows::check(std::int64_t squares, std::int64_t types) const {
  if (spans.size() != 3 * scores.size()) {
    throw InputError(text("scores has ", scores.size(), " entries for ", spans.size() / 3,
                          " spans; give one score a span"));
  }
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const std::int64_t* span = &spans[3 * row];
    const bool fits = span[0] >= 0 && span[0] < span[1] && span[1] <= squares;
    if (fits && span[2] >= 0 && span[2] < types && is_score(scores[row])) continue;
    throw InputError(fault_of(*this, row, squares, types));
  }
}

}  // namespace gugo
