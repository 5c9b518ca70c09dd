#include "bind.hpp"
#include "clues/count.hpp"
#include "clues/relations.hpp"
#include "support/errors.hpp"

namespace gugo::bindings {
namespace {

using WeightArray = Packed<double>;
using IndexArray = Packed<std::int64_t>;
using Starts = std::optional<Indices>;

ArrayView view(const WeightArray& array) {
  return {array.data(), {array.shape(), array.shape() + array.ndim()}};
}

std::optional<ArrayView> view(const std::optional<WeightArray>& array) {
  return array ? std::optional(view(*array)) : std::nullopt;
}

std::optional<IndexSpan> flat(const std::optional<IndexArray>& array) {
  return array ? std::optional(items_of(*array)) : std::nullopt;
}

py::list fired_relations(const PlacedClue& placed, const std::vector<int>& labels) {
  const Clue& clue = *placed.clue;
  const auto is_known = [&](int label) { return label >= 0 && label < clue.labels; };
  const auto* relations = dynamic_cast<const SpanRelations*>(clue.stateful.get());
  if (relations == nullptr || !std::ranges::all_of(labels, is_known)) {
    throw InputError(text("labels must run from 0 to ", clue.labels - 1));
  }
  py::list found;
  for (const SpanRelations::Fired& fired : relations->fired(labels)) {
    found.append(py::make_tuple(static_cast<int>(fired.kind), fired.first, fired.second,
                                py::tuple(py::cast(fired.squares)), fired.weight));
  }
  return found;
}

// A flat, read-only view that keeps the clue alive.
template <class T>
py::array share(const py::object& owner, const std::vector<T>& values) {
  py::array array(static_cast<py::ssize_t>(values.size()), values.data(), owner);
  array.attr("setflags")(py::arg("write") = false);
  return array;
}

}  // namespace

void bind_clues(py::module_& module) {
  module.attr("MAX_TABLE_ENTRIES") = kMaxTableEntries;
  module.attr("MAX_ARCS") = kMaxArcs;
  module.attr("MAX_CELLS") = kMaxCells;
  const auto clue = [](const py::object& self) -> const Clue& {
    return *self.cast<PlacedClue&>().clue;
  };
  py::class_<PlacedClue>(module, "PlacedClue")
      .def("within", &PlacedClue::within)
      .def("fits_chain", [](const PlacedClue& self) { return self.clue->fits_chain(); })
      .def("fired", &fired_relations)
      .def("table", [=](const py::object& self) { return share(self, clue(self).table.values); })
      .def("squares", [=](const py::object& self) { return share(self, clue(self).squares); })
      .def("weights", [=](const py::object& self) { return share(self, clue(self).weights); });

  module.def("names", &make_names);
  module.def("emission", [](const WeightArray& table) { return make_emission(view(table)); });
  module.def("boundary",
             [](const std::optional<WeightArray>& start, const std::optional<WeightArray>& end) {
               return make_boundary(view(start), view(end));
             });
  module.def("pin", &make_pin);
  module.def("transition", [](const WeightArray& table, const Starts& offsets, const Starts& at) {
    return make_transition(view(table), offsets, at);
  });
  module.def("pattern", &make_pattern);
  module.def("link", [](const IndexArray& pairs, const WeightArray& table,
                        const std::optional<WeightArray>& weights) {
    return make_link(items_of(pairs), view(table), view(weights));
  });
  module.def("count", [](const Indices& labels, std::int64_t at_least,
                         std::optional<std::int64_t> at_most, bool runs, double weight) {
    return make_stateful(std::make_unique<Count>(
        labels, Quota{at_least, at_most.value_or(Quota::kNoLimit), weight}, runs));
  });
  module.def("automaton", [](const IndexArray& next, const std::optional<WeightArray>& weights,
                             const std::optional<WeightArray>& final,
                             const std::optional<IndexArray>& classes,
                             const std::optional<IndexArray>& layer_of) {
    return make_stateful(
        std::make_unique<Automaton>(AutomatonTables{items_of(next),
                                                    {next.shape(), next.shape() + next.ndim()},
                                                    view(weights),
                                                    view(final),
                                                    flat(classes),
                                                    flat(layer_of)}));
  });
  module.def("relations",
             [](const IndexArray& types, const WeightArray& joins, const WeightArray& before,
                const WeightArray& follows, const WeightArray& without) {
               return make_stateful(std::make_unique<SpanRelations>(
                   items_of(types), view(joins), view(before), view(follows), view(without)));
             });
}

}  // namespace gugo::bindings
