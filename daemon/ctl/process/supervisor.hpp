#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

#include "daemon/ctl/clock.hpp"
#include "daemon/ctl/descriptor.hpp"
#include "daemon/ctl/process/guard.hpp"

namespace zabd::ctl {

/// Runs the user's command under a guard, and forwards signals to it.
/// Make it before any thread or connection. Any thread may then use it.
class Supervisor {
 public:
  /// `grace` is the time from SIGTERM to SIGKILL when the command has to be stopped.
  Supervisor(const std::vector<std::string>& command, Duration grace);

  /// `variables` are NAME=VALUE.
  void start(std::vector<std::string> variables);
  /// From the first call on, the command is dead by the latest `until`.
  void extend_lease(Moment until);

  /// Runs `work` on a thread. If it throws, the command is stopped and wait() throws the same.
  [[nodiscard]] std::jthread beside(std::function<void(const std::stop_token&)> work);

  /// Returns when nothing of the command is left: its exit code, or empty if its lease ran out.
  /// A signal that comes before start() counts as having ended the command.
  [[nodiscard]] std::optional<int> wait();

 private:
  void send_order(const guard::Order& order);
  void stop(const std::exception_ptr& reason);
  void forward_signals_until_the_end();

  Descriptor signals_;
  Descriptor channel_;
  pid_t guard_;
  std::mutex mutex_;
  std::exception_ptr reason_;
  /// The guard's own word. A renewal may still succeed, or lie unread, after it has died.
  std::shared_ptr<std::atomic<Moment>> enforced_lease_;
};

}  // namespace zabd::ctl
