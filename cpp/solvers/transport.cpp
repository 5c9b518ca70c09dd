#include "solvers/transport.hpp"

#include <algorithm>

#include "kernels/lanes.hpp"

namespace gugo {

Transport::Outcome Transport::solve(std::span<const double> gains, std::span<const Quota> quotas,
                                    Deadline& deadline) {
  gains_ = gains;
  quotas_ = quotas;
  bins_ = static_cast<int>(quotas.size());
  bin_of_.resize(gains.size() / bins_);
  surplus_.assign(bins_ + 1, 0);
  for (std::size_t square = 0; square < bin_of_.size(); ++square) {
    const std::span<const double> row = gains.subspan(square * bins_, bins_);
    bin_of_[square] = static_cast<int>(std::ranges::max_element(row) - row.begin());
    if (row[bin_of_[square]] == kBan) return Outcome::kInfeasible;
    ++surplus_[bin_of_[square]];
  }
  passed_.resize(bins_);
  for (int bin = 0; bin < bins_; ++bin) {
    const Quota& quota = quotas[bin];
    passed_[bin] = std::min(std::max(surplus_[bin], quota.at_least), quota.at_most);
    surplus_[bin] -= passed_[bin];
    surplus_[bins_] -= surplus_[bin];
  }
  potential_.assign(bins_ + 1, 0);
  arrival_.resize(bins_ + 1);
  for (int source = 0; source <= bins_; ++source) {
    while (surplus_[source] > 0) {
      if (!move_one(source)) return Outcome::kInfeasible;
      if (deadline.spend(gains.size() / 2)) return Outcome::kLate;
    }
  }
  return Outcome::kSolved;
}

double Transport::marginal(int bin, std::int64_t unit) const {
  const Quota& quota = quotas_[bin];
  if (unit <= quota.at_least) return -quota.weight;
  return unit > quota.at_most ? quota.weight : 0;
}

// Dijkstra's search for the nearest node that is short of a square. Returns false if there is none.
bool Transport::move_one(int source) {
  waiting_.assign(bins_ + 1, kInfinity);
  closed_.assign(bins_ + 1, 0);
  done_.clear();
  int node = source;
  double distance = 0;
  while (surplus_[node] >= 0) {
    done_.emplace_back(node, distance);
    waiting_[node] = closed_[node] = kInfinity;
    leave(node, distance);
    distance = kInfinity;
    for (const double other : waiting_) distance = std::min(distance, other);
    if (distance == kInfinity) return false;
    // Of those that tie, one that is short ends the search.
    for (int other = 0, first = 1; other <= bins_; ++other) {
      if (waiting_[other] == distance && (std::exchange(first, 0) != 0 || surplus_[other] < 0))
        node = other;
    }
  }
  for (const auto& [other, own] : done_) potential_[other] -= distance - own;
  --surplus_[source];
  ++surplus_[node];
  for (int from = 0; node != source; node = from) {
    const auto square = static_cast<int>(arrival_[node]);
    from = square >= 0 ? bin_of_[square] : -1 - square;
    if (node == bins_) {
      ++passed_[from];
    } else if (from == bins_) {
      --passed_[node];
    } else {
      bin_of_[square] = node;
    }
  }
  return true;
}

inline void Transport::reach(int node, double distance, int from) {
  if (distance + closed_[node] >= waiting_[node]) return;
  waiting_[node] = distance;
  arrival_[node] = -1 - from;
}

void Transport::leave(int node, double distance) {
  if (node == bins_) {
    for (int bin = 0; bin < bins_; ++bin) {
      reach(bin, distance + (marginal(bin, passed_[bin]) - price(bin)), node);
    }
    return;
  }
  reach(bins_, distance + (price(node) - marginal(node, passed_[node] + 1)), node);
  for (int square = 0; square < std::ssize(bin_of_); ++square) {
    if (bin_of_[square] != node) continue;
    const double* row = &gains_[static_cast<std::size_t>(square) * bins_];
    const double held = distance + (row[node] + potential_[node]);
    // With no branch, this runs in vector lanes.
    vectorized([=, bins = bins_, potential = potential_.data(), closed = closed_.data(),
                waiting = waiting_.data(), arrival = arrival_.data()] {
      for (int bin = 0; bin < bins; ++bin) {
        const double own = held - (row[bin] + potential[bin]) + closed[bin];
        const double known = waiting[bin];
        const std::int64_t before = arrival[bin];
        waiting[bin] = own < known ? own : known;
        arrival[bin] = own < known ? square : before;
      }
    });
  }
}

}  // namespace gugo
