#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "common/entry.hpp"
#include "quorum/outbox.hpp"
#include "quorum/settings.hpp"

namespace zabd::quorum {

/// The end of this member's log, in memory, and the only writer of the log on disk. An entry moves
/// through three queues, which together have no gap:
///
///   (disk only) | committed_log | to_be_applied | outstanding_proposals
///                        applied()       committed()                last()
///
/// durable() moves on its own: a quorum can commit an entry before this member has flushed it.
class Log {
 public:
  /// `recovered` continues from `applied`. It is durable, but not known to be committed.
  Log(Outbox& outbox, const Settings& settings, Zxid applied, Configuration configuration,
      std::vector<Entry> recovered);

  [[nodiscard]] Zxid last() const { return last_; }
  [[nodiscard]] Zxid committed() const { return committed_; }
  [[nodiscard]] Zxid applied() const { return applied_; }
  [[nodiscard]] Zxid durable() const { return durable_; }
  [[nodiscard]] std::size_t unflushed_bytes() const { return unflushed_bytes_; }

  /// The newest in the log, committed or not. A truncation brings back the one before.
  [[nodiscard]] const Configuration& configuration() const { return configurations_.back().second; }
  /// Those of configuration(). The reference stays valid and up to date.
  [[nodiscard]] const election::VoterSet& voters() const { return voters_; }
  [[nodiscard]] const Configuration& committed_configuration() const;
  [[nodiscard]] const Configuration& applied_configuration() const {
    return configurations_.front().second;
  }
  [[nodiscard]] bool is_reconfiguring() const { return configurations_.back().first > committed_; }
  /// Rises whenever the newest or the applied configuration changes.
  [[nodiscard]] std::uint64_t configuration_revision() const { return configuration_revision_; }
  /// Sets the one in force before any entry, once the ensemble has formed.
  void found(Configuration first);

  /// The entry must name last() as its predecessor.
  void append(Entry entry);
  /// `zxid` must be a position in the log, and not before committed().
  void truncate_after(Zxid zxid);
  /// Does nothing if `zxid` is committed already.
  void commit_through(Zxid zxid);
  /// Call after the disk has completed jobs.
  void note_flushes();
  /// A snapshot of `zxid` has replaced the log on disk. It has no configuration if the first is
  /// still in force.
  void restart_at(Zxid zxid, std::optional<Configuration> configuration);

  /// The oldest entry of to_be_applied, or null. Valid until the log next changes.
  [[nodiscard]] const Entry* next_to_apply() const;
  void mark_applied();

  /// The first entry in memory whose zxid is above `zxid`, or null. If its `previous` is above
  /// `zxid` too, then what comes between is only on disk.
  [[nodiscard]] const Entry* first_after(Zxid zxid) const;
  /// The last position that is not above `zxid`, which must not be below committed().
  [[nodiscard]] Zxid last_up_to(Zxid zxid) const;

 private:
  struct Flush {
    Ticket ticket{};
    Zxid zxid;
    std::size_t bytes = 0;
  };

  void hold(Entry entry);
  void note_reconfiguration();

  Outbox& outbox_;
  const Settings& settings_;

  std::deque<Entry> outstanding_proposals_;
  std::deque<Entry> to_be_applied_;
  std::deque<Entry> committed_log_;
  std::size_t committed_log_bytes_ = 0;
  std::deque<Flush> unflushed_;
  std::size_t unflushed_bytes_ = 0;
  /// The applied one, then those of later entries.
  std::deque<std::pair<Zxid, Configuration>> configurations_;
  election::VoterSet voters_;
  std::uint64_t configuration_revision_ = 0;

  Zxid applied_;
  Zxid committed_;
  Zxid last_;
  Zxid durable_;
};

}  // namespace zabd::quorum
