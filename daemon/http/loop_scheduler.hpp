#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "daemon/http/scheduler.hpp"

namespace zabd::http {

/// On Asio's event loop. Jobs that are left when it is destroyed never run.
class LoopScheduler final : public Scheduler {
 public:
  explicit LoopScheduler(boost::asio::io_context& io) : io_(io) {}

  void soon(std::function<void()> job) override {
    jobs_.push_back(std::move(job));
    if (!next_turn_) request_turn();
  }

  Alarm after(Duration delay, std::function<void()> ring) override {
    auto alarm = std::make_unique<Timer>(io_, delay);
    alarm->timer.async_wait([armed = std::weak_ptr(alarm->armed),
                             ring = std::move(ring)](const boost::system::error_code&) {
      if (!armed.expired()) ring();
    });
    return alarm;
  }

 private:
  static constexpr std::size_t jobs_per_turn = 64;

  struct Timer final : datatree::Subscription {
    Timer(boost::asio::io_context& io, Duration delay) : timer(io, delay) {}
    boost::asio::steady_timer timer;
    /// A wait that has already expired cannot be cancelled, so its handler looks for this.
    std::shared_ptr<bool> armed = std::make_shared<bool>();
  };

  void request_turn() {
    next_turn_ = std::make_shared<bool>();
    boost::asio::post(io_, [this, wanted = std::weak_ptr(next_turn_)] {
      if (!wanted.expired()) run_jobs();
    });
  }

  void run_jobs() {
    for (std::size_t count = std::min(jobs_.size(), jobs_per_turn); count > 0; --count) {
      jobs_.front()();
      jobs_.pop_front();
    }
    next_turn_.reset();
    if (!jobs_.empty()) request_turn();
  }

  boost::asio::io_context& io_;
  std::deque<std::function<void()>> jobs_;
  std::shared_ptr<bool> next_turn_;
};

}  // namespace zabd::http
