#include "support/pages.hpp"

#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace gugo {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::size_t unit_for(std::size_t bytes) { return bytes < kHugePage ? kCacheLine : kHugePage; }

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  const std::size_t unit = unit_for(bytes);
  const std::size_t whole = (bytes + unit - 1) / unit * unit;
  void* memory = ::operator new(whole, std::align_val_t{unit});
#ifdef MADV_HUGEPAGE
  if (unit == kHugePage) madvise(memory, whole, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) {
  ::operator delete(memory, std::align_val_t{unit_for(bytes)});
}

}  // namespace gugo
