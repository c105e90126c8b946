#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include <openssl/types.h>

namespace zabd::net {
class TlsError;
struct FreeOpenSsl;
}  // namespace zabd::net

namespace zabd::ctl {

/// PEM files. Each is empty if it is not given.
struct ClientTlsFiles {
  std::filesystem::path ca;
  std::filesystem::path certificate;
  /// If empty, it is in the certificate's file.
  std::filesystem::path key;

  [[nodiscard]] bool any() const { return !(ca.empty() && certificate.empty() && key.empty()); }
};

/// Whether the system's CAs are trusted as well as the one given. Without one, they always are.
enum class SystemTrust : std::uint8_t { unless_ca_given, always };

/// Whom a client trusts, and what it shows. Threads may share it.
class TlsClient {
 public:
  /// Throws Failure if a file is of no use.
  explicit TlsClient(ClientTlsFiles files, SystemTrust trust = SystemTrust::unless_ca_given);

  /// Its handshake fails unless the server's certificate is trusted and names `host`.
  [[nodiscard]] std::unique_ptr<SSL, net::FreeOpenSsl> begin(const std::string& host) const;
  /// The cause of a session's error, and its cure.
  [[nodiscard]] std::string explain(const net::TlsError& error, const SSL* ssl,
                                    const std::string& host) const;

 private:
  void show_certificate();
  [[nodiscard]] std::string distrust(long verdict, const std::string& host) const;

  ClientTlsFiles files_;
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace zabd::ctl
