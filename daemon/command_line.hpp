#pragma once

#include <optional>

#include "daemon/config_source.hpp"

namespace zabd {

struct CommandLine {
  ConfigSource source;
  bool check_only = false;
  /// Set if parsing has said all there is to say, as for --help.
  std::optional<int> exit_now;
};

/// Throws config::ConfigError.
[[nodiscard]] CommandLine parse_command_line(int argc, char** argv);

}  // namespace zabd
