#include "solvers/trellis.hpp"

#include <numeric>

namespace gugo {
namespace {

// 128 MB of tables, if no two squares have the same labels left and yet few are struck.
constexpr std::size_t kMaxTrellisEntries = std::size_t{1} << 24;
// A pass loses as much time to each square's unpredictable branches as to this many entries.
constexpr std::size_t kSquareCost = 64;

}  // namespace

void LiveLabels::reset(const Board& board) {
  rows_.clear();
  labels_.resize(board.unary.size());
  total_ = 0;
  for (int square = 0; square < board.squares; ++square) {
    const std::size_t at = total_;
    for (int label = 0; label < board.labels; ++label) {
      if (board.row(square)[label] != kBan) labels_[total_++] = label;
    }
    rows_.push_back({at, total_ - at});
  }
}

void LiveLabels::copy(const LiveLabels& other) {
  rows_.resize(other.rows_.size());
  labels_.resize(other.total_);
  total_ = 0;
  for (int square = 0; square < std::ssize(rows_); ++square) {
    rows_[square] = {total_, other.rows_[square].size};
    for (const int label : other.at(square)) labels_[total_++] = label;
  }
}

bool Trellis::takes(const Board& board) {
  if (board.has_unpriced_states()) return false;
  if (std::ranges::any_of(board.factors, [](const Factor& f) { return f.arity != 2; }))
    return false;
  std::size_t entries = (board.squares + board.factors.size()) * board.cell(board.labels);
  for_each_count(board.stateful, [&](const CountTerm& count) {
    const std::size_t members = count.members().size();
    entries += (count.end - count.begin) * members * (count.clue->runs ? members : 1);
  });
  return entries <= kMaxTrellisEntries;
}

void Trellis::load(const Board& board, const LiveLabels& live) {
  board_ = &board;
  counters.clear();
  bins.clear();
  counts_.build(board.stateful, board.labels);
  owner_.assign(board.labels, -1);
  seam_.assign(board.squares + 2, 0);
  for (int id = 0; const CountTerm& term : counts_.terms) {
    counters.push_back({term, term.clue->quota});
    const std::vector<int>& members = term.members();
    seam_[term.begin] = seam_[term.begin + 1] = seam_[term.end] = 1;
    if (!term.clue->runs && std::ranges::all_of(members, [&](int c) { return owner_[c] < 0; })) {
      for (const int label : members) owner_[label] = id;
      counters.back().bin = static_cast<int>(bins.size());
      bins.push_back(id);
    }
    ++id;
  }
  choice_of_.assign(board.labels, -1);
  imply_lower_limits(live);
}

int Trellis::bin_of(int square, int label) const {
  const int id = owner_[label];
  const bool inside =
      id >= 0 && square >= counters[id].term.begin && square < counters[id].term.end;
  return inside ? counters[id].bin : static_cast<int>(bins.size());
}

// Squares that no other bin has room for must go to this one. So with as many labels as squares,
// "at most once" is "exactly once", and a price may rise as well as fall.
void Trellis::imply_lower_limits(const LiveLabels& live) {
  const auto room = [&](const Counter& counter) {
    const std::int64_t length = counter.term.end - counter.term.begin;
    return counter.quota.weight == kBan ? std::min(counter.quota.at_most, length) : length;
  };
  std::int64_t spare = 0;
  for (const int id : bins) spare += room(counters[id]);
  for (int square = 0; square < board_->squares; ++square) {
    const auto is_binned = [&](int label) { return bin_of(square, label) < std::ssize(bins); };
    spare -= std::ranges::all_of(live.at(square), is_binned) ? 1 : 0;
  }
  for (const int id : bins) {
    Quota& quota = counters[id].quota;
    if (quota.weight != kBan) continue;
    quota.at_least = std::max(quota.at_least, room(counters[id]) - spare);
  }
}

// Calls visit(id, whether it counts all the labels) for each counter that counts any of them there.
template <class Visit>
void Trellis::for_each_counter_on(int square, std::span<const int> labels, const Visit& visit) {
  touched_.clear();
  for (const int label : labels) {
    for (const int id : counters_of(label)) {
      if (presence_[id].hits++ == 0) touched_.push_back(id);
    }
  }
  for (const int id : touched_) {
    const bool all = std::exchange(presence_[id].hits, 0) == std::ssize(labels);
    if (square >= counters[id].term.begin && square < counters[id].term.end) visit(id, all);
  }
}

bool Trellis::propagate(LiveLabels& live) {
  // Rounds after the first few strike little, and stopping early only leaves the ranges wider.
  constexpr int kMostRounds = 8;
  const auto is_forcing = [](const Counter& counter) {
    return counter.quota.weight == kBan && !counter.term.clue->runs &&
           counter.certain < counter.possible &&
           (counter.certain == counter.quota.at_most || counter.possible == counter.quota.at_least);
  };
  for (int round = 1;; ++round) {
    presence_.assign(counters.size(), {});
    for (Counter& counter : counters) counter.certain = counter.possible = 0;
    for (int square = 0; square < board_->squares; ++square) {
      if (live.at(square).empty()) return false;
      for_each_counter_on(square, live.at(square), [&](int id, bool all) {
        Counter& counter = counters[id];
        Presence& presence = presence_[id];
        const bool runs = counter.term.clue->runs;
        counter.possible += runs && presence.last_all == square - 1 ? 0 : 1;
        counter.certain += !all || (runs && presence.last_any == square - 1) ? 0 : 1;
        presence.last_any = square;
        if (all) presence.last_all = square;
      });
    }
    for (const Counter& counter : counters) {
      const Quota& quota = counter.quota;
      if (quota.at_least > quota.at_most) return false;
      if (quota.excess(counter.certain) + quota.shortfall(counter.possible) == kBan) return false;
    }
    if (round == kMostRounds || std::ranges::none_of(counters, is_forcing)) return true;
    for (int square = 0; square < board_->squares; ++square) {
      if (live.at(square).size() == 1) continue;
      for_each_counter_on(square, live.at(square), [&](int id, bool all) {
        const Counter& counter = counters[id];
        if (all || !is_forcing(counter)) return;
        const bool full = counter.certain == counter.quota.at_most;
        live.strike_if(square, [&](int label) { return counter.term.has(label) == full; });
      });
    }
  }
}

bool Trellis::build(LiveLabels& live) {
  if (!propagate(live)) return false;
  const Board& board = *board_;
  layers.clear();
  std::size_t cells = 0;
  for (int square = 0; square < board.squares; ++square) {
    layers.push_back({static_cast<int>(live.at(square).size()), cells, 0});
    cells += padded(layers.back().size);
  }
  label_of.resize(cells);
  unary.resize(cells);
  std::ranges::fill(unary, kBan);
  tables.clear();
  pairs.clear();
  units.clear();
  continuations.clear();
  cost = cells + kSquareCost * board.squares;
  for (int square = 0; square < board.squares; ++square) {
    for (int cell = static_cast<int>(layers[square].at); const int label : live.at(square)) {
      label_of[cell] = label;
      unary[cell] = board.row(square)[label];
      for (const int id : counters_of(label)) {
        const CountTerm& term = counters[id].term;
        if (square >= term.begin && square < term.end) units.push_back({cell, id});
      }
      ++cell;
    }
    if (square > 0) add_edge(square, live);
  }
  for (int id = 0; id < std::ssize(board.factors); ++id) add_factor(id, live);
  cost += kLanes * (units.size() + continuations.size());
  return true;
}

void Trellis::add_edge(int square, const LiveLabels& live) {
  const std::span<const int> before = live.at(square - 1);
  const std::span<const int> after = live.at(square);
  const std::size_t width = padded(layers[square].size);
  const PairTable* edge = board_->edges[square - 1];
  cost += before.size() * width;
  if (seam_[square] == 0 && seam_[square - 1] == 0 && square > 1 &&
      edge == board_->edges[square - 2] && std::ranges::equal(before, after) &&
      std::ranges::equal(before, live.at(square - 2))) {
    layers[square].table = layers[square - 1].table;
    return;
  }
  const std::size_t table = layers[square].table = tables.size();
  tables.resize(table + before.size() * width);
  for (double* row = &tables[table]; const int label : before) {
    store(row + width - kLanes, splat(kBan));
    const double* weights = edge->row(label);
    for (std::size_t k = 0; k < after.size(); ++k) row[k] = weights[after[k]];
    row += width;
  }

  // Two counted labels in a row go on with a run, or else break a hard limit of one.
  for (int k = 0; k < std::ssize(after); ++k) choice_of_[after[k]] = k;
  const std::size_t first = continuations.size();
  for (std::size_t row = table; const int label : before) {
    for (const int id : counters_of(label)) {
      const auto& [term, quota, bin, certain, possible] = counters[id];
      if (square <= term.begin || square >= term.end) continue;
      if (!term.clue->runs && (quota.weight != kBan || quota.at_most > 1)) continue;
      for (const int next : term.members()) {
        if (choice_of_[next] < 0) continue;
        if (term.clue->runs) {
          continuations.push_back({row + choice_of_[next], id, 0});
        } else {
          tables[row + choice_of_[next]] = kBan;
        }
      }
    }
    row += width;
  }
  for (Continuation& each : std::span(continuations).subspan(first))
    each.weight = tables[each.entry];
  for (const int label : after) choice_of_[label] = -1;
}

void Trellis::add_factor(int id, const LiveLabels& live) {
  const Factor& factor = board_->factors[id];
  const std::span<const int> scope = board_->scope(factor);
  const int first = std::min(scope[0], scope[1]);
  const int second = std::max(scope[0], scope[1]);
  const std::span<const int> rows = live.at(first);
  const std::span<const int> columns = live.at(second);
  const auto add_to = [&](double* out, std::size_t row_step, std::size_t column_step) {
    for (std::size_t a = 0; a < rows.size(); ++a) {
      for (std::size_t b = 0; b < columns.size(); ++b) {
        out[a * row_step + b * column_step] +=
            value_of(*factor.clue, factor.table, factor.weight, 2,
                     [&](int axis) { return scope[axis] == first ? rows[a] : columns[b]; });
      }
    }
  };
  if (rows.size() == 1) return add_to(&unary[layers[second].at], 0, 1);
  if (columns.size() == 1) return add_to(&unary[layers[first].at], 1, 0);
  const std::size_t width = padded(layers[second].size);
  pairs.push_back({id, first, second, tables.size()});
  tables.resize(tables.size() + rows.size() * width);
  std::fill_n(&tables[pairs.back().table], rows.size() * width, 0.0);
  add_to(&tables[pairs.back().table], width, 1);
  cost += rows.size() * width;
}

}  // namespace gugo
