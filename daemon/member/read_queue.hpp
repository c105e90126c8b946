#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "daemon/member/patience.hpp"
#include "daemon/member/service.hpp"
#include "quorum/context.hpp"

namespace zabd::member {

/// Linearizable reads that wait until this member's tree is known to be fresh. One read-index
/// request is in flight at a time. Reads that arrive meanwhile must not rely on it, and share the
/// next.
class ReadQueue {
 public:
  void add(Service::DoneHandler handler) { arrivals_.handlers.push_back(std::move(handler)); }
  /// The handle rides on the request, so the leader has seen it by the time the handler runs.
  void add(Service::DoneHandler handler, const datatree::SessionHandle& keep_alive);

  /// Takes in the reads added since the last turn.
  void admit(Instant now);
  void dispatch(quorum::Context& context, quorum::Tenure tenure);
  [[nodiscard]] bool can_dispatch() const {
    return !awaiting_answer_ && !groups_.empty() && !groups_.back().index;
  }
  void on_index(const quorum::ReadIndex& index);
  /// Answers the reads that `applied` satisfies, and those that have waited too long.
  void release(Zxid applied, const Patience& patience);

 private:
  struct Group {
    std::vector<Service::DoneHandler> handlers;
    /// Encoded session handles.
    std::string rider;
    Instant arrived;
    quorum::ReadId request{};
    std::optional<Zxid> index;
  };

  Group arrivals_;
  std::deque<Group> groups_;
  quorum::ReadId last_request_{};
  bool awaiting_answer_ = false;
  std::optional<quorum::Tenure> tenure_;
};

}  // namespace zabd::member
