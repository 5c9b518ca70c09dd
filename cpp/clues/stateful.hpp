// The one interface of every clue that has a state: it reads a labeling from left to right.
//
//   value = the sum over squares of step(state, square, label) + finish(state),
//
// from a state of all zeros. Labelings that reach the same state are merged, so a clue should
// forget what no later step reads. To add a kind of clue, derive from StatefulClue and pass it to
// `make_stateful`. Then `label`, `top_k`, `marginals`, the loss and the paper's search all take it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "clues/table.hpp"
#include "support/key_table.hpp"

namespace gugo {

class Automaton;
class Count;

// A number for a new clue. Unlike its address, no later clue has the same.
std::uint64_t next_serial();

// What the chain can hold of a clue, where Viterbi sees it. Each table may be empty.
struct ChainShare {
  std::vector<double> pairs;       // (labels, labels)
  std::vector<double> start, end;  // (labels)
  bool is_whole = false;           // nothing is left of the clue
};

// Squares are counted from the start of the clue's own window. A clue never changes once made.
class StatefulClue {
 public:
  // A state may have a bit for each label, and one word more.
  static constexpr int kMostWords = kMaxLabels / 64 + 1;

  struct Traits {
    const char* name = "";  // as messages call it
    int labels = 0;         // that a board must have, or 0 if that is open
    int words = 1;          // of a state
    bool has_bans = false;
    // It never adds to a score and most labelings lose nothing to it, so a search may leave it out
    // until one does.
    bool may_wait = false;
    // A labeling of ordinary length can reach more states than any beam holds.
    bool is_vast = false;
  };
  // Takes the squares of one part of the value, and its weight.
  using AddTerm = std::function<void(std::vector<int> squares, double weight)>;

  StatefulClue() = default;
  StatefulClue(const StatefulClue&) = delete;
  StatefulClue& operator=(const StatefulClue&) = delete;
  virtual ~StatefulClue() = default;

  const Traits& traits() const { return traits_; }
  std::uint64_t serial() const { return serial_; }
  // Labels of one class act alike in every state and on every square.
  int class_of(int label) const { return label < std::ssize(class_of_) ? class_of_[label] : 0; }

  // Moves the state over a square, and returns what that adds. After -inf the state means nothing.
  virtual double step(Word* state, int square, int label) const = 0;
  // What the state after the last square adds.
  virtual double finish(const Word* state) const = 0;
  // No more than this is added from `square` on, with `left` squares to go. It must be consistent:
  //   bound(state, square, left) >= step + bound(next state, square + 1, left - 1),
  //   bound(state, square, 0) >= finish(state).
  virtual double bound(const Word* state, int square, int left) const = 0;

  // The rest have defaults that are right for any clue.

  // Throws InputError unless it fits a window of this shape.
  virtual void check(int /*squares*/, int /*labels*/) const {}
  // Whether any labeling of so many squares gets something other than 0 from it.
  virtual bool binds(int /*squares*/) const { return true; }
  // `step` and `finish` must leave out the finite weights of this share, unless it is whole.
  virtual ChainShare chain_share() const { return {}; }
  virtual double value(std::span<const int> labels) const;
  // Gives parts that sum to the value and the chain's share. By default, each step is one.
  virtual void explain(std::span<const int> labels, const AddTerm& add) const;
  // Adds to each of `gains` the most that its label can gain over `own` on one square.
  virtual void add_pull(int own, std::span<double> gains) const;
  // Adds rows, padded as a board's are, whose product for each label is at least the exp of what a
  // step from the state adds, with the change in the bound. Sums then skip more labels unstepped.
  virtual void add_discounts(const Word* /*state*/, std::vector<const double*>& /*rows*/) const {}
  // The log of about how many states an exact pass must hold on one square, if that is known.
  virtual double log_states(int /*squares*/) const { return 0; }

  // Its arcs as a table, if it has one: the lattice then steps it without a call.
  virtual const Automaton* table() const { return nullptr; }
  // See count.hpp for the solvers that ask.
  virtual const Count* as_count() const { return nullptr; }

 protected:
  Traits traits_;
  std::vector<int> class_of_;  // by label; all later labels are in class 0

 private:
  std::uint64_t serial_ = next_serial();
};

// A clue with a state on a board, less the chain's share of it. Squares are the board's.
struct StatefulTerm {
  const StatefulClue* clue;
  int begin, end;

  const StatefulClue::Traits& traits() const { return clue->traits(); }
  bool is_vast() const { return traits().is_vast; }
  bool may_wait() const { return traits().may_wait; }
  // The last square's step includes `finish`.
  double step(Word* state, int square, int label) const {
    const double gain = clue->step(state, square - begin, label);
    return square + 1 == end && gain != kBan ? gain + clue->finish(state) : gain;
  }
  double value(std::span<const int> labels) const {
    return clue->value(labels.subspan(begin, end - begin));
  }
  // No labeling gets more from it.
  double top() const {
    static constexpr Word kStart[StatefulClue::kMostWords] = {};
    return clue->bound(kStart, 0, end - begin);
  }
};

}  // namespace gugo
