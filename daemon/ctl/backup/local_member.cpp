#include "daemon/ctl/backup/local_member.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "common/codec.hpp"
#include "snapshot/backup.hpp"

namespace zabd::ctl {
namespace {

/// The systemd units keep a member's data apart from its configuration.
std::filesystem::path as_under_systemd(const std::filesystem::path& data_dir) {
  const std::filesystem::path within =
      std::filesystem::absolute(data_dir).lexically_normal().lexically_relative("/etc/zabd");
  return *within.begin() == ".." ? data_dir : "/var/lib/zabd" / within;
}

}  // namespace

config::Config load_member(const MemberOptions& options) {
  config::Config member = options.config ? config::load(*options.config) : config::Config{};
  member.data_dir = options.data_dir.value_or(as_under_systemd(member.data_dir));
  return member;
}

void require_known_version(const quorum::Configuration& configuration) {
  if (configuration.version <= quorum::newest_version) return;
  throw snapshot::BackupError(fmt::format(
      "the data is of ensemble version {}, but this zabctl knows only {}; use the newer release "
      "that wrote it",
      number(configuration.version), number(quorum::newest_version)));
}

member::Ledger read_ledger(std::string_view bytes) {
  member::Ledger ledger;
  try {
    if (!bytes.empty()) ledger = codec::decode<member::Ledger>(bytes);
  } catch (const codec::DecodeError& error) {
    throw snapshot::BackupError(fmt::format("its label is unusable: {}", error.what()));
  }
  if (ledger.configuration) require_known_version(*ledger.configuration);
  return ledger;
}

}  // namespace zabd::ctl
