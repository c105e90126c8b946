#pragma once

#include <cstddef>
#include <optional>

#include "quorum/context.hpp"

namespace zabd::quorum {

/// Has a leader gather small batches into rounds. Each round costs every member a flush and some
/// messages whatever it holds, so one that starts a moment later and fuller is done sooner. There
/// is no timer: a batch waits only for the round before it, and never for a slow link.
class Pacer {
 public:
  explicit Pacer(const Context& context) : context_(context) {}

  /// Call after each attempt to commit.
  [[nodiscard]] bool holds_back(std::size_t waiting_bytes) {
    const Log& log = context_.log;
    if (timed_ && log.committed() >= timed_->zxid) {
      quick_ = context_.now - timed_->began < quick_round;
      timed_.reset();
    }
    return log.committed() < log.last() && waiting_bytes < full_round_bytes &&
           (quick_ || log.durable() < log.last());
  }

  void on_proposed() {
    if (!timed_) timed_ = {context_.log.last(), context_.now};
  }

 private:
  static constexpr Duration quick_round{4};
  static constexpr std::size_t full_round_bytes = std::size_t{32} << 10U;

  struct Round {
    Zxid zxid;
    Instant began;
  };

  const Context& context_;
  std::optional<Round> timed_;
  /// As the last timed round was.
  bool quick_ = false;
};

}  // namespace zabd::quorum
