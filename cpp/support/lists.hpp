// A list of items for each of some keys, all in one array: a counting sort.
#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace gugo {

template <class Item>
class Lists {
 public:
  // `each(add)` calls add(key, item) for every item, with 0 <= key < keys. It runs twice, and must
  // give the same both times. A key's items keep their order.
  template <class Each>
  void fill(std::size_t keys, const Each& each) {
    first_.assign(keys + 2, 0);
    each([&](std::size_t key, const Item& /*item*/) { ++first_[key + 2]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    items_.resize(first_.back());
    each([&](std::size_t key, const Item& item) { items_[first_[key + 1]++] = item; });
  }

  std::span<const Item> operator[](std::size_t key) const {
    return {items_.data() + first_[key], items_.data() + first_[key + 1]};
  }
  std::span<const Item> all() const { return items_; }

 private:
  std::vector<std::size_t> first_;
  std::vector<Item> items_;
};

}  // namespace gugo
