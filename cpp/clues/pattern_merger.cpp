#include "clues/pattern_merger.hpp"

#include <cmath>
#include <tuple>

namespace gugo {
namespace {

// A few patterns are quicker to test than their table is to build, and so is a sparse table.
constexpr std::size_t kFewestPatterns = 4;
constexpr double kMostEntriesAPattern = 2048;
// A merged table takes at most 8 MB, and so many are kept for the sequences that follow.
constexpr double kMostEntries = 1 << 20;
constexpr std::size_t kMostKept = 16;

auto place_of(const PlacedClue& placed) {
  return std::tie(placed.begin, placed.end, placed.clue->offsets);
}

void add_matches(const Clue& pattern, std::size_t axis, std::size_t cell, int labels,
                 std::vector<double>& table) {
  if (axis == pattern.sets.size()) {
    table[cell] += pattern.weight;
    return;
  }
  for (const int label : pattern.sets[axis].members()) {
    add_matches(pattern, axis + 1, cell * labels + label, labels, table);
  }
}

}  // namespace

void PatternMerger::merge(std::vector<PlacedClue>& patterns, int labels) {
  if (patterns.size() < kFewestPatterns) return;
  if (made_.size() > kMostKept) made_.clear();
  std::ranges::stable_sort(patterns, {}, place_of);
  merged_.clear();
  for (auto first = patterns.begin(); first != patterns.end();) {
    const auto last = std::ranges::upper_bound(patterns, place_of(*first), {}, place_of);
    const std::span<const PlacedClue> group(first, last);
    const std::size_t arity = first->clue->sets.size();
    const double most = std::min(kMostEntries, kMostEntriesAPattern * std::ssize(group));
    if (group.size() >= kFewestPatterns && std::pow(std::max(labels, 2), arity) <= most) {
      merged_.push_back({table_of(group, labels).clue, first->begin, first->end});
    } else {
      merged_.insert(merged_.end(), first, last);
    }
    first = last;
  }
  std::swap(patterns, merged_);
  merged_.clear();
}

PlacedClue PatternMerger::table_of(std::span<const PlacedClue> group, int labels) {
  std::vector<std::uint64_t> key{static_cast<std::uint64_t>(labels)};
  for (const PlacedClue& placed : group) key.push_back(placed.clue->serial);
  if (const auto found = made_.find(key); found != made_.end()) return found->second;
  const std::vector<int>& offsets = group[0].clue->offsets;
  ArrayView view{nullptr, std::vector<std::size_t>(offsets.size(), labels)};
  std::vector<double> table(view.size(), 0.0);
  for (const PlacedClue& placed : group) add_matches(*placed.clue, 0, 0, labels, table);
  view.data = table.data();
  return made_[key] = make_transition(view, Indices(offsets.begin(), offsets.end()), {});
}

}  // namespace gugo
