#include "daemon/config_source.hpp"

#include <system_error>

#include <fmt/format.h>

namespace zabd {
namespace {

std::filesystem::path normal_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

std::filesystem::path relocated(const std::filesystem::path& data_dir,
                                const std::filesystem::path& from,
                                const std::filesystem::path& to) {
  const std::filesystem::path within = normal_path(data_dir).lexically_relative(from);
  if (*within.begin() == "..") return data_dir;
  std::filesystem::path moved = (to / within).lexically_normal();
  // Passing over data from a run by hand, a restore or an import would start the member empty.
  std::error_code missing;
  if (within != "." && std::filesystem::exists(data_dir, missing) &&
      !std::filesystem::equivalent(data_dir, moved, missing)) {
    throw config::ConfigError(
        fmt::format("{} exists, but with --state-dir the data belongs in {}: move or remove it",
                    data_dir.string(), moved.string()));
  }
  return moved;
}

}  // namespace

config::Config ConfigSource::load() const {
  if (!file) return {};
  config::Config config =
      secrets_dir ? config::load(*file, *secrets_dir / "") : config::load(*file);
  if (state_dir) {
    config.data_dir = relocated(config.data_dir, normal_path(*file).parent_path(), *state_dir);
  }
  return config;
}

}  // namespace zabd
