#include "daemon/config/users.hpp"

#include <sstream>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/sha.h>

#include "daemon/config/config.hpp"
#include "daemon/config/typed_text.hpp"

namespace zabd::config {
namespace {

std::string without_comment(std::string line) {
  const std::size_t hash_sign = line.find('#', line.find(':'));
  if (hash_sign != std::string::npos) line.resize(hash_sign);
  absl::StripAsciiWhitespace(&line);
  return line.starts_with('#') ? "" : line;
}

}  // namespace

bool is_digest_identity(const std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return false;
  const std::string written = text.substr(colon + 1);
  std::string hash;
  return absl::Base64Unescape(written, &hash) && hash.size() == SHA_DIGEST_LENGTH &&
         absl::Base64Escape(hash) == written;
}

std::vector<std::string> read_users(const std::filesystem::path& file) {
  std::istringstream lines;
  try {
    lines.str(read_small_file(file));
  } catch (const TextError& error) {
    throw ConfigError(fmt::format("cannot read users_file {}: {}", file.string(), error.what()));
  }
  std::vector<std::string> users;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    line = without_comment(line);
    if (line.empty()) continue;
    if (const auto oddity = find_oddity(line)) {
      throw ConfigError(fmt::format("line {} of {} holds {}", number, file.string(), *oddity));
    }
    if (!is_digest_identity(line) || line.starts_with(':') ||
        absl::ascii_isspace(line[line.find(':') - 1])) {
      throw ConfigError(fmt::format(
          "line {} of {} is not USER:HASH, where HASH is what `printf %s USER:PASSWORD | openssl "
          "sha1 -binary | base64` prints",
          number, file.string()));
    }
    users.push_back(line);
  }
  return users;
}

}  // namespace zabd::config
