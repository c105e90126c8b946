#pragma once

#include <filesystem>
#include <optional>

#include "daemon/config/config.hpp"

namespace zabd {

/// Where the configuration comes from, at the start and on every reload.
struct ConfigSource {
  /// Without one, the defaults apply.
  std::optional<std::filesystem::path> file;
  /// Stands in for the file's directory as the home of the peers' secrets and the admin token.
  std::optional<std::filesystem::path> secrets_dir;

  /// Throws config::ConfigError.
  [[nodiscard]] config::Config load() const;
};

}  // namespace zabd
