#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "daemon/config/config.hpp"

namespace zabd::net {

/// Naming the executor spares every operation the type-erased one.
using Executor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;

/// An address cannot be bound, which may pass.
class CannotListen : public config::ConfigError {
 public:
  using ConfigError::ConfigError;
};

/// The host of an address is unknown, or is not this machine.
class ForeignAddress : public CannotListen {
 public:
  using CannotListen::CannotListen;
};

/// Accepts connections, with Nagle's algorithm off, for as long as it exists.
class Acceptor {
 public:
  /// Listens on every address of `address`'s host that this machine has. If it cannot, throws a
  /// CannotListen that reads "cannot listen for `purpose` on `address`: cause".
  Acceptor(boost::asio::io_context& io, const config::Address& address, std::string_view purpose,
           const std::function<void(Socket)>& on_connection);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  ~Acceptor();

  /// No other machine can connect.
  [[nodiscard]] bool loopback_only() const;

 private:
  class Port;
  std::vector<std::shared_ptr<Port>> ports_;
};

}  // namespace zabd::net
