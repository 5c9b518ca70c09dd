// Sums a PairModel, after cutting the pairs that matter least if it is too wide.
//
// A cut pair's table T(a, b) gives way to a message on each end, m(a) m'(b), and the model p' that
// remains is summed exactly. The first choice of messages is T's row and column at the likeliest
// values, so that the ratio r = T / (m m') differs from 1 only where both ends are unlikely. Choose
// u(a), v(b) >= 1 with u v >= r, and let p+ be p' with every u and v multiplied in. Then
//
//   E'|the product of all r - 1|  <=  Z+ / Z' * the sum over cuts of E+[|r - 1| / (u v)]  =  S,
//
// and no probability under p' is further than S / (1 - S) from the true one. Where no such cuts
// leave the model narrow, more are made and their messages are passed until they settle: belief
// propagation between the exact parts (Choi and Darwiche 2006), which is an estimate.
#pragma once

#include <span>
#include <vector>

#include "inference/junction_tree.hpp"

namespace gugo {

class PairSums {
 public:
  // Aims for an error within `tolerance`, in tables of at most `entries`. Returns false if the
  // model is infeasible or out of range, or time runs out. It holds on to the model.
  bool run(const PairModel& model, double tolerance, std::size_t entries, Deadline& deadline);

  // The rest follow `run`.

  // No probability is further off. It is infinite for an estimate.
  double error() const { return error_; }
  double log_partition() const { return log_partition_; }
  const double* marginal(int variable) const {
    return &tree_.marginals()[model_->starts[variable]];
  }
  bool is_cut(int pair) const { return is_cut_[pair] != 0; }
  const double* joint(int pair) const { return tree_.joint(pair); }
  // No weighting may be of a pair that is cut.
  double expectation(std::span<const JunctionTree::Weighting> weightings);

  // Fills `message` for every pair.
  void find_messages();
  // About how the pair weighs each value of its first end, on side 0, or of its second.
  const double* message(int pair, int side) const { return &messages_[message_at(pair, side)]; }

 private:
  // One row of a cut's term in S, and a bound on it.
  struct Doubt {
    double bound;
    int pair, value;
  };

  std::size_t message_at(int pair, int side) const { return message_starts_[2 * pair + side]; }
  std::span<double> belief(int variable) {
    return std::span(beliefs_).subspan(model_->starts[variable], model_->size(variable));
  }
  void propagate();
  double listen(int pair);
  void send(int pair, double step);
  double dependence(int pair);
  double cut_at_modes(int pair);
  bool keep_from(std::size_t first_kept, double entries, Deadline& deadline);
  void weigh(const std::vector<double>& messages);
  bool sum(Deadline& deadline);
  bool cut_within(double tolerance, double entries, Deadline& deadline);
  double certify(double tolerance, Deadline& deadline);
  bool estimate(double entries, Deadline& deadline);

  const PairModel* model_ = nullptr;
  JunctionTree tree_;
  double error_ = 0, log_partition_ = 0;
  std::vector<std::pair<double, int>> ranked_;  // the pairs, the first to be cut first
  std::vector<int> kept_, cuts_;
  std::vector<std::uint8_t> is_cut_;
  std::vector<double> weights_, beliefs_, cavities_, sent_;  // the first two as the model's weights
  // Each pair's two ends lie side by side in these.
  std::vector<std::size_t> message_starts_;
  std::vector<double> messages_;           // of belief propagation; empty until it has run
  std::vector<double> at_modes_, raises_;  // m and m'; u and v
  std::vector<double> misses_;             // |r - 1| / (u v), as the model's tables
  std::vector<Doubt> doubts_;
  std::vector<double> blames_;  // by pair: what the last certificate found that its cut costs
};

}  // namespace gugo
