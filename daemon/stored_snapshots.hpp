#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "daemon/snapshots.hpp"
#include "snapshot/storage.hpp"

namespace zabd {

/// Snapshots of a data directory's checkpoint.
class StoredSnapshots final : public Snapshots {
 public:
  /// Runs `work` on a thread that may wait for the disk, and then `done` on the state's.
  using Offload = std::function<void(std::function<void()> work, std::function<void()> done)>;

  StoredSnapshots(snapshot::Storage& storage, Offload offload)
      : storage_(storage), offload_(std::move(offload)) {}

  [[nodiscard]] std::unique_ptr<SnapshotStream> open() override;

 private:
  class Stream;

  snapshot::Storage& storage_;
  Offload offload_;
};

}  // namespace zabd
