#pragma once

// The commands that write an ensemble's files. They need no ensemble, and never overwrite.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "daemon/ctl/commands/commands.hpp"

namespace zabd::ctl {

inline constexpr const char* default_ensemble_directory = "zabd-ensemble";

struct InitOptions {
  /// One for each member.
  std::vector<std::string> hosts;
  std::filesystem::path output = default_ensemble_directory;
  std::optional<std::filesystem::path> data_dir;
  std::string protocol = "zab";
  std::optional<std::string> listen;
  /// Further names of every member.
  std::vector<std::string> names;
  /// Each has none for the default, one for the first member on each host, or one for each member.
  std::vector<std::uint16_t> http_ports;
  std::vector<std::uint16_t> zookeeper_ports;
  std::vector<std::uint16_t> peer_ports;
};
void init_ensemble(const Context& context, const InitOptions& options);

struct CertificateOptions {
  /// A member's hosts, or a client's one name.
  std::vector<std::string> names;
  std::filesystem::path ca = std::filesystem::path(default_ensemble_directory) / "ca";
  std::filesystem::path output;
  /// If empty, it lasts as long as the CA.
  std::optional<std::uint16_t> days;
};
void issue_member_certificate(const Context& context, const CertificateOptions& options);
void issue_client_certificate(const Context& context, const CertificateOptions& options);

struct UserOptions {
  std::string name;
  /// If empty, a random password is made.
  std::optional<std::string> password_file;
};
void print_user(const Context& context, const UserOptions& options);

}  // namespace zabd::ctl
