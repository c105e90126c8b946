#pragma once

#include <optional>
#include <string>

#include "daemon/http/exchange.hpp"
#include "daemon/security/gate.hpp"

namespace zabd::http {

/// What a request's Authorization header and its connection's certificate come to.
struct Credentials {
  /// ZooKeeper's digest identity, or empty.
  std::string digest;
  bool admin = false;
  /// Why the caller is not to be served, for the log.
  std::optional<std::string> objection;
};

/// Throws Failure if the header is malformed, and never echoes it.
[[nodiscard]] Credentials authenticate(const Request& request, const security::Gate& gate);
/// The reply to a request with an objection. It does not tell which users exist.
[[nodiscard]] Failure refusal_of(const Request& request);

}  // namespace zabd::http
