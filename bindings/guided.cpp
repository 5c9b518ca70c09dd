#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "bind.hpp"
#include "search/mm_tag/guided_search.hpp"

namespace gugo::bindings {
namespace {

// A copy, which is aligned and which no other thread can change once the GIL is released.
template <class T>
std::vector<T> copy(const Packed<T>& array) {
  std::vector<T> items(array.size());
  std::copy_n(static_cast<const char*>(static_cast<const py::array&>(array).data()), array.nbytes(),
              reinterpret_cast<char*>(items.data()));
  return items;
}

template <class T>
Packed<T> to_array(const std::vector<T>& items) {
  return Packed<T>(static_cast<py::ssize_t>(items.size()), items.data());
}

struct SharedSearch {
  GuidedSearch search;
  std::mutex mutex{};

  template <class Work>
  auto run(const Work& work) {
    const py::gil_scoped_release release;
    const std::scoped_lock lock(mutex);
    return work(search);
  }
};

std::unique_ptr<SharedSearch> make(const Packed<std::int64_t>& lengths,
                                   const Packed<std::uint8_t>& transition,
                                   const Packed<std::uint8_t>& start,
                                   const Packed<std::uint8_t>& end, std::int64_t simulations,
                                   double exploration, std::int64_t batch_size,
                                   const Packed<double>& draws) {
  const auto sizes = copy(lengths);
  LegalMoves legal(copy(transition), copy(start), copy(end),
                   sizes.empty() ? 0 : std::ranges::max(sizes));
  return std::unique_ptr<SharedSearch>(new SharedSearch{
      GuidedSearch(sizes, std::move(legal), {simulations, exploration, batch_size}, copy(draws))});
}

// One row for each field of Leaf.
Packed<std::int64_t> select_leaves(SharedSearch& self) {
  const auto leaves = self.run([](GuidedSearch& search) {
    const std::span<const Leaf> selected = search.select();
    return std::vector<Leaf>(selected.begin(), selected.end());
  });
  Packed<std::int64_t> table({py::ssize_t{5}, static_cast<py::ssize_t>(leaves.size())});
  std::int64_t* cell = table.mutable_data();
  for (const auto field :
       {&Leaf::sequence, &Leaf::position, &Leaf::label, &Leaf::slot, &Leaf::parent}) {
    for (const Leaf& leaf : leaves) *cell++ = leaf.*field;
  }
  return table;
}

void backpropagate(SharedSearch& self, const Packed<double>& policy, const Packed<double>& value) {
  self.run([weights = copy(policy), values = copy(value)](GuidedSearch& search) {
    search.backpropagate(weights, values);
  });
}

py::tuple record(SharedSearch& self) {
  const GuidedRecord played = self.run([](const GuidedSearch& search) { return search.record(); });
  return py::make_tuple(to_array(played.labels), to_array(played.visits), to_array(played.values));
}

}  // namespace

void bind_guided(py::module_ module) {
  py::class_<SharedSearch>(std::move(module), "Search")
      .def(py::init(&make), py::arg("lengths"), py::arg("transition"), py::arg("start"),
           py::arg("end"), py::arg("simulations"), py::arg("exploration"), py::arg("batch_size"),
           py::arg("draws"))
      .def_property_readonly("slots", [](const SharedSearch& self) { return self.search.slots(); })
      .def("done",
           [](SharedSearch& self) {
             return self.run([](const GuidedSearch& search) { return search.done(); });
           })
      .def("select", &select_leaves)
      .def("backpropagate", &backpropagate, py::arg("policy"), py::arg("value"))
      .def("record", &record);
}

}  // namespace gugo::bindings
