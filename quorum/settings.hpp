#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include <boost/describe/enum.hpp>

#include "common/time.hpp"
#include "quorum/configuration.hpp"

namespace zabd::quorum {

BOOST_DEFINE_FIXED_ENUM_CLASS(ProtocolKind, std::uint8_t, zab, raft)

struct Settings {
  ProtocolKind protocol = ProtocolKind::zab;
  /// The members in this one's configuration file: none if it is to join an ensemble.
  Configuration file;
  EnsembleVersion newest_version = quorum::newest_version;

  /// A link that is silent for this long is closed. Heartbeats go out five times as often.
  Duration peer_timeout{500};
  /// Several times the longest pause between a peer's dials.
  Duration lone_founder_wait{1'500};
  /// A backstop: a nomination that cannot succeed is nearly always noticed at once.
  Duration discovery_timeout{3'000};
  /// A member whose disk completes nothing for this long leaves the quorum until it does.
  Duration disk_timeout{3'000};
  /// A follower that acknowledges nothing for this long is dismissed. A sync that makes progress
  /// may take any time.
  Duration feed_timeout{30'000};
  /// How long the log is kept for a returning member that has yet to catch up with new writes.
  Duration chase_limit{300'000};
  /// Writes wait during a handover, so one that takes longer than this is called off.
  Duration handover_timeout{1'000};

  /// What committed_log holds for followers that fall behind; beyond it they are fed from disk.
  std::size_t committed_log_entries = 8'192;
  std::size_t committed_log_bytes = std::size_t{4} << 20U;
  /// Unacknowledged bytes on the way to one follower.
  std::size_t window_bytes = std::size_t{8} << 20U;
  /// One read of a snapshot. Flushes wait behind it, so it is small.
  std::size_t chunk_bytes = std::size_t{1} << 20U;
  /// A leader with this much waiting for its own disk proposes no more.
  std::size_t unflushed_bytes = std::size_t{32} << 20U;
  /// Batches that one member has on their way. Later writes wait, and so share a batch.
  std::size_t batches_in_flight = 32;
  /// Where an epoch's zxid counter ends.
  std::uint32_t last_counter = std::numeric_limits<std::uint32_t>::max();
};

}  // namespace zabd::quorum
