#include "clues/relations.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "support/errors.hpp"

namespace gugo {
namespace {

void check_relation_shape(const ArrayView& table, std::size_t rows, std::size_t columns,
                          const char* name) {
  if (table.shape == std::vector{rows, columns}) return;
  throw InputError(
      text(name, " has shape ", table.shape_text(), "; it must be (", rows, ", ", columns, ")"));
}

std::vector<double> penalties(const ArrayView& table, std::size_t rows, std::size_t columns,
                              const char* name) {
  check_relation_shape(table, rows, columns, name);
  std::vector<double> values = table.checked(name);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k] <= 0) continue;
    throw InputError(text(name, "[", k / columns, ", ", k % columns, "] is ", values[k],
                          "; it is a penalty, so 0 or less"));
  }
  return values;
}

}  // namespace

SpanRelations::SpanRelations(IndexSpan types, const ArrayView& joins, const ArrayView& before,
                             const ArrayView& follows, const ArrayView& without) {
  const std::size_t count = before.shape.empty() ? 0 : before.shape[0];
  if (types.empty() || types.size() > kMaxLabels || count > kMaxLabels) {
    throw InputError(text("SpanRelations has ", types.size(), " labels and ", count,
                          " types; give a label or more, and at most ", kMaxLabels, " of each"));
  }
  types_ = static_cast<int>(count);
  before_ = penalties(before, count, count, "SpanRelations before");
  follows_ = penalties(follows, count + 1, count + 1, "SpanRelations follows");
  const std::vector<double> needs = penalties(without, count + 1, count, "SpanRelations without");
  for (const std::int64_t type : types) {
    if (type < -1 || type >= types_) {
      throw InputError(text("SpanRelations types[", type_of_.size(), "] is ", type,
                            "; types run from 0 to ", types_ - 1, ", and -1 is outside"));
    }
    // All labels outside spans act alike.
    class_of_.push_back(type < 0 ? -1 : static_cast<int>(type_of_.size()));
    type_of_.push_back(static_cast<int>(type));
  }
  // It never adds to a score, but almost every labeling loses something, so it may not wait.
  traits_ = {.name = "SpanRelations",
             .labels = static_cast<int>(types.size()),
             .has_bans = before.holds_ban() || follows.holds_ban() || without.holds_ban(),
             .is_vast = true};
  read_joins(joins);
  field_bits_ = static_cast<int>(std::bit_width(std::max(count, joins_.size() / types.size())));
  traits_.words = (2 * field_bits_ + types_ + 63) / 64;

  any_follows_ = std::ranges::min(follows_) < 0;
  needs_.resize(count + 1);
  remembered_.resize(count);
  for (int first = 0; first <= types_; ++first) {
    for (int second = 0; second < types_; ++second) {
      const double need = first == second ? 0 : needs[first * count + second];
      if (first < types_ && (need < 0 || this->before(first, second) < 0)) remembered_[first] = 1;
      if (need == 0) continue;
      remembered_[second] = 1;
      needs_[first].push_back({second, need});
    }
  }
  find_discounts();
}

void SpanRelations::find_discounts() {
  discounts_.resize(types_);
  for (int label = 0; label < labels(); ++label) {
    if (!std::ranges::all_of(tail_of_, [&](int tail) { return opens(tail, label); })) continue;
    for (int earlier = 0; earlier < types_; ++earlier) {
      const double cost = before(earlier, type_of_[label]);
      if (cost == 0) continue;
      discounts_[earlier].resize(labels() + kLanes, 1.0);
      discounts_[earlier][label] = std::exp(cost);
    }
  }
}

void SpanRelations::add_discounts(const Word* state, std::vector<const double*>& rows) const {
  const int adjacent = (state[0] & field_mask()) != 0 ? last_type(state) : -1;
  for_each_type(state, [&](int type) {
    if (type != adjacent && !discounts_[type].empty()) rows.push_back(discounts_[type].data());
  });
}

void SpanRelations::read_joins(const ArrayView& joins) {
  check_relation_shape(joins, labels(), labels(), "SpanRelations joins");
  std::vector<std::uint8_t> row(labels());
  std::map<std::string, int> tails;
  joins_ = row;
  for (int first = 0; first < labels(); ++first) {
    for (int second = 0; second < labels(); ++second) {
      row[second] = joins.data[first * labels() + second] != 0 && type_of_[second] >= 0 ? 1 : 0;
      if (row[second] == 0 || type_of_[first] == type_of_[second]) continue;
      throw InputError(text("SpanRelations joins[", first, ", ", second,
                            "] is true, but a label can only continue a span of its own type"));
    }
    if (type_of_[first] < 0) {
      tail_of_.push_back(0);
      continue;
    }
    const auto [tail, fresh] =
        tails.try_emplace({row.begin(), row.end()}, static_cast<int>(tails.size()) + 1);
    if (fresh) joins_.insert(joins_.end(), row.begin(), row.end());
    tail_of_.push_back(tail->second);
  }
}

double SpanRelations::log_states(int squares) const {
  const double sets = static_cast<double>(std::ranges::count(remembered_, 1)) * std::log(2);
  const double outside = static_cast<double>(std::ranges::count(type_of_, -1));
  return std::min(squares * std::log(labels()), sets + std::log(labels() + outside * types_));
}

double SpanRelations::step(Word* state, int /*square*/, int label) const {
  const int tail = static_cast<int>(state[0] & field_mask());
  const int type = type_of_[label];
  int last = last_type(state);
  double gain = 0;
  if (opens(tail, label)) {
    const int adjacent = tail != 0 ? last : -1;
    if (adjacent < 0) gain = follows(last, type);
    for_each_type(state,
                  [&](int earlier) { gain += earlier != adjacent ? before(earlier, type) : 0; });
    state[bit_of(type) / 64] |= Word{remembered_[type]} << (bit_of(type) % 64);
    last = type;
  }
  const bool forgotten = last == types_ || (type < 0 && !any_follows_);
  const Word fields = static_cast<Word>(forgotten ? 0 : last + 1) << field_bits_ | tail_of_[label];
  state[0] = state[0] >> bit_of(0) << bit_of(0) | fields;
  return gain;
}

double SpanRelations::finish(const Word* state) const {
  const bool inside = (state[0] & field_mask()) != 0;
  double gain = inside ? 0 : follows(last_type(state), types_);
  const auto add_needs = [&](int present) {
    for (const Need& need : needs_[present]) {
      const int bit = bit_of(need.type);
      gain += (state[bit / 64] >> (bit % 64) & 1) == 0 ? need.weight : 0;
    }
  };
  for_each_type(state, add_needs);
  add_needs(types_);
  return gain;
}

ChainShare SpanRelations::chain_share() const {
  ChainShare share;
  share.start.assign(labels(), 0.0);
  for (int first = 0; first < labels(); ++first) {
    const int a = type_of_[first];
    share.end.push_back(a >= 0 ? follows(a, types_) : 0);
    for (int second = 0; second < labels(); ++second) {
      const int b = type_of_[second];
      const bool adjacent = a >= 0 && opens(tail_of_[first], second);
      share.pairs.push_back(adjacent ? follows(a, b) + before(a, b) : 0);
      // Two weights that are each within the limit may pass it together.
      if (!is_score(share.pairs.back())) share.pairs.back() = -kMaxMagnitude;
    }
  }
  return share;
}

void SpanRelations::explain(std::span<const int> labels, const AddTerm& add) const {
  for (Fired& each : fired(labels)) add(std::move(each.squares), each.weight);
}

std::vector<SpanRelations::Fired> SpanRelations::fired(std::span<const int> labels) const {
  struct Span {
    int type, begin, end;
  };
  const int squares = static_cast<int>(labels.size());
  std::vector<Fired> found;
  const auto add = [&](Fired::Kind kind, const Span& first, const Span& second, double weight) {
    if (weight == 0) return;
    std::vector<int> at;
    for (const Span& span : {first, second}) {
      for (int square = span.begin; square < span.end; ++square) at.push_back(square);
    }
    if (at.empty()) {
      at.resize(squares);
      std::iota(at.begin(), at.end(), 0);
    }
    found.push_back({kind, first.type, second.type, std::move(at), weight});
  };
  const Span none{types_, 0, 0};
  Span last = none;
  std::vector<Span> seen;  // the latest span of each type
  for (int begin = 0, end = 1; begin < squares; begin = end++) {
    while (end < squares && joins(tail_of_[labels[end - 1]], labels[end])) ++end;
    const Span span{type_of_[labels[begin]], begin, end};
    if (span.type < 0) continue;
    for (const Span& earlier : seen) {
      add(Fired::Kind::kBefore, earlier, span, before(earlier.type, span.type));
    }
    add(Fired::Kind::kFollows, last, span, follows(last.type, span.type));
    std::erase_if(seen, [&](const Span& earlier) { return earlier.type == span.type; });
    seen.push_back(last = span);
  }
  if (squares == 0) return found;
  add(Fired::Kind::kFollows, last, none, follows(last.type, types_));
  seen.push_back(none);
  for (const Span& present : seen) {
    for (const Need& need : needs_[present.type]) {
      if (std::ranges::find(seen, need.type, &Span::type) != seen.end()) continue;
      add(Fired::Kind::kWithout, present, {need.type, 0, 0}, need.weight);
    }
  }
  return found;
}

}  // namespace gugo
