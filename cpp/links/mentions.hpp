// Finds the squares of a document that are likely to share a type, and describes each pair of them.
//
// Each pair is of one kind, and meets one condition from each of that kind's rows. The rows and
// their conditions are named, in the same order, in learn/long_range/mentions.py. The cost is
// linear in the document's length.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gugo::links {

enum class Shape : std::uint8_t { kNoLetter, kLowerCase, kCapitalised, kOther };

// Words end to end, as code points. The caller knows Unicode, so it gives their case and shape.
struct Words {
  std::size_t size() const { return shapes.size(); }
  std::u32string_view spelling(std::size_t k) const { return cut(text, text_ends, k); }
  std::u32string_view lowered(std::size_t k) const { return cut(lower, lower_ends, k); }

  std::u32string text, lower;
  std::vector<std::size_t> text_ends{0}, lower_ends{0};
  std::vector<Shape> shapes;
  bool (*is_letter)(char32_t) = nullptr;

 private:
  static std::u32string_view cut(std::u32string_view all, const std::vector<std::size_t>& ends,
                                 std::size_t k) {
    return all.substr(ends[k], ends[k + 1] - ends[k]);
  }
};

// What a chain makes of the words: (words, labels) probabilities, and which labels lie in a span.
struct Beliefs {
  const double* marginals = nullptr;
  std::span<const bool> inside;
};

inline constexpr int kKinds = 4;
inline constexpr int kMostRows = 12;

// Pairs end to end. Squares count from their document's start.
struct Mentions {
  std::vector<std::int64_t> pairs;       // (pairs, 2)
  std::vector<std::int32_t> conditions;  // (pairs, kMostRows), padded with -1
};

// It never changes, so many threads may use it.
class MentionFinder {
 public:
  // For each kind, the number of the first condition of each row.
  using Firsts = std::array<std::vector<std::int32_t>, kKinds>;
  // How many training documents hold each lower-cased word.
  using Frequencies = std::unordered_map<std::u32string, int>;

  MentionFinder(Firsts firsts, Frequencies frequencies)
      : firsts_(std::move(firsts)), frequencies_(std::move(frequencies)) {}

  // Adds the pairs of the document that runs from word `start` up to `stop`.
  void find(const Words& words, const Beliefs& beliefs, std::size_t start, std::size_t stop,
            Mentions& found) const;

 private:
  Firsts firsts_;
  Frequencies frequencies_;
};

}  // namespace gugo::links
