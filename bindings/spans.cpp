#include "calls.hpp"
#include "clues/span_scores.hpp"
#include "solvers/span_choice.hpp"

namespace gugo::bindings {
namespace {

using SpanArray = Packed<std::int64_t>;
using ScoreArray = Packed<double>;

// `roles` is (labels, 3), as SpanRole.
PlacedClue span_scores(const SpanArray& spans, const ScoreArray& scores, const Packed<int>& roles,
                       bool only) {
  if (roles.ndim() != 2 || roles.shape(1) != 3 || std::cmp_greater(roles.shape(0), kMaxLabels)) {
    throw InputError(text("SpanScores takes at most ", kMaxLabels, " labels"));
  }
  std::vector<SpanRole> listed;
  listed.reserve(roles.shape(0));
  for (py::ssize_t label = 0; label < roles.shape(0); ++label) {
    listed.push_back({roles.at(label, 0), roles.at(label, 1) != 0, roles.at(label, 2) != 0});
  }
  const SpanRows rows{items_of(spans), items_of(scores)};
  const py::gil_scoped_release free;
  return make_stateful(std::make_unique<SpanScores>(rows, std::move(listed), only));
}

// Binds a method of SpanChoice that gives a list of numbers.
template <auto kMethod>
py::array choose(const SpanArray& spans, const ScoreArray& scores, int squares, int types,
                 bool nested) {
  const SpanRows rows{items_of(spans), items_of(scores)};
  const auto found = released([&](const Poll& poll) {
    rows.check(squares, types);
    Deadline deadline(poll);
    SpanChoice choice(rows, squares, nested, deadline);
    return (choice.*kMethod)();
  });
  return py::array(static_cast<py::ssize_t>(found.size()), found.data());
}

}  // namespace

void bind_spans(py::module_& module) {
  module.attr("MAX_SQUARES") = kMaxSquares;
  module.attr("MAX_LABELS") = kMaxLabels;
  module.def("span_scores", &span_scores);
  module.def("check_spans", [](const SpanArray& spans, const ScoreArray& scores) {
    SpanRows{items_of(spans), items_of(scores)}.check(kMaxSquares, kMaxLabels);
  });
  module.def("best_spans", &choose<&SpanChoice::best_rows>);
  module.def("span_totals", &choose<&SpanChoice::totals>);
}

}  // namespace gugo::bindings
