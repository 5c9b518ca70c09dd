#include "search/mm_tag/guided_search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "solvers/chain_pass.hpp"
#include "support/errors.hpp"

namespace gugo {
namespace {

// Fewer sequences are put in play when their trees could pass this many edges in all. A node counts
// as at least kLeastEdges, which leaves room for the state that the evaluator keeps beside it.
constexpr std::int64_t kBatchEdges = 1U << 22U;
constexpr std::int64_t kLeastEdges = 16;

// Simulations that end at a finished labeling need no evaluator. Handing control back after this
// many of them lets the caller see an interrupt.
constexpr int kStepsPerCall = 64;

// Only bans that force a cycle never settle; this bounds the work spent on them.
constexpr std::size_t kMaxBanWork = 1U << 31U;

void check_options(const GuidedOptions& options, int labels) {
  const std::int64_t most =
      GuidedSearch::kMaxTreeEdges / std::max<std::int64_t>(labels, kLeastEdges) - 1;
  if (options.simulations < 1 || options.simulations > most) {
    throw InputError(text("simulations is ", options.simulations, "; with ", labels,
                          " labels it must be from 1 to ", most));
  }
  if (!std::isfinite(options.exploration) || options.exploration < 0) {
    throw InputError(
        text("exploration is ", options.exploration, "; give a finite number, 0 or more"));
  }
  if (options.batch_size < 1) {
    throw InputError(text("batch_size is ", options.batch_size, "; give 1 or more"));
  }
}

}  // namespace

LegalMoves::LegalMoves(std::span<const std::uint8_t> transition,
                       std::span<const std::uint8_t> start, std::span<const std::uint8_t> end,
                       std::int64_t longest)
    : labels_(static_cast<int>(start.size())), follows_(start.begin(), start.end()) {
  const std::size_t count = start.size();
  if (count == 0 || end.size() != count || transition.size() != count * count) {
    throw InputError("bans must be tables of shapes (C, C), (C,) and (C,), with C at least 1");
  }
  follows_.insert(follows_.end(), transition.begin(), transition.end());
  ends_.assign(end.begin(), end.end());

  // A backward pass in which an allowed move scores 0, until a row repeats the one before it.
  const std::size_t stride = padded(labels_);
  AlignedScores columns(count * stride, kBan);
  AlignedScores rows(2 * stride, kBan);
  for (std::size_t label = 0; label < count; ++label) {
    if (end[label] != 0) rows[label] = 0;
    for (std::size_t next = 0; next < count; ++next) {
      if (transition[label * count + next] != 0) columns[next * stride + label] = 0;
    }
  }
  const auto row = [&](int after) { return &rows[after % 2 * stride]; };
  Deadline unlimited;
  for (int after = 1; after < longest; ++after) {
    chain_pass<MaxPlus>(
        {labels_, after - 1, after}, unlimited, row, [&](int /*at*/) { return columns.data(); },
        [](int /*at*/, int /*lane*/, Lanes reach) { return reach; });
    if (std::equal(row(0), row(1), row(1))) break;
    if (ends_.size() * std::max<std::size_t>(count, kLeastEdges) > kMaxBanWork) {
      throw InputError(text("these bans force a cycle of labels, which can be followed for ", after,
                            " fragments at most; split the longer sequences"));
    }
    for (const double reach : std::span(row(after), count)) ends_.push_back(reach == kBan ? 0 : 1);
  }
}

void LegalMoves::list(int previous, std::int64_t after, std::vector<int>& moves) const {
  const std::size_t count = labels_;
  const std::uint8_t* follows = &follows_[(previous + 1) * count];
  const std::uint8_t* ends = &ends_[std::min<std::size_t>(after * count, ends_.size() - count)];
  moves.clear();
  for (int label = 0; label < labels_; ++label) {
    if (follows[label] != 0 && ends[label] != 0) moves.push_back(label);
  }
}

GuidedSearch::GuidedSearch(std::span<const std::int64_t> lengths, LegalMoves legal,
                           GuidedOptions options, std::span<const double> draws)
    : legal_(std::move(legal)), options_(options), offsets_{0}, draws_(draws.begin(), draws.end()) {
  check_options(options_, labels());
  const std::int64_t most = kMaxRecordCells / std::max<std::int64_t>(labels(), kLeastEdges);
  for (const std::int64_t length : lengths) {
    const auto sequence = static_cast<std::int64_t>(offsets_.size()) - 1;
    if (length < 0) throw InputError(text("lengths[", sequence, "] is ", length, ", below 0"));
    if (length > most - offsets_.back()) {
      throw InputError(text("with ", labels(), " labels, one call takes at most ", most,
                            " fragments; sequence ", sequence, " passes that"));
    }
    offsets_.push_back(offsets_.back() + length);
    if (length == 0) continue;
    legal_.list(-1, length - 1, moves_);
    if (moves_.empty()) {
      throw InfeasibleError(
          text("sequence ", sequence, ": the bans leave no labeling of length ", length));
    }
    queue_.push_back(sequence);
  }
  const std::size_t squares = offsets_.back();
  if (!draws_.empty() && (draws_.size() != squares || !std::ranges::all_of(draws_, [](double draw) {
                            return draw >= 0 && draw < 1;
                          }))) {
    throw InputError(text("draws must be ", squares, " numbers in [0, 1), one for each fragment"));
  }
  // Long sequences start first, so that batches stay full to the end.
  std::ranges::stable_sort(queue_, std::less{}, [&](std::int64_t at) { return length(at); });
  unfinished_ = queue_.size();

  const std::int64_t nodes = options_.simulations + 1;
  const std::int64_t fit = kBatchEdges / (nodes * std::max<std::int64_t>(labels(), kLeastEdges));
  games_.resize(std::min({options_.batch_size, std::max<std::int64_t>(fit, 1),
                          static_cast<std::int64_t>(queue_.size())}));
  slots_ = static_cast<std::int64_t>(games_.size()) * nodes;
  record_.labels.resize(squares);
  record_.values.resize(squares);
  record_.visits.resize(squares * labels());
}

std::span<const Leaf> GuidedSearch::select() {
  if (!leaves_.empty()) return leaves_;
  for (std::size_t game = 0; game < games_.size(); ++game) {
    if (advance(games_[game])) waiting_.push_back(game);
  }
  return leaves_;
}

// True if the game stopped at a leaf, which is then the last of `leaves_`.
bool GuidedSearch::advance(Game& game) {
  for (int step = 0; step < kStepsPerCall; ++step) {
    if (game.sequence < 0) return begin(game);
    if (game.tree.node(kRoot).visits >= options_.simulations) {
      play(game);
    } else if (simulate(game)) {
      return true;
    }
  }
  return false;
}

bool GuidedSearch::begin(Game& game) {
  if (queue_.empty()) return false;
  game.sequence = queue_.back();
  queue_.pop_back();
  game.played = 0;
  game.path.clear();
  const std::int32_t slot = take_slot();
  game.tree.reset({.slot = slot});
  leaves_.push_back({game.sequence, 0, -1, slot, -1});
  return true;
}

// Selects one path. False if it ended at a finished labeling whose value was already known.
bool GuidedSearch::simulate(Game& game) {
  Tree<State>& tree = game.tree;
  game.path.clear();
  NodeId id = kRoot;
  while (tree.node(id).count > 0) {
    const EdgeId edge = tree.select(id, options_.exploration);
    game.path.push_back({id, edge});
    if (tree.child(edge) == kNoNode) {
      const std::int32_t slot = take_slot();
      tree.add_child(edge, {.slot = slot});
      leaves_.push_back({game.sequence, game.played + static_cast<std::int64_t>(game.path.size()),
                         tree.move(edge), slot, tree.node(id).payload.slot});
      return true;
    }
    id = tree.child(edge);
  }
  tree.backpropagate(game.path, tree.node(id).payload.value);
  return false;
}

void GuidedSearch::backpropagate(std::span<const double> policy, std::span<const double> value) {
  check(policy, value);
  for (std::size_t k = 0; k < leaves_.size(); ++k) {
    Game& game = games_[waiting_[k]];
    const NodeId id = game.path.empty() ? kRoot : game.tree.child(game.path.back().edge);
    game.tree.node(id).payload.value = value[k];
    expand(game, id, leaves_[k], &policy[k * labels()]);
    game.tree.backpropagate(game.path, value[k]);
  }
  leaves_.clear();
  waiting_.clear();
}

void GuidedSearch::check(std::span<const double> policy, std::span<const double> value) const {
  const std::size_t count = labels();
  if (value.size() != leaves_.size() || policy.size() != leaves_.size() * count) {
    throw InputError(text("the evaluator must give ", count,
                          " probabilities and one value for each of ", leaves_.size(), " leaves"));
  }
  const auto unit = [](double number) { return number >= 0 && number <= 1; };
  for (std::size_t k = 0; k < leaves_.size(); ++k) {
    const Leaf& leaf = leaves_[k];
    const auto refuse = [&](const std::string& what, double number, const char* mend) {
      throw InputError(text("sequence ", leaf.sequence, ", position ", leaf.position,
                            ": the evaluator's ", what, " is ", number, "; give ", mend));
    };
    if (!unit(value[k])) refuse("value", value[k], "a number from 0 to 1");
    if (leaf.position == length(leaf.sequence)) continue;
    for (std::size_t label = 0; label < count; ++label) {
      const double weight = policy[k * count + label];
      if (!unit(weight)) refuse(text("policy for label ", label), weight, "probabilities");
    }
  }
}

void GuidedSearch::expand(Game& game, NodeId id, const Leaf& leaf, const double* policy) {
  const std::int64_t left = length(leaf.sequence) - leaf.position;
  if (left == 0) return;
  legal_.list(static_cast<int>(leaf.label), left - 1, moves_);
  double total = 0;
  for (const int label : moves_) total += policy[label];
  // At a node with no visits every bonus is 0. That tie goes to the first edge, so the policy's
  // favourite is put there.
  const auto favourite = std::ranges::max_element(moves_, {}, [&](int at) { return policy[at]; });
  std::rotate(moves_.begin(), favourite, favourite + 1);
  game.tree.reserve(id, moves_.size());
  for (const int label : moves_) {
    game.tree.add_edge(id, label, total > 0 ? policy[label] / total : 1.0 / moves_.size());
  }
}

EdgeId GuidedSearch::choose(const Game& game) const {
  const Tree<State>& tree = game.tree;
  const auto& root = tree.node(kRoot);
  EdgeId chosen = root.first;
  if (!draws_.empty()) {
    double left = std::floor(draws_[offsets_[game.sequence] + game.played] * root.visits);
    while (left >= tree.visits(chosen)) left -= tree.visits(chosen++);
    return chosen;
  }
  const auto rank = [&](EdgeId edge) { return std::pair(tree.visits(edge), tree.value(edge)); };
  for (EdgeId edge = root.first + 1; edge < root.first + root.count; ++edge) {
    if (rank(edge) > rank(chosen)) chosen = edge;
  }
  return chosen;
}

void GuidedSearch::play(Game& game) {
  Tree<State>& tree = game.tree;
  const auto& root = tree.node(kRoot);
  const std::int64_t square = offsets_[game.sequence] + game.played;
  for (EdgeId edge = root.first; edge < root.first + root.count; ++edge) {
    record_.visits[square * labels() + tree.move(edge)] =
        static_cast<std::int32_t>(tree.visits(edge));
  }
  const EdgeId chosen = choose(game);
  record_.labels[square] = static_cast<std::int32_t>(tree.move(chosen));
  record_.values[square] = tree.node(tree.child(chosen)).payload.value;

  // Free every slot of this tree, then take back those of the subtree that stays.
  const auto freed = static_cast<std::ptrdiff_t>(free_slots_.size());
  for (NodeId id = 0; id < tree.size(); ++id) free_slots_.push_back(tree.node(id).payload.slot);
  if (++game.played == length(game.sequence)) {
    game.sequence = -1;
    --unfinished_;
    return;
  }
  tree.play(tree.child(chosen));
  for (NodeId id = 0; id < tree.size(); ++id) kept_[tree.node(id).payload.slot] = 1;
  const auto stays = [&](std::int32_t slot) { return std::exchange(kept_[slot], 0) != 0; };
  free_slots_.erase(std::remove_if(free_slots_.begin() + freed, free_slots_.end(), stays),
                    free_slots_.end());
}

std::int32_t GuidedSearch::take_slot() {
  if (free_slots_.empty()) {
    kept_.push_back(0);
    return static_cast<std::int32_t>(kept_.size() - 1);
  }
  const std::int32_t slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

}  // namespace gugo
