#pragma once

#include <memory>
#include <string>

#include "daemon/config/address.hpp"

namespace zabd::security {

/// What is kept of a client's certificate once the handshake has verified it.
struct ClientCertificate {
  /// As datatree::x509_identity gives it.
  std::string identity;
  /// The fingerprint of the certificate in `client_ca` that vouched for it.
  std::string authority;
};

/// What is known of a client before it says anything.
struct Client {
  config::Address address;
  /// Null if it showed none.
  std::shared_ptr<const ClientCertificate> certificate;
};

}  // namespace zabd::security
