// Threads for one call. A pool would die in a fork, and OpenMP clashes with torch's.
#pragma once

#include <functional>

#include "support/deadline.hpp"

namespace gugo {

// Runs `work(deadline)` on this thread and on up to `threads - 1` more. Only this thread calls
// `poll`, and `first` while the others start on the work. An exception stops them all and is
// rethrown here.
void run_on_threads(int threads, const Poll& poll, const std::function<void(Deadline&)>& work,
                    const std::function<void()>& first = {});

}  // namespace gugo
