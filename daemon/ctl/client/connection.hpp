#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/config/address.hpp"
#include "daemon/ctl/client/tls.hpp"
#include "daemon/ctl/clock.hpp"

namespace zabd::ctl {

/// This server is of no use just now, though another may be.
class ServerDown : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The two ends disagree about TLS, which another attempt at this server will not mend.
class TlsMismatch : public ServerDown {
 public:
  using ServerDown::ServerDown;
};

using Headers = std::vector<std::pair<std::string, std::string>>;

struct ReplyHead {
  unsigned status = 0;
  /// Every reply of zabd's has one.
  std::optional<std::uint64_t> zxid;
};

/// A blocking HTTP/1.1 connection, on which nothing waits past the deadline it is given.
/// Every call may throw ServerDown, or Cancelled once `stop` is requested; that ends its use.
class Connection {
 public:
  /// Speaks TLS unless `tls` is null, which must otherwise outlive it.
  Connection(const config::Address& server, const TlsClient* tls, Moment deadline,
             std::stop_token stop);
  ~Connection();

  /// Starts a request. The reply to the one before must have been read to its end.
  void send(std::string_view method, std::string_view target, const Headers& headers = {},
            std::string_view body = {});
  /// Empty at the deadline, and may then be called again.
  [[nodiscard]] std::optional<ReplyHead> await_head(Moment deadline);
  /// Moves what has come of the body to the end of `body`. False at the deadline, likewise.
  [[nodiscard]] bool await_body(std::string& body, Moment deadline);

  /// Whether the reply has come to its proper end, and all of its body has been taken.
  [[nodiscard]] bool finished() const;
  [[nodiscard]] bool reusable() const;

 private:
  class Wire;
  std::unique_ptr<Wire> wire_;
};

}  // namespace zabd::ctl
