#include "inference/span_events.hpp"

#include <algorithm>
#include <utility>

#include "support/errors.hpp"

namespace gugo {

SpanSets::SpanSets(std::span<const std::int64_t> types, std::span<const bool> joins)
    : labels_(static_cast<int>(types.size())) {
  const std::size_t count = types.size();
  for (const std::int64_t type : types) types_ = std::max(types_, type + 1);
  if (joins.size() != count * count || types_ > labels_) {
    throw InputError("types must be (labels,) and below their number, and joins (labels, labels)");
  }
  std::vector<bool> open(count), continues(count);
  for (std::size_t cell = 0; cell < joins.size(); ++cell) {
    if (joins[cell]) open[cell / count] = continues[cell % count] = true;
  }
  for (std::size_t cell = 0; cell < joins.size(); ++cell) {
    const std::size_t a = cell / count;
    const std::size_t b = cell % count;
    if (joins[cell] == (open[a] && continues[b] && types[a] == types[b])) continue;
    throw InputError(text("joins[", a, ", ", b, "] fits no scheme of span labels"));
  }
  const auto fits = [](int answer, bool fact) {
    return answer == kEither || (answer == kYes) == fact;
  };
  filled_.resize(types_ * kSets);
  members_.resize(filled_.size() * count);
  for (std::size_t id = 0; id < filled_.size(); ++id) {
    const int which = static_cast<int>(id % kSets);
    for (std::size_t label = 0; label < count; ++label) {
      const bool own = std::cmp_equal(types[label], id / kSets);
      bool member =
          own && fits(which / kAnswers, continues[label]) && fits(which % kAnswers, open[label]);
      if (which >= kNotOpen) member = !own || !(which == kNotOpen ? open : continues)[label];
      if (member) members_[id * count + label] = filled_[id] = 1;
    }
  }
}

Events::Set SpanSets::set(std::int64_t type, int which) const {
  const std::size_t id = type * kSets + which;
  return filled_[id] != 0 ? &members_[id * labels_] : nullptr;
}

void SpanSets::list(const SpanQueries& queries, int squares, int labels, Events& events,
                    std::vector<std::size_t>& owners) const {
  events.clear();
  owners.clear();
  if (labels != labels_) throw InputError(text("types has ", labels_, " labels, not ", labels));
  const std::vector<std::int64_t>& breaks = queries.breaks;
  const auto is_break = [&](std::int64_t at) {
    return at == 0 || at == squares || std::ranges::binary_search(breaks, at);
  };
  std::vector<Events::Set> sets;
  for (std::size_t span = 0; span < queries.spans.size() / 3; ++span) {
    const std::int64_t start = queries.spans[3 * span];
    const std::int64_t stop = queries.spans[3 * span + 1];
    const std::int64_t type = queries.spans[3 * span + 2];
    if (start < 0 || stop <= start || stop > squares || type < 0 || type >= types_) {
      throw InputError(text("span (", start, ", ", stop, ", ", type, ") does not fit ", squares,
                            " fragments and ", types_, " types"));
    }
    if (std::ranges::upper_bound(breaks, start) != std::ranges::lower_bound(breaks, stop)) continue;
    // At a break any label will do, and the two cases of that end become one.
    const auto add = [&](Answer first, Answer last) {
      if (is_break(start) != (first == kEither) || is_break(stop) != (last == kEither)) return;
      sets.clear();
      if (first == kYes) sets.push_back(set(type, kNotOpen));
      for (std::int64_t at = start; at < stop; ++at) {
        sets.push_back(
            set(type, (at == start ? first : kYes) * kAnswers + (at + 1 == stop ? last : kYes)));
      }
      if (last == kYes) sets.push_back(set(type, kNoContinuation));
      if (std::ranges::count(sets, nullptr) > 0) return;
      events.add(static_cast<int>(start) - (first == kYes ? 1 : 0), sets);
      owners.push_back(span);
    };
    for (const Answer first : {kNo, kYes, kEither}) {
      for (const Answer last : {kNo, kYes, kEither}) add(first, last);
    }
  }
}

}  // namespace gugo
