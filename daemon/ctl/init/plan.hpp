#pragma once

#include <string>
#include <vector>

#include "daemon/config/config.hpp"
#include "daemon/ctl/init/init.hpp"

namespace zabd::ctl {

struct PlannedMember {
  std::string host;
  /// Its directory in the output.
  std::string name;
  /// It shares its machine, so it runs as an instance of the template unit.
  bool shares_machine = false;
  /// All but the secrets and the files that hold them.
  config::Config config;
};

// These throw Failure.

/// Each in the one spelling that a certificate takes.
[[nodiscard]] std::vector<std::string> read_hosts(const std::vector<std::string>& words);
/// Gives each member its addresses and directories.
[[nodiscard]] std::vector<PlannedMember> plan_ensemble(const InitOptions& options);

}  // namespace zabd::ctl
