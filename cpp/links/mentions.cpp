#include "links/mentions.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "support/errors.hpp"

namespace gugo::links {
namespace {

enum Kind : std::uint8_t { kRepeat, kAlias, kListed, kNameStart };

// Where a chain gives all of a word's uses one label this surely, links change none.
constexpr double kSure = 0.95;
// In words. Longer links would tangle a long document into one region.
constexpr int kFarthest = 500;
constexpr int kLongestAlias = 3;
constexpr int kNone = -1;
constexpr std::array<std::u32string_view, 7> kSeparators = {U",", U"and", U"or",    U"/",
                                                            U";", U"&",   U"\u3001"};

// How many of the steps `value` has reached.
template <class T>
int grade(T value, std::initializer_list<T> steps) {
  return static_cast<int>(std::ranges::count_if(steps, [=](T step) { return value >= step; }));
}

// One document. A group is all the uses of one lower-cased word, and is known by the first.
class Reader {
 public:
  Reader(const Words& words, const Beliefs& beliefs, std::size_t start, std::size_t stop,
         const MentionFinder::Firsts& firsts, const MentionFinder::Frequencies& frequencies,
         Mentions& found)
      : words_(words),
        beliefs_(beliefs),
        start_(start),
        size_(static_cast<int>(stop - start)),
        firsts_(firsts),
        frequencies_(frequencies),
        found_(found),
        group_(size_),
        next_(size_, kNone),
        in_span_(size_) {
    std::vector<int> latest(std::bit_ceil(2 * group_.size()), kNone);  // a hash table of groups
    for (int at = 0; at < size_; ++at) {
      std::size_t slot = std::hash<std::u32string_view>()(lowered(at)) & (latest.size() - 1);
      while (latest[slot] != kNone && lowered(latest[slot]) != lowered(at)) {
        slot = (slot + 1) & (latest.size() - 1);
      }
      const int before = std::exchange(latest[slot], at);
      group_[at] = before == kNone ? at : group_[before];
      if (before != kNone) next_[before] = at;
      for (std::size_t label = 0; label < beliefs.inside.size(); ++label) {
        if (beliefs.inside[label]) in_span_[at] += marginals(at)[label];
      }
    }
  }

  void read() {
    for (int at = 0; at < size_; ++at) {
      if (group_[at] == at && next_[at] != kNone) add_repeats(at);
      if (at == 0 || at + 1 == size_) continue;
      if (spelling(at) == U"(") add_aliases(at);
      add_listed(at);
    }
  }

 private:
  std::u32string_view spelling(int at) const { return words_.spelling(start_ + at); }
  std::u32string_view lowered(int at) const { return words_.lowered(start_ + at); }
  int shape(int at) const { return static_cast<int>(words_.shapes[start_ + at]); }
  std::span<const double> marginals(int at) const {
    return {beliefs_.marginals + (start_ + at) * beliefs_.inside.size(), beliefs_.inside.size()};
  }
  int how_common(int at) const {
    const auto entry = frequencies_.find(std::u32string(lowered(at)));
    return entry == frequencies_.end() ? 0 : grade(entry->second, {1, 4, 30});
  }

  // `values` say which condition of each row but the first the pair meets.
  void add(Kind kind, int first, int second, std::initializer_list<int> values) {
    const std::vector<std::int32_t>& rows = firsts_[kind];
    if (rows.size() != values.size() + 1) throw InputError("the rows do not fit the kinds");
    found_.pairs.insert(found_.pairs.end(), {first, second});
    found_.conditions.push_back(rows[0]);
    for (std::size_t row = 1; const int value : values) {
      found_.conditions.push_back(rows[row++] + value);
    }
    found_.conditions.insert(found_.conditions.end(), kMostRows - rows.size(), kNone);
  }

  // Pairs each use of a word with the next.
  void add_repeats(int first) {
    const auto usual = std::ranges::max_element(marginals(first)) - marginals(first).begin();
    int uses = 0;
    double spans = 0;
    bool doubted = false;
    for (int at = first; at != kNone; at = next_[at]) {
      ++uses;
      spans += in_span_[at];
      doubted = doubted || marginals(at)[usual] < kSure;
    }
    if (!doubted) return;
    const int common = how_common(first);
    const int share = grade(spans / uses, {0.25, 0.5, 0.75});
    for (int a = first, b = next_[a]; b != kNone; a = std::exchange(b, next_[b])) {
      if (b - a > kFarthest) continue;
      const int left = neighbours(a - 1, b - 1);
      const int right = neighbours(a + 1, b + 1);
      const int look = std::max(shape(a), shape(b));
      const auto length = static_cast<int>(std::max(spelling(a).size(), spelling(b).size()));
      add(kRepeat, a, b,
          {look, common, left / 3 + right / 3, grade(uses, {3, 5, 9}), share,
           spelling(a) == spelling(b) ? 1 : 0, grade(length, {2, 4, 6}), 6 * left + right,
           4 * look + common, 4 * look + share});
    }
  }

  // How many of two words are likely in a span, and 3 more if they are the same word.
  int neighbours(int a, int b) const {
    if (a < 0 || b >= size_) return 0;
    return (group_[a] == group_[b] ? 3 : 0) + (in_span_[a] > 0.5 ? 1 : 0) +
           (in_span_[b] > 0.5 ? 1 : 0);
  }

  void add_listed(int at) {
    if (std::max(in_span_[at - 1], in_span_[at + 1]) <= 1 - kSure) return;
    const auto separator = std::ranges::find(kSeparators, spelling(at)) - kSeparators.begin();
    if (separator == std::ssize(kSeparators)) return;
    add(kListed, at - 1, at + 1,
        {static_cast<int>(separator), shape(at - 1) == shape(at + 1) ? 1 : 0});
  }

  // Pairs the last word of a name with each use of the alias that follows it in brackets, and its
  // first word with the first use.
  void add_aliases(int bracket) {
    const int head = bracket - 1;
    const int first = bracket + 1;
    const std::vector<std::u32string_view> alias = alias_at(first);
    if (alias.empty() || !defined_.insert(alias).second) return;
    const int length = static_cast<int>(alias.size());
    std::vector<int> uses;
    double likeliest = in_span_[head];
    const int last = std::min(head + kFarthest, size_ - length);
    for (int at = first; at != kNone && at <= last; at = next_[at]) {
      int same = 0;
      while (same < length && spelling(at + same) == alias[same]) ++same;
      if (same < length) continue;
      uses.push_back(at);
      likeliest = std::max(likeliest, in_span_[at]);
    }
    if (likeliest <= 1 - kSure) return;

    std::u32string letters;
    for (int at = first; at < first + length; ++at) {
      std::ranges::copy_if(lowered(at), std::back_inserter(letters), words_.is_letter);
    }
    const int count = static_cast<int>(letters.size());
    const int earliest = std::max(0, head - count - 1);
    const int spelled = spells(letters, earliest, bracket) ? 1 : 0;
    const int common = how_common(first);
    const int chance = grade(in_span_[head], {0.1, 0.5, 0.9});
    for (const int at : uses) {
      add(kAlias, head, at,
          {spelled, at == first ? 1 : 0, length > 1 ? 1 : 0, common, chance,
           (common == 0 ? 2 : 0) + spelled});
    }
    // The name is the shortest stretch that starts with the alias's first letter and spells it
    // (Schwartz and Hearst 2003).
    for (int at = head; count > 0 && at >= earliest; --at) {
      if (!lowered(at).starts_with(letters[0]) || !spells(letters, at, bracket)) continue;
      if (at < head) add(kNameStart, at, first, {chance, bracket - at == count ? 1 : 0});
      break;
    }
  }

  // The few words up to a closing mark, if one of them looks like an abbreviation.
  std::vector<std::u32string_view> alias_at(int first) const {
    std::vector<std::u32string_view> alias;
    bool abbreviated = false;
    for (int at = first; at < std::min(first + kLongestAlias + 1, size_); ++at) {
      if (const auto word = spelling(at); word == U")" || word == U";" || word == U",") {
        if (abbreviated) return alias;
        break;
      }
      alias.push_back(spelling(at));
      abbreviated = abbreviated || words_.shapes[start_ + at] == Shape::kOther;
    }
    return {};
  }

  // Whether the words from `begin` up to `end` hold the letters in order.
  bool spells(std::u32string_view letters, int begin, int end) const {
    for (int at = begin; at < end; ++at) {
      for (const char32_t letter : lowered(at)) {
        if (letters.starts_with(letter)) letters.remove_prefix(1);
      }
    }
    return letters.empty();
  }

  const Words& words_;
  const Beliefs& beliefs_;
  std::size_t start_;
  int size_;
  const MentionFinder::Firsts& firsts_;
  const MentionFinder::Frequencies& frequencies_;
  Mentions& found_;
  std::vector<int> group_, next_;
  std::vector<double> in_span_;
  std::set<std::vector<std::u32string_view>> defined_;
};

}  // namespace

void MentionFinder::find(const Words& words, const Beliefs& beliefs, std::size_t start,
                         std::size_t stop, Mentions& found) const {
  Reader(words, beliefs, start, stop, firsts_, frequencies_, found).read();
}

}  // namespace gugo::links
