// Memory that starts on a line of cache or, if there is much, lies on huge pages. A pass over a
// long board would otherwise miss the TLB, and its first pass fault, every few dozen squares.
#pragma once

#include <cstddef>

namespace gugo {

void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes);

}  // namespace gugo
