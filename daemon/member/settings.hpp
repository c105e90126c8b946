#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "common/time.hpp"
#include "quorum/settings.hpp"

namespace zabd::member {

struct Settings {
  quorum::Settings quorum;

  /// How long a request may wait. A member that has had no leader for this long answers at once.
  Duration request_timeout{5'000};
  /// Writes accepted and not yet answered; more are refused as overloaded.
  std::size_t pending_write_bytes = std::size_t{64} << 20U;
  /// The footprint of the tree from which writes that add data are refused.
  std::size_t max_data = std::numeric_limits<std::size_t>::max();
  /// A batch that has reached either takes no more requests.
  std::uint32_t batch_requests = 1'024;
  std::size_t batch_bytes = std::size_t{1} << 20U;
  /// Apply yields to the network after about this much work; see DataTree::work_done.
  std::uint64_t apply_slice = 2'048;
  /// Recent events, from which watches resume.
  std::size_t history_bytes = std::size_t{12} << 20U;
  /// While anything is due later, an idle leader logs the time this often. It bounds how much of
  /// a TTL's progress is forgotten if all members stop at once.
  Duration clock_record_interval{5'000};

  /// A checkpoint is cut when any of these is reached. The first two keep the cut itself short,
  /// and the others keep a restart short. Within them, a value that is rewritten is stored once.
  std::size_t checkpoint_records = 16'384;
  std::size_t checkpoint_bytes = std::size_t{32} << 20U;
  std::size_t checkpoint_requests = 131'072;
  std::size_t checkpoint_log_bytes = std::size_t{256} << 20U;
  Duration checkpoint_age{5'000};
  /// A further limit on the log, while the disk has little room.
  std::size_t tight_checkpoint_bytes = std::size_t{4} << 20U;
  /// A member whose checkpoints hold up writes for this long leaves the quorum until they move.
  Duration checkpoint_timeout{10'000};
  /// The log is sealed once the disk has been idle for this long.
  Duration seal_after{100};
  /// And again this often, which writes nothing but has the free space measured.
  Duration reseal_after{250};
};

}  // namespace zabd::member
