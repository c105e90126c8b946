#include "tests/bench/run.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

#include <fmt/core.h>

namespace zabd::bench {
namespace {

volatile std::sig_atomic_t told_to_stop = 0;

}  // namespace

void announce_start() {
  std::puts("started");
  std::fflush(stdout);
}

Run::Run(const Plan& plan, std::size_t keys)
    : length_(from_seconds(plan.seconds)),
      most_requests_(plan.requests > 0 ? plan.requests : std::numeric_limits<std::size_t>::max()),
      order_(keys) {
  if (keys == 0 || plan.clients == 0) throw std::runtime_error("a load needs keys and clients");
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::shuffle(order_, std::minstd_rand{});
}

std::optional<Run::Request> Run::next(Clock::time_point now) {
  over_ = sent_ == most_requests_ || now - began_ >= length_ || told_to_stop != 0;
  if (over_) return std::nullopt;
  ++sent_;
  if (turn_ == order_.size()) turn_ = 0;
  return Request{order_[turn_++], now};
}

void Run::answered(const Request& request, Clock::time_point now) {
  const Clock::duration latency = now - request.sent;
  if (samples_.empty() || samples_.back().latency != latency) samples_.push_back({latency});
  ++samples_.back().requests;
  ++answered_;
  ended_ = now;
}

std::string Run::time(Loop& loop, const Handler& start) {
  std::signal(SIGUSR1, [](int) { told_to_stop = 1; });
  const std::clock_t cpu_before = std::clock();
  began_ = Clock::now();
  start();
  announce_start();
  loop.run_until([this] { return over_ && answered_ == sent_; }, "a request got no reply",
                 length_ + patience);
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  if (sent_ == 0) throw std::runtime_error("the run ended before its first request");

  std::ranges::sort(samples_, {}, &Sample::latency);
  const double seconds = std::chrono::duration<double>(ended_ - began_).count();
  return fmt::format(R"({{"requests": {}, "rate": {}, "median_ms": {}, "p99_ms": {}, )"
                     R"("max_ms": {}, "cpu_seconds": {}}})",
                     sent_, static_cast<double>(sent_) / seconds, percentile(50).count(),
                     percentile(99).count(), percentile(100).count(), cpu_seconds);
}

Milliseconds Run::percentile(std::size_t percent) const {
  std::size_t rank = (answered_ - 1) * percent / 100;
  auto sample = samples_.begin();
  for (; rank >= sample->requests; ++sample) rank -= sample->requests;
  return sample->latency;
}

}  // namespace zabd::bench
