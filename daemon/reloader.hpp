#pragma once

#include <functional>
#include <optional>

#include "daemon/config_source.hpp"
#include "daemon/notifier.hpp"
#include "daemon/worker_thread.hpp"

namespace zabd {

/// Reads the configuration again, on a thread of its own, and passes on what can change while the
/// member runs. The log says what came of it.
class Reloader {
 public:
  /// Runs on the state's thread. If it throws, it must have changed nothing.
  using Apply = std::function<void(const config::Config&)>;

  /// `notifier` must outlive it.
  Reloader(boost::asio::io_context& io, ConfigSource source, config::Config initial,
           const Notifier& notifier, Apply apply);

  /// Requests made during a reload lead to one more.
  void request();

 private:
  using Job = std::function<void()>;

  void read();
  void take(const config::Config& written);
  void finish();

  boost::asio::io_context& io_;
  const ConfigSource source_;
  config::Config running_;
  const Notifier& notifier_;
  Apply apply_;
  bool busy_ = false;
  bool again_ = false;
  std::optional<WorkerThread<Job>> reader_;
};

}  // namespace zabd
