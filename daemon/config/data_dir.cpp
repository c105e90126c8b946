#include "daemon/config/data_dir.hpp"

#include <system_error>

#include <fmt/format.h>

#include "daemon/config/config.hpp"
#include "snapshot/layout.hpp"

namespace zabd::config {

std::filesystem::path locate_data(const std::filesystem::path& data_dir) {
  namespace fs = std::filesystem;
  // A path that cannot be examined cannot be opened either, and that is where it is reported.
  std::error_code ignored;
  const fs::path within = fs::weakly_canonical(fs::absolute(data_dir, ignored), ignored)
                              .lexically_relative(fs::weakly_canonical("/etc/zabd", ignored));
  if (within.empty() || *within.begin() == "..") return data_dir;
  fs::path moved = ("/var/lib/zabd" / within).lexically_normal();
  if (fs::exists(data_dir / snapshot::metadata_name, ignored) &&
      !fs::equivalent(data_dir, moved, ignored)) {
    throw ConfigError(fmt::format("{} holds a member's data, which belongs in {}: move it there",
                                  data_dir.string(), moved.string()));
  }
  return moved;
}

}  // namespace zabd::config
