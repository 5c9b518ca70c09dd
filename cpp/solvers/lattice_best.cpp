#include "solvers/lattice_best.hpp"

namespace gugo {
namespace {

// Fewer steps than this (8 MB) are not worth the passes that free them.
constexpr std::size_t kFewestStepsToForget = std::size_t{1} << 20;

}  // namespace

void BestPaths::enter(int square) {
  static constexpr double kNothing = 0;
  after_ = square > 0 ? lattice_->after(square - 1) : &kNothing;
  moves_ = lattice_->moves_into(square);
  ahead_ = lattice_->ahead(square);
  floor_ = cutoff_;
  next_raise_ = 2 * width_;
}

template <class Mask, class Visit>
void BestPaths::spread(Lattice::Group group, const Mask& mask, const Visit& visit) {
  double* const row = row_.data();
  const int stride = stride_;
  for (const Layer::Node& node : group) {
    const Lanes from = splat(node.value - after_[node.label]);
    const double* moves = moves_ + node.label * stride;
    const bool first = &node == group.data();
    for (int lane = 0; lane < stride; lane += kLanes) {
      const Lanes value = from + load(moves + lane);
      store(row + lane, first ? value : greater(value, load(row + lane)));
    }
  }
  const double* const ahead = ahead_;
  const bool screens = !lattice_->has_spans();
  const double rest = for_each_above(
      stride, screens ? floor_ : kBan,
      [=](int lane) { return load(row + lane) + load(ahead + lane); }, mask,
      [&](int label) {
        if (row[label] + ahead[label] > floor_ || !screens) return visit(label);
        dropped_ = std::max(dropped_, row[label] + ahead[label]);
      });
  dropped_ = std::max(dropped_, rest);
}

inline void BestPaths::arrive(Lattice::Group group, int label, double gain, Layer& layer) {
  const double onward = ahead_[label] + gain;
  const double value = row_[label] + onward;
  if (value <= floor_) {
    dropped_ = std::max(dropped_, value);
    return;
  }
  const int state = layer.states.intern(label);
  if (paths_ > 1) {
    for (const Layer::Node& node : group) {
      const double own = reach(node, label) + onward;
      if (own > floor_) {
        layer.nodes.push_back({own, label, state, node.link});
      } else {
        dropped_ = std::max(dropped_, own);
      }
    }
    return;
  }
  const bool fresh = state == std::ssize(layer.nodes);
  if (!fresh && value <= layer.nodes[state].value) return;
  const Layer::Node* parent = group.data();
  while (parent != &group.back() && reach(*parent, label) != row_[label]) ++parent;
  (fresh ? layer.nodes.emplace_back() : layer.nodes[state]) = {value, label, state, parent->link};
  if (layer.nodes.size() == next_raise_) raise_floor(layer);
}

// Values only rise as paths merge, so what is behind `width` nodes now would be thinned in the end.
void BestPaths::raise_floor(const Layer& layer) {
  values_.clear();
  for (const Layer::Node& node : layer.nodes) {
    if (node.value >= floor_) values_.push_back(node.value);
  }
  std::ranges::nth_element(values_, values_.begin() + width_ - 1, std::greater<>());
  floor_ = values_[width_ - 1];
  next_raise_ += std::max(width_, next_raise_ / 4);
}

// A path that k others beat on the way into one state is not among the k best.
void BestPaths::keep_best_of_each_state(Layer& layer) {
  std::vector<Layer::Node>& nodes = layer.nodes;
  if (nodes.size() < paths_ + layer.states.size()) return;
  arrivals_.assign(layer.states.size(), 0);
  const auto overfills = [&](const Layer::Node& node) { return ++arrivals_[node.state] > paths_; };
  if (std::ranges::none_of(nodes, overfills)) return;
  std::ranges::sort(nodes, {}, [](const Layer::Node& node) {
    return std::tuple(node.state, -node.value, node.link);
  });
  std::size_t kept = 0;
  for (const Layer::Node& node : nodes) {
    if (kept < paths_ || nodes[kept - paths_].state != node.state) nodes[kept++] = node;
  }
  nodes.resize(kept);
}

bool BestPaths::thin(Layer& layer) {
  if (deadline_->expired()) dropped_ = kInfinity;
  std::vector<Layer::Node>& nodes = layer.nodes;
  if (nodes.empty() || deadline_->expired()) return false;
  if (paths_ > 1) keep_best_of_each_state(layer);
  if (nodes.size() > width_) {
    const auto cut = nodes.begin() + width_;
    std::ranges::nth_element(nodes, cut, std::greater<>(), &Layer::Node::value);
    dropped_ = std::max(dropped_, cut->value);
    nodes.resize(width_);
  }
  for (Layer::Node& node : nodes) {
    steps_.push_back({node.label, std::exchange(node.link, static_cast<int>(steps_.size()))});
  }
  if (steps_.size() >= next_forgetting_) forget_dead_ends(layer);
  return true;
}

// Paths soon merge when followed back, so on a long board few steps lead to a node that is left.
void BestPaths::forget_dead_ends(Layer& layer) {
  moved_to_.assign(steps_.size(), 0);
  for (const Layer::Node& node : layer.nodes) {
    for (int at = node.link; at != 0 && moved_to_[at] == 0; at = steps_[at].parent)
      moved_to_[at] = 1;
  }
  int kept = 1;
  for (std::size_t at = 1; at < steps_.size(); ++at) {
    if (moved_to_[at] == 0) continue;
    steps_[kept] = {steps_[at].label, moved_to_[steps_[at].parent]};
    moved_to_[at] = kept++;
  }
  steps_.resize(kept);
  for (Layer::Node& node : layer.nodes) node.link = moved_to_[node.link];
  next_forgetting_ = kFewestStepsToForget + 2 * steps_.size();
}

double BestPaths::run(Lattice& lattice, std::size_t width, Ranking& ranking, Deadline& deadline) {
  const Board& board = lattice.board();
  lattice_ = &lattice;
  deadline_ = &deadline;
  width_ = width;
  paths_ = ranking.capacity();
  stride_ = board.stride;
  cutoff_ = ranking.cutoff();
  dropped_ = kBan;
  row_.resize(stride_);
  steps_.assign(1, {});
  next_forgetting_ = kFewestStepsToForget;
  const Layer* last = lattice.sweep(*this, lattice.product().credit(), deadline);
  if (last == nullptr) return dropped_;

  ends_ = last->nodes;
  std::ranges::sort(ends_, {}, [](const auto& node) { return std::pair(-node.value, node.link); });
  ends_.resize(std::min(ends_.size(), paths_));
  labels_.resize(board.squares);
  for (const Layer::Node& end : ends_) {
    for (int square = board.squares - 1, at = end.link; square >= 0; --square) {
      labels_[square] = steps_[at].label;
      at = steps_[at].parent;
    }
    ranking.offer(labels_, lattice.score(labels_));
    if (deadline.spend(4 * labels_.size()) && &end != &ends_.back())
      return std::max(dropped_, end.value);
  }
  return dropped_;
}

}  // namespace gugo
