#include "clues/table.hpp"

#include <algorithm>

#include "support/errors.hpp"

namespace gugo {
namespace {

// Some 10 ms. A larger table goes without exact pulls.
constexpr std::size_t kMaxPullWork = std::size_t{1} << 23;

std::vector<double> pulls_of(const Table& table) {
  const std::size_t labels = table.labels;
  std::vector<double> pulls(table.arity * labels * labels, kBan);
  std::vector<double> line(labels);  // the entries along one axis
  std::size_t step = 1;
  for (int axis = table.arity - 1; axis >= 0; --axis, step *= labels) {
    for (std::size_t id = 0; id < table.values.size() / labels; ++id) {
      const double* first = &table.values[id / step * step * labels + id % step];
      for (std::size_t label = 0; label < labels; ++label) line[label] = first[label * step];
      for (std::size_t own = 0; own < labels; ++own) {
        double* row = &pulls[(axis * labels + own) * labels];
        const double lost = gain_from_lifting(line[own]);
        for (std::size_t label = 0; label < labels; ++label) {
          row[label] = std::max(row[label], line[label] + lost);
        }
      }
    }
  }
  return pulls;
}

}  // namespace

std::size_t ArrayView::size() const {
  std::size_t count = 1;
  for (const std::size_t length : shape) count *= length;
  return count;
}

std::string ArrayView::shape_text() const {
  std::string joined;
  for (const std::size_t length : shape) joined += text(joined.empty() ? "" : ", ", length);
  return text("(", joined, shape.size() == 1 ? ",)" : ")");
}

std::vector<double> ArrayView::checked(const char* name) const {
  if (size() > kMaxTableEntries) {
    throw InputError(text(name, " has shape ", shape_text(), ", past the limit of ",
                          kMaxTableEntries, " entries; list what matters as Pattern clues"));
  }
  std::vector<double> values(data, data + size());
  const auto bad = std::ranges::find_if_not(values, [](double value) { return is_score(value); });
  if (bad == values.end()) return values;
  std::string place;
  auto rest = static_cast<std::size_t>(bad - values.begin());
  for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
    place = text(axis > 0 ? ", " : "", rest % shape[axis], place);
  }
  throw InputError(text(name, "[", place, "] ", score_fault(*bad)));
}

void PairTable::reset(int labels) {
  labels_ = labels;
  stride_ = padded(labels);
  values_.assign(std::size_t{2} * labels * stride_, kBan);
  for (int row = 0; row < 2 * labels; ++row) std::fill_n(&values_[row * stride_], labels, 0.0);
}

void PairTable::add(const double* table, double weight, bool transposed) {
  double* straight = &values_[transposed ? labels_ * stride_ : 0];
  double* turned = &values_[transposed ? 0 : labels_ * stride_];
  for (int row = 0; row < labels_; ++row, table += labels_) {
    for (int column = 0; column < labels_; ++column) {
      const double value = weight * table[column];
      straight[row * stride_ + column] += value;
      turned[column * stride_ + row] += value;
    }
  }
}

Table::Table(const ArrayView& array, bool layered, const char* name) : layered(layered) {
  const std::span<const std::size_t> axes = std::span(array.shape).subspan(layered ? 1 : 0);
  if (axes.empty() || axes[0] == 0 || std::ranges::count(axes, axes[0]) != std::ssize(axes)) {
    throw InputError(text(name, " has shape ", array.shape_text(),
                          "; each axis must have one entry a label. A table for each start needs"
                          " offsets, such as offsets=(0, 1)"));
  }
  if (axes[0] > kMaxLabels) {
    throw InputError(text(name, " has ", axes[0], " labels; the limit is ", kMaxLabels));
  }
  labels = static_cast<int>(axes[0]);
  arity = static_cast<int>(axes.size());
  layers = layered ? array.shape[0] : 1;
  values = array.checked(name);
  layer_size = layers == 0 ? 0 : values.size() / layers;
  for (const double value : values) {
    top = std::max(top, value);
    has_bans = has_bans || value == kBan;
  }
}

void Table::find_pulls() {
  if (arity == 2 && !layered) {
    pair.reset(labels);
    pair.add(values.data(), 1, false);
  } else if (!layered && values.size() * labels * arity <= kMaxPullWork) {
    pulls = vectorized([&] { return pulls_of(*this); });
  }
}

void Table::find_extremes() {
  high.assign(arity * labels, kBan);
  low.assign(arity * labels, kInfinity);
  std::size_t run = 1;  // how many entries in a row share their label on this axis
  for (int axis = arity - 1; axis >= 0; --axis, run *= labels) {
    for (std::size_t at = 0; at < values.size();) {
      for (int cell = axis * labels; cell < (axis + 1) * labels; ++cell) {
        for (const std::size_t end = at + run; at < end; ++at) {
          high[cell] = std::max(high[cell], values[at]);
          low[cell] = std::min(low[cell], values[at]);
        }
      }
    }
  }
}

}  // namespace gugo
