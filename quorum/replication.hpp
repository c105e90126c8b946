#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "quorum/context.hpp"
#include "quorum/peers.hpp"
#include "quorum/protocol.hpp"
#include "quorum/standing.hpp"

namespace zabd::quorum {

/// One member's part in keeping the replicated log: it admits peers, and runs the protocol among
/// them once the ensemble has formed. Pure: a turn is begin_turn, any inputs, advance, end_turn.
class Replication {
 public:
  Replication(Settings settings, DurableState state, Instant now);

  void begin_turn(Instant now, WallTime wall);
  void link_up(MemberId peer, bool dialled) { peers_.link_up(peer, dialled); }
  void link_down(MemberId peer);
  void heard(MemberId peer) { peers_.heard(peer); }
  void receive(MemberId from, Message&& message);
  /// The next `jobs` disk jobs are done, and these were their reads.
  void disk_progress(std::size_t jobs, std::vector<FeedData> reads);
  void advance();
  /// `vitals` go into the heartbeats.
  [[nodiscard]] Actions end_turn(const Vitals& vitals);

  [[nodiscard]] Standing standing() const;
  /// The log has moved to a version that this member does not have, so it must apply no more.
  [[nodiscard]] bool is_outdated() const;
  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Peers& peers() const { return peers_; }
  /// The latest from a linked peer, or null.
  [[nodiscard]] const Heartbeat* heartbeat_of(Seat peer) const;

 private:
  void admit_peers();
  void watch_disk();
  [[nodiscard]] std::optional<Farewell> farewell() const;

  Context context_;
  Peers peers_;
  /// Null until the ensemble has formed.
  std::unique_ptr<Protocol> protocol_;
  /// When the disk last completed a job or had none to do.
  Instant disk_well_at_;
  bool said_farewell_ = false;
};

}  // namespace zabd::quorum
