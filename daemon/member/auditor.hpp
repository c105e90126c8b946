#pragma once

#include <deque>
#include <optional>

#include "datatree/data_tree.hpp"
#include "quorum/replication.hpp"

namespace zabd::member {

/// Notices that this member's tree is not the others'. All take its digest at the same zxids,
/// without having to agree on them, and tell the latest in their heartbeats.
class Auditor {
 public:
  /// After each entry. The tree's clock is replicated, so it picks the same ones everywhere.
  void note_applied(const datatree::DataTree& tree, Zxid applied, Instant now);
  /// Members also come to rest at the same zxid, which covers one that has just started.
  void note_rest(const datatree::DataTree& tree, Zxid applied, Instant now);
  [[nodiscard]] quorum::Fingerprint latest() const {
    return own_.empty() ? quorum::Fingerprint{} : own_.back();
  }

  /// Set if a quorum agrees on another state. A difference that no quorum settles is only logged.
  [[nodiscard]] std::optional<quorum::Farewell> compare(quorum::Replication& replication);

 private:
  void take(const datatree::DataTree& tree, Zxid applied);

  std::deque<quorum::Fingerprint> own_;
  /// The tree's clock after the last entry.
  std::optional<Duration> clock_;
  Instant applied_at_;
  bool reported_ = false;
};

}  // namespace zabd::member
