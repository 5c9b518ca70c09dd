#include "clues/count.hpp"

#include "support/errors.hpp"

namespace gugo {

Count::Count(const Indices& labels, const Quota& quota, bool runs)
    : set(labels, "Count"), quota(quota), runs(runs), ticks_(set.members(), runs) {
  if (quota.at_least < 0) {
    throw InputError(text("Count at_least is ", quota.at_least, "; it must be 0 or more"));
  }
  if (quota.at_most < quota.at_least) {
    throw InputError(text("Count at_most is ", quota.at_most,
                          "; it must be no less than at_least, ", quota.at_least));
  }
  if (quota.weight > 0) {
    throw InputError(text("Count weight is ", quota.weight, "; it is a penalty, so 0 or less"));
  }
  if (!is_score(quota.weight)) throw InputError(text("Count weight ", score_fault(quota.weight)));
  traits_ = {.name = "Count", .has_bans = quota.weight == kBan, .may_wait = true};
  class_of_.resize(set.width());
  for (const int label : set.members()) class_of_[label] = 1;
}

double Count::step(Word* state, int /*square*/, int label) const {
  const Automaton::Arc& arc = ticks_.arcs(0, label)[*state % 2];
  *state = 2 * (*state / 2 + (arc.ticks ? 1 : 0)) + arc.next;
  return 0;
}

double Count::bound(const Word* state, int /*square*/, int left) const {
  const auto so_far = static_cast<std::int64_t>(*state / 2);
  return quota.excess(so_far) + quota.shortfall(so_far + left);
}

int Count::count(std::span<const int> labels) const {
  int sum = 0;
  const int joined = runs ? 1 : 0;
  for (int before = 0; const int label : labels) {
    const int own = set.contains(label) ? 1 : 0;
    sum += own & ~(std::exchange(before, own) & joined);
  }
  return sum;
}

void Count::explain(std::span<const int> labels, const AddTerm& add) const {
  std::vector<int> counted;
  for (int square = 0; square < std::ssize(labels); ++square) {
    if (set.contains(labels[square])) counted.push_back(square);
  }
  add(std::move(counted), value(labels));
}

// One square changes a count, or a count of runs, by one at most.
void Count::add_pull(int own, std::span<double> gains) const {
  const bool counted = set.contains(own);
  if (!runs && (counted ? quota.at_most == Quota::kNoLimit : quota.at_least == 0)) return;
  for (int label = 0; label < std::ssize(gains); ++label) {
    if (set.contains(label) != counted) gains[label] += gain_from_lifting(quota.weight);
  }
}

void CountIndex::build(std::span<const StatefulTerm> all, int labels) {
  terms.clear();
  for_each_count(all, [&](const CountTerm& count) { terms.push_back(count); });
  by_label.fill(labels, [&](const auto& add) {
    for (int id = 0; id < std::ssize(terms); ++id) {
      for (const int label : terms[id].members()) add(label, id);
    }
  });
}

}  // namespace gugo
