#include "tests/bench/loop.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include <sys/epoll.h>
#include <unistd.h>

namespace zabd::bench {

Clock::duration from_seconds(double seconds) {
  return std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds));
}

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

Loop::Loop() : epoll_(checked(epoll_create1(0), "epoll_create1")), scratch_(262'144) {}

Loop::~Loop() {
  close(epoll_);
}

void Loop::control(int operation, int socket, std::uint32_t events, Listener& listener) const {
  epoll_event event{events, {&listener}};
  checked(epoll_ctl(epoll_, operation, socket, &event), "epoll_ctl");
}

void Loop::after(Clock::duration delay, Handler handler) {
  timers_.emplace(Clock::now() + delay, std::move(handler));
}

void Loop::run_until(const std::function<bool()>& done, std::string_view failure,
                     Clock::duration limit) {
  const auto deadline = Clock::now() + limit;
  while (!done()) {
    const auto now = Clock::now();
    if (now >= deadline) throw std::runtime_error(std::string(failure));
    turn((timers_.empty() ? deadline : std::min(deadline, timers_.begin()->first)) - now);
  }
}

void Loop::run_for(Clock::duration length) {
  bool over = false;
  after(length, [&] { over = true; });
  run_until([&] { return over; }, "a timer never fired", length + patience);
}

void Loop::turn(Clock::duration longest_wait) {
  std::array<epoll_event, 256> events;
  const auto wait_ms = std::chrono::ceil<std::chrono::milliseconds>(longest_wait).count();
  const int count = epoll_wait(epoll_, events.data(), events.size(),
                               static_cast<int>(std::max<std::int64_t>(wait_ms, 0)));
  if (count < 0 && errno == EINTR) return;
  for (const epoll_event& event : std::span(events).first(checked(count, "epoll_wait"))) {
    static_cast<Listener*>(event.data.ptr)->on_ready(event.events);
  }
  if (timers_.empty()) return;
  const auto now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

}  // namespace zabd::bench
