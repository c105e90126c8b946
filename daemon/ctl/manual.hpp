#pragma once

#include <string>
#include <string_view>

#include "daemon/ctl/summary.hpp"

namespace zabd::ctl {

/// zabctl(1), in roff.
[[nodiscard]] std::string man_page(const CommandSummary& program, std::string_view version);

}  // namespace zabd::ctl
