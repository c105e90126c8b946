#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "daemon/member/ledger.hpp"
#include "daemon/member/settings.hpp"
#include "datatree/data_tree.hpp"
#include "snapshot/storage.hpp"

namespace zabd::member {

/// Decides when the state is cut into a checkpoint, and when a cut may go to the disk.
class Checkpointer {
 public:
  Checkpointer(const Settings& settings, Instant now) : settings_(settings), cut_at_(now) {}

  void note_applied(const Entry& entry) {
    log_bytes_ += entry.weight();
    requests_ += entry.batch.count;
  }
  void note_space(snapshot::Space space) { tight_ = space.is_tight(); }
  /// Cuts if it is time. Call only between entries.
  void consider(datatree::DataTree& tree, const Ledger& ledger, Zxid applied, Instant now);
  /// The cuts that the durable log has reached. A follower can apply an entry before its own
  /// flush, and a checkpoint ahead of the log would leave a gap after a crash.
  [[nodiscard]] std::vector<snapshot::Checkpoint> take_writable(Zxid durable);
  void on_written(Zxid zxid, Instant now);
  /// Cuts as soon as it can, and calls back once the disk has a checkpoint that covers `applied`.
  void demand(Zxid applied, std::function<void()> on_covered);

  /// A cut is overdue because the disk is still busy with earlier ones.
  [[nodiscard]] bool is_backlogged(const datatree::DataTree& tree) const;
  /// So it is, and none has been cut or written for long.
  [[nodiscard]] bool is_stalled(const datatree::DataTree& tree, Instant now) const {
    return now - moved_at_ > settings_.checkpoint_timeout && is_backlogged(tree);
  }

 private:
  [[nodiscard]] bool is_large(const datatree::DataTree& tree) const;
  [[nodiscard]] bool is_current() const { return log_bytes_ == 0 && unwritten_ == 0; }

  const Settings& settings_;
  Instant cut_at_;
  Zxid cut_;
  Instant moved_at_;
  /// Applied since the last cut.
  std::size_t log_bytes_ = 0;
  std::size_t requests_ = 0;
  bool tight_ = false;
  std::deque<snapshot::Checkpoint> held_;
  std::size_t unwritten_ = 0;
  std::deque<std::pair<Zxid, std::function<void()>>> demands_;
};

}  // namespace zabd::member
