#pragma once

#include <string>

#include <openssl/types.h>

namespace zabd::security {

/// The subject exactly as Java's X500Principal.getName() writes it, which is ZooKeeper's x509 id.
/// OpenSSL's own RFC 2253 form has more keywords and other escapes.
[[nodiscard]] std::string subject_of(const X509& certificate);

}  // namespace zabd::security
