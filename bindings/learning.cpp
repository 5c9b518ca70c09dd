#include <pybind11/numpy.h>

#include <utility>

#include "bind.hpp"
#include "inference/chain_likelihood.hpp"

namespace py = pybind11;

namespace gugo::bindings {
namespace {

using learning::ChainLikelihood;

template <class T>
using Flat = py::array_t<T, py::array::c_style | py::array::forcecast>;
using RowArrays = std::pair<Flat<std::int64_t>, Flat<std::int32_t>>;

template <class T>
std::vector<T> copied(const Flat<T>& array) {
  return {array.data(), array.data() + array.size()};
}

learning::Rows copied(const RowArrays& rows) { return {copied(rows.first), copied(rows.second)}; }

}  // namespace

void bind_learning(pybind11::module_ module) {
  py::class_<ChainLikelihood>(std::move(module), "ChainLikelihood")
      .def(py::init([](int labels, const RowArrays& gold, const Flat<float>& log_priors,
                       const RowArrays& features, const RowArrays& emissions,
                       const RowArrays& transitions) {
             return ChainLikelihood({labels, copied(gold), copied(log_priors), copied(features),
                                     copied(emissions), copied(transitions)});
           }),
           py::arg("labels"), py::arg("gold"), py::arg("log_priors"), py::arg("features"),
           py::arg("emissions"), py::arg("transitions"))
      .def(
          "evaluate",
          [](const ChainLikelihood& self, const Flat<double>& weights) {
            Flat<double> gradient(weights.size());
            const std::span<const double> in(weights.data(), weights.size());
            const std::span<double> out(gradient.mutable_data(), gradient.size());
            double loss = 0;
            {
              const py::gil_scoped_release released;
              loss = self.evaluate(in, out);
            }
            return py::make_tuple(loss, gradient);
          },
          py::arg("weights"));
}

}  // namespace gugo::bindings
