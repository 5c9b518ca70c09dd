#include "clues/automaton.hpp"

#include <map>
#include <numeric>

#include "support/errors.hpp"

namespace gugo {
namespace {

// Completions that have not converged by either of these are bounded by a line from there on.
// A grammar converges within its longest shortest way to an end, and the work is some 10 ms.
constexpr int kMostCompletionRows = 256;
constexpr std::size_t kMostCompletionWork = std::size_t{1} << 23;
// Past these, the chain's share costs more memory (2 MB) or time (0.1 s) than it is likely to save.
constexpr int kMostLabelsToShare = 512;
constexpr std::size_t kMostShareWork = std::size_t{1} << 27;

std::vector<int> indices_below(IndexSpan given, std::size_t limit, const char* name) {
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (given[k] >= 0 && std::cmp_less(given[k], limit)) continue;
    throw InputError(text(name, "[", k, "] is ", given[k], "; it must be from 0 to ", limit - 1));
  }
  return {given.begin(), given.end()};
}

void check_automaton_shapes(const AutomatonTables& tables) {
  const ArrayView next{nullptr, tables.shape};
  const std::size_t axes = tables.layer_of ? 3 : 2;
  if (tables.shape.size() != axes || next.size() == 0) {
    throw InputError(text("Automaton next has shape ", next.shape_text(), "; it must be (",
                          axes == 3 ? "layers, " : "",
                          "states, labels), with one of each or more"));
  }
  const std::size_t states = tables.shape[axes - 2];
  const std::size_t labels = tables.classes ? tables.classes->size() : tables.shape.back();
  if (labels == 0 || labels > kMaxLabels) {
    throw InputError(text("Automaton has ", labels, " labels; give from 1 to ", kMaxLabels));
  }
  if (next.size() > kMaxArcs || (tables.layer_of && tables.layer_of->size() * states > kMaxArcs)) {
    throw InputError(text("Automaton next has shape ", next.shape_text(), ", past the limit of ",
                          kMaxArcs, " arcs; use several small automata in place of their product"));
  }
  if (tables.weights && tables.weights->shape != tables.shape) {
    throw InputError(text("Automaton weights has shape ", tables.weights->shape_text(),
                          ", but next has ", next.shape_text(), "; give one weight an arc"));
  }
  if (tables.final && tables.final->shape != std::vector{states}) {
    throw InputError(text("Automaton final has shape ", tables.final->shape_text(), " for ", states,
                          " states; give one weight a state"));
  }
  for (std::size_t k = 0; k < tables.next.size(); ++k) {
    if (tables.next[k] >= -1 && std::cmp_less(tables.next[k], states)) continue;
    throw InputError(text("Automaton next[", k / tables.shape.back() % states, ", ",
                          k % tables.shape.back(), "] is ", tables.next[k],
                          "; states run from 0 to ", states - 1, ", and -1 is a ban"));
  }
}

bool holds_ban(const std::optional<ArrayView>& table) { return table && table->holds_ban(); }

// Marks every state that `links` lead to from the marked ones.
void flood(const std::vector<std::vector<int>>& links, std::vector<std::uint8_t>& marked) {
  std::vector<int> stack;
  for (int state = 0; state < std::ssize(marked); ++state) {
    if (marked[state] != 0) stack.push_back(state);
  }
  while (!stack.empty()) {
    const int state = stack.back();
    stack.pop_back();
    for (const int other : links[state]) {
      if (std::exchange(marked[other], 1) == 0) stack.push_back(other);
    }
  }
}

}  // namespace

Automaton::Automaton(const AutomatonTables& tables) : layered_(tables.layer_of.has_value()) {
  check_automaton_shapes(tables);
  states_ = static_cast<int>(tables.shape[layered_ ? 1 : 0]);
  if (tables.layer_of) layer_of_ = indices_below(*tables.layer_of, tables.shape[0], "layer_of");
  completions_ =
      tables.final ? tables.final->checked("Automaton final") : std::vector<double>(states_, 0.0);
  read_arcs(tables);
  if (!layered_) ban_useless_arcs();
  for (const Arc& arc : arcs_) top_arc_ = std::max(top_arc_, arc.weight);
  traits_ = {.name = "Automaton",
             .labels = labels(),
             .has_bans = std::ranges::min(tables.next) < 0 || holds_ban(tables.weights) ||
                         holds_ban(tables.final),
             .may_wait = top_arc_ <= 0 && std::ranges::max(completions_) <= 0};
  find_effects();
  find_completions();
}

Automaton::Automaton(std::span<const int> members, bool runs)
    : states_(runs ? 2 : 1), classes_(2), completions_(states_, 0.0), converged_(true) {
  if (!members.empty()) class_of_.resize(std::ranges::max(members) + 1);
  for (const int label : members) class_of_[label] = 1;
  // With `runs`, state 1 is inside a run.
  arcs_ = runs ? std::vector<Arc>{{}, {}, {0, 1, true}, {0, 1, false}}
               : std::vector<Arc>{{}, {0, 0, true}};
  find_effects();
}

void Automaton::check(int squares, int /*labels*/) const {
  if (!layered_ || this->squares() == squares) return;
  throw InputError(text("Automaton has layers for ", this->squares(),
                        " fragments, but the sequence has ", squares));
}

// Equal columns become one class.
void Automaton::read_arcs(const AutomatonTables& tables) {
  const std::size_t columns = tables.shape.back();
  const std::size_t rows = tables.next.size() / columns;
  std::vector<double> weights;
  if (tables.weights) weights = tables.weights->checked("Automaton weights");
  const auto arc_at = [&](std::size_t row, std::size_t column) {
    const std::size_t cell = row * columns + column;
    const double weight = weights.empty() ? 0 : weights[cell];
    const int next = static_cast<int>(tables.next[cell]);
    return next < 0 || weight == kBan ? Arc{kBan} : Arc{weight, next};
  };
  const auto comes_before = [&](int left, int right) {
    for (std::size_t row = 0; row < rows; ++row) {
      const Arc a = arc_at(row, left);
      const Arc b = arc_at(row, right);
      if (a != b) return std::pair(a.next, a.weight) < std::pair(b.next, b.weight);
    }
    return false;
  };
  if (tables.classes) {
    class_of_ = indices_below(*tables.classes, columns, "classes");
  } else {
    class_of_.resize(columns);
    std::iota(class_of_.begin(), class_of_.end(), 0);
  }
  std::map<int, int, decltype(comes_before)> classes(comes_before);
  for (int& column : class_of_) {
    column = classes.try_emplace(column, static_cast<int>(classes.size())).first->second;
  }
  classes_ = static_cast<int>(classes.size());
  arcs_.resize(rows * classes_);
  for (const auto& [column, id] : classes) {
    for (std::size_t row = 0; row < rows; ++row) {
      arcs_[(row / states_ * classes_ + id) * states_ + row % states_] = arc_at(row, column);
    }
  }
}

// Those that lie on no way from the start to a state that may be the last.
void Automaton::ban_useless_arcs() {
  std::vector<std::vector<int>> onward(states_), back(states_);
  for (std::size_t k = 0; k < arcs_.size(); ++k) {
    if (arcs_[k].weight == kBan) continue;
    onward[k % states_].push_back(arcs_[k].next);
    back[arcs_[k].next].push_back(static_cast<int>(k % states_));
  }
  std::vector<std::uint8_t> reached(states_, 0), can_end(states_);
  reached[0] = 1;
  for (int state = 0; state < states_; ++state) can_end[state] = final(state) != kBan ? 1 : 0;
  flood(onward, reached);
  flood(back, can_end);
  for (std::size_t k = 0; k < arcs_.size(); ++k) {
    if (reached[k % states_] == 0 || can_end[arcs_[k].next] == 0) arcs_[k] = {kBan};
  }
  for (int state = 0; state < states_; ++state) {
    if (reached[state] == 0) completions_[state] = kBan;
  }
}

void Automaton::find_effects() {
  for (int id = 0; id < classes_; ++id) {
    bool idle = true;
    bool resets = true;
    for (int state = 0; state < states_; ++state) {
      // No labeling stands in a state that cannot end and has no arc.
      const auto is_banned = [&](int other) { return column(0, other)[state].weight == kBan; };
      bool unused = final(state) == kBan;
      for (int other = 0; unused && other < classes_; ++other) unused = is_banned(other);
      idle = idle && (unused || column(0, id)[state] == Arc{0, state});
      resets = resets && column(0, id)[state] == Arc{};
      if (!idle && !resets) break;
    }
    effects_.push_back(idle ? Effect::kIdle : resets ? Effect::kReset : Effect::kOther);
  }
}

void Automaton::find_completions() {
  const int most = layered_
                       ? squares()
                       : std::min<int>(kMostCompletionRows, kMostCompletionWork / arcs_.size() + 1);
  std::vector<double> row(states_);
  for (; rows_ <= most; ++rows_) {
    const auto later = std::span(completions_).last(states_);
    std::ranges::fill(row, kBan);
    for (int id = 0; id < classes_; ++id) {
      const Arc* arcs = column(layered_ ? layer_of_[squares() - rows_] : 0, id);
      for (int state = 0; state < states_; ++state) {
        row[state] = std::max(row[state], arcs[state].weight + later[arcs[state].next]);
      }
    }
    converged_ = !layered_ && std::ranges::equal(row, later);
    if (converged_) break;
    completions_.insert(completions_.end(), row.begin(), row.end());
  }
  if (converged_) return;
  const double top = std::ranges::max(std::span(completions_).last(states_));
  completions_.insert(completions_.end(), states_, top);
}

ChainShare Automaton::chain_share() const {
  if (layered_ || labels() > kMostLabelsToShare || arcs_.size() * classes_ > kMostShareWork) {
    return {};
  }
  std::vector<std::vector<int>> entered(classes_);  // the states that each class leads to
  for (int id = 0; id < classes_; ++id) {
    for (const Arc& arc : std::span(column(0, id), states_)) {
      if (arc.weight != kBan) entered[id].push_back(arc.next);
    }
    std::ranges::sort(entered[id]);
    entered[id].erase(std::unique(entered[id].begin(), entered[id].end()), entered[id].end());
  }
  ChainShare share;
  share.is_whole = std::ranges::all_of(entered, [](const auto& to) { return to.size() <= 1; });
  const auto held = [&](double weight) { return share.is_whole || weight == kBan ? weight : 0; };
  const auto best_after = [&](int id, const auto& weight_in) {
    double best = kBan;
    for (const int state : entered[id]) best = std::max(best, weight_in(state));
    return held(best);
  };
  std::vector<double> between;  // (classes, classes)
  for (int first = 0; first < classes_; ++first) {
    for (int second = 0; second < classes_; ++second) {
      between.push_back(best_after(first, [&](int at) { return column(0, second)[at].weight; }));
    }
  }
  for (const int first : class_of_) {
    share.start.push_back(held(column(0, first)[0].weight));
    share.end.push_back(best_after(first, [&](int state) { return final(state); }));
    for (const int second : class_of_) share.pairs.push_back(between[first * classes_ + second]);
  }
  return share;
}

}  // namespace gugo
