#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/ctl/summary.hpp"

namespace zabd::ctl {

/// The long options, with their dashes.
[[nodiscard]] std::vector<std::string> option_words(const CommandSummary& command);
[[nodiscard]] std::vector<std::string> command_words(const CommandSummary& command);

/// Throws Failure unless `shell` is bash, zsh or fish.
[[nodiscard]] std::string completion_script(std::string_view shell, const CommandSummary& program);

}  // namespace zabd::ctl
