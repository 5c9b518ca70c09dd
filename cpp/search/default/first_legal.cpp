#include "search/default/first_legal.hpp"

#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// It gives up after testing this many pairs of labels for each cell of the board, on average.
// A span scheme with links that must agree takes about ten.
constexpr std::size_t kTestsPerCell = 64;

class ConsistentFill {
 public:
  ConsistentFill(const Board& board, Deadline& deadline) : board_(board), deadline_(deadline) {
    index_.build(board);
  }

  // Tries each square's labels in falling order of preference(square, label).
  template <class Preference>
  bool run(const Preference& preference, LabelSequence& labels) {
    tests_left_ = static_cast<std::int64_t>(kTestsPerCell * board_.unary.size());
    live_.resize(board_.unary.size());
    std::ranges::transform(board_.unary, live_.begin(), [](double own) { return own != kBan; });
    changed_.clear();
    for (int square = 0; square < board_.squares; ++square) {
      if (row_size(board_.row(square), board_.stride) < board_.labels) changed_.push_back(square);
    }
    if (!propagate()) return false;
    labels.resize(board_.squares);
    for (int square = 0; square < board_.squares;) {
      list_live(square);
      const int label = *std::ranges::max_element(
          listed_, {}, [&](int each) { return preference(square, each); });
      struck_.clear();
      changed_.push_back(square);
      for (const int other : listed_) {
        if (other != label) strike(square, other);
      }
      if (propagate()) {
        labels[square++] = label;
        continue;
      }
      for (const std::size_t cell : struck_) live_[cell] = 1;
      changed_.clear();
      strike(square, label);
      if (!propagate()) return false;
    }
    return true;
  }

 private:
  void list_live(int square) {
    listed_.clear();
    for (int label = 0; label < board_.labels; ++label) {
      if (live_[board_.cell(square) + label] != 0) listed_.push_back(label);
    }
  }

  void strike(int square, int label) {
    live_[board_.cell(square) + label] = 0;
    struck_.push_back(board_.cell(square) + label);
    if (changed_.empty() || changed_.back() != square) changed_.push_back(square);
  }

  // Strikes each label of the square whose weight(listed label, label) is always a ban.
  template <class Weight>
  void revise(int square, const Weight& weight) {
    for (int label = 0; label < board_.labels; ++label) {
      if (live_[board_.cell(square) + label] == 0) continue;
      const auto partner =
          std::ranges::find_if(listed_, [&](int own) { return weight(own, label) != kBan; });
      tests_left_ -= 1 + (partner - listed_.begin());
      if (partner == listed_.end()) strike(square, label);
    }
  }

  // Returns false if a square has no label left, or the work is used up.
  bool propagate() {
    while (!changed_.empty()) {
      const int square = changed_.back();
      changed_.pop_back();
      list_live(square);
      if (listed_.empty() || tests_left_ < 0) return false;
      if (square > 0) {
        revise(square - 1,
               [edge = board_.edges[square - 1]](int a, int b) { return edge->at(b, a); });
      }
      if (square + 1 < board_.squares) {
        revise(square + 1, [edge = board_.edges[square]](int a, int b) { return edge->at(a, b); });
      }
      for (const ClueIndex::Touch& touch : index_.at(square)) {
        const Factor& factor = board_.factors[touch.factor];
        const bool bans =
            factor.table != nullptr ? factor.clue->table.has_bans : factor.weight == kBan;
        if (factor.arity != 2 || !bans) continue;
        revise(touch.next, [&](int own, int other) {
          return value_of(*factor.clue, factor.table, factor.weight, 2,
                          [&](int axis) { return axis == touch.axis ? own : other; });
        });
      }
      deadline_.spend(board_.cell(kLanes));
    }
    return true;
  }

  const Board& board_;
  Deadline& deadline_;
  ClueIndex index_;
  std::int64_t tests_left_ = 0;
  std::vector<std::uint8_t> live_;   // laid out as Board::unary
  std::vector<std::size_t> struck_;  // cells, since the last move
  std::vector<int> changed_;         // squares whose partners are yet to be revised
  std::vector<int> listed_;
};

}  // namespace

// The label that is best on most squares is usually "outside", which nearly always may fill the
// board. Each square's own scores make a better labeling if they are sharp, but may break a count.
void offer_first_legal(const Board& board, Ranking& ranking, Deadline& deadline) {
  const bool wanted = ranking.empty();
  std::vector<double> wins(board.labels, 0.0);
  for (int square = 0; square < board.squares; ++square) {
    ++wins[arg_max(board.row(square), board.stride)];
  }
  LabelSequence labels(board.squares,
                       static_cast<int>(std::ranges::max_element(wins) - wins.begin()));
  ranking.offer(labels, board.score(labels));
  if (!wanted) return;
  ConsistentFill fill(board, deadline);
  if (fill.run([&](int square, int label) { return board.row(square)[label]; }, labels)) {
    ranking.offer(labels, board.score(labels));
  }
  if (ranking.empty() && fill.run([&](int /*square*/, int label) { return wins[label]; }, labels)) {
    ranking.offer(labels, board.score(labels));
  }
}

}  // namespace gugo
