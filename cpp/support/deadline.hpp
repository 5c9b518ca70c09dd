// A thread's clock: every long loop reports its work here, to learn of a deadline or of Ctrl-C.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <utility>

#include "support/limits.hpp"

namespace gugo {

struct Interrupted : std::exception {};

// Returns true to abandon the call. Asked about every `kPollSeconds`.
using Poll = std::function<bool()>;
inline constexpr double kPollSeconds = 0.05;

class Watch {
 public:
  explicit Watch(Poll poll = {}) : poll_(std::move(poll)) {}

  void start(double seconds) {
    deadline_ = seconds == kInfinity ? kInfinity : now() + seconds;
    expired_ = false;
  }

  // `work` is roughly a count of additions. Returns whether time is up; may throw Interrupted.
  bool spend(std::size_t work) {
    spent_ += work;
    if (spent_ >= next_look_) look();
    return expired_;
  }

  bool expired() const { return expired_; }
  std::size_t spent() const { return spent_; }

  // While it lives, the deadline is one of `parts` equal shares of the time left.
  class Share {
   public:
    Share(Watch& watch, std::size_t parts) : watch_(watch), whole_(watch.deadline_) {
      if (whole_ != kInfinity) watch.start((whole_ - now()) / static_cast<double>(parts));
      watch.expired_ = whole_ != kInfinity && now() >= whole_;
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() {
      watch_.deadline_ = whole_;
      watch_.expired_ = whole_ != kInfinity && now() >= whole_;
    }

   private:
    Watch& watch_;
    double whole_;
  };

 private:
  static constexpr std::size_t kWorkPerLook = 50'000;

  static double now() {
    const auto since = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(since).count();
  }

  void look() {
    next_look_ = spent_ + kWorkPerLook;
    const double time = now();
    expired_ = time >= deadline_;
    if (next_poll_ == kInfinity) next_poll_ = time + kPollSeconds;
    if (time < next_poll_) return;
    next_poll_ = time + kPollSeconds;
    if (poll_ && poll_()) throw Interrupted();
  }

  Poll poll_;
  double deadline_ = kInfinity;
  double next_poll_ = kInfinity;
  std::size_t spent_ = 0;
  std::size_t next_look_ = kWorkPerLook;
  bool expired_ = false;
};

}  // namespace gugo
