#include "features/feature_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "kernels/lanes.hpp"
#include "support/errors.hpp"

namespace gugo::features {

FeatureIndex::FeatureIndex(std::string_view text, std::span<const std::int64_t> ends) {
  Names given;
  std::int64_t start = 0;
  for (const std::int64_t end : ends) {
    if (end <= start || end > std::ssize(text)) break;
    given.append(text.substr(start, end - start));
    given.close();
    start = end;
  }
  std::vector<std::int32_t> numbers(given.size());
  make_room(given.size());
  number(given, true, numbers.data());
  if (names_.size() != ends.size()) throw InputError("the features' names are not valid");
}

void FeatureIndex::number(const Names& names, bool grow, std::int32_t* numbers) {
  // A table outgrows the cache, so a run of names asks for its slots before any is probed.
  constexpr std::size_t kRun = 32;
  std::array<std::uint32_t, kRun> hashes{};
  for (std::size_t first = 0; first < names.size(); first += kRun) {
    const std::size_t count = std::min(kRun, names.size() - first);
    if (grow) make_room(names_.size() + count);
    for (std::size_t k = 0; k < count; ++k) {
      hashes[k] = static_cast<std::uint32_t>(std::hash<std::string_view>{}(names[first + k]));
      prefetch(&slots_[hashes[k] & (slots_.size() - 1)]);
    }
    for (std::size_t k = 0; k < count; ++k) {
      const std::string_view name = names[first + k];
      Slot& slot = slot_of(name, hashes[k]);
      if (slot.number < 0 && grow && !name.empty()) {
        slot = {hashes[k], static_cast<std::int32_t>(names_.size())};
        names_.append(name);
        names_.close();
      }
      numbers[first + k] = slot.number;
    }
  }
}

// The name's slot, or the free one that it would take.
FeatureIndex::Slot& FeatureIndex::slot_of(std::string_view name, std::uint32_t hash) {
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.number < 0 || (slot.hash == hash && names_[slot.number] == name)) return slot;
  }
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
