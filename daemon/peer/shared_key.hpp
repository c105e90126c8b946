#pragma once

#include <array>
#include <string>
#include <string_view>

#include "daemon/net/tls.hpp"

namespace zabd::peer {

/// Makes TLS 1.3 endpoints that trust only the ensemble's secret: an external pre-shared key with
/// an ephemeral key exchange, and no certificates or tickets. It must outlive their handshakes.
class SharedKey {
 public:
  explicit SharedKey(std::string_view secret);
  SharedKey(const SharedKey&) = delete;
  SharedKey& operator=(const SharedKey&) = delete;

  [[nodiscard]] net::Ssl client() const;
  [[nodiscard]] net::Ssl server() const;

  [[nodiscard]] bool made(const SSL& ssl) const { return SSL_get_SSL_CTX(&ssl) == context_.get(); }

  /// What a failed handshake means to an operator.
  [[nodiscard]] static std::string explain(const net::TlsError& error);

 private:
  static SSL_SESSION* new_session(SSL* ssl);

  std::array<unsigned char, 32> key_{};
  net::SslContext context_;
};

}  // namespace zabd::peer
