#pragma once

#include "common/histogram.hpp"

namespace zabd::metrics {

/// What the parts of the daemon measure for /metrics. Used only on the state's thread.
struct Meters {
  /// Of one append to the log, with its fdatasync.
  Histogram flush_latency;
  Histogram checkpoint_latency;
};

}  // namespace zabd::metrics
