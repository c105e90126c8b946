#pragma once

#include <optional>
#include <string>

#include "daemon/ctl/commands/commands.hpp"

namespace zabd::ctl {

/// The options of every command that talks to an ensemble, as they were typed.
struct CommonOptions {
  std::optional<std::string> endpoints;
  std::optional<std::string> timeout;
  std::optional<std::string> user;
  std::optional<std::string> token_file;
  std::optional<std::string> ca_file;
  std::optional<std::string> cert_file;
  std::optional<std::string> key_file;
};

/// Takes what was not typed from the environment, and reads the files. Throws Failure.
void settle_context(const CommonOptions& typed, Context& context);

}  // namespace zabd::ctl
