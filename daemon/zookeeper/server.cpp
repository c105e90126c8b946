#include "daemon/zookeeper/server.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "daemon/net/acceptor.hpp"
#include "daemon/net/client_address.hpp"
#include "daemon/net/over_tcp.hpp"
#include "daemon/zookeeper/connection.hpp"
#include "daemon/zookeeper/connection_pool.hpp"

namespace zabd::zookeeper {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// Descriptors that are left to the log, the checkpoints and the peers.
constexpr std::size_t reserved_descriptors = 200;

/// HTTP clients may have the other half of the descriptors.
std::size_t most_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::max<std::size_t>(files.rlim_cur / 2, reserved_descriptors) - reserved_descriptors;
}

}  // namespace

class Server::Listener {
 public:
  Listener(asio::io_context& io, const Facilities& facilities)
      : io_(io), pool_(facilities, most_connections()), timer_(io) {
    acceptor_.emplace(io, facilities.config.zookeeper, "ZooKeeper clients",
                      [this](net::Socket socket) { admit(std::move(socket)); });
    schedule_sweep();
  }

  void drain(std::function<void()> done) {
    acceptor_.reset();
    pool_.drain([this, done = std::move(done)] {
      sweeping_.reset();
      timer_.cancel();
      asio::post(io_, done);
    });
  }

 private:
  void admit(net::Socket socket) {
    if (pool_.is_full()) {
      if (!std::exchange(refusing_, true)) {
        spdlog::warn("refusing ZooKeeper clients beyond {}: raise the limit on open files",
                     most_connections());
      }
      return;
    }
    refusing_ = false;
    config::Address client = net::client_address(socket);
    pool_.admit(
        std::make_shared<net::OverTcp<Connection>>(std::move(socket), pool_, std::move(client)));
  }

  void schedule_sweep() {
    timer_.expires_after(limits::sweep_interval);
    timer_.async_wait([this, sweeping = std::weak_ptr(sweeping_)](const error_code&) {
      if (sweeping.expired()) return;
      schedule_sweep();
      pool_.sweep();
    });
  }

  asio::io_context& io_;
  ConnectionPool pool_;
  asio::steady_timer timer_;
  /// A wait that has already expired cannot be cancelled, so its handler looks for this.
  std::shared_ptr<bool> sweeping_ = std::make_shared<bool>();
  std::optional<net::Acceptor> acceptor_;
  bool refusing_ = false;
};

Server::Server(asio::io_context& io, const Facilities& facilities)
    : listener_(std::make_unique<Listener>(io, facilities)) {}

Server::~Server() = default;

void Server::drain(std::function<void()> done) {
  listener_->drain(std::move(done));
}

}  // namespace zabd::zookeeper
