#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>

#include <spdlog/spdlog.h>

#include "common/time.hpp"

namespace zabd::net {

/// A misconfigured peer or client tries again for ever. Its warning appears once a minute.
class LogThrottle {
 public:
  void warn(const std::string& line) {
    const Instant now = std::chrono::steady_clock::now();
    std::erase_if(recent_, [&](const auto& entry) { return now - entry.second >= period; });
    const bool fresh = recent_.size() < max_lines && recent_.emplace(line, now).second;
    spdlog::log(fresh ? spdlog::level::warn : spdlog::level::debug, "{}", line);
  }

 private:
  static constexpr std::chrono::minutes period{1};
  static constexpr std::size_t max_lines = 32;

  std::map<std::string, Instant> recent_;
};

}  // namespace zabd::net
