#include "solvers/ranking.hpp"

#include "board/board.hpp"
#include "support/deadline.hpp"

namespace gugo {

void Ranking::refuse() {
  throw InputError(text("k is too large: the labelings pass the limit of ", kMaxTableEntries,
                        " labels in all; ask for fewer"));
}

// Counts the chain's paths up to each square that can go on as `legal` does.
void Ranking::check_room(const Board& board, std::span<const int> legal, std::size_t capacity,
                         Deadline& deadline) {
  const std::size_t most = kMaxTableEntries / board.squares;
  if (capacity <= most || board.may_ban_off_chain()) return;
  std::vector<std::size_t> paths(board.labels, 1);
  std::vector<std::size_t> next(board.labels);
  for (int square = 0; square < board.squares; ++square, std::swap(paths, next)) {
    for (int label = 0; label < board.labels; ++label) {
      const bool open = board.row(square)[label] != kBan;
      std::size_t sum = open && square == 0 ? 1 : 0;
      for (int before = 0; open && square > 0 && before < board.labels; ++before) {
        sum += board.edges[square - 1]->column(label)[before] != kBan ? paths[before] : 0;
      }
      next[label] = std::min(sum, most + 1);
    }
    if (next[legal[square]] > most) refuse();
    if (deadline.spend(board.cell(board.labels))) return;
  }
}

}  // namespace gugo
