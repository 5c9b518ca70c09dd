// The one selection rule of every search here: Eq. 1 of the GuGo paper.
#pragma once

namespace gugo {

// The statistics of one node's moves, as parallel arrays.
struct MoveStats {
  const double* value;   // Q; -inf keeps a move from being chosen while any other is left
  const double* prior;   // P
  const double* visits;  // N
  int count;
};

struct Puct {
  double low = 0;    // Q is read as (Q - low) * scale; scale > 0
  double scale = 1;  //
  double bonus = 0;  // the exploration constant times the square root of the node's visits

  // Eq. 1, for one move.
  double operator()(double value, double prior, double visits) const {
    return (value - low) * scale + bonus * prior / (1 + visits);
  }
};

// Writes every move's Eq. 1 to `scores` and returns the first greatest. Needs count > 0.
int puct_select(const MoveStats& moves, const Puct& rule, double* scores);
int puct_select_portable(const MoveStats& moves, const Puct& rule, double* scores);

}  // namespace gugo
