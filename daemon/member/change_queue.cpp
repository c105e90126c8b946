#include "daemon/member/change_queue.hpp"

#include <utility>

namespace zabd::member {
namespace {

/// A named heir can make itself known before the old leader's answer arrives, and that is as good.
std::optional<quorum::ChangeReply> implied_reply(const quorum::Change& change) {
  const auto* handover = std::get_if<quorum::HandOver>(&change);
  if (handover == nullptr || !handover->heir) return std::nullopt;
  return quorum::ChangeReply{.leader = handover->heir};
}

}  // namespace

void ChangeQueue::dispatch(quorum::Context& context, quorum::Tenure tenure) {
  for (Pending& pending : pending_) {
    if (pending.sent_in) continue;
    pending.sent_in = tenure;
    pending.id = context.next<quorum::ChangeId>();
    context.ask_leader(quorum::ChangeRequest{pending.id, pending.change});
  }
}

void ChangeQueue::on_reply(quorum::ChangeReply reply) {
  const auto pending = std::ranges::find(pending_, reply.id, &Pending::id);
  if (pending != pending_.end()) pending->reply = std::move(reply);
}

void ChangeQueue::release(const quorum::Standing& standing, Zxid applied,
                          const Patience& patience) {
  using datatree::ErrorCode;
  std::erase_if(pending_, [&](Pending& pending) {
    if (!pending.arrived) pending.arrived = patience.now();
    const auto& reply = pending.reply;
    const bool unanswered = pending.sent_in && !reply && pending.sent_in != standing.tenure;
    if (unanswered) pending.reply = implied_reply(pending.change);
    const bool lost = unanswered && !reply;

    std::optional<datatree::Error> error;
    if (reply && reply->refusal) {
      const bool missing = reply->refusal->kind == quorum::Refusal::Kind::no_member;
      error = {missing ? ErrorCode::no_member : ErrorCode::unsafe_change, reply->refusal->reason};
    } else if (!reply || applied < reply->committed ||
               (reply->leader && reply->leader != standing.leader)) {
      if (!lost && !patience.is_spent(*pending.arrived)) return false;
      error = pending.sent_in ? datatree::Error{ErrorCode::outcome_unknown,
                                                "the change was sent to the leader, but not seen "
                                                "to complete; look at the members, and try again"}
                              : patience.no_leader();
    }
    pending.handler(error);
    return true;
  });
}

}  // namespace zabd::member
