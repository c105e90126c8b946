#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <openssl/types.h>

namespace zabd::ctl {

/// Both in PEM form.
struct KeyPair {
  std::string certificate;
  std::string key;
};

/// A certificate authority. Keys are ECDSA on P-256, which every TLS client takes.
/// Every call may throw std::runtime_error.
class Authority {
 public:
  /// If empty or longer than the authority's own, that.
  using Lifetime = std::optional<std::chrono::days>;

  /// A new one, which outlasts the machines that it is made for.
  Authority();
  /// From its ca.crt and ca.key.
  explicit Authority(const std::filesystem::path& directory);

  [[nodiscard]] KeyPair own() const;
  /// For a server only, under all of these names and IP addresses.
  [[nodiscard]] KeyPair issue_to_server(std::span<const std::string> hosts,
                                        Lifetime lifetime) const;
  /// For a client only, with the subject CN=`name`.
  [[nodiscard]] KeyPair issue_to_client(const std::string& name, Lifetime lifetime) const;

 private:
  [[nodiscard]] KeyPair issue(const std::string& name, const char* purpose,
                              const std::string& alternative_names, Lifetime lifetime) const;

  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
};

}  // namespace zabd::ctl
