#include "daemon/http/server.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/post.hpp>

#include "daemon/http/connection.hpp"
#include "daemon/http/connection_pool.hpp"
#include "daemon/http/loop_scheduler.hpp"
#include "daemon/http/router.hpp"
#include "daemon/security/client_port.hpp"

namespace zabd::http {
namespace {

namespace asio = boost::asio;

Limits limits_for(const Facilities& facilities) {
  Limits limits{.buffered_bytes = facilities.memory.buffers()};
  limits.connections =
      std::min(limits.connections, security::ClientPort::most_connections(facilities));
  return limits;
}

std::string use_https_reply() {
  constexpr std::string_view body =
      R"({"error":{"code":"bad_request","message":"this port speaks only TLS; use https://"}})"
      "\n";
  return fmt::format(
      "HTTP/1.1 400 Bad Request\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      body.size(), body);
}

}  // namespace

class Server::Listener {
 public:
  Listener(asio::io_context& io, const Facilities& facilities)
      : io_(io),
        gate_(facilities.gate),
        scheduler_(io),
        router_(facilities, scheduler_),
        pool_(router_, limits_for(facilities), facilities.meters.http.connections),
        port_(io, facilities,
              {.name = "HTTP",
               .address = facilities.config.http,
               .meters = facilities.meters.http,
               .plain_answer = use_https_reply(),
               .sweep_interval = ConnectionPool::sweep_interval,
               .admit = [this](security::Arrival arrival) { admit(std::move(arrival)); },
               .sweep = [this] { sweep(); }}) {}

  void drain(std::function<void()> done) {
    port_.close();
    pool_.drain([this, done = std::move(done)] { asio::post(io_, done); });
  }

 private:
  void admit(security::Arrival arrival) {
    pool_.admit(security::make_connection<Connection>(std::move(arrival), pool_));
  }

  void sweep() {
    if (std::exchange(reloads_, gate_.reloads()) != gate_.reloads()) pool_.close_revoked();
    pool_.sweep();
  }

  asio::io_context& io_;
  const security::Gate& gate_;
  std::uint64_t reloads_ = gate_.reloads();
  LoopScheduler scheduler_;
  Router router_;
  ConnectionPool pool_;
  security::ClientPort port_;
};

Server::Server(asio::io_context& io, const Facilities& facilities)
    : listener_(std::make_unique<Listener>(io, facilities)) {}

Server::~Server() = default;

void Server::drain(std::function<void()> done) {
  listener_->drain(std::move(done));
}

}  // namespace zabd::http
