#include "daemon/config/secret.hpp"

#include <array>

#include <fmt/format.h>
#include <openssl/rand.h>

#include "common/check.hpp"

namespace zabd::config {

std::string new_secret() {
  std::array<unsigned char, 32> bytes{};
  check(RAND_bytes(bytes.data(), bytes.size()) == 1, "OpenSSL gives random bytes");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace zabd::config
