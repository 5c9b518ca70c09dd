#include "support/threads.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <system_error>
#include <vector>

namespace gugo {

void run_on_threads(int threads, const Poll& poll, const std::function<void(Deadline&)>& work,
                    const std::function<void()>& first) {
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
