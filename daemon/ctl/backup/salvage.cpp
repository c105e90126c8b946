#include "daemon/ctl/backup/salvage.hpp"

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "common/codec.hpp"
#include "daemon/ctl/backup/local_member.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/stop_signals.hpp"
#include "snapshot/layout.hpp"
#include "snapshot/posix_file.hpp"
#include "snapshot/seedbed.hpp"

namespace zabd::ctl {
namespace {

constexpr std::size_t salvage_chunk_bytes = std::size_t{256} << 10U;

/// A private directory that goes with all that it holds.
class ScratchDirectory {
 public:
  explicit ScratchDirectory(const std::filesystem::path& parent)
      : path_(parent / ".zabd-copy-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw system_failure("write to " + parent.native());
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void copy_data_directory(const std::filesystem::path& from, const std::filesystem::path& to) {
  snapshot::PosixFile directory(from, O_DIRECTORY);
  if (!directory.try_lock()) {
    throw bad_input("{} is in use; stop its member first, or leave out --from-disk", from.native());
  }
  for (const auto& entry : std::filesystem::directory_iterator(from)) {
    throw_if_stopped();
    const std::string name = entry.path().filename();
    if (name == snapshot::metadata_name || snapshot::segment_id(name) ||
        snapshot::generation_of(name)) {
      std::filesystem::copy(entry, to / name);
    }
  }
}

/// Applies the log as a member would once it was all committed.
snapshot::Checkpoint replay_log(snapshot::Recovered& recovered) {
  datatree::DataTree& tree = *recovered.state.tree;
  member::Ledger ledger = read_ledger(recovered.state.ledger);
  for (const Entry& entry : recovered.entries) {
    const bool admitted = ledger.admit(entry);
    if (ledger.configuration) require_known_version(*ledger.configuration);
    if (admitted) ledger.apply(entry, tree, [](const auto&...) {});
  }
  return {recovered.entries.back().zxid, codec::encode(ledger), tree.take_changes()};
}

void write_snapshot(snapshot::SnapshotReader& reader, BackupOutput& output) {
  std::string bytes;
  snapshot::BackupEncoder encoder(
      bytes, {reader.zxid(), std::chrono::floor<Duration>(std::chrono::system_clock::now())});
  for (bool last = false; !last; bytes.clear()) {
    const snapshot::SnapshotReader::Chunk chunk = reader.next(salvage_chunk_bytes);
    last = chunk.last;
    encoder.add(bytes, chunk.bytes, last);
    output.write(bytes);
  }
}

}  // namespace

void salvage(const config::Config& member, BackupOutput& output) {
  const ScratchDirectory copy(output.directory());
  copy_data_directory(member.data_dir, copy.path());
  try {
    snapshot::Seedbed directory({copy.path(), member.id, member.protocol});
    snapshot::Recovered& recovered = directory.recovered();
    if (!recovered.entries.empty()) directory.storage().write_checkpoint(replay_log(recovered));
    const auto reader = directory.storage().read_snapshot();
    if (reader->zxid() == Zxid{}) throw bad_input("{} holds no data", member.data_dir.native());
    write_snapshot(*reader, output);
  } catch (const snapshot::StorageError& error) {
    throw Failure("failed",
                  absl::StrReplaceAll(error.what(), {{copy.path(), member.data_dir.native()}}));
  }
}

}  // namespace zabd::ctl
