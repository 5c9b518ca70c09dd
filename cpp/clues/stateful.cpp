#include "clues/stateful.hpp"

#include <atomic>
#include <numeric>

namespace gugo {

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> made{0};
  return ++made;
}

double StatefulClue::value(std::span<const int> labels) const {
  Word state[kMostWords];
  std::fill_n(state, traits_.words, 0);
  double sum = 0;
  for (int square = 0; square < std::ssize(labels); ++square) {
    sum += step(state, square, labels[square]);
    if (sum == kBan) return kBan;
  }
  return sum + finish(state);
}

void StatefulClue::explain(std::span<const int> labels, const AddTerm& add) const {
  Word state[kMostWords] = {};
  std::vector<int> all(labels.size());
  std::iota(all.begin(), all.end(), 0);
  for (const int square : all) {
    const double weight = step(state, square, labels[square]);
    add({square}, weight);
    if (weight == kBan) return;
  }
  add(all, finish(state));
}

// A label of another class may change all later states, and so the value by any amount.
void StatefulClue::add_pull(int own, std::span<double> gains) const {
  for (int label = 0; label < std::ssize(gains); ++label) {
    if (class_of(label) != class_of(own)) gains[label] += kGainFromLiftedBan;
  }
}

}  // namespace gugo
