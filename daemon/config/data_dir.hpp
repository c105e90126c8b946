#pragma once

#include <filesystem>

namespace zabd::config {

/// Where the data of a member with this `data_dir` is, for zabd and zabctl alike and however the
/// member is started: a place in /etc/zabd stands for the same in /var/lib/zabd. Throws ConfigError
/// if that would pass over data.
[[nodiscard]] std::filesystem::path locate_data(const std::filesystem::path& data_dir);

}  // namespace zabd::config
