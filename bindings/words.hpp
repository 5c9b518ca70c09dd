// Reads Python's strings and feature dicts for the scorer. The GIL must be held.
#pragma once

#include <cmath>
#include <string_view>

#include "bind.hpp"
#include "learning/word_scorer.hpp"

namespace gugo::bindings {

// Gives strings as UTF-8, in which a lone surrogate is encoded like any other character. A view
// lasts as long as its string, and until the next call.
class Utf8 {
 public:
  std::string_view operator()(py::handle string) {
    Py_ssize_t size = 0;
    if (const char* bytes = PyUnicode_AsUTF8AndSize(string.ptr(), &size)) {
      return {bytes, static_cast<std::size_t>(size)};
    }
    PyErr_Clear();
    encoded_ = string.attr("encode")("utf-8", "surrogatepass");
    return {PyBytes_AS_STRING(encoded_.ptr()),
            static_cast<std::size_t>(PyBytes_GET_SIZE(encoded_.ptr()))};
  }

 private:
  py::object encoded_;
};

// From a Python function that takes a word and gives its aspects.
inline features::AspectsOf aspects_from(py::handle function) {
  return [function](std::string_view word) {
    const py::tuple given = function(py::bytes(word).attr("decode")("utf-8", "surrogatepass"));
    features::Aspects aspects;
    for (std::size_t k = 0; k < aspects.size(); ++k) aspects[k] = Utf8{}(given[k]);
    return aspects;
  };
}

// A fragment is a string, or an instance of a subclass whose `features` are a mapping. The usual
// entries are read here as learn/feature_dicts.py reads them, and the rest are left to that.
struct FragmentReader {
  py::object aspects;         // Takes a word.
  py::object featured;        // That subclass.
  py::object given_features;  // Takes a mapping, and gives a dict from name to value.
  py::object check;           // Takes a list of sequences, and raises if one lacks a key.
  py::tuple keys;             // A sequence needs no check if its first fragment has them all.
  py::str features_name{"features"}, text_name{"text"};

  void read(const py::list& sequences, learning::WordWorkspace& work) const {
    const features::AspectsOf aspects_of = aspects_from(aspects);
    const bool needs_only_text = keys.size() == 1 && text_name.equal(keys[0]);
    Utf8 utf8;
    for (std::size_t s = 0; s < sequences.size(); ++s) {
      const py::list sequence = sequences[s];
      for (std::size_t i = 0; i < sequence.size(); ++i) {
        const py::object fragment = sequence[i];
        work.words.numbers.push_back(work.lexicon.add(utf8(fragment), aspects_of));
        bool has_keys = needs_only_text;
        if (py::type::handle_of(fragment).is(featured)) {
          const py::object mapping = fragment.attr(features_name);
          work.has_text.push_back(static_cast<char>(read_features(mapping, work)));
          has_keys = i > 0 || has_all_keys(mapping);
        } else {
          work.has_text.push_back(1);
        }
        if (i == 0 && !has_keys) check(py::make_tuple(sequence));
        work.given_starts.push_back(std::ssize(work.given));
      }
      work.words.starts.push_back(std::ssize(work.words.numbers));
    }
  }

  bool has_all_keys(py::handle mapping) const {
    return std::all_of(keys.begin(), keys.end(), [&](py::handle key) {
      return PySequence_Contains(mapping.ptr(), key.ptr()) == 1;
    });
  }

  // Returns whether there is a "text".
  bool read_features(py::handle mapping, learning::WordWorkspace& work) const {
    const std::size_t before = work.given.size();
    bool has_text = false;
    if (PyDict_Check(mapping.ptr()) != 0 && read_usual(mapping, work, has_text)) return has_text;
    work.given.resize(before);
    for (const auto [name, value] : py::dict(given_features(mapping))) {
      work.given.push_back({features::Hash{}.then(Utf8{}(name)), value.cast<float>()});
    }
    return mapping.contains(text_name);
  }

  // Returns whether every entry was a usual one.
  static bool read_usual(py::handle mapping, learning::WordWorkspace& work, bool& has_text) {
    constexpr double kLargestUsual = 1e9;
    const features::Hash prefix = features::Hash{}.then("given=");
    Utf8 utf8;
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(mapping.ptr(), &at, &key, &value) != 0;) {
      if (value == Py_False || value == Py_None) continue;
      if (!PyUnicode_CheckExact(key)) return false;
      const std::string_view key_text = utf8(key);
      if (key_text == "text") {
        has_text = true;
        continue;
      }
      features::Hash name = prefix.then(key_text);
      double number = 1;
      if (PyUnicode_CheckExact(value)) {
        name = name.then(':').then(utf8(value));
      } else if (PyFloat_Check(value)) {
        number = PyFloat_AS_DOUBLE(value);
      } else if (PyLong_CheckExact(value)) {
        int overflow = 0;
        number = static_cast<double>(PyLong_AsLongLongAndOverflow(value, &overflow));
        if (overflow != 0) return false;
      } else if (value != Py_True) {
        return false;
      }
      if (!(std::abs(number) < kLargestUsual)) return false;
      work.given.push_back({name, static_cast<float>(number)});
    }
    return true;
  }
};

}  // namespace gugo::bindings
