#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "bind.hpp"
#include "features/word_features.hpp"
#include "learning/chain_descent.hpp"
#include "support/errors.hpp"
#include "words.hpp"

namespace gugo::bindings {
namespace {

using RowArrays = std::pair<Packed<std::int64_t>, Packed<std::int32_t>>;
// A table, the sizes of the blocks, and the rows that each square reads.
using VectorArrays = std::tuple<Packed<float>, Packed<std::int32_t>, Packed<std::int32_t>>;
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
  learning::Vectors operator()(const VectorArrays& vectors) {
    const auto& [table, sizes, rows] = vectors;
    return {(*this)(table), static_cast<int>(table.shape(1)), (*this)(sizes), (*this)(rows)};
  }

 private:
  py::list kept_;
};

struct FeatureWeights {
  ArrayKeeper keep;
  learning::Columns columns;
  std::span<const float> weights;
};

struct WordVectors {
  py::object table;
  features::WordVectors vectors;
};

struct WordScorer {
  ArrayKeeper keep;
  learning::WordScorer scorer;
  FragmentReader reader;
  // A call takes one, and gives it back, while it holds the GIL. So threads share none.
  std::vector<std::unique_ptr<learning::WordWorkspace>> idle;

  WordScorer(ArrayKeeper kept, learning::WordScorer made, FragmentReader reads)
      : keep(std::move(kept)), scorer(std::move(made)), reader(std::move(reads)) {}
  WordScorer(const WordScorer&) = delete;
  WordScorer& operator=(const WordScorer&) = delete;
};

struct ChainLikelihood {
  ArrayKeeper keep;
  learning::ChainData data;
};

std::span<float> writable(WritableFloats& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

using TemplateTuples = std::vector<std::pair<std::string, std::vector<std::tuple<int, int, int>>>>;

std::vector<features::Template> templates_of(const TemplateTuples& given) {
  std::vector<features::Template> templates;
  for (const auto& [prefix, tuples] : given) {
    std::vector<features::Reading> readings;
    for (const auto& [aspect, affix, offset] : tuples) readings.push_back({aspect, affix, offset});
    templates.emplace_back(prefix, std::move(readings));
  }
  return templates;
}

Packed<std::int32_t> word_numbers(features::NamedIndex& names, const TemplateTuples& templates,
                                  const py::list& sequences, const py::object& aspects, bool grow) {
  const features::AspectsOf aspects_of = aspects_from(aspects);
  features::Lexicon lexicon;
  features::Words words;
  Utf8 utf8;
  for (const py::handle sequence : sequences) {
    for (const py::handle word : sequence) {
      words.numbers.push_back(lexicon.add(utf8(word), aspects_of));
    }
    words.starts.push_back(std::ssize(words.numbers));
  }
  Packed<std::int32_t> table({std::ssize(templates), std::ssize(words.numbers)});
  features::number_words(names, grow, templates_of(templates), lexicon, words,
                         table.mutable_data());
  return table;
}

void bind_feature_index(py::module_& module) {
  using features::NamedIndex;
  py::class_<NamedIndex>(module, "FeatureIndex")
      .def(py::init([](const py::bytes& text, const Packed<std::int64_t>& ends,
                       const Packed<std::uint64_t>& withheld) {
        return NamedIndex{{text, items_of(ends), items_of(withheld)}, {}, {}};
      }))
      .def("added",
           [](const NamedIndex& self) {
             return py::make_tuple(py::bytes(self.text),
                                   Packed<std::int64_t>(std::ssize(self.ends), self.ends.data()));
           })
      .def("hashes",
           [](const NamedIndex& self) {
             Packed<std::uint64_t> hashes(self.index.size());
             self.index.write_hashes(hashes.mutable_data());
             return hashes;
           })
      .def("numbers",
           [](NamedIndex& self, const py::list& names, bool grow) {
             Packed<std::int32_t> numbers(static_cast<py::ssize_t>(names.size()));
             std::int32_t* out = numbers.mutable_data();
             Utf8 utf8;
             for (const py::handle name : names) {
               const std::string_view text = utf8(name);
               *out++ = grow ? self.add(text) : self.index.find(features::Hash{}.then(text));
             }
             return numbers;
           })
      .def("word_numbers", &word_numbers);
}

void bind_word_vectors(py::module_& module) {
  py::class_<WordVectors>(module, "WordVectors")
      .def(py::init([](const py::bytes& text, const Packed<std::int64_t>& ends,
                       const Packed<std::int8_t>& table, float scale) {
        const auto width = static_cast<int>(table.shape(1));
        return WordVectors{table, {{text, items_of(ends), {}}, items_of(table), width, scale}};
      }))
      .def("embed", [](const WordVectors& self, const py::list& texts) {
        const py::ssize_t width = self.vectors.width();
        Packed<float> vectors({static_cast<py::ssize_t>(texts.size()), width});
        float* out = vectors.mutable_data();
        Utf8 utf8;
        for (const py::handle text : texts) {
          self.vectors.embed(utf8(text), std::exchange(out, out + width));
        }
        return vectors;
      });
}

// Gives the scores, and each sequence's first square and then the end.
py::tuple score_words(WordScorer& self, const py::list& sequences) {
  constexpr std::size_t kMostKeptBytes = 64 << 20;
  constexpr py::ssize_t kLeastReleased = 200;  // Squares. To take the GIL back can cost more.
  std::unique_ptr<learning::WordWorkspace> work;
  if (self.idle.empty()) {
    work = std::make_unique<learning::WordWorkspace>();
  } else {
    work = std::move(self.idle.back());
    self.idle.pop_back();
  }
  self.reader.read(sequences, *work);
  const py::ssize_t squares = std::ssize(work->words.numbers);
  Packed<double> scores({squares, static_cast<py::ssize_t>(self.scorer.labels())});
  double* out = scores.mutable_data();
  {
    std::optional<py::gil_scoped_release> released;
    if (squares >= kLeastReleased) released.emplace();
    self.scorer.score(*work, out);
  }
  const py::tuple result = py::make_tuple(scores, work->words.starts);
  work->clear_text();
  if (work->bytes() < kMostKeptBytes) self.idle.push_back(std::move(work));
  return result;
}

void bind_word_scorer(py::module_& module) {
  py::class_<WordScorer>(module, "WordScorer")
      .def(py::init([](const features::NamedIndex& names, const FeatureWeights& weights,
                       const WordVectors* vectors, const Packed<float>& vector_weights,
                       const Packed<double>& bias, const TemplateTuples& templates,
                       const Packed<std::int32_t>& places, const py::object& aspects,
                       const py::object& featured, const py::object& given_features,
                       const py::object& check, const py::tuple& keys) {
             ArrayKeeper keep;
             const learning::WordModel model{
                 &names.index,        weights.columns,
                 weights.weights,     keep(bias),
                 keep(places),        vectors != nullptr ? &vectors->vectors : nullptr,
                 keep(vector_weights)};
             return std::make_unique<WordScorer>(
                 keep, learning::WordScorer{model, templates_of(templates)},
                 FragmentReader{aspects, featured, given_features, check, keys});
           }),
           py::arg("index"), py::arg("weights"), py::arg("vectors"), py::arg("vector_weights"),
           py::arg("bias"), py::arg("templates"), py::arg("places"), py::arg("aspects"),
           py::arg("featured"), py::arg("given_features"), py::arg("check"), py::arg("keys"),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("scores", &score_words);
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

Packed<double> vector_scores(const VectorArrays& arrays, const Packed<float>& weights) {
  ArrayKeeper keep;
  const learning::Vectors vectors = keep(arrays);
  const py::ssize_t squares = std::get<2>(arrays).shape(0);
  vectors.check(squares);
  if (weights.shape(1) != vectors.size()) throw InputError("weights: give one a dense feature");
  Packed<double> scores({squares, weights.shape(0)});
  learning::score_vectors(vectors, squares, weights.data(), static_cast<int>(weights.shape(0)),
                          scores.mutable_data());
  return scores;
}

void bind_chain_likelihood(py::module_& module) {
  py::class_<ChainLikelihood>(module, "ChainLikelihood")
      .def(py::init([](int labels, const RowArrays& gold, const Packed<float>& importance,
                       const Packed<float>& log_priors, const Packed<float>& bans,
                       const RowArrays& features, const Packed<float>& values,
                       const Packed<std::int32_t>& recased, const VectorArrays& vectors,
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
                          {keep(recased), static_cast<int>(recased.shape(1)),
                           static_cast<int>(recased.shape(2))},
                          keep(vectors),
                          {labels, keep(emissions), keep(sets)},
                          {static_cast<int>(bans.size()), keep(transitions), {{&kNoRows, 1}, {}}}};
             made.data.check();
             return made;
           }),
           py::arg("labels"), py::arg("gold"), py::arg("importance"), py::arg("log_priors"),
           py::arg("bans"), py::arg("features"), py::arg("values"), py::arg("recased"),
           py::arg("vectors"), py::arg("emissions"), py::arg("sets"), py::arg("transitions"))
      .def(
          "descend",
          [](const ChainLikelihood& self, const Packed<std::int32_t>& sequences,
             WritableFloats weights, WritableFloats rates, float pace, float dropout,
             float vector_dropout, float recasing, float margin, std::uint64_t seed) {
            const std::span<const std::int32_t> order = items_of(sequences);
            const std::span<float> moved = writable(weights);
            const std::span<float> slowed = writable(rates);
            const py::gil_scoped_release released;
            return learning::descend(self.data, order,
                                     {pace, dropout, vector_dropout, recasing, margin, seed}, moved,
                                     slowed);
          },
          py::arg("sequences"), py::arg("weights").noconvert(), py::arg("rates").noconvert(),
          py::arg("pace") = 0.0F, py::arg("dropout") = 0.0F, py::arg("vector_dropout") = 0.0F,
          py::arg("recasing") = 0.0F, py::arg("margin") = 0.0F, py::arg("seed") = 0);
}

}  // namespace

void bind_learning(pybind11::module_ module) {
  bind_feature_index(module);
  bind_feature_weights(module);
  bind_word_vectors(module);
  bind_word_scorer(module);
  bind_chain_likelihood(module);
  module.attr("SPARE_WEIGHTS") = learning::kSpareWeights;
  module.def("vector_scores", &vector_scores);
}

}  // namespace gugo::bindings
