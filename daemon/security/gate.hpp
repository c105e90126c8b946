#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/time.hpp"
#include "daemon/config/config.hpp"
#include "daemon/security/client.hpp"

namespace zabd::security {

class Certificates;

/// Decides who a client is, for both front ends. Used only on the state's thread.
class Gate {
 public:
  /// The data directory must exist. Throws config::ConfigError.
  explicit Gate(const config::Config& config);

  /// Throws config::ConfigError for certificates or keys that it could not use. Changes nothing.
  static void check(const config::Config& config);
  /// Takes the certificates, the users and the admin token anew. Throws config::ConfigError, and
  /// then keeps all the old ones. Whether there is TLS must be as it was.
  void reload(const config::Config& config);
  /// When this changes, clients that were let in must be judged again.
  [[nodiscard]] std::uint64_t reloads() const { return reloads_; }

  [[nodiscard]] bool requires_authentication() const { return required_; }
  [[nodiscard]] bool is_admin_token(std::string_view token) const;
  /// Why a client that has shown this certificate, or none, and these digest identities may not be
  /// served. The text is for the log alone: it tells which users exist.
  [[nodiscard]] std::optional<std::string> objection(const ClientCertificate* certificate,
                                                     std::span<const std::string> digests) const;

  /// Null without TLS.
  [[nodiscard]] const std::shared_ptr<const Certificates>& certificates() const {
    return certificates_;
  }
  /// Empty without TLS.
  [[nodiscard]] std::optional<WallTime> certificate_expiry() const;

 private:
  bool required_;
  std::string admin_token_;
  /// Digest identities by user, who may have several while a password changes.
  std::multimap<std::string, std::string, std::less<>> users_;
  std::shared_ptr<const Certificates> certificates_;
  std::uint64_t reloads_ = 0;
};

}  // namespace zabd::security
