// Finds the pair tables that a large region has already written, so that its terms can share them.
//
// A long document has a pair for each edge and link, but only a few clues and a few different sets
// of labels left. Shared, its tables stay in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>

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

    bool operator==(const Recipe&) const = default;
  };

  void clear() {
    if (!names_.empty()) *this = PairPool();
  }

  // The same number for the same labels.
  int name_of(std::span<const int> labels) {
    bytes_.assign(reinterpret_cast<const char*>(labels.data()), labels.size_bytes());
    return names_.try_emplace(bytes_, static_cast<int>(names_.size())).first->second;
  }

  // Where the recipe's table is. That is `fresh` if it is yet to be written there.
  std::size_t place_of(const Recipe& recipe, std::size_t fresh) {
    return places_.try_emplace(recipe, fresh).first->second;
  }

 private:
  struct Hash {
    std::size_t operator()(const Recipe& recipe) const {
      std::size_t hash = std::hash<const void*>()(recipe.source);
      for (const std::size_t part : {std::hash<double>()(recipe.weight), recipe.base,
                                     std::size_t(recipe.rows), std::size_t(recipe.columns)}) {
        hash = hash * 1'000'003 + part;
      }
      return hash;
    }
  };

  std::string bytes_;
  std::unordered_map<std::string, int> names_;
  std::unordered_map<Recipe, std::size_t, Hash> places_;
};

}  // namespace gugo
