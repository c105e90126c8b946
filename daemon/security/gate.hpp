#pragma once

#include <optional>
#include <string>

#include "daemon/config/config.hpp"

namespace zabd::security {

/// Decides who a client is, for both front ends. Used only on the state's thread.
class Gate {
 public:
  /// The data directory must exist. Throws config::ConfigError.
  explicit Gate(const config::Config& config);

  /// Throws config::ConfigError for certificates or keys that it could not use. Changes nothing.
  static void check(const config::Config& config);
  /// Takes the certificates, the users and the admin token anew. Throws config::ConfigError, and
  /// then keeps all the old ones.
  void reload(const config::Config& config);

  [[nodiscard]] const std::string& admin_token() const { return admin_token_; }
  /// Empty without TLS.
  [[nodiscard]] std::optional<WallTime> certificate_expiry() const;

 private:
  std::string admin_token_;
};

}  // namespace zabd::security
