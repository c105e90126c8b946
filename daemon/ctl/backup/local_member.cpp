#include "daemon/ctl/backup/local_member.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "common/codec.hpp"
#include "daemon/config/data_dir.hpp"
#include "snapshot/backup.hpp"

namespace zabd::ctl {

config::Config load_member(const MemberOptions& options) {
  config::Config member = options.config ? config::load(*options.config) : config::Config{};
  member.data_dir = options.data_dir ? std::filesystem::path(*options.data_dir)
                                     : config::locate_data(member.data_dir);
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
