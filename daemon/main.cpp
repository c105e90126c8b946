#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "daemon/command_line.hpp"
#include "daemon/config/config.hpp"
#include "daemon/exit_code.hpp"
#include "daemon/http/server.hpp"
#include "daemon/metrics/meters.hpp"
#include "daemon/runtime.hpp"
#include "daemon/security/gate.hpp"
#include "daemon/zookeeper/server.hpp"
#include "snapshot/disk.hpp"

namespace zabd {
namespace {

namespace asio = boost::asio;

/// How long requests in progress may delay a stop.
constexpr Duration drain_limit{2'000};

void start_logging(const config::Config& config) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("zabd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(config.log_level));
}

/// The usual soft limit of 1,024 is for programs that use select(); each client needs one.
void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// The parts of a running member, and the order in which they stop.
class Daemon {
 public:
  explicit Daemon(const config::Config& config)
      : runtime_(io_, config, meters_, [this](int code) { stop(code); }),
        gate_(config),
        facilities_{config, runtime_.service(), runtime_.snapshots(), gate_, meters_},
        http_(io_, facilities_),
        zookeeper_(io_, facilities_) {
    spdlog::info("zabd {} is member {}, serving HTTP on {} and ZooKeeper's clients on {} from {}",
                 ZABD_VERSION, number(config.id), config.http.text(), config.zookeeper.text(),
                 config.data_dir.string());
  }

  /// Returns the exit code.
  int run() {
    signals_.async_wait([this](const boost::system::error_code&, int signal) {
      spdlog::info("stopping on {}", signal == SIGTERM ? "SIGTERM" : "SIGINT");
      stop(EXIT_SUCCESS);
    });
    io_.run();
    runtime_.close();
    spdlog::info("stopped");
    return *exit_code_;
  }

 private:
  void stop(int code) {
    if (std::exchange(exit_code_, exit_code_.value_or(code))) return;
    deadline_.expires_after(drain_limit);
    deadline_.async_wait([this](const boost::system::error_code&) { io_.stop(); });
    const auto finish = [this](const auto&...) {
      if (--unfinished_ == 0) io_.stop();
    };
    const bool leads = runtime_.service().status().role == quorum::Role::leader;
    unfinished_ = leads ? 3 : 2;
    if (leads) runtime_.service().change(quorum::HandOver{}, finish);
    http_.drain(finish);
    zookeeper_.drain(finish);
  }

  // Sockets are used by this thread alone; the workers only post.
  asio::io_context io_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  asio::signal_set signals_{io_, SIGTERM, SIGINT};
  asio::steady_timer deadline_{io_};
  std::optional<int> exit_code_;
  /// Of the two drains and the handover.
  int unfinished_ = 0;
  metrics::Meters meters_;
  Runtime runtime_;
  security::Gate gate_;
  Facilities facilities_;
  http::Server http_;
  zookeeper::Server zookeeper_;
};

int run(const CommandLine& command) {
  const config::Config config = command.config ? config::load(*command.config) : config::Config{};
  if (command.check_only) {
    fmt::print("{} is valid\n", command.config->string());
    return 0;
  }
  start_logging(config);
  raise_open_file_limit();
  std::signal(SIGPIPE, SIG_IGN);
  return Daemon(config).run();
}

int fail(const std::exception& error, int code) {
  std::fprintf(stderr, "zabd: %s\n", error.what());
  return code;
}

}  // namespace
}  // namespace zabd

int main(int argc, char** argv) {
  using namespace zabd;
  try {
    const CommandLine command = parse_command_line(argc, argv);
    return command.exit_now ? *command.exit_now : run(command);
  } catch (const config::ConfigError& error) {
    return fail(error, exit_code::bad_configuration);
  } catch (const snapshot::StorageError& error) {
    return fail(error, exit_code::storage_failure);
  } catch (const std::exception& error) {
    return fail(error, exit_code::internal_error);
  }
}
