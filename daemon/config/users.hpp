#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace zabd::config {

/// The USER:HASH lines of a users file. Throws ConfigError, which never repeats a line: it may
/// hold a password by mistake.
[[nodiscard]] std::vector<std::string> read_users(const std::filesystem::path& file);

}  // namespace zabd::config
