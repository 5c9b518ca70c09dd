// Threads for one call. A pool would die in a fork, and OpenMP clashes with torch's.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <system_error>
#include <vector>

#include "support/deadline.hpp"

namespace gugo {

// Runs `work(deadline)` on this thread and on up to `threads - 1` more. Only this thread calls
// `poll`, and `first` while the others start on the work. An exception stops them all and is
// rethrown here.
template <class Work>
void run_on_threads(int threads, const Poll& poll, const Work& work,
                    const std::function<void()>& first = {}) {
  std::atomic<bool> stop{false};
  const auto run = [&](const Poll& own, bool leads) {
    try {
      if (leads && first) first();
      Deadline deadline(own);
      work(deadline);
    } catch (const Interrupted&) {
      stop = true;
    } catch (...) {
      stop = true;
      throw;
    }
  };
  const Poll follow = [&] { return stop.load(); };
  const Poll lead = [&] { return stop.load() || (poll && poll()); };

  std::vector<std::future<void>> others;  // a future joins its thread when it is destroyed
  for (int started = 1; started < threads; ++started) {
    try {
      others.push_back(std::async(std::launch::async, run, std::cref(follow), false));
    } catch (const std::system_error&) {
      break;  // The system has no more threads to give; those that run share the work.
    }
  }
  run(lead, true);
  for (auto& other : others) {
    const std::chrono::duration<double> pause(kPollSeconds);
    while (other.wait_for(pause) != std::future_status::ready) {
      if (lead()) stop = true;
    }
    other.get();
  }
  if (stop) throw Interrupted();
}

}  // namespace gugo
