#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace zabd::config {

/// Whether it is USER:HASH. Identities are compared as text, so only one spelling of a hash will
/// do.
[[nodiscard]] bool is_digest_identity(const std::string& text);

/// The USER:HASH lines of a users file. Throws ConfigError, which never repeats a line: it may
/// hold a password by mistake.
[[nodiscard]] std::vector<std::string> read_users(const std::filesystem::path& file);

}  // namespace zabd::config
