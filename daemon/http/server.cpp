#include "daemon/http/server.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <sys/resource.h>

#include "daemon/http/connection.hpp"
#include "daemon/http/connection_pool.hpp"
#include "daemon/http/router.hpp"
#include "daemon/http/scheduler.hpp"
#include "daemon/net/acceptor.hpp"
#include "daemon/net/client_address.hpp"
#include "daemon/net/over_tcp.hpp"

namespace zabd::http {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

class LoopScheduler final : public Scheduler {
 public:
  explicit LoopScheduler(asio::io_context& io) : io_(io) {}

  void soon(std::function<void()> job) override {
    jobs_.push_back(std::move(job));
    if (!next_turn_) request_turn();
  }

  Alarm after(Duration delay, std::function<void()> ring) override {
    auto alarm = std::make_unique<Timer>(io_, delay);
    alarm->timer.async_wait(
        [armed = std::weak_ptr(alarm->armed), ring = std::move(ring)](const error_code&) {
          if (!armed.expired()) ring();
        });
    return alarm;
  }

 private:
  static constexpr std::size_t jobs_per_turn = 64;

  struct Timer final : datatree::Subscription {
    Timer(asio::io_context& io, Duration delay) : timer(io, delay) {}
    asio::steady_timer timer;
    /// A wait that has already expired cannot be cancelled, so its handler looks for this.
    std::shared_ptr<bool> armed = std::make_shared<bool>();
  };

  void request_turn() {
    next_turn_ = std::make_shared<bool>();
    asio::post(io_, [this, wanted = std::weak_ptr(next_turn_)] {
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

  asio::io_context& io_;
  std::deque<std::function<void()>> jobs_;
  std::shared_ptr<bool> next_turn_;
};

/// Clients get half of the descriptors at most, so that the log and the peers never lack one.
Limits limits_for_this_process() {
  Limits limits;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    limits.connections = std::min<std::size_t>(limits.connections, files.rlim_cur / 2);
  }
  return limits;
}

}  // namespace

class Server::Listener {
 public:
  Listener(asio::io_context& io, const Facilities& facilities)
      : io_(io),
        scheduler_(io),
        router_(facilities, scheduler_),
        pool_(router_, limits_for_this_process()) {
    acceptor_.emplace(io, facilities.config.http, "HTTP", [this](net::Socket socket) {
      std::string client = net::client_address(socket).host;
      pool_.admit(
          std::make_shared<net::OverTcp<Connection>>(std::move(socket), pool_, std::move(client)));
    });
    schedule_sweep();
  }

  void drain(std::function<void()> done) {
    acceptor_.reset();
    pool_.drain([this, done = std::move(done)] {
      next_sweep_.reset();
      asio::post(io_, done);
    });
  }

 private:
  void schedule_sweep() {
    next_sweep_ = scheduler_.after(ConnectionPool::sweep_interval, [this] {
      schedule_sweep();
      pool_.sweep();
    });
  }

  asio::io_context& io_;
  LoopScheduler scheduler_;
  Router router_;
  ConnectionPool pool_;
  Alarm next_sweep_;
  std::optional<net::Acceptor> acceptor_;
};

Server::Server(asio::io_context& io, const Facilities& facilities)
    : listener_(std::make_unique<Listener>(io, facilities)) {}

Server::~Server() = default;

void Server::drain(std::function<void()> done) {
  listener_->drain(std::move(done));
}

}  // namespace zabd::http
