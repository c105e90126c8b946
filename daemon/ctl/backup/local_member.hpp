#pragma once

#include <string_view>

#include "daemon/config/config.hpp"
#include "daemon/ctl/backup/backup.hpp"
#include "daemon/member/ledger.hpp"

namespace zabd::ctl {

/// The member's configuration, with the data_dir that it has when it runs.
[[nodiscard]] config::Config load_member(const MemberOptions& options);

/// Throws snapshot::BackupError if the ensemble had moved on to behaviour that this release lacks.
void require_known_version(const quorum::Configuration& configuration);
/// Decodes a checkpoint's ledger. Throws snapshot::BackupError, also as above.
[[nodiscard]] member::Ledger read_ledger(std::string_view bytes);

}  // namespace zabd::ctl
