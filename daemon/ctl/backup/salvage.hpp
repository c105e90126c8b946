#pragma once

#include "daemon/config/config.hpp"
#include "daemon/ctl/backup/backup_file.hpp"

namespace zabd::ctl {

/// Writes the state that follows from a stopped member's checkpoint and every entry in its log,
/// committed or not. It works on a copy, since the directory may be the last there is.
void salvage(const config::Config& member, BackupOutput& output);

}  // namespace zabd::ctl
