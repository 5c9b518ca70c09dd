// A legal way to finish the game, kept up to date as moves are played.
#pragma once

#include <vector>

#include "search/default/default_search.hpp"

namespace gugo {

class Witness {
 public:
  // Takes over `board`, and pins each played move on it. Returns what DefaultSearch::any_legal
  // does; `labels()` is empty if no legal labeling was found.
  double reset(Board& board, const Options& options, Deadline& deadline);

  // Plays the move if some legal labeling is found to hold it and all earlier ones.
  bool try_play(int square, int label);

  const LabelSequence& labels() const { return labels_; }

 private:
  bool repair_chain(int square, int label, LabelSequence& labels);
  bool repair(int square, int label);

  Board* board_ = nullptr;
  Deadline* deadline_ = nullptr;
  bool far_bans_ = false;  // some ban may be off the chain
  Stats unreported_;
  Chain chain_;
  DefaultSearch search_;
  LabelSequence labels_, trial_;
  std::vector<std::uint8_t> played_;
  std::vector<double> unpinned_;
};

}  // namespace gugo
