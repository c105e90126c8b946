#include "daemon/security/gate.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <spdlog/spdlog.h>

#include "daemon/config/admin_token.hpp"
#include "daemon/security/certificates.hpp"
#include "datatree/acl.hpp"

namespace zabd::security {
namespace {

bool same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::shared_ptr<const Certificates> load_certificates(const config::Config& config) {
  return config.tls ? std::make_shared<const Certificates>(*config.tls) : nullptr;
}

void warn_of_weaknesses(const config::Config& config) {
  for (const config::Address& address : {config.http, config.zookeeper}) {
    if (config.tls || address.is_loopback()) continue;
    spdlog::warn("{} has no TLS: passwords, tokens and data cross the network in the clear",
                 address.text());
  }
  if (config.require_authentication && config.users.empty() &&
      !(config.tls && config.tls->client_ca)) {
    spdlog::warn("only the admin token is let in: there are no users and no tls.client_ca");
  }
}

}  // namespace

Gate::Gate(const config::Config& config) : required_(config.require_authentication) {
  reload(config);
}

void Gate::check(const config::Config& config) {
  load_certificates(config);
}

void Gate::reload(const config::Config& config) {
  std::shared_ptr<const Certificates> certificates = load_certificates(config);
  admin_token_ = config::admin_token(config);
  certificates_ = std::move(certificates);
  users_.clear();
  for (const std::string& digest : config.users) users_.emplace(datatree::user_of(digest), digest);
  ++reloads_;
  warn_of_weaknesses(config);
}

bool Gate::is_admin_token(std::string_view token) const {
  return same_secret(token, admin_token_);
}

std::optional<std::string> Gate::objection(const ClientCertificate* certificate,
                                           std::span<const std::string> digests) const {
  bool known = certificate != nullptr;
  if (known && !certificates_->trusts(*certificate)) {
    return "the authority of its certificate is no longer in tls.client_ca";
  }
  for (const std::string& digest : digests) {
    const auto [first, last] = users_.equal_range(datatree::user_of(digest));
    if (first == last) continue;
    known = std::any_of(first, last,
                        [&](const auto& user) { return same_secret(user.second, digest); });
    if (!known) return fmt::format("wrong password for the user {:?}", first->first);
  }
  if (known || !required_) return std::nullopt;
  // An unknown name is not repeated: it may be a password in the wrong place.
  return digests.empty() ? "it showed neither a certificate nor a password"
                         : "its user is not in users_file";
}

std::optional<WallTime> Gate::certificate_expiry() const {
  return certificates_ ? std::optional(certificates_->expiry()) : std::nullopt;
}

}  // namespace zabd::security
