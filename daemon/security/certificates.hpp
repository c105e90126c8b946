#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/time.hpp"
#include "daemon/config/config.hpp"
#include "daemon/net/tls.hpp"
#include "daemon/security/client.hpp"

namespace zabd::security {

/// The files under `tls`, as they were at one moment.
class Certificates {
 public:
  /// Throws config::ConfigError.
  explicit Certificates(const config::TlsFiles& files);

  /// Safe on any thread. The result may outlive this. Throws net::TlsError.
  [[nodiscard]] net::Ssl server() const;
  /// When the first certificate of the member's chain runs out.
  [[nodiscard]] WallTime expiry() const { return expiry_; }
  /// Whether the member's certificate is for this DNS name.
  [[nodiscard]] bool covers(std::string_view host) const;
  [[nodiscard]] bool trusts(const ClientCertificate& certificate) const;

 private:
  void load_chain(const std::filesystem::path& file);
  void load_key(const config::TlsFiles& files);
  void load_authorities(const std::filesystem::path& file);

  net::SslContext context_;
  WallTime expiry_ = WallTime::max();
  std::vector<std::string> names_;
  /// Fingerprints.
  std::vector<std::string> authorities_;
};

/// After a handshake. Null if the client showed no certificate, or one without a subject.
[[nodiscard]] std::shared_ptr<const ClientCertificate> client_certificate(const SSL& ssl);
/// What a failed handshake means to an operator.
[[nodiscard]] std::string explain_handshake(const SSL& ssl, const net::TlsError& error);

}  // namespace zabd::security
