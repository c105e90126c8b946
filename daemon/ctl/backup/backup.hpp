#pragma once

#include <optional>
#include <string>

#include "daemon/ctl/commands/commands.hpp"

/// Backups. Only `backup` needs an ensemble. A file named "-" is standard output or input.
namespace zabd::ctl {

struct BackupOptions {
  std::string file;
  /// Takes what the first member that answers has on its disk, with or without a leader.
  bool local = false;
};

struct VerifyBackupOptions {
  std::string file;
};

struct RestoreOptions {
  std::string file;
  /// The member's configuration file. Without one, the member is that of a zabd with no options.
  std::optional<std::string> config;
  /// In place of the configuration's data_dir.
  std::optional<std::string> data_dir;
};

void backup(const Context& context, const BackupOptions& options);
void verify_backup(const Context& context, const VerifyBackupOptions& options);
void restore(const Context& context, const RestoreOptions& options);

}  // namespace zabd::ctl
