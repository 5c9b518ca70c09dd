// A thread's clock: every long loop reports its work here, to learn of a deadline or of Ctrl-C.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <utility>

#include "support/inlining.hpp"
#include "support/limits.hpp"

namespace gugo {

struct Interrupted : std::exception {};

// Returns true to abandon the call. Asked about every `kPollSeconds`.
using Poll = std::function<bool()>;
inline constexpr double kPollSeconds = 0.05;

class Deadline {
 public:
  explicit Deadline(Poll poll = {}) : poll_(std::move(poll)) {}

  void start(double seconds) {
    ends_at_ = seconds == kInfinity ? kInfinity : now() + seconds;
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
    Share(Deadline& deadline, std::size_t parts) : deadline_(deadline), whole_(deadline.ends_at_) {
      if (whole_ != kInfinity) deadline.start((whole_ - now()) / static_cast<double>(parts));
      deadline.expired_ = whole_ != kInfinity && now() >= whole_;
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() {
      deadline_.ends_at_ = whole_;
      deadline_.expired_ = whole_ != kInfinity && now() >= whole_;
    }

   private:
    Deadline& deadline_;
    double whole_;
  };

 private:
  static constexpr std::size_t kWorkPerLook = 50'000;

  static double now() {
    const auto since = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(since).count();
  }

  GUGO_APART void look() {
    next_look_ = spent_ + kWorkPerLook;
    const double time = now();
    expired_ = time >= ends_at_;
    if (next_poll_ == kInfinity) next_poll_ = time + kPollSeconds;
    if (time < next_poll_) return;
    next_poll_ = time + kPollSeconds;
    if (poll_ && poll_()) throw Interrupted();
  }

  Poll poll_;
  double ends_at_ = kInfinity;
  double next_poll_ = kInfinity;
  std::size_t spent_ = 0;
  std::size_t next_look_ = kWorkPerLook;
  bool expired_ = false;
};

}  // namespace gugo
