#include "quorum/raft/follower.hpp"

#include <utility>

namespace zabd::quorum::raft {

void Follower::receive(Message&& message) {
  if (const auto* begin = std::get_if<AppendEntries>(&message)) {
    if (begin->attempt == attempt_ && !intake_) intake_.emplace(context_, leader_.member);
    return;
  }
  if (!intake_) return;

  // The leader names its last entry at or below our end. Ours after that conflict with its log. If
  // we lack that entry too, the logs part earlier: drop what conflicts, and report our end again.
  const auto* truncate = std::get_if<Truncate>(&message);
  if (truncate == nullptr || context_.log.last_up_to(truncate->after) == truncate->after) {
    return intake_->receive(std::move(message));
  }
  context_.log.truncate_after(context_.log.last_up_to(truncate->after));
  intake_.reset();
  attempt_.reset();
  rest_at_ = context_.outbox.last_issued();
}

void Follower::advance() {
  if (intake_) return intake_->acknowledge();
  if (attempt_ || !context_.outbox.is_done(rest_at_) || context_.disk_trouble) return;
  attempt_ = context_.next<Attempt>();
  context_.outbox.send(
      leader_.member, AppendFrom{context_.promises.accepted_epoch, *attempt_, context_.log.last()});
}

}  // namespace zabd::quorum::raft
