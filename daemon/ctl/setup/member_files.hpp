#pragma once

#include <filesystem>

#include "daemon/config/config.hpp"
#include "daemon/ctl/setup/fresh_directory.hpp"

namespace zabd::ctl {

/// Writes zabd.yaml into `directory`, with the member's `secret` and `users` if it has them, and
/// returns the result as zabd reads it. Paths are written as they are given, so the other files
/// that they name must be there already. Throws std::runtime_error.
config::Config write_member(const FreshDirectory& output, const std::filesystem::path& directory,
                            const config::Config& member);

}  // namespace zabd::ctl
