#include "daemon/security/gate.hpp"

#include "daemon/config/admin_token.hpp"

namespace zabd::security {

Gate::Gate(const config::Config& config) : admin_token_(config::admin_token(config)) {}

std::optional<WallTime> Gate::certificate_expiry() const {
  return std::nullopt;
}

void Gate::check(const config::Config&) {}

void Gate::reload(const config::Config& config) {
  admin_token_ = config::admin_token(config);
}

}  // namespace zabd::security
