#pragma once

#include <optional>
#include <string_view>

namespace zabd::console {

/// The bytes of one of the console's files, by its path below daemon/console/.
[[nodiscard]] std::optional<std::string_view> find_file(std::string_view name);

}  // namespace zabd::console
