// Open squares that affect each other and no others, as a small problem of its own.
//
// A variable is a square with only the labels that it has left, or a tally: the running state of a
// clue after one square. Tallies turn those into rows of small terms, so that the
// relaxation and variable elimination need no special case for them. An assignment gives each
// variable the index of one of its choices.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "clues/automaton.hpp"
#include "kernels/lanes.hpp"

namespace gugo {

using Assignment = std::vector<int>;

// One step of a running sum. A state is a count, doubled plus one bit where a run may go on.
struct Tally {
  int cap = 0;         // counts stop here
  bool upper = false;  // going past the cap is penalised
  bool bit_in = false, bit_out = false;
  bool adds[2][2] = {};  // by the bit that comes in, and whether the label is counted

  struct Next {
    int state;
    bool penalised;
  };
  Next next(int state, bool counted) const {
    const int count = (state >> static_cast<int>(bit_in)) +
                      static_cast<int>(adds[bit_in ? state & 1 : 0][counted ? 1 : 0]);
    const int kept = std::min(count, cap);
    return {bit_out ? 2 * kept + static_cast<int>(counted) : kept, upper && count > cap};
  }
};

struct Region {
  struct Variable {
    int size;
    int square;      // for a tally, the square that it follows
    std::size_t at;  // of its padded row in `unary` and `label_of`
  };
  // A place among a relaxation's messages. A sweep of a long document waits on memory, so this and
  // the structs that hold it are small.
  using Place = std::uint32_t;
  struct Argument {
    std::size_t step;  // in the term's table; or where its row of `marked` starts
    int variable;
    Place at = 0;  // of its padded row
  };
  enum class Kind { kPair, kTable, kPattern, kTally };
  struct Term {
    Kind kind;
    int arity;
    std::size_t first;                 // into `arguments`
    const double* table = nullptr;     // kPair: padded rows, then padded columns
    std::size_t pooled = SIZE_MAX;     // where `table` is in `pool`, if it is
    double weight = 1;                 // multiplies a table; else the worth of a match or a penalty
    Tally tally{};                     // kTally, whose arguments are the state, a square, the next
    std::size_t first_arc = SIZE_MAX;  // or for an automaton's tally, its (states, choices) `arcs`
  };
  // A term, as one of its variables sees it.
  struct Touch {
    int term;
    Place at;  // the argument's
    unsigned axis : 30;
    bool earlier : 1, later : 1;  // whether the term has a variable on that side in `order`
    int other;                    // kPair: the other variable; else -1
    int other_size;
    Place other_at;
    const double* by_other;  // kPair: a padded row for each choice of the other
  };

  // To fill a region: clear it, add its variables and terms, and link it, which orders the
  // variables, lists the terms of each, and places the messages.
  void clear();
  void link();

  int size() const { return static_cast<int>(variables.size()); }
  const Argument* arguments_of(const Term& term) const { return &arguments[term.first]; }
  std::span<const Touch> touches_of(int variable) const {
    return {touches.data() + first_touch[variable], touches.data() + first_touch[variable + 1]};
  }

  // Where a tally's term leads from a state with a choice of its square, and what that adds.
  Automaton::Arc step(const Term& term, int state, int choice) const {
    const Argument& square = arguments_of(term)[1];
    if (term.first_arc != SIZE_MAX) {
      return arcs[term.first_arc + state * variables[square.variable].size + choice];
    }
    const Tally::Next next = term.tally.next(state, marked[square.step + choice] != 0);
    return {next.penalised ? term.weight : 0, next.state};
  }

  double value(const Term& term, const int* assignment) const {
    const Argument* args = arguments_of(term);
    const auto is_marked = [&](int k) {
      return marked[args[k].step + assignment[args[k].variable]] != 0;
    };
    if (term.kind == Kind::kTally) {
      const auto arc = step(term, assignment[args[0].variable], assignment[args[1].variable]);
      return arc.next == assignment[args[2].variable] ? arc.weight : kBan;
    }
    if (term.kind == Kind::kPattern) {
      for (int k = 0; k < term.arity; ++k) {
        if (!is_marked(k)) return 0;
      }
      return term.weight;
    }
    std::size_t cell = 0;
    for (int k = 0; k < term.arity; ++k) cell += args[k].step * assignment[args[k].variable];
    return term.weight * term.table[cell];
  }

  // At an `inverse_temperature` below 1, scores are flatter and bans are penalties, so that a
  // sampler can roam.
  static double tempered(double score, double inverse_temperature) {
    return inverse_temperature * std::max(score, -10.0);
  }
  double value(const Term& term, const int* assignment, double inverse_temperature) const {
    if (inverse_temperature == 1) return value(term, assignment);
    if (term.kind != Kind::kTally) return tempered(value(term, assignment), inverse_temperature);
    // Tallies must still add up, or a hot assignment would almost never do as a true one.
    const Argument* args = arguments_of(term);
    const auto arc = step(term, assignment[args[0].variable], assignment[args[1].variable]);
    return arc.next == assignment[args[2].variable] ? tempered(arc.weight, inverse_temperature)
                                                    : kBan;
  }
  // Priors are flattened less: hot assignments that ignored them would never be taken either.
  double own_score(int id, int choice, double inverse_temperature) const {
    const double score = unary[variables[id].at + choice];
    if (inverse_temperature == 1) return score;
    return id < squares ? std::sqrt(inverse_temperature) * score
                        : tempered(score, inverse_temperature);
  }

  // The board's score, up to a constant.
  double score(std::span<const int> assignment, double inverse_temperature = 1) const;
  // Gives each square in turn its best choice. Leaves a region with tallies alone. `row` is
  // scratch.
  void polish(Assignment& assignment, AlignedScores& row) const;
  // Works out the tallies from the squares.
  void complete(Assignment& assignment) const;
  // Between a board's labeling and an assignment.
  void read(std::span<const int> labels, Assignment& assignment) const;
  void write(std::span<const int> assignment, std::span<int> labels) const;

  int squares = 0;  // the first variables, in the board's order
  std::vector<Variable> variables;
  std::vector<int> order;  // all variables, with tallies beside their squares
  std::vector<int> rank;   // by variable: its place in `order`
  AlignedScores unary;
  AlignedVector<int> label_of;
  AlignedVector<Term> terms;
  AlignedVector<Argument> arguments;
  std::vector<std::uint8_t> marked;  // the choices that match a pattern, or that a tally counts
  AlignedScores pool;
  std::vector<Automaton::Arc> arcs;
  AlignedVector<Touch> touches;
  std::vector<int> first_touch;
  // The entries of all messages. A variable's lie together, so that a sweep writes them in order.
  std::size_t message_cells = 0;
  std::size_t cost = 0;  // about the entries that one pass over all terms reads

 private:
  std::vector<Place> next_message_;  // by variable, while linking
};

}  // namespace gugo
