// The forward pass of LatticeSums, as a policy of Lattice::sweep. Only lattice_sums.cpp includes
// it.
#pragma once

#include "kernels/max_plus.hpp"
#include "solvers/lattice_semirings.hpp"
#include "solvers/lattice_sums.hpp"

namespace gugo {

// Writes from_logs(logs - top) with `top` the greatest of them, and returns that, or 0 if all are
// bans. Call it inside `vectorized`.
template <class Ring>
GUGO_INLINE double to_ring(const double* logs, int size, double* out) {
  double top = row_max(logs, size);
  if (top == kBan) top = 0;
  for (int lane = 0; lane < size; lane += kLanes) {
    store(out + lane, Ring::from_logs(load(logs + lane) - splat(top)));
  }
  return top;
}

// The edge into a square, in the ring. Leaves in `top_` what it took off the logs.
template <class Ring>
const double* LatticeSums::table_into(int square) {
  const Board& board = lattice_.board();
  const double* moves = lattice_.moves_into(square);
  if (square == 0) {
    opening_.resize(board.stride);
    top_ = vectorized([&] { return to_ring<Ring>(moves, board.stride, opening_.data()); });
    return opening_.data();
  }
  const std::span logs(moves, board.cell(board.labels));
  const bool same = table_zero_ == Ring::kZero &&
                    ((moves == table_source_ && !priced_) || std::ranges::equal(logs, given_));
  if (!same) {
    given_.resize(logs.size());
    std::ranges::copy(logs, given_.begin());
    table_.resize(logs.size());
    table_zero_ = Ring::kZero;
    table_top_ = vectorized([&] { return to_ring<Ring>(moves, std::ssize(logs), table_.data()); });
  }
  table_source_ = moves;
  top_ = table_top_;
  return table_.data();
}

// A node's value is its mass so far, credit included, over exp(log_total_). Its link is its place
// among all nodes.
template <class Ring>
class LatticeSums::Forward {
 public:
  Forward(LatticeSums& sums, const Thinning& thinning, Deadline& deadline)
      : sums_(sums),
        lattice_(sums.lattice_),
        board_(lattice_.board()),
        deadline_(deadline),
        thinning_(thinning) {
    if (!may_sample()) return;
    guide_key_.assign(lattice_.product().words(), 0);
    if (board_.has_unpriced_states()) guide_rest_ = sums.rest_of(*thinning.legal);
  }

  // Whether it stopped because no node was left.
  bool died_out() const { return died_out_; }

  void enter(int square) {
    square_ = square;
    arrived_ = 0;
    first_arc_ = sums_.arcs_.size();
    sums_.squares_.push_back({size_of(sums_.nodes_), size_of(sums_.fans_)});
    table_ = sums_.table_into<Ring>(square);
    double floor = thinning_.floor;
    if (plays_roulette()) {
      const double guide = sums_.log_total_ + Ring::to_log(guide_mass_) + guide_rest_[square];
      floor = guide - std::log(static_cast<double>(thinning_.width)) - kRounding * std::abs(guide);
    }
    sums_.log_total_ += sums_.top_;
    const double before = sums_.log_total_;
    vectorized([&] {
      sums_.log_total_ += to_ring<Ring>(board_.row(square), board_.stride, sums_.own_.data());
      outlook_ = sums_.own_.data();
      floor_ = Ring::kZero;
      if (lattice_.bound() == kInfinity) return;
      outlook_ = sums_.outlook_.data();
      const double top =
          to_ring<Ring>(lattice_.ahead(square), board_.stride, sums_.outlook_.data());
      floor_ = Ring::from_log(floor - before - top);
    });
  }

  template <class Mask, class Visit>
  void spread(Lattice::Group group, const Mask& mask, const Visit& visit) {
    // A whole square may have `labels` times the nodes of the one before, so a refusal cannot wait.
    if (is_too_large()) return;
    sums_.fans_.push_back({size_of(sums_.members_), size_of(sums_.arcs_)});
    double* const row = sums_.row_.data();
    const int stride = board_.stride;
    for (const Layer::Node& node : group) {
      sums_.members_.push_back(node.link);
      const double* moves = table_ + node.label * stride;
      const Lanes from = splat(node.value);
      const bool first = &node == group.data();
      for (int lane = 0; lane < stride; lane += kLanes) {
        const Lanes mass = Ring::times(from, load(moves + lane));
        store(row + lane, first ? mass : Ring::plus(load(row + lane), mass));
      }
    }
    const auto bound_at = [row, outlook = outlook_](int lane) {
      return Ring::times(load(row + lane), load(outlook + lane));
    };
    least_ = floor_;
    if (plays_roulette()) {
      least_ = Ring::times(floor_, Ring::from_probability(thinning_.random->uniform()));
    }
    if (for_each_above(stride, least_, bound_at, mask, visit) > Ring::kZero) sums_.thinned_ = true;
  }

  void arrive(Lattice::Group /*group*/, int label, double gain, Layer& layer) {
    const double reach = sums_.row_[label];
    if (gain != 0 && gain != last_step_.first)
      last_step_ = {gain, Ring::lifted(Ring::from_log(gain))};
    const double step = gain == 0 ? Ring::kOne : last_step_.second;
    const double bound = Ring::times(Ring::times(reach, outlook_[label]), step);
    double factor = Ring::times(sums_.own_[label], step);
    if (bound <= floor_) {
      sums_.thinned_ = true;
      if (bound <= least_) return;
      factor = Ring::times(factor, Ring::times(floor_, Ring::inverse(bound)));
    }
    const int state = layer.states.intern(label);
    if (state == std::ssize(layer.nodes)) layer.nodes.push_back({Ring::kZero, label, state, 0});
    layer.nodes[state].value = Ring::plus(layer.nodes[state].value, Ring::times(reach, factor));
    sums_.arcs_.push_back({factor, state, label});
    arrived_ = layer.nodes.size();
  }

  bool thin(Layer& layer) {
    std::vector<Layer::Node>& nodes = layer.nodes;
    if (is_too_large()) return false;
    died_out_ = nodes.empty();
    if (died_out_) return false;
    int guide = 0;
    if (!may_sample()) {
      if (deadline_.expired()) return false;
    } else {
      const int label = (*thinning_.legal)[square_];
      lattice_.product().advance(guide_key_.data(), label);
      layer.states.draft(guide_key_.data());
      guide = layer.states.find(label);
      if (guide < 0) return false;
      if (deadline_.expired()) thinning_.width = std::min(thinning_.width, kLeastWidth);
      if (nodes.size() > thinning_.width + 1) guide = sample(nodes, guide);
    }
    keep(nodes);
    guide_mass_ = nodes[guide].value;
    return true;
  }

  // What is left of a sample's width once time is up.
  static constexpr std::size_t kLeastWidth = 8;
  // Nodes and arcs on all squares together: some 600 MB.
  static constexpr std::size_t kMostStored = std::size_t{1} << 25;

 private:
  // The share of a sum that its rounding may reach.
  static constexpr double kRounding = 1e-12;

  // Automata may have far more states than are worth a step. So an arc whose bound is under the
  // floor, a `width`th of what the legal labeling's node will truly come to, is kept only with the
  // chance bound / floor, and is then raised to the floor. That too leaves every sum unbiased.
  bool plays_roulette() const { return may_sample() && !guide_rest_.empty(); }
  bool may_sample() const { return !std::is_same_v<Ring, InMaxima> && thinning_.legal != nullptr; }

  // Only a pass that may not sample refuses.
  bool is_too_large() const {
    return !may_sample() &&
           (arrived_ > thinning_.width || sums_.nodes_.size() + sums_.arcs_.size() > kMostStored);
  }

  static int size_of(const auto& items) { return static_cast<int>(items.size()); }

  // Keeps each node with the chance min(1, bound / level), and raises it to the level. One draw
  // serves all (systematic sampling), and nodes with common ancestors lie together, so that those
  // keep almost exactly their mass. Returns the guide's new place.
  int sample(std::vector<Layer::Node>& nodes, int guide) {
    sums_.thinned_ = true;
    double* after = sums_.outlook_.data();
    vectorized([&] { return to_ring<Ring>(lattice_.after(square_), board_.stride, after); });
    const auto bound_of = [&](const Layer::Node& node) {
      return Ring::lifted(Ring::times(node.value, after[node.label]));
    };
    // About `width` nodes are kept at the level which that many pass with bound / a uniform draw.
    raises_.clear();
    for (const Layer::Node& node : nodes) {
      const double draw = Ring::from_probability(thinning_.random->uniform());
      raises_.push_back(Ring::times(bound_of(node), Ring::inverse(draw)));
    }
    const auto cut = raises_.begin() + thinning_.width;
    std::ranges::nth_element(raises_, cut, std::greater<>());
    const double level = *cut;
    double carried = thinning_.random->uniform();
    for (const Layer::Node& node : nodes) {
      const double chance = Ring::times(bound_of(node), Ring::inverse(level));
      double& raise = raises_[node.state] = Ring::kOne;
      if (chance >= Ring::kOne || node.state == guide) continue;
      carried += Ring::to_probability(chance);
      raise = carried >= 1 ? Ring::inverse(chance) : Ring::kZero;
      if (carried >= 1) carried -= 1;
    }
    places_.resize(nodes.size());
    int kept = 0;
    for (Layer::Node node : nodes) {
      if (raises_[node.state] == Ring::kZero) continue;
      node.value = Ring::times(node.value, raises_[node.state]);
      nodes[places_[node.state] = kept++] = node;
    }
    nodes.resize(kept);
    drop_arcs();
    return places_[guide];
  }

  void drop_arcs() {
    std::vector<Arc>& arcs = sums_.arcs_;
    std::vector<Fan>& fans = sums_.fans_;
    int kept = static_cast<int>(first_arc_);
    for (int fan = sums_.squares_.back().first_fan; fan < size_of(fans); ++fan) {
      const int end = fan + 1 < size_of(fans) ? fans[fan + 1].first_arc : size_of(arcs);
      for (int at = std::exchange(fans[fan].first_arc, kept); at < end; ++at) {
        const Arc arc = arcs[at];
        if (raises_[arc.node] == Ring::kZero) continue;
        arcs[kept++] = {Ring::times(arc.factor, raises_[arc.node]), places_[arc.node], arc.label};
      }
    }
    arcs.resize(kept);
  }

  // Scales the square's nodes to a total of one, and stores them.
  void keep(std::vector<Layer::Node>& nodes) {
    double total = Ring::kZero;
    for (const Layer::Node& node : nodes) total = Ring::plus(total, node.value);
    const double scale = Ring::inverse(total);
    sums_.log_total_ += Ring::to_log(total);
    const int first = size_of(sums_.nodes_);
    for (Arc& arc : std::span(sums_.arcs_).subspan(first_arc_)) {
      arc.factor = Ring::times(arc.factor, scale);
      arc.node += first;
    }
    for (Layer::Node& node : nodes) {
      node.value = Ring::lifted(Ring::times(node.value, scale));
      node.link = size_of(sums_.nodes_);
      sums_.nodes_.push_back({node.value, Ring::kOne, node.label});
    }
    sums_.squares_.back().scale = scale;
  }

  LatticeSums& sums_;
  Lattice& lattice_;
  const Board& board_;
  Deadline& deadline_;
  Thinning thinning_;
  int square_ = 0;
  std::size_t first_arc_ = 0;  // into the entered square
  std::size_t arrived_ = 0;    // its nodes so far
  const double* table_ = nullptr;
  const double* outlook_ = nullptr;  // times a label's mass, its bound; or just its own score
  double floor_ = 0;                 // on that product
  std::pair<double, double> last_step_{0, Ring::kOne};  // as a log and in the ring: most repeat
  bool died_out_ = false;
  double least_ = 0;  // the floor, times the entered group's draw
  std::vector<Word> guide_key_;
  std::vector<double> guide_rest_;  // see `rest_of`
  double guide_mass_ = Ring::kOne;
  std::vector<double> raises_;  // by state; the ring's zero if it is left out
  std::vector<int> places_;
};

}  // namespace gugo
