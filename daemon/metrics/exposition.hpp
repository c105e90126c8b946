#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/time.hpp"
#include "daemon/member/service.hpp"
#include "daemon/metrics/meters.hpp"
#include "daemon/metrics/resources.hpp"

namespace zabd::metrics {

inline constexpr std::string_view exposition_type = "text/plain; version=0.0.4; charset=utf-8";

struct Sources {
  member::Service& service;
  const Meters& meters;
  std::string_view protocol;
  Resources resources;
  /// Empty without TLS.
  std::optional<WallTime> certificate_expiry;
};

/// Every metric, in Prometheus's text format. It reads only counters, so its cost does not depend
/// on the number of nodes or clients.
[[nodiscard]] std::string expose(const Sources& sources);

}  // namespace zabd::metrics
