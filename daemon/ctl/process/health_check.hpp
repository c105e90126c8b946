#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "common/time.hpp"
#include "daemon/config/address.hpp"
#include "daemon/ctl/client/tls.hpp"

namespace zabd::ctl {

/// Asks whether a service works: by an HTTP GET, a TCP connection, or a shell command.
class HealthCheck {
 public:
  /// Reads http[s]://HOST[:PORT][/PATH], tcp://HOST:PORT or else a command. Throws Failure.
  /// `ca_file`, unless it is empty, is trusted besides the system's CAs.
  HealthCheck(const std::string& description, const std::filesystem::path& ca_file);

  /// What is wrong, if anything. Taking longer than `limit` is. Throws Cancelled.
  [[nodiscard]] std::optional<std::string> fault(Duration limit, const std::stop_token& stop) const;

 private:
  std::string command_;
  std::optional<config::Address> server_;
  std::optional<TlsClient> tls_;
  /// Empty if connecting is enough.
  std::string target_;
};

}  // namespace zabd::ctl
