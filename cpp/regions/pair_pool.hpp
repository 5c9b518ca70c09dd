// Finds the pair tables that a large region has already written, so that its terms can share them.
//
// A long document has a pair for each edge and link, but only a few clues and a few different sets
// of labels left. Shared, its tables stay in the cache.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "support/key_table.hpp"

namespace gugo {

class PairPool {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  // All that a table's entries depend on.
  struct Recipe {
    const void* source;  // a table, or a pattern's clue
    double weight;
    std::size_t row_step, column_step;  // in the source
    int rows = 0, columns = 0;          // from `name_of`
    std::size_t base = kNone;           // the table that it is added to
  };

  void reset(int labels) {
    names_.reset((labels + kBits - 1) / kBits, 0);
    recipes_.reset(kRecipeWords, 0);
    places_.clear();
  }

  // The same number for the same labels.
  int name_of(std::span<const int> labels) {
    Word* bits = names_.draft();
    for (const int label : labels) bits[label / kBits] |= Word{1} << label % kBits;
    return names_.intern(0);
  }

  // Where the recipe's table is. That is `fresh` if it is yet to be written there.
  std::size_t place_of(const Recipe& recipe, std::size_t fresh) {
    const Word key[kRecipeWords] = {reinterpret_cast<std::uintptr_t>(recipe.source),
                                    std::bit_cast<Word>(recipe.weight),
                                    recipe.row_step,
                                    recipe.column_step,
                                    recipe.base,
                                    static_cast<Word>(recipe.rows)};
    recipes_.draft(key);
    const int id = recipes_.intern(recipe.columns);
    if (id == std::ssize(places_)) places_.push_back(fresh);
    return places_[id];
  }

 private:
  static constexpr int kBits = 64;
  static constexpr int kRecipeWords = 6;

  KeyTable names_, recipes_;
  std::vector<std::size_t> places_;  // by recipe
};

}  // namespace gugo
