#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/facilities.hpp"
#include "daemon/metrics/meters.hpp"
#include "daemon/security/client.hpp"
#include "daemon/security/refusal_log.hpp"
#include "daemon/zookeeper/limits.hpp"
#include "daemon/zookeeper/link.hpp"
#include "daemon/zookeeper/watch_table.hpp"

namespace zabd::zookeeper {

/// Bytes, or places, that all connections draw on. It can be overdrawn.
class Allowance {
 public:
  explicit Allowance(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] bool is_spent() const { return used_ >= limit_; }

  /// Whether there is any left. If not, `link` is woken when there is.
  [[nodiscard]] bool admits(Link& link) {
    if (!is_spent()) return true;
    if (!std::exchange(link.awaits_allowance_, true)) waiting_.push_back(link.weak_from_this());
    return false;
  }

  /// One holder's share has changed.
  void adjust(std::size_t before, std::size_t after) {
    used_ += after - before;
    if (waiting_.empty() || is_spent()) return;
    for (const std::weak_ptr<Link>& waiter : std::exchange(waiting_, {})) {
      if (const std::shared_ptr<Link> link = waiter.lock()) {
        link->awaits_allowance_ = false;
        link->wake();
      }
    }
  }

 private:
  std::size_t limit_;
  std::size_t used_ = 0;
  std::vector<std::weak_ptr<Link>> waiting_;
};

/// What all connections share.
struct Commons {
  member::Service& service;
  security::Gate& gate;
  metrics::Meters& meters;
  /// Writes that the member has yet to answer.
  Allowance writing{limits::total_writing_bytes};
  Allowance unsent{limits::total_unsent_bytes};
  /// Requests, whole or not, that have arrived and are not yet answered.
  Allowance queued{limits::total_queued_bytes};
  /// Connections that have asked for a session and have yet to log in.
  Allowance strangers{limits::strangers};
  WatchTotals watches;
  security::RefusalLog refusals{"ZooKeeper"};

  void refuse(const security::Client& client, metrics::Refusal kind, std::string_view reason) {
    meters.zookeeper.count(kind);
    refusals.note(client.address.host, reason);
  }
};

}  // namespace zabd::zookeeper
