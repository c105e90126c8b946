#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace zabd::bench {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Handler = std::function<void()>;

/// How long after it was due a reply may still come.
inline constexpr std::chrono::seconds patience{30};

[[nodiscard]] Clock::duration from_seconds(double seconds);
/// Throws for the result of a system call that failed.
int checked(int result, const char* call);

/// Level-triggered epoll, so that a reply costs one recv. Asio tries a second, which finds nothing,
/// and the generator shares its cores with the servers.
class Loop {
 public:
  class Listener {
   public:
    virtual void on_ready(std::uint32_t events) = 0;

   protected:
    ~Listener() = default;
  };

  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  /// As epoll_ctl.
  void control(int operation, int socket, std::uint32_t events, Listener& listener) const;
  /// Calls back between two rounds of events.
  void after(Clock::duration delay, Handler handler);
  /// Throws `failure` if that takes longer than `limit`.
  void run_until(const std::function<bool()>& done, std::string_view failure,
                 Clock::duration limit = patience);
  void run_for(Clock::duration length);

  /// One buffer for all sockets to read into, which so stays in the cache.
  [[nodiscard]] std::span<char> scratch() { return scratch_; }

 private:
  void turn(Clock::duration longest_wait);

  int epoll_;
  std::multimap<Clock::time_point, Handler> timers_;
  std::vector<char> scratch_;
};

}  // namespace zabd::bench
