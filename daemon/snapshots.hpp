#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/ids.hpp"
#include "datatree/outcome.hpp"

namespace zabd {

/// One state of the tree, read from this member's disk by another thread while writes go on.
class SnapshotStream {
 public:
  struct Part {
    /// If set, the stream is over and the rest means nothing.
    std::optional<datatree::Error> error;
    Zxid zxid;
    /// A chunk of a snapshot::SnapshotReader.
    std::string bytes;
    bool last = false;
  };

  virtual ~SnapshotStream() = default;
  /// Calls back later, unless the stream has been destroyed by then. One call at a time.
  virtual void next(std::function<void(Part)> handler) = 0;
};

class Snapshots {
 public:
  virtual ~Snapshots() = default;
  /// Of the checkpoint that is newest at its first `next`; see Service::await_checkpoint.
  [[nodiscard]] virtual std::unique_ptr<SnapshotStream> open() = 0;
};

}  // namespace zabd
