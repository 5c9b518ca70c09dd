// Exact sums over variables that are joined in pairs, by bucket elimination (Dechter 1999).
//
// A variable's bucket multiplies every table that it is the first to be eliminated from:
//
//   result(rest) = the sum over x of own(x) * the product of tables(x, rest),
//
// and hands the result to the bucket of the next of `rest` to go. The terms of that sum, divided by
// it, are p(x | rest), so a pass back from the roots gives every marginal. Unlike `Elimination` it
// multiplies probabilities and keeps every table, which makes many small questions cheap.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/deadline.hpp"
#include "support/lists.hpp"

namespace gugo {

// p(x) is proportional to the product of each variable's weight and each pair's.
struct PairModel {
  struct Pair {
    int first, second;
    std::size_t at;  // of its (size(first), size(second)) table
  };

  int variables() const { return static_cast<int>(starts.size()) - 1; }
  int size(int variable) const { return starts[variable + 1] - starts[variable]; }

  std::vector<int> starts{0};  // of each variable's values, in `weights` and the like
  std::vector<double> weights;
  std::vector<Pair> pairs;
  std::vector<double> tables;
};

class JunctionTree {
 public:
  // A function of one variable, or else of a pair that is in the tree.
  struct Weighting {
    int variable, pair;  // one of the two is -1
    const double* table;
  };

  // Orders the variables, with only the pairs in `kept`. Returns false if the tables would have
  // more than `entries` in all. It holds on to the model.
  bool plan(const PairModel& model, std::span<const int> kept, double entries, Deadline& deadline);

  // Sums with these weights in place of the model's. Returns log Z, or -inf if it is out of range;
  // otherwise the calls below may follow.
  double run(std::span<const double> weights, Deadline& deadline);

  // Laid out as the model's weights, and as a pair's table.
  const std::vector<double>& marginals() const { return marginals_; }
  const double* joint(int pair) const { return &joints_[model_->pairs[pair].at]; }

  // The mean of the product of some functions. It sums again only the buckets from theirs up to
  // where they meet, or to where a result is within the share `slack` of being constant.
  double expectation(std::span<const Weighting> weightings, double slack);

 private:
  // Buckets are numbered in the order of elimination.
  struct Bucket {
    int variable;
    int parent;
    int first_neighbour;   // of `rest`, in `rests_`
    std::size_t length;    // of a table over `rest`
    std::size_t rest_at;   // of such a table, in `results_` and `outside_`
    std::size_t joint_at;  // of its (size, length) table in `conditionals_`
    std::size_t as_input;  // its result's place in `inputs_`
  };
  // A table that a bucket reads. The entries over `rest` come in blocks, each with a cell. The
  // entry at (x, k) is x * step + cells[k / block], plus k % block unless the block is `level`.
  struct Input {
    int pair, child;  // one of the two is -1
    std::size_t step, cells_at, block;
    bool level;
  };
  struct Pending {
    int bucket;
    const Input* input;  // null for a function of the bucket's variable
    const double* table;

    bool operator<(const Pending& other) const { return bucket > other.bucket; }
  };

  bool order(double entries, Deadline& deadline);
  std::pair<int, double> cost_of(int variable);
  void lay_out(std::span<const int> kept);
  void add_input(int bucket, int pair, int child, std::span<const int> scope);
  std::span<const int> rest_of(int bucket) const {
    return {rests_.data() + buckets_[bucket].first_neighbour,
            rests_.data() + buckets_[bucket + 1].first_neighbour};
  }
  std::span<const Input> inputs_of(int bucket) const {
    return {inputs_.data() + first_inputs_[bucket], inputs_.data() + first_inputs_[bucket + 1]};
  }
  void multiply(const double* row, std::size_t length, const Input& input, const double* table,
                int value, double* out) const;
  void gather(const double* row, std::size_t length, const Input& input, double* table,
              int value) const;
  double sum_up(std::span<const double> weights, Deadline& deadline);
  void pass_down();
  double expectation_of_pending(double slack);

  const PairModel* model_ = nullptr;
  std::vector<std::vector<int>> neighbours_;  // by variable, while ordering
  std::vector<std::pair<int, double>> costs_;
  std::vector<std::pair<std::pair<int, double>, int>> queue_;
  std::vector<std::uint8_t> marked_;

  std::vector<Bucket> buckets_;  // and one more, where the last one's tables end
  std::vector<int> bucket_of_, rests_;
  Lists<int> pairs_in_, children_;  // by bucket
  std::vector<Input> inputs_;
  std::vector<std::size_t> first_inputs_, input_of_pair_, steps_;
  std::vector<std::uint32_t> cells_;

  std::vector<double> conditionals_, results_, outside_, marginals_, joints_, row_;
  std::vector<Pending> pending_, arrived_;
};

}  // namespace gugo
