#include <tuple>
#include <utility>

#include "bind.hpp"
#include "features/word_features.hpp"
#include "learning/chain_descent.hpp"
#include "support/errors.hpp"

namespace gugo::bindings {
namespace {

using RowArrays = std::pair<Packed<std::int64_t>, Packed<std::int32_t>>;
using WritableFloats = py::array_t<float, py::array::c_style>;

// Keeps alive the arrays that it gives views of.
class ArrayKeeper {
 public:
  template <class T>
  std::span<const T> operator()(const Packed<T>& array) {
    kept_.append(array);
    return items_of(array);
  }
  learning::Rows operator()(const RowArrays& rows) {
    return {(*this)(rows.first), (*this)(rows.second)};
  }

 private:
  py::list kept_;
};

struct FeatureWeights {
  ArrayKeeper keep;
  learning::Columns columns;
  std::span<const float> weights;
};

struct ChainLikelihood {
  ArrayKeeper keep;
  learning::ChainData data;
};

std::span<float> writable(WritableFloats& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

// The bytes last as long as `strings` and `encoded` do. A lone surrogate is encoded like the rest.
std::vector<std::string_view> utf8_views(const py::list& strings, py::list& encoded) {
  std::vector<std::string_view> views;
  views.reserve(strings.size());
  for (const py::handle string : strings) {
    Py_ssize_t size = 0;
    if (const char* bytes = PyUnicode_AsUTF8AndSize(string.ptr(), &size)) {
      views.emplace_back(bytes, size);
    } else {
      PyErr_Clear();
      const py::bytes made = string.attr("encode")("utf-8", "surrogatepass");
      encoded.append(made);
      views.emplace_back(made);
    }
  }
  return views;
}

using TemplateTuples = std::vector<std::pair<std::string, std::vector<std::tuple<int, int, int>>>>;

Packed<std::int32_t> word_numbers(features::FeatureIndex& index, const TemplateTuples& given,
                                  const std::vector<py::list>& aspects,
                                  const Packed<std::int32_t>& types,
                                  const Packed<std::int64_t>& starts, bool grow) {
  std::vector<features::Template> templates;
  for (const auto& [prefix, readings] : given) {
    templates.push_back({prefix, {}});
    for (const auto& [aspect, affix, offset] : readings) {
      templates.back().readings.push_back({aspect, affix, offset});
    }
  }
  ArrayKeeper keep;
  py::list encoded;
  features::Words words{{}, keep(types), keep(starts)};
  for (const py::list& aspect : aspects) words.aspects.push_back(utf8_views(aspect, encoded));
  Packed<std::int32_t> table({static_cast<py::ssize_t>(templates.size()), types.size()});
  features::number_words(index, grow, templates, words, table.mutable_data());
  return table;
}

void bind_feature_index(py::module_& module) {
  using features::FeatureIndex;
  py::class_<FeatureIndex>(module, "FeatureIndex")
      .def(py::init([](const py::bytes& text, const Packed<std::int64_t>& ends) {
        return FeatureIndex(text, items_of(ends));
      }))
      .def("names",
           [](const FeatureIndex& self) {
             const auto ends = self.names().ends();
             return py::make_tuple(py::bytes(self.names().text()),
                                   Packed<std::int64_t>(std::ssize(ends), ends.data()));
           })
      .def("numbers",
           [](FeatureIndex& self, const py::list& strings, bool grow) {
             py::list encoded;
             features::Names names;
             for (const std::string_view name : utf8_views(strings, encoded)) {
               names.append(name);
               names.close();
             }
             Packed<std::int32_t> numbers(static_cast<py::ssize_t>(names.size()));
             self.number(names, grow, numbers.mutable_data());
             return numbers;
           })
      .def("word_numbers", &word_numbers);
}

void bind_feature_weights(py::module_& module) {
  py::class_<FeatureWeights>(module, "FeatureWeights")
      .def(py::init([](int labels, const RowArrays& clues, const RowArrays& sets,
                       const Packed<float>& weights) {
        FeatureWeights made;
        made.columns = {labels, made.keep(clues), made.keep(sets)};
        made.weights = made.keep(weights);
        made.columns.check();
        if (weights.size() != clues.second.size()) throw InputError("weights: give one a clue");
        return made;
      }))
      .def("scores",
           [](const FeatureWeights& self, const RowArrays& rows, const Packed<float>& values) {
             ArrayKeeper keep;
             const learning::Features features{keep(rows), keep(values)};
             features.check(self.columns.clues.size());
             Packed<double> scores({static_cast<py::ssize_t>(features.rows.size()),
                                    static_cast<py::ssize_t>(self.columns.labels)});
             double* out = scores.mutable_data();
             {
               const py::gil_scoped_release released;
               learning::score_squares(self.columns, self.weights, features, out);
             }
             return scores;
           });
}

void bind_chain_likelihood(py::module_& module) {
  py::class_<ChainLikelihood>(module, "ChainLikelihood")
      .def(py::init([](int labels, const RowArrays& gold, const Packed<float>& importance,
                       const Packed<float>& log_priors, const Packed<float>& bans,
                       const RowArrays& features, const Packed<float>& values,
                       const RowArrays& emissions, const RowArrays& sets,
                       const RowArrays& transitions) {
             static constexpr std::int64_t kNoRows = 0;
             ChainLikelihood made;
             ArrayKeeper& keep = made.keep;
             made.data = {keep(gold),
                          keep(importance),
                          keep(log_priors),
                          keep(bans),
                          {keep(features), keep(values)},
                          {labels, keep(emissions), keep(sets)},
                          {static_cast<int>(bans.size()), keep(transitions), {{&kNoRows, 1}, {}}}};
             made.data.check();
             return made;
           }),
           py::arg("labels"), py::arg("gold"), py::arg("importance"), py::arg("log_priors"),
           py::arg("bans"), py::arg("features"), py::arg("values"), py::arg("emissions"),
           py::arg("sets"), py::arg("transitions"))
      .def(
          "descend",
          [](const ChainLikelihood& self, const Packed<std::int32_t>& sequences,
             WritableFloats weights, WritableFloats rates, float pace, float dropout,
             std::uint64_t seed) {
            const std::span<const std::int32_t> order = items_of(sequences);
            const std::span<float> moved = writable(weights);
            const std::span<float> slowed = writable(rates);
            const py::gil_scoped_release released;
            return learning::descend(self.data, order, {pace, dropout, seed}, moved, slowed);
          },
          py::arg("sequences"), py::arg("weights").noconvert(), py::arg("rates").noconvert(),
          py::arg("pace") = 0.0F, py::arg("dropout") = 0.0F, py::arg("seed") = 0);
}

}  // namespace

void bind_learning(pybind11::module_ module) {
  bind_feature_index(module);
  bind_feature_weights(module);
  bind_chain_likelihood(module);
}

}  // namespace gugo::bindings
