#include "inference/weak_edges.hpp"

#include <cmath>
#include <numeric>

#include "solvers/chain_sum.hpp"

namespace gugo {
namespace {

// News crosses one cut edge a pass, so these show the dependence within a span of usual length.
constexpr int kMeasuringPasses = 4;
constexpr int kMostPasses = 30;
// Passes end once no probability moves by more than this, a tenth of the error that is promised.
constexpr double kSettled = 0.005;
// Edges whose ends depend less on each other are always cut, as a total variation distance.
constexpr double kNegligibleDependence = 0.002;
// A region is summed many times, so its tables may only be this many times its terms, plus a few.
constexpr std::size_t kEntriesPerTermEntry = 30;
constexpr std::size_t kSpareEntries = std::size_t{1} << 16;

class CutChain {
 public:
  CutChain(const Board& board, const LabelSequence& legal, const std::vector<bool>& wide,
           std::size_t entries, RegionSums& sums, Deadline& deadline)
      : board_(board),
        legal_(legal),
        wide_(wide),
        entries_(entries),
        sums_(sums),
        deadline_(deadline),
        cut_board_(board),
        rows_(static_cast<std::size_t>(board.squares) * board.labels) {
    blank_.reset(board.labels);
    cut_board_.blank_edge = &blank_;
    for (int edge = 0; edge + 1 < board.squares; ++edge) {
      if (board.edges[edge] == board.blank_edge) {
        cut_board_.edges[edge] = &blank_;
      } else if (wide[edge] && wide[edge + 1]) {
        cuts_.push_back({edge});
      }
    }
    messages_.assign(2 * cuts_.size() * board.labels, 1.0);
  }

  bool run(Posterior& posterior) {
    Posterior rows_only{rows_.data()};
    for (int pass = 0; pass < kMeasuringPasses; ++pass) {
      if (!sum(rows_only)) return false;
      send(1);
    }
    std::ranges::copy(rows_, posterior.labels);
    if (!mend_strong_edges()) return false;
    for (int pass = 0; pass < kMostPasses; ++pass) {
      if (!sum(rows_only)) return false;
      double moved = 0;
      for (std::size_t cell = 0; cell < rows_.size(); ++cell) {
        moved = std::max(moved, std::abs(rows_[cell] - posterior.labels[cell]));
      }
      std::ranges::copy(rows_, posterior.labels);
      if (pass > 0 && moved < kSettled) return posterior.events == nullptr || sum(posterior);
      // Messages that still move after a few passes may be swinging, which half steps calm.
      send(pass < kMeasuringPasses ? 1 : 0.5);
    }
    return false;
  }

 private:
  struct Cut {
    int edge;
    bool holds = true;  // or else the edge is back
    // The most that any pass found: a tight loop drives its squares to certainty, which hides it.
    double dependence = 0;
  };

  // Side 0 is the square before the edge, and side 1 the one after it.
  double* message(std::size_t cut, int side) {
    return &messages_[(2 * cut + side) * board_.labels];
  }

  std::span<const Group> lay(Posterior& posterior) {
    copy_scores(board_.unary, cut_board_.unary);
    for (std::size_t id = 0; id < cuts_.size(); ++id) {
      const Cut& cut = cuts_[id];
      cut_board_.edges[cut.edge] = cut.holds ? &blank_ : board_.edges[cut.edge];
      for (int side = 0; cut.holds && side < 2; ++side) {
        double* row = cut_board_.row(cut.edge + side);
        for (int label = 0; label < board_.labels; ++label)
          row[label] += std::log(message(id, side)[label]);
      }
    }
    return sums_.begin(cut_board_, legal_, posterior);
  }

  bool fits(const Region& region) {
    const bool is_wide = wide_[region.variables[0].square];
    const std::size_t most = kEntriesPerTermEntry * region.cost + kSpareEntries;
    return sums_.fits(region, is_wide ? std::min(most, entries_) : entries_ + most, deadline_);
  }

  bool sum(Posterior& posterior) {
    for (const Group& group : lay(posterior)) {
      const Region* region = sums_.build(group, deadline_);
      if (region == nullptr || !fits(*region) || !sums_.sum(*region, deadline_)) return false;
    }
    sums_.finish();
    return true;
  }

  // Moves each message by `step` of the way to its new value, and measures the edge's dependence.
  void send(double step) {
    const int count = board_.labels;
    const std::size_t stride = board_.stride;
    std::vector<double> cavities(2 * count), sent(2 * count);
    const PairTable* scaled_for = nullptr;
    for (std::size_t id = 0; id < cuts_.size(); ++id) {
      Cut& cut = cuts_[id];
      if (!cut.holds) continue;
      if (std::exchange(scaled_for, board_.edges[cut.edge]) != board_.edges[cut.edge]) {
        edge_.set(scaled_for->row(), count, board_.stride);
      }
      double* const held = message(id, 0);
      const double* rows = &rows_[static_cast<std::size_t>(cut.edge) * count];
      for (int k = 0; k < 2 * count; ++k) cavities[k] = rows[k] > 0 ? rows[k] / held[k] : 0;
      const double* right = &cavities[count];
      for (int k = 0; k < count; ++k) {
        sent[k] = std::inner_product(right, right + count, edge_.rows() + k * stride, 0.0);
        sent[count + k] =
            std::inner_product(right - count, right, edge_.columns() + k * stride, 0.0);
      }
      const double total = std::inner_product(right - count, right, sent.data(), 0.0);
      double dependence = total > 0 ? 0 : 1;
      for (int a = 0; total > 0 && a < count; ++a) {
        for (int b = 0; b < count; ++b) {
          const double apart = sent[a] * sent[count + b] / total;
          const double pair = cavities[a] / total * right[b];
          dependence += pair * std::abs(edge_.rows()[a * stride + b] - apart) / 2;
        }
      }
      cut.dependence = std::max(cut.dependence, dependence);
      for (int side = 0; side < 2; ++side) {
        const double* fresh = &sent[side * count];
        double* old = held + side * count;
        const double top = *std::max_element(fresh, fresh + count);
        for (int k = 0; top > 0 && k < count; ++k) {
          // Cavities divide by a message, so a tiny one is 0; but `legal` must stay legal.
          constexpr double kTinyMessage = 1e-100;
          const double next =
              fresh[k] / top < kTinyMessage ? 0 : old[k] + step * (fresh[k] / top - old[k]);
          old[k] = k == legal_[cut.edge + side] ? std::max(next, kTinyMessage) : next;
        }
      }
      deadline_.spend(std::size_t{6} * count * count);
    }
  }

  // Puts back all but the negligible edges, and cuts ever stronger ones in regions that are wide.
  bool mend_strong_edges() {
    std::vector<bool> crowded = wide_;
    Posterior unused{rows_.data()};
    for (double weak = kNegligibleDependence; !deadline_.expired(); weak *= 2) {
      for (Cut& cut : cuts_) {
        if (crowded[cut.edge] && crowded[cut.edge + 1]) cut.holds = !(cut.dependence > weak);
      }
      if (weak > 1) return true;
      bool narrow = true;
      for (const Group& group : lay(unused)) {
        if (!crowded[group.squares[0]]) continue;
        const Region* region = sums_.build(group, deadline_);
        const bool still = region == nullptr || !fits(*region);
        for (const int square : group.squares) crowded[square] = still;
        narrow = narrow && !still;
      }
      if (narrow) return true;
    }
    return false;
  }

  const Board& board_;
  const LabelSequence& legal_;
  const std::vector<bool>& wide_;
  std::size_t entries_;
  RegionSums& sums_;
  Deadline& deadline_;
  PairTable blank_;
  Board cut_board_;
  std::vector<Cut> cuts_;
  std::vector<double> messages_;  // (cuts, 2, labels), as probabilities up to 1
  std::vector<double> rows_;      // the latest marginals
  ScaledTable<double> edge_;
};

}  // namespace

bool sum_across_weak_edges(const Board& board, const LabelSequence& legal,
                           const std::vector<bool>& wide, std::size_t entries, RegionSums& sums,
                           Deadline& deadline, Posterior& posterior) {
  return CutChain(board, legal, wide, entries, sums, deadline).run(posterior);
}

}  // namespace gugo
