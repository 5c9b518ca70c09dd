#include "search/default/priced_beam.hpp"

#include <bit>

#include "support/random.hpp"

namespace gugo {

void PricedBeam::run(const PricedChain& chain, const Prices& prices, std::size_t width,
                     Ranking& ranking, Deadline& deadline) {
  chain_ = &chain;
  prices_ = &prices;
  const Trellis& trellis = chain.trellis();
  const int squares = trellis.board().squares;
  slots_ = trellis.counters.size() + trellis.pairs.size();
  memory_.assign(slots_, 0);
  states_.assign(1, {chain.constant(), 0, -1, 0});
  std::size_t first = 0;
  for (int square = 0; square < squares; ++square) {
    opening_.clear();
    closing_.clear();
    for (int id = 0; const Trellis::Pair& pair : trellis.pairs) {
      if (pair.first == square) opening_.push_back(id);
      if (pair.second == square) closing_.push_back(id);
      ++id;
    }
    const std::size_t end = states_.size();
    extend(square, first, ranking.cutoff());
    const std::size_t work = (end - first) * (trellis.layers[square].size + slots_);
    if (candidates_.empty() || deadline.spend(4 * work + 32 * candidates_.size())) return;
    keep_best(square, first, width);
    first = end;
  }
  labels_.resize(squares);
  for (; first < states_.size() && states_[first].value > ranking.cutoff(); ++first) {
    int at = static_cast<int>(first);
    for (int square = squares - 1; square >= 0; --square, at = states_[at].parent) {
      labels_[square] = trellis.label_of[trellis.layers[square].at + states_[at].choice];
    }
    ranking.offer(labels_, trellis.board().score(labels_));
  }
}

// Calls visit(id) for each counter that the choice adds one to.
template <class Visit>
void PricedBeam::for_each_counter(int square, const State& from, int choice,
                                  const Visit& visit) const {
  const Trellis& trellis = chain_->trellis();
  const int label = trellis.label_of[trellis.layers[square].at + choice];
  const int before = trellis.label_of[trellis.layers[std::max(square - 1, 0)].at + from.choice];
  for (const int id : trellis.counters_of(label)) {
    if (trellis.counters[id].term.counts(square, before, label)) visit(id);
  }
}

// Lists the successors above `floor` of the states from `first` on.
void PricedBeam::extend(int square, std::size_t first, double floor) {
  const Trellis& trellis = chain_->trellis();
  const Trellis::Layer& layer = trellis.layers[square];
  const double* scores = &chain_->scores()[layer.at];
  const double* after = &chain_->after()[layer.at];
  candidates_.clear();
  for (std::size_t at = first; at < states_.size(); ++at) {
    const State& from = states_[at];
    const int* memory = memory_.data() + (at - first) * slots_;
    double base = from.value;
    const double* moves = nullptr;
    if (square > 0) {
      base -= chain_->after()[trellis.layers[square - 1].at + from.choice];
      moves =
          &trellis.tables[layer.table + static_cast<std::size_t>(from.choice) * padded(layer.size)];
    }
    for (int choice = 0; choice < layer.size; ++choice) {
      const double move = moves != nullptr ? moves[choice] : 0;
      State next{base + move + scores[choice] + after[choice], from.hash, static_cast<int>(at),
                 choice};
      if (next.value <= floor) continue;
      for_each_counter(square, from, choice, [&](int id) {
        next.value -= chain_->count_loss(*prices_, id, memory[id] + 1) -
                      chain_->count_loss(*prices_, id, memory[id]);
        next.hash += Random(id).next();
      });
      for (const int id : closing_) {
        next.value -= chain_->pair_loss(*prices_, id, memory[trellis.counters.size() + id], choice);
      }
      if (next.value > floor) candidates_.push_back(next);
    }
  }
}

// Appends the best distinct candidates to the states, best first.
void PricedBeam::keep_best(int square, std::size_t first, std::size_t width) {
  // A total order, so that every standard library keeps the same states.
  const auto is_better = [](const State& left, const State& right) {
    if (left.value != right.value) return left.value > right.value;
    return std::pair(left.parent, left.choice) < std::pair(right.parent, right.choice);
  };
  // Up to half of the best may be merged away.
  const auto last = candidates_.begin() + std::min(candidates_.size(), 2 * width);
  std::nth_element(candidates_.begin(), last, candidates_.end(), is_better);
  std::sort(candidates_.begin(), last, is_better);

  const std::size_t counters = chain_->trellis().counters.size();
  const std::size_t end = states_.size();
  seen_.assign(std::bit_ceil(8 * width), 0);
  next_memory_.resize(width * slots_);
  for (auto next = candidates_.begin(); next != last && states_.size() - end < width; ++next) {
    const std::uint64_t key = Random(next->hash + next->choice).next();
    if (std::exchange(seen_[key & (seen_.size() - 1)], key) == key) continue;
    int* memory = next_memory_.data() + (states_.size() - end) * slots_;
    std::copy_n(memory_.data() + (next->parent - first) * slots_, slots_, memory);
    for_each_counter(square, states_[next->parent], next->choice, [&](int id) { ++memory[id]; });
    for (const int id : opening_) memory[counters + id] = next->choice;
    states_.push_back(*next);
  }
  std::swap(memory_, next_memory_);
}

}  // namespace gugo
