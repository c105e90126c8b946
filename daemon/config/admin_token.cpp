#include "daemon/config/admin_token.hpp"

#include <algorithm>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>

#include "daemon/config/config.hpp"
#include "daemon/config/secret.hpp"
#include "daemon/config/typed_text.hpp"
#include "snapshot/posix_file.hpp"

namespace zabd::config {
namespace {

constexpr std::size_t min_token_characters = 16;

/// Under another name first, so that a crash cannot leave part of a token.
void create_token_file(const std::filesystem::path& file) {
  const std::string draft = file.string() + ".new";
  try {
    std::filesystem::remove(draft);
    snapshot::PosixFile written(draft, O_WRONLY | O_CREAT | O_EXCL);
    written.write(0, new_secret() + '\n');
    written.sync();
    std::filesystem::rename(draft, file);
    snapshot::PosixFile(file.parent_path(), O_DIRECTORY).sync_names();
  } catch (const std::runtime_error& error) {
    throw ConfigError(fmt::format("cannot create the admin token: {}", error.what()));
  }
}

}  // namespace

std::string read_admin_token(const std::filesystem::path& file) {
  std::string token;
  try {
    token = trimmed(read_small_file(file));
    require_bare(token);
  } catch (const TextError& error) {
    throw ConfigError(
        fmt::format("cannot read the admin token in {}: {}", file.string(), error.what()));
  }
  if (token.size() < min_token_characters || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw ConfigError(
        fmt::format("the admin token in {} must be one word of at least {} ASCII characters, such "
                    "as from `openssl rand -hex 32`",
                    file.string(), min_token_characters));
  }
  return token;
}

std::string admin_token(const Config& config) {
  if (config.admin_token_file) return read_admin_token(*config.admin_token_file);
  const std::filesystem::path file = config.data_dir / "admin.token";
  if (!std::filesystem::exists(file)) create_token_file(file);
  return read_admin_token(file);
}

}  // namespace zabd::config
