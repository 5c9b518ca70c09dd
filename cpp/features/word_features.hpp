// Each square's features, where squares are words. Python supplies the templates and all that needs
// Unicode's tables, once for each distinct word.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/feature_index.hpp"

namespace gugo::features {

// One aspect of the word at `offset` from a square. An affix of k > 0 takes only its first k
// characters, and one of -k its last k; an aspect of no more than k characters has no such affix.
struct Reading {
  int aspect, affix, offset;
};

// A feature's name is `prefix` and then the readings, with spaces between. A square has no feature
// of a template if any reading is missing, or lies outside its sequence.
struct Template {
  std::string prefix;
  std::vector<Reading> readings;
};

struct Words {
  std::vector<std::vector<std::string_view>> aspects;  // By aspect, then by distinct word; UTF-8.
  std::span<const std::int32_t> types;                 // Each square's distinct word.
  std::span<const std::int64_t> starts;  // Each sequence's first square, then the end.
};

// Fills `table`, which is (templates, squares), with numbers from `index` and -1 for none.
void number_words(FeatureIndex& index, bool grow, std::span<const Template> templates,
                  const Words& words, std::int32_t* table);

}  // namespace gugo::features
