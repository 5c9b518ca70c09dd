#include "inference/likelihood.hpp"

#include <cmath>

#include "support/errors.hpp"

namespace gugo {
namespace {

constexpr double kNoExactMethod = std::numeric_limits<double>::quiet_NaN();

template <class T>
bool gold_allows(const Example<T>& example, int row, int labels, int label) {
  if (example.gold == nullptr)
    return example.allowed[static_cast<std::size_t>(row) * labels + label];
  return example.gold[row] == label || example.gold[row] == kUnknownLabel;
}

}  // namespace

// Returns whether gold is one labeling, which it leaves in `gold_`.
template <class T>
bool Likelihood::read_gold(const Board& board, const Example<T>& example) {
  row_of_.clear();
  gold_.clear();
  for (int row = 0; row < example.rows; ++row) {
    if (example.mask != nullptr && !example.mask[row]) continue;
    row_of_.push_back(row);
    if (example.gold == nullptr || example.gold[row] == kUnknownLabel) continue;
    if (example.gold[row] < 0 || example.gold[row] >= board.labels) {
      throw InputError(text("tags[", row, "] is ", example.gold[row], "; give a tag from 0 to ",
                            board.labels - 1, ", or ", kUnknownLabel, " for an unknown one"));
    }
    gold_.push_back(static_cast<int>(example.gold[row]));
  }
  return gold_.size() == row_of_.size();
}

// Adds sign times the expected counts on a chain, and returns its log Z.
template <class T>
double Likelihood::add_chain(const Board& board, const Example<T>& example, T sign,
                             Deadline& deadline) {
  auto& chain = std::get<BoardSum<T>>(chains_);
  chain.load(board);
  const double log_partition = chain.run_scaled(deadline);
  if (example.scores == nullptr || !std::isfinite(log_partition)) return log_partition;
  vectorized([&] {
    for (int at = 0; at < board.squares; ++at) {
      chain.add_probabilities(
          at, sign, example.scores + static_cast<std::size_t>(row_of_[at]) * board.labels);
    }
  });
  chain.add_pairs(0, board.squares - 1, sign, example.tables);
  return log_partition;
}

template <class T>
double Likelihood::run(Board& board, const Example<T>& example, Inference& inference,
                       const Inference::FindLegal& find_legal, const Options& options,
                       Deadline& deadline) {
  const std::size_t count = board.labels;
  const bool whole = read_gold(board, example);
  double given = whole ? board.score(gold_) : 0;
  if (given == kBan) return kBan;
  const auto scores = [&](int square) { return example.scores + row_of_[square] * count; };

  const auto add_expected = [&](T sign) {
    if (board.is_chain()) {
      // Where that is in doubt, doubles take over, and after them logarithms.
      const double log_partition = add_chain(board, example, sign, deadline);
      if (std::isfinite(log_partition)) return log_partition;
    }
    labels_.resize(board.squares * count);
    pairs_.assign(count * count, 0.0);
    Posterior posterior{labels_.data(), example.scores != nullptr ? pairs_.data() : nullptr};
    const auto gold_or_any = [&] { return whole ? std::span<const int>(gold_) : find_legal(); };
    if (!inference.exact(board, std::cref(gold_or_any), options, deadline, posterior))
      return kNoExactMethod;
    if (example.scores == nullptr || posterior.log_partition == kBan)
      return posterior.log_partition;
    const auto add = [&](const double* from, std::size_t size, T* to) {
      for (std::size_t k = 0; k < size; ++k) to[k] += sign * static_cast<T>(from[k]);
    };
    for (int at = 0; at < board.squares; ++at) add(&labels_[at * count], count, scores(at));
    add(pairs_.data(), pairs_.size(), example.tables);
    return posterior.log_partition;
  };

  const double all = add_expected(-1);
  if (!std::isfinite(all)) return all;
  if (!whole) {
    for (int at = 0; at < board.squares; ++at) {
      for (int label = 0; label < board.labels; ++label) {
        if (!gold_allows(example, row_of_[at], board.labels, label)) board.row(at)[label] = kBan;
      }
    }
    given = add_expected(1);
  }
  if (example.scores != nullptr) {
    for (int at = 0; whole && at < board.squares; ++at) {
      scores(at)[gold_[at]] += 1;
      if (at > 0) example.tables[gold_[at - 1] * count + gold_[at]] += 1;
    }
    std::copy_n(scores(0), count, example.tables + count * count);
    std::copy_n(scores(board.squares - 1), count, example.tables + (count + 1) * count);
  }
  // Rounding must not leave a probability above 1.
  return given > all ? 0 : given - all;
}

template double Likelihood::run(Board&, const Example<float>&, Inference&,
                                const Inference::FindLegal&, const Options&, Deadline&);
template double Likelihood::run(Board&, const Example<double>&, Inference&,
                                const Inference::FindLegal&, const Options&, Deadline&);

}  // namespace gugo
