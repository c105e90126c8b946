#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/entry.hpp"
#include "quorum/configuration.hpp"
#include "quorum/log.hpp"
#include "quorum/outbox.hpp"
#include "quorum/promises.hpp"
#include "quorum/settings.hpp"

namespace zabd::quorum {

class Broadcast;
class Intake;

/// What replication starts from, all of it durable.
struct DurableState {
  Seat self;
  Promises promises;
  Zxid checkpoint;
  /// The one in force at the checkpoint, unless that is still the first.
  std::optional<Configuration> configuration;
  std::vector<Entry> entries;
};

/// A linked peer of this ensemble.
struct Link {
  Seat seat;
  EnsembleVersion newest_version{};
  /// This member dialled it, so it is what answers at the configured address.
  bool dialled = false;
};

enum class DiskTrouble : std::uint8_t { checkpoints_stalled, full };

/// The state that outlives any role, shared by all parts of one member's replication.
struct Context {
  Context(Settings given, DurableState state, Instant start);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Every quorum is one of these: the newest in the log, committed or not.
  [[nodiscard]] const election::VoterSet& voters() const { return log.voters(); }
  /// A voter that is being removed may still be needed to lead, until it knows that to be
  /// committed.
  [[nodiscard]] bool may_lead() const;
  [[nodiscard]] bool reaches_quorum() const;
  [[nodiscard]] bool disk_at_rest() const { return outbox.is_done(outbox.last_issued()); }
  /// No more than the real time since the log's last entry was made.
  [[nodiscard]] Duration log_age() const { return std::chrono::floor<Duration>(now - log_clock); }

  /// Nothing may be said on the strength of a changed promise until this ticket is done.
  Ticket store_promises() { return outbox.issue(StorePromises{promises}); }
  /// A Forward, ReadIndexRequest or ChangeRequest. The member must be serving, as leader or not.
  void ask_leader(Message request);
  /// The leader's ReadIndex or ChangeReply, for a follower or for this member itself.
  void answer(Seat asker, Message reply);

  /// A new value each time, for whatever must not be mistaken for an earlier one of its kind.
  template <class Id>
  [[nodiscard]] Id next() {
    return Id{++serial};
  }

  const Seat self;
  const Settings settings;
  /// The clocks as they stood when this turn began.
  Instant now;
  WallTime wall;
  Outbox outbox;
  Promises promises;
  Log log;
  /// A time, on this member's clock, by which the log's last entry had been made. The next
  /// entry's `elapsed` counts from here, whoever leads.
  Instant log_clock;
  std::map<MemberId, Link> links;

  /// Set by their constructors and destructors: this member's end of the stream, if it has one.
  Broadcast* broadcast = nullptr;
  Intake* intake = nullptr;
  std::optional<SyncMode> last_sync;
  /// Applying or checkpointing has fallen behind. Until it has caught up, a leader proposes
  /// nothing and a follower acknowledges nothing, which bounds what waits.
  bool congested = false;
  /// While this is set, the member must neither lead nor follow.
  std::optional<DiskTrouble> disk_trouble;

  /// For the member to take: the leader's answers, and on a leader the riders of read requests.
  std::vector<Message> answers;
  std::vector<std::string> riders;
  std::uint64_t serial = 0;
};

}  // namespace zabd::quorum
