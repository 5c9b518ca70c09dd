#include "solvers/transport.hpp"

#include <algorithm>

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
  distance_.assign(bins_ + 1, kInfinity);
  done_.assign(bins_ + 1, 0);
  distance_[source] = 0;
  int node = source;
  while (surplus_[node] >= 0) {
    done_[node] = 1;
    leave(node, distance_[node]);
    double least = kInfinity;
    for (int other = 0; other <= bins_; ++other) {
      if (done_[other] != 0 || distance_[other] > least) continue;
      if (distance_[other] == least && surplus_[other] >= 0) continue;
      least = distance_[other];
      node = other;
    }
    if (least == kInfinity) return false;
  }
  for (int other = 0; other <= bins_; ++other) {
    if (done_[other] != 0) potential_[other] -= distance_[node] - distance_[other];
  }
  --surplus_[source];
  ++surplus_[node];
  for (; node != source; node = arrival_[node].from) {
    const auto [from, square] = arrival_[node];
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

inline void Transport::reach(int node, double distance, Arrival arrival) {
  if (distance >= distance_[node] || done_[node] != 0) return;
  distance_[node] = distance;
  arrival_[node] = arrival;
}

void Transport::leave(int node, double distance) {
  if (node == bins_) {
    for (int bin = 0; bin < bins_; ++bin) {
      reach(bin, distance + (marginal(bin, passed_[bin]) - price(bin)), {node, -1});
    }
    return;
  }
  reach(bins_, distance + (price(node) - marginal(node, passed_[node] + 1)), {node, -1});
  for (int square = 0; square < std::ssize(bin_of_); ++square) {
    if (bin_of_[square] != node) continue;
    const double* row = &gains_[static_cast<std::size_t>(square) * bins_];
    const double held = distance + (row[node] + potential_[node]);
    for (int bin = 0; bin < bins_; ++bin) {
      reach(bin, held - (row[bin] + potential_[bin]), {node, square});
    }
  }
}

}  // namespace gugo
