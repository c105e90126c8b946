#include "daemon/http/credentials.hpp"

#include <algorithm>
#include <string_view>

#include "daemon/http/failure.hpp"
#include "daemon/http/text.hpp"
#include "datatree/acl.hpp"

namespace zabd::http {
namespace {

Failure unauthenticated(const std::string& message) {
  return {Status::unauthorized, "unauthenticated", message};
}

bool uses_scheme(std::string_view authorization, std::string_view scheme) {
  return equal_ignoring_case(authorization.substr(0, authorization.find(' ')), scheme);
}

std::string_view proof_in(std::string_view authorization) {
  const std::size_t start = authorization.find_first_not_of(' ', authorization.find(' '));
  return authorization.substr(std::min(start, authorization.size()));
}

std::string digest_in(std::string_view authorization) {
  if (!uses_scheme(authorization, "Basic")) {
    throw unauthenticated(
        "the header Authorization must be Basic with a user and password, or Bearer with the "
        "admin token");
  }
  const std::optional<std::string> credential = from_base64(proof_in(authorization));
  if (!credential || credential->find(':') == std::string::npos) {
    throw unauthenticated("Basic takes USER:PASSWORD in base64, as `curl -u` sends it");
  }
  return datatree::digest_id(*credential);
}

}  // namespace

Credentials authenticate(const Request& request, const security::Gate& gate) {
  const security::ClientCertificate* certificate = request.client_certificate.get();
  const auto authorization = request.headers.find("Authorization");
  Credentials credentials;
  if (!authorization) {
    credentials.objection = gate.objection(certificate, {});
  } else if (uses_scheme(*authorization, "Bearer")) {
    credentials.admin = gate.is_admin_token(proof_in(*authorization));
    if (!credentials.admin) credentials.objection = "wrong admin token";
  } else {
    credentials.digest = digest_in(*authorization);
    credentials.objection = gate.objection(certificate, {&credentials.digest, 1});
  }
  return credentials;
}

Failure refusal_of(const Request& request) {
  const auto authorization = request.headers.find("Authorization");
  if (!authorization) {
    return unauthenticated(
        "this member requires a user and password, a client certificate or the admin token");
  }
  if (!uses_scheme(*authorization, "Bearer")) return unauthenticated("wrong user or password");
  return unauthenticated(
      "that is not this member's admin token; each member has its own, in admin.token in its "
      "data directory, unless admin_token_file is set");
}

}  // namespace zabd::http
