#include "features/feature_index.hpp"

#include <bit>
#include <functional>
#include <utility>

#include "support/errors.hpp"

namespace gugo::features {

FeatureIndex::FeatureIndex(std::string_view text, std::span<const std::int64_t> ends) {
  text_.reserve(text.size());
  bounds_.reserve(ends.size() + 1);
  make_room(ends.size());
  for (const std::int64_t end : ends) {
    const std::int64_t start = bounds_.back();
    const std::int64_t next = std::ssize(bounds_) - 1;
    if (end < start || end > std::ssize(text) ||
        number(text.substr(start, end - start), true) != next) {
      throw InputError("the features' names are not valid");
    }
  }
}

std::int32_t FeatureIndex::number(std::string_view name, bool grow) {
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].number >= 0; at = (at + 1) & mask) {
    if (slots_[at].hash != hash) continue;
    const std::int64_t* bounds = &bounds_[slots_[at].number];
    if (name == std::string_view(text_).substr(bounds[0], bounds[1] - bounds[0])) {
      return slots_[at].number;
    }
  }
  if (!grow) return -1;
  const auto added = static_cast<std::int32_t>(ends().size());
  slots_[at] = {hash, added};
  bounds_.push_back(std::ssize(text_ += name));
  make_room(ends().size());
  return added;
}

void FeatureIndex::make_room(std::size_t names) {
  if (2 * names < slots_.size()) return;
  const std::size_t size = std::bit_ceil(2 * names + 2);
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(size))) {
    if (slot.number < 0) continue;
    std::size_t at = slot.hash & (size - 1);
    while (slots_[at].number >= 0) at = (at + 1) & (size - 1);
    slots_[at] = slot;
  }
}

}  // namespace gugo::features
