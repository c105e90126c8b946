#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "quorum/disk_jobs.hpp"
#include "snapshot/storage.hpp"

namespace zabd::member {

struct DiskReport {
  /// How many more jobs are done.
  std::size_t jobs = 0;
  std::vector<quorum::FeedData> reads;
  /// Set if one of them installed a snapshot.
  std::optional<snapshot::LoadedState> installed;
  /// Set now and then.
  std::optional<snapshot::Space> space;
};

/// Carries out replication's disk jobs. It blocks, and belongs to the log's thread.
class DiskWorker {
 public:
  explicit DiskWorker(snapshot::Storage& storage) : storage_(storage) {}

  /// Does the first job, or a leading run of appends with one flush: this is the group commit.
  /// The jobs that it reports done are consumed. Throws snapshot::StorageError.
  [[nodiscard]] DiskReport run(std::span<quorum::DiskJob> jobs);

 private:
  [[nodiscard]] std::size_t append(std::span<quorum::DiskJob> jobs);
  [[nodiscard]] std::optional<snapshot::LoadedState> store(const quorum::SnapshotChunk& chunk);
  [[nodiscard]] quorum::SnapshotChunk read(const quorum::ReadSnapshot& job);

  snapshot::Storage& storage_;
  std::map<quorum::FeedId, std::unique_ptr<snapshot::SnapshotReader>> readers_;
  /// Roughly what has been appended since the space was measured.
  std::size_t unmeasured_bytes_ = 0;
};

}  // namespace zabd::member
