#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "daemon/http/scheduler.hpp"

namespace zabd::testing {

/// Runs the routes' jobs, and rings their alarms, only when the test says so.
class ManualScheduler final : public http::Scheduler {
 public:
  void soon(std::function<void()> job) override { jobs_.push_back(std::move(job)); }

  http::Alarm after(Duration /*delay*/, std::function<void()> ring) override {
    auto alarm = std::make_unique<Timer>();
    alarm->ring = std::make_shared<std::function<void()>>(std::move(ring));
    rings_.emplace_back(alarm->ring);
    return alarm;
  }

  /// False if there were none.
  bool run_jobs() {
    const std::deque<std::function<void()>> due = std::exchange(jobs_, {});
    for (const auto& job : due) job();
    return !due.empty();
  }

  void ring_all() {
    for (const auto& weak : std::exchange(rings_, {})) {
      if (const auto ring = weak.lock()) (*ring)();
    }
  }

 private:
  struct Timer final : datatree::Subscription {
    std::shared_ptr<std::function<void()>> ring;
  };

  std::deque<std::function<void()>> jobs_;
  std::vector<std::weak_ptr<std::function<void()>>> rings_;
};

}  // namespace zabd::testing
