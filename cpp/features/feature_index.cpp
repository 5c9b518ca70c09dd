#include "features/feature_index.hpp"

#include <bit>
#include <utility>

#include "support/errors.hpp"

namespace gugo::features {

FeatureIndex::FeatureIndex(std::string_view text, std::span<const std::int64_t> ends,
                           std::span<const std::uint64_t> withheld) {
  make_room(ends.size());
  std::vector<Hash> hashes;
  hashes.reserve(ends.size());
  std::int64_t start = 0;
  auto next = withheld.begin();
  for (const std::int64_t end : ends) {
    if (end < start || end > std::ssize(text) || (end == start && next == withheld.end())) break;
    hashes.push_back(end == start ? Hash{*next++} : Hash{}.then(text.substr(start, end - start)));
    start = end;
  }
  constexpr std::size_t kAhead = 16;
  for (std::size_t k = 0; k < hashes.size(); ++k) {
    if (k + kAhead < hashes.size()) fetch(hashes[k + kAhead]);
    add(hashes[k]);
  }
  if (size_ != std::ssize(ends)) throw InputError("the features' names are not valid");
}

std::int32_t FeatureIndex::add(Hash hash) {
  make_room(size_ + 1);
  Slot& slot = slots_[place_of(hash)];
  if (slot.number < 0) {
    slot = {static_cast<std::uint32_t>(hash.bits), static_cast<std::uint32_t>(hash.bits >> 32),
            size_++};
  }
  return slot.number;
}

void FeatureIndex::write_hashes(std::uint64_t* hashes) const {
  for (const Slot& slot : slots_) {
    if (slot.number >= 0) hashes[slot.number] = slot.hash().bits;
  }
}

void FeatureIndex::make_room(std::size_t names) {
  if (2 * names < slots_.size()) return;
  const std::size_t size = std::bit_ceil(2 * names + 2);
  last_ = size - 1;
  shift_ = std::countl_zero(std::uint64_t{last_});
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
    if (slot.number >= 0) slots_[place_of(slot.hash())] = slot;
  }
}

std::int32_t NamedIndex::add(std::string_view name) {
  const std::int32_t number = index.add(Hash{}.then(name));
  if (number == std::ssize(ends)) ends.push_back(std::ssize(text.append(name)));
  return number;
}

}  // namespace gugo::features
