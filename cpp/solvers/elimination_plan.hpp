// The order in which to eliminate a region's variables, and the tables that this makes.
//
// It is greedy: the next variable is the one whose bucket has the fewest entries (the min-weight
// rule of Kjaerulff 1990). Any order gives the same answer; a poor one only makes wider tables.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "regions/region.hpp"
#include "support/deadline.hpp"
#include "support/random.hpp"

namespace gugo {

class EliminationPlan {
 public:
  static constexpr int kNone = -1;

  // A table over some variables: one of the region's terms, or what a bucket leaves behind.
  struct Piece {
    int first, count;  // its scope
    int term;          // or kNone
    int next;          // in its bucket
    bool used;
  };
  struct Bucket {
    int variable;
    int pieces;  // the head of a list
    int result;
  };

  // Plans over the choices that `live` (laid out as Region::unary) does not ban. Returns false if
  // the tables would pass `entries` in all.
  bool make(const Region& region, const AlignedScores& live, std::size_t entries,
            Deadline& deadline);

  // Holds variables, chosen at random, at `current` until no table passes `entries`. Which ones it
  // holds does not depend on their choices, so a draw from the rest is a Gibbs step.
  bool make_narrow(const Region& region, const AlignedScores& live, std::size_t entries,
                   std::span<const int> current, Random& random, Deadline& deadline);

  int size(int variable) const { return sizes_[variable]; }
  int choice(int variable, int place) const { return choices_[first_choice_[variable] + place]; }
  std::span<const int> scope(const Piece& piece) const {
    return std::span(scopes_).subspan(piece.first, piece.count);
  }

  std::vector<Piece> pieces;
  std::vector<Bucket> buckets;  // in the order of elimination

 private:
  bool plan(const Region& region, double total, Deadline& deadline);
  void list_choices(const Region& region, const AlignedScores& live);
  void add_piece(int first, int term);
  double weigh(int variable, double enough);
  void requeue(int variable);
  void eliminate(int variable);
  void hold_one_near(int variable);

  double widest_ = 0;
  int squares_ = 0;
  int rivals_ = 1;               // how many variables are drawn for each one held
  std::vector<double> clarity_;  // by variable: grows with its best unary score's lead
  std::span<const int> current_;
  Random* random_ = nullptr;  // null unless variables may be held
  std::vector<int> sizes_, choices_, scopes_;
  // The sizes that planning goes by. A window counts as full, since where it falls depends on the
  // current choices, and which variables are held must not.
  std::vector<int> widths_;
  std::vector<std::size_t> first_choice_;
  std::vector<std::vector<int>> shared_;  // by variable: its pieces that have others too
  std::vector<int> own_;                  // by variable: the list of pieces with it alone
  std::vector<double> weights_;           // by variable: its bucket's size; 0 once it is gone
  std::vector<std::pair<double, int>> queue_;
  std::vector<int> neighbours_, changed_;
  std::vector<std::uint64_t> seen_;
  std::uint64_t stamp_ = 0;
};

}  // namespace gugo
