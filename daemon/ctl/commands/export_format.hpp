#pragma once

// An export is JSON Lines: a head that names the root, a line for each node with parents first,
// and an end that counts them, so that a file which was cut off is never taken for a whole one.

#include <string_view>

#include "datatree/path.hpp"

namespace zabd::ctl {

inline constexpr int export_format = 1;

/// Such a node is neither exported nor imported.
[[nodiscard]] inline bool is_built_in(std::string_view path) {
  return datatree::is_within(path, datatree::reserved_path) || path == datatree::zookeeper_path ||
         path == datatree::quota_path || path == datatree::config_path;
}

}  // namespace zabd::ctl
