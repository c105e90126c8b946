#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "daemon/ctl/commands/commands.hpp"

/// Backups. Only `backup` needs an ensemble. A file named "-" is standard output or input.
namespace zabd::ctl {

/// A member on this host, named as zabd's own options would.
struct MemberOptions {
  /// Without one, the member is that of a zabd with no options.
  std::optional<std::string> config;
  /// In place of the configuration's data_dir.
  std::optional<std::string> data_dir;
};

struct BackupOptions {
  std::string file;
  /// Takes the last checkpoint of the first member that answers, with or without a leader.
  bool local = false;
  /// Takes all that is in the data directory of `member`, which is stopped.
  bool from_disk = false;
  MemberOptions member;
};

struct VerifyBackupOptions {
  std::string file;
};

struct RestoreOptions {
  std::string file;
  MemberOptions member;
  /// Counts as the backup's epoch if it is higher.
  std::optional<std::uint32_t> after_epoch;
};

void backup(const Context& context, const BackupOptions& options);
void verify_backup(const Context& context, const VerifyBackupOptions& options);
void restore(const Context& context, const RestoreOptions& options);

}  // namespace zabd::ctl
