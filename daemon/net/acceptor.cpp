#include "daemon/net/acceptor.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <string>

#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <spdlog/spdlog.h>

namespace zabd::net {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

class Acceptor::Port : public std::enable_shared_from_this<Port> {
 public:
  /// Throws boost::system::system_error.
  Port(asio::io_context& io, const tcp::endpoint& endpoint, std::string_view purpose,
       std::function<void(Socket)> on_connection)
      : acceptor_(io, endpoint.protocol()),
        pause_(io),
        purpose_(purpose),
        on_connection_(std::move(on_connection)) {
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    // [::] then means every interface, whatever the system's default.
    if (endpoint.address().is_v6()) acceptor_.set_option(asio::ip::v6_only(false));
    acceptor_.bind(endpoint);
    acceptor_.listen(asio::socket_base::max_listen_connections);
  }

  void accept() {
    acceptor_.async_accept([self = shared_from_this()](error_code error, Socket socket) {
      if (!self->acceptor_.is_open()) return;
      if (error) return self->pause(error);
      self->failing_ = false;
      // If this fails the connection is gone already, as its first read will show.
      socket.set_option(tcp::no_delay(true), error);
      self->accept();
      self->on_connection_(std::move(socket));
    });
  }

  [[nodiscard]] bool is_loopback() const {
    return acceptor_.local_endpoint().address().is_loopback();
  }

  void close() {
    acceptor_.close();
    pause_.cancel();
  }

 private:
  /// Out of descriptors, the connection stays in the backlog, so trying again at once would spin.
  void pause(error_code error) {
    if (!std::exchange(failing_, true)) {
      spdlog::warn("cannot accept {} for now: {}", purpose_, error.message());
    }
    pause_.expires_after(std::chrono::milliseconds(50));
    pause_.async_wait([self = shared_from_this()](error_code) {
      if (self->acceptor_.is_open()) self->accept();
    });
  }

  asio::basic_socket_acceptor<tcp, Executor> acceptor_;
  asio::steady_timer pause_;
  std::string purpose_;
  std::function<void(Socket)> on_connection_;
  bool failing_ = false;
};

Acceptor::Acceptor(asio::io_context& io, const config::Address& address, std::string_view purpose,
                   const std::function<void(Socket)>& on_connection) {
  const auto failure = [&](std::string_view cause) {
    return fmt::format("cannot listen for {} on {}: {}", purpose, address.text(), cause);
  };
  error_code error;
  const auto resolved = tcp::resolver(io).resolve(address.host, std::to_string(address.port),
                                                  tcp::resolver::numeric_service, error);
  if (error) throw ForeignAddress(failure("the name does not resolve"));

  // A hosts file may list an address twice, or list ::1 on a machine without IPv6.
  for (const tcp::endpoint& endpoint : std::set<tcp::endpoint>(resolved.begin(), resolved.end())) {
    try {
      ports_.push_back(std::make_shared<Port>(io, endpoint, purpose, on_connection));
    } catch (const boost::system::system_error& refusal) {
      if (refusal.code() != boost::system::errc::address_not_available &&
          refusal.code() != boost::system::errc::address_family_not_supported) {
        throw CannotListen(failure(refusal.code().message()));
      }
    }
  }
  if (ports_.empty()) throw ForeignAddress(failure("it is not an address of this machine"));
  for (const auto& port : ports_) port->accept();
}

Acceptor::~Acceptor() {
  for (const auto& port : ports_) port->close();
}

bool Acceptor::loopback_only() const {
  return std::ranges::all_of(ports_, &Port::is_loopback);
}

}  // namespace zabd::net
