#include "board/builder.hpp"

#include "support/errors.hpp"

namespace gugo {

Board& BoardBuilder::build(const Problem& problem, Deadline& deadline, bool with_priors) {
  board_.squares = problem.priors.squares();
  board_.labels = problem.priors.labels();
  board_.stride = padded(board_.labels);
  std::size_t touches = 0;
  const auto add_touches = [&](const PlacedClue& placed) {
    const Clue& clue = *placed.clue;
    if (clue.offsets.empty() || clue.fits_chain()) return;
    const int starts =
        std::max(0, placed.stop(board_.squares) - placed.begin - clue.offsets.back());
    touches += clue.offsets.size() * (clue.everywhere ? starts : clue.squares.size());
  };
  patterns_.clear();
  problem.for_each_clue([&](const PlacedClue& placed) {
    placed.check(board_.squares, board_.labels);
    if (!PatternMerger::takes(*placed.clue)) return add_touches(placed);
    if (placed.stop(board_.squares) > placed.begin) patterns_.push_back(placed);
  });
  merger_.merge(patterns_, board_.labels);
  std::ranges::for_each(patterns_, add_touches);
  if (touches > kMaxTouches) {
    throw InputError(text("the long-range clues touch fragments ", touches,
                          " times, past the limit of ", kMaxTouches,
                          "; use fewer, or split the sequence"));
  }

  board_.unary.resize(board_.cell(board_.squares));
  problem.priors.write(board_.unary.data());
  deadline.spend(board_.unary.size());
  if (!with_priors) {
    for (double& score : board_.unary) score = score == kBan ? kBan : 0;
  }
  board_.factors.clear();
  board_.scopes.clear();
  board_.stateful.clear();
  edges_.reset(board_.squares - 1);
  const auto lay_and_spend = [&](const PlacedClue& placed) {
    lay(placed);
    deadline.spend(placed.stop(board_.squares) - placed.begin);
  };
  problem.for_each_clue([&](const PlacedClue& placed) {
    if (!PatternMerger::takes(*placed.clue)) lay_and_spend(placed);
  });
  std::ranges::for_each(patterns_, lay_and_spend);
  edges_.finish(board_, deadline);
  return board_;
}

void BoardBuilder::add_to_row(int square, const double* weights) {
  double* row = board_.row(square);
  for (int label = 0; label < board_.labels; ++label) row[label] += weights[label];
}

void BoardBuilder::lay(const PlacedClue& placed) {
  const Clue& clue = *placed.clue;
  const int begin = placed.begin;
  const int end = placed.stop(board_.squares);
  if (begin == end) return;
  switch (clue.kind) {
    case Clue::Kind::kNames:
      return;
    case Clue::Kind::kEmission:
      for (int at = begin; at < end; ++at) add_to_row(at, clue.table.layer(at - begin));
      return;
    case Clue::Kind::kBoundary:
      if (!clue.start.empty()) add_to_row(begin, clue.start.data());
      if (!clue.end.empty()) add_to_row(end - 1, clue.end.data());
      return;
    case Clue::Kind::kPin:
      for (std::size_t k = 0; k < clue.squares.size(); ++k) {
        for (int label = 0; label < board_.labels; ++label) {
          if (!clue.sets[k].contains(label)) board_.row(begin + clue.squares[k])[label] = kBan;
        }
      }
      return;
    case Clue::Kind::kStateful:
      for (const auto& share : clue.on_chain) lay({share, begin, end});
      if (!clue.all_on_chain && clue.stateful->binds(end - begin)) {
        board_.stateful.push_back({clue.stateful.get(), begin, end});
      }
      return;
    default:
      break;
  }
  if (clue.offsets.size() == 2 && clue.fits_chain() && clue.everywhere && !clue.table.layered) {
    const bool dense = clue.kind == Clue::Kind::kTransition;
    edges_.add(
        begin, end - 1,
        {&clue, clue.serial, dense ? clue.table.layer(0) : nullptr, dense ? 1 : clue.weight});
    return;
  }
  for_each_use(placed, board_.squares, scope_, [&](const Use& use) { lay(clue, use); });
}

void BoardBuilder::lay(const Clue& clue, const Use& use) {
  const std::span<const int> at = use.squares;
  if (at.size() == 1 && use.table != nullptr) {
    add_to_row(at[0], use.table);
  } else if (at.size() == 1) {
    for (const int label : clue.sets[0].members()) board_.row(at[0])[label] += use.weight;
  } else if (at.size() == 2 && std::abs(at[0] - at[1]) == 1) {
    const int edge = std::min(at[0], at[1]);
    edges_.add(edge, edge + 1, {&clue, clue.serial, use.table, use.weight, at[0] > at[1]});
  } else {
    board_.factors.push_back({&clue, use.table, use.weight, static_cast<int>(board_.scopes.size()),
                              static_cast<int>(at.size())});
    for (const int square : at) board_.scopes.push_back(square);
  }
}

}  // namespace gugo
