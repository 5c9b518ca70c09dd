#include "inference/span_events.hpp"

#include <algorithm>
#include <utility>

#include "support/errors.hpp"

namespace gugo {

SpanSets::SpanSets(std::span<const std::int64_t> types, std::span<const bool> joins)
    : type_of_(types.begin(), types.end()),
      open_(types.size()),
      continues_(types.size()),
      one_hot_(2 * types.size() + 1) {
  const std::size_t count = types.size();
  one_hot_[count] = 1;
  std::int64_t kinds = 0;
  for (const std::int64_t type : types) kinds = std::max(kinds, type + 1);
  if (joins.size() != count * count || kinds > labels()) {
    throw InputError("types must be (labels,) and below their number, and joins (labels, labels)");
  }
  for (std::size_t cell = 0; cell < joins.size(); ++cell) {
    if (joins[cell]) open_[cell / count] = continues_[cell % count] = 1;
  }
  for (std::size_t cell = 0; cell < joins.size(); ++cell) {
    const std::size_t a = cell / count;
    const std::size_t b = cell % count;
    if (joins[cell] == this->joins(static_cast<int>(a), static_cast<int>(b))) continue;
    throw InputError(text("joins[", a, ", ", b, "] fits no scheme of span labels"));
  }
  labels_of_.fill(kinds + 1, [&](const auto& add) {
    for (int label = 0; label < labels(); ++label) add(std::max(type_of_[label], -1) + 1, label);
  });
  const auto fits = [](int answer, bool fact) {
    return answer == kEither || (answer == kYes) == fact;
  };
  filled_.resize(kinds * kSets);
  members_.resize(filled_.size() * count);
  for (std::size_t id = 0; id < filled_.size(); ++id) {
    const int which = static_cast<int>(id % kSets);
    for (std::size_t label = 0; label < count; ++label) {
      const bool own = std::cmp_equal(types[label], id / kSets);
      bool member = own && fits(which / kAnswers, continues_[label] != 0) &&
                    fits(which % kAnswers, open_[label] != 0);
      if (which >= kNotOpen) member = !own || (which == kNotOpen ? open_ : continues_)[label] == 0;
      if (member) members_[id * count + label] = filled_[id] = 1;
    }
  }
}

Events::Set SpanSets::set(int type, int which) const {
  const std::size_t id = static_cast<std::size_t>(type) * kSets + which;
  return filled_[id] != 0 ? &members_[id * labels()] : nullptr;
}

void SpanSets::add_labels(int begin, std::span<const int> labeling, Events& events) const {
  events.open(begin);
  for (const int label : labeling) events.extend(&one_hot_[labels() - label]);
}

void SpanSets::add_spans(std::span<const int> labeling, int begin, int end, Events& events,
                         std::vector<std::size_t>& stops) const {
  for (int start = begin, stop = begin + 1; stop <= end; ++stop) {
    const int last = labeling[stop - 1];
    const int type = type_of_[last];
    if (stop < end && joins(last, labeling[stop])) continue;
    if (type >= 0) {
      add_span(start, stop, type, start == begin, stop == end, events);
      stops.push_back(events.size());
    }
    start = stop;
  }
}

// Where no span can go on past an end, any label will do there, and its two cases become one.
void SpanSets::add_span(int start, int stop, int type, bool at_begin, bool at_end,
                        Events& events) const {
  const auto add = [&](Answer first, Answer last) {
    if (at_begin != (first == kEither) || at_end != (last == kEither)) return;
    const auto own = [&](int square) {
      return set(type,
                 (square == start ? first : kYes) * kAnswers + (square + 1 == stop ? last : kYes));
    };
    const Events::Set before = set(type, kNotOpen);
    const Events::Set after = set(type, kNoContinuation);
    if ((first == kYes && before == nullptr) || (last == kYes && after == nullptr)) return;
    for (int square = start; square < stop; ++square) {
      if (own(square) == nullptr) return;
    }
    events.open(first == kYes ? start - 1 : start);
    if (first == kYes) events.extend(before);
    for (int square = start; square < stop; ++square) events.extend(own(square));
    if (last == kYes) events.extend(after);
  };
  for (const Answer first : {kNo, kYes, kEither}) {
    for (const Answer last : {kNo, kYes, kEither}) add(first, last);
  }
}

}  // namespace gugo
