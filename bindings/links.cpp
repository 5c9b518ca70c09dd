#include "bind.hpp"
#include "links/linking.hpp"
#include "links/mentions.hpp"
#include "support/errors.hpp"

namespace gugo::bindings {
namespace {

using links::MentionFinder;
using links::Shape;

bool is_letter(char32_t point) { return Py_UNICODE_ISALPHA(point) != 0; }

// Any string will do, even one with a lone surrogate, which has no UTF-8.
void append_points(const py::handle& word, std::u32string& text) {
  if (!py::isinstance<py::str>(word)) throw InputError("a linked word must be a string");
  const Py_ssize_t length = PyUnicode_GET_LENGTH(word.ptr());
  for (Py_ssize_t at = 0; at < length; ++at) text += PyUnicode_READ_CHAR(word.ptr(), at);
}

// A capitalised word is one that Python's `isalpha` and `istitle` accept.
Shape shape_of(std::u32string_view spelling, std::u32string_view lowered) {
  if (std::ranges::none_of(spelling, is_letter)) return Shape::kNoLetter;
  if (spelling == lowered) return Shape::kLowerCase;
  bool after_cased = false;
  for (const char32_t point : spelling) {
    const bool capital = Py_UNICODE_ISUPPER(point) != 0 || Py_UNICODE_ISTITLE(point) != 0;
    const bool cased = capital || Py_UNICODE_ISLOWER(point) != 0;
    if (!is_letter(point) || (cased && capital == after_cased)) return Shape::kOther;
    after_cased = cased;
  }
  return spelling.size() > 1 ? Shape::kCapitalised : Shape::kOther;
}

void add_word(const py::handle& word, links::Words& words) {
  append_points(word, words.text);
  words.text_ends.push_back(words.text.size());
  const std::size_t k = words.size();
  if (PyUnicode_IS_ASCII(word.ptr()) != 0) {
    for (const char32_t point : words.spelling(k)) {
      words.lower += point >= 'A' && point <= 'Z' ? point - 'A' + 'a' : point;
    }
  } else {
    append_points(word.attr("lower")(), words.lower);
  }
  words.lower_ends.push_back(words.lower.size());
  words.shapes.push_back(shape_of(words.spelling(k), words.lowered(k)));
}

MentionFinder make_finder(MentionFinder::Firsts firsts, const py::dict& frequencies) {
  MentionFinder::Frequencies table(frequencies.size());
  for (const auto& [word, count] : frequencies) {
    std::u32string key;
    append_points(word, key);
    table.emplace(std::move(key), count.cast<int>());
  }
  return {std::move(firsts), std::move(table)};
}

// Gives each document's pairs and their conditions.
py::list find_mentions(const MentionFinder& finder, const py::sequence& documents,
                       const Packed<double>& marginals, const Packed<bool>& inside) {
  links::Words words;
  words.is_letter = is_letter;
  std::vector<std::size_t> starts{0};
  for (const py::object document : documents) {
    for (const py::handle word : document) add_word(word, words);
    starts.push_back(words.size());
  }
  if (inside.size() == 0 || std::cmp_not_equal(marginals.size(), words.size() * inside.size())) {
    throw InputError("the marginals must have a row for each word, and a column for each label");
  }
  const links::Beliefs beliefs{marginals.data(), items_of(inside)};
  std::vector<links::Mentions> found(starts.size() - 1);
  {
    const py::gil_scoped_release free;
    for (std::size_t k = 0; k < found.size(); ++k) {
      finder.find(words, beliefs, starts[k], starts[k + 1], found[k]);
    }
  }
  py::list results;
  for (const auto& [pairs, conditions] : found) {
    const auto count = static_cast<int>(pairs.size() / 2);
    results.append(
        py::make_tuple(py::array_t<std::int64_t>({count, 2}, pairs.data()),
                       py::array_t<std::int32_t>({count, links::kMostRows}, conditions.data())));
  }
  return results;
}

using Found = std::pair<Packed<std::int64_t>, Packed<std::int32_t>>;

std::vector<std::vector<PlacedClue>> all_links(const std::vector<Found>& documents,
                                               const Packed<double>& weights,
                                               const Packed<double>& tables) {
  const auto view = [](const Packed<double>& array) {
    return ArrayView{array.data(), {array.shape(), array.shape() + array.ndim()}};
  };
  std::vector<std::vector<PlacedClue>> found;
  found.reserve(documents.size());
  const py::gil_scoped_release free;
  for (const auto& [pairs, conditions] : documents) {
    found.push_back(
        links::weighed_links(items_of(pairs), items_of(conditions), view(weights), view(tables)));
  }
  return found;
}

}  // namespace

void bind_links(py::module_ module) {
  py::class_<MentionFinder>(module, "MentionFinder")
      .def(py::init(&make_finder))
      .def("find", &find_mentions);
  module.def("weighed_links", &all_links);
}

}  // namespace gugo::bindings
