// How likely a given labeling of a board is, sequence by sequence: as a whole, and in each label
// and span. It also finds each sequence's likeliest other labelings. All are summed over the
// labelings of the board's other sequences.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "inference/bounded_sums.hpp"
#include "inference/marginals.hpp"
#include "inference/relation_sums.hpp"
#include "inference/span_events.hpp"
#include "inference/weighing.hpp"
#include "solvers/ranking.hpp"

namespace gugo {

// A workspace.
class Weigher {
 public:
  // Gives a board's k best labelings, or throws if it has none.
  using Rank = std::function<const Ranking&(Board&, std::size_t k)>;

  // Throws InputError if the labels do not fit the board.
  void run(Board& board, const SpanSets& sets, const Rank& rank, const Options& options,
           Deadline& deadline, Weighing& weighing);

 private:
  // A sequence whose rivals are not yet known to be the likeliest.
  struct Contest {
    int sequence;
    std::size_t candidates;      // to draw next
    std::vector<double> scores;  // of the rivals drawn, on the sequence's own board
    double given_score = 0;
  };

  bool has_exact_sums();
  std::span<const int> find_legal();
  bool sum_under_relations();
  bool sum_with_bounds();
  double error_of(std::size_t sequence) const;
  void weigh_events();
  void find_ties();
  Board& own_board(int sequence);
  void find_rivals();
  bool weigh_by_scores(Contest& contest);
  void share_out(const Contest& contest, double log_partition);
  void draw(Contest& contest);
  bool is_settled(const Contest& contest);

  Board* board_ = nullptr;
  const SpanSets* sets_ = nullptr;
  const Rank* rank_ = nullptr;
  const Options* options_ = nullptr;
  Deadline* deadline_ = nullptr;
  Weighing* weighing_ = nullptr;

  RelationSums relations_;
  std::optional<double> log_partition_;  // if that has answered
  BoundedSums bounded_;
  Inference inference_;
  bool is_bounded_ = false;  // which of those two answers
  std::vector<double> rows_;
  Events events_;
  std::vector<double> chances_, errors_;  // by event
  std::vector<std::size_t> stops_;
  LabelSequence legal_;

  std::vector<int> sequence_of_;    // by square
  std::vector<std::uint8_t> tied_;  // by sequence: some clue joins it to another
  Lists<const Factor*> own_factors_;
  Lists<const StatefulTerm*> own_stateful_;
  Board part_;
  std::vector<Contest> contests_;
};

}  // namespace gugo
