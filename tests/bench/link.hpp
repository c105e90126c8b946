#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/describe/class.hpp>

#include "daemon/net/tls.hpp"
#include "tests/bench/loop.hpp"

namespace zabd::bench {

/// On 127.0.0.1.
struct Servers {
  std::vector<std::uint16_t> ports;
  /// What signed their certificates, or empty if they speak no TLS.
  std::string ca_file;
};
BOOST_DESCRIBE_STRUCT(Servers, (), (ports, ca_file))

/// What all the connections of a run share.
struct Network {
  explicit Network(const Servers& servers);

  Loop loop;
  std::vector<std::uint16_t> ports;
  net::SslContext tls;
};

/// A stream of bytes to one server.
class Link : Loop::Listener {
 public:
  explicit Link(Network& network) : network_(network) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() { disconnect(); }

  /// To the server whose turn `number` is. Blocks, and throws if it is not there. Not for use from
  /// within the link's own callbacks.
  void connect(std::size_t number);
  void disconnect();

 protected:
  [[nodiscard]] Loop& loop() { return network_.loop; }
  void send(std::string_view bytes);
  /// Returns how many it has used. The rest come again, with more.
  virtual std::size_t take(std::string_view bytes) = 0;
  virtual void on_broken(std::string_view reason) = 0;

 private:
  void shake_hands();
  void on_ready(std::uint32_t events) override;
  void receive();
  void decrypt(std::string_view bytes);
  void take_unread();
  void flush();
  [[nodiscard]] std::size_t send_some(std::string_view bytes) const;
  void fail(std::string_view reason);
  [[nodiscard]] net::Buffer& unsent() { return tls_ ? tls_->output() : unsent_; }

  Network& network_;
  int socket_ = -1;
  bool blocked_ = false;
  std::optional<net::TlsSession> tls_;
  net::Buffer unread_;
  net::Buffer unsent_;
};

}  // namespace zabd::bench
