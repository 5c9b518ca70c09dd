#include "inference/relation_moves.hpp"

#include <cmath>
#include <cstring>

namespace gugo {
namespace {

// `openings_from` divides by the exp of such a weight, which must leave it in range.
constexpr double kHeaviestBefore = -50;

int place_in(const std::vector<int>& values, int value) {
  return static_cast<int>(std::ranges::find(values, value) - values.begin());
}

}  // namespace

bool RelationMoves::set(const SpanRelations& relations, const PairTable& edge) {
  const std::size_t cells = static_cast<std::size_t>(edge.labels()) * padded(edge.labels());
  relations_ = &relations;
  if (relations.serial() != serial_ || cells != edge_.size() ||
      std::memcmp(edge_.data(), edge.row(), cells * sizeof(double)) != 0) {
    serial_ = relations.serial();
    edge_.assign(edge.row(), edge.row() + cells);
    fits_ = read(edge);
    if (fits_) fill_rows(edge);
  }
  return fits_;
}

bool RelationMoves::read(const PairTable& edge) {
  const SpanRelations& relations = *relations_;
  labels_ = edge.labels();
  types_ = relations.types();
  reads_last_ = relations.has_follows();
  shift_ = std::ranges::max(edge_);
  type_of_bit_.clear();
  for (int first = 0; first < types_; ++first) {
    if (relations.remembers(first)) type_of_bit_.push_back(first);
    for (int second = 0; second < types_; ++second) {
      if (relations.before(first, second) < kHeaviestBefore) return false;
    }
  }
  if (type_of_bit_.size() > kBitsOfAWord || shift_ == kBan) return false;
  type_of_.assign(labels_ + 1, -1);
  bit_of_.resize(labels_);
  mask_of_.resize(labels_);
  columns_.clear();
  for (int label = 0; label < labels_; ++label) {
    type_of_[label] = relations.type_of(label);
    bit_of_[label] = place_in(type_of_bit_, type_of_[label]);
    mask_of_[label] = bit_of_[label] < bits() ? Word{1} << bit_of_[label] : 0;
    for (int from = 0; from < labels_; ++from) {
      if (!relations.opens_after(from, label) || edge.at(from, label) == kBan) continue;
      columns_.push_back(label);
      break;
    }
  }
  width_ = padded(static_cast<int>(columns_.size()));
  return !columns_.empty();
}

void RelationMoves::fill_rows(const PairTable& edge) {
  const SpanRelations& relations = *relations_;
  // For each of `rows` and each column, the exp of score(row, the column's label).
  const auto fill = [&](AlignedScores& table, int rows, const auto& score) {
    table.assign(static_cast<std::size_t>(rows) * width(), 0.0);
    for (int row = 0; row < rows; ++row) {
      for (double* cell = &table[row * width()]; const int label : columns_) {
        *cell++ = std::exp(score(row, label));
      }
    }
  };
  const auto opening = [&](int from, int label) {
    return relations.opens_after(from, label) ? edge.at(from, label) - shift_ : kBan;
  };
  fill(from_, labels_ + 1, [&](int from, int label) {
    if (from == start()) return 0.0;
    const int own = type_of_[from];
    return opening(from, label) - (own < 0 ? 0 : relations.before(own, type_of_[label]));
  });
  fill(after_bit_, bits(),
       [&](int bit, int label) { return relations.before(type_of_bit_[bit], type_of_[label]); });
  by_bit_.assign(columns_.size() * depth(), 1.0F);
  for (int column = 0; column < std::ssize(columns_); ++column) {
    for (int bit = 0; bit < bits(); ++bit) {
      by_bit_[column * depth() + bit] = static_cast<float>(after_bit_[bit * width_ + column]);
    }
  }
  fill(after_last_, none() + 1, [&](int last, int label) {
    return last == none() ? 0 : relations.follows(last, type_of_[label]);
  });
  into_.assign(columns_.size() * padded(labels_), 0.0);
  for (double* row = into_.data(); const int label : columns_) {
    for (int from = 0; from < labels_; ++from) row[from] = std::exp(opening(from, label));
    row += padded(labels_);
  }

  steps_.fill(labels_ + 1, [&](const auto& add) {
    for (int label = 0; label < labels_; ++label) {
      for (int from = 0; from < labels_; ++from) {
        if (relations.opens_after(from, label) || edge.at(from, label) == kBan) continue;
        add(from, Step{from, label, std::exp(edge.at(from, label) - shift_)});
      }
      // At the start, a label with no column may open a span all the same.
      if (std::ranges::binary_search(columns_, label)) continue;
      const int type = type_of_[label];
      add(start(), Step{start(), label, type < 0 ? 1 : std::exp(relations.follows(types_, type))});
    }
  });

  needs_.fill(bits() + 1, [&](const auto& add) {
    for (int bit = 0; bit <= bits(); ++bit) {
      for (const auto [type, weight] : relations.needs(bit < bits() ? type_of_bit_[bit] : types_)) {
        add(bit, Need{Word{1} << place_in(type_of_bit_, type), std::exp(weight)});
      }
    }
  });
  needy_ = 0;
  for (int bit = 0; bit < bits(); ++bit) needy_ |= needs_[bit].empty() ? 0 : Word{1} << bit;
}

void RelationMoves::find_costs(Memory memory, double* costs) const {
  const int width = width_;
  const double* from = &after_last_[memory.last * width];
  if (memory.types == 0) std::copy_n(from, width, costs);
  for (Word left = memory.types; left != 0; left &= left - 1, from = costs) {
    const double* const more = &after_bit_[std::countr_zero(left) * width];
    for (int k = 0; k < width; k += kLanes) store(costs + k, load(from + k) * load(more + k));
  }
}

double RelationMoves::finish(Memory memory) const {
  double factor = memory.last == none() ? 1 : std::exp(relations_->follows(memory.last, types_));
  const auto pay = [&](int bit) {
    for (const Need& need : needs_[bit])
      factor *= (memory.types & need.type) == 0 ? need.factor : 1;
  };
  pay(bits());
  for (Word left = memory.types & needy_; left != 0; left &= left - 1) pay(std::countr_zero(left));
  return factor;
}

}  // namespace gugo
