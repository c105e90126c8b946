#include "quorum/raft/replica.hpp"

namespace zabd::quorum::raft {

Replica::Replica(Context& context)
    : context_(context),
      term_(context.promises.accepted_epoch),
      voted_for_(context.promises.voted_for),
      election_(context.self, context.voters(), term_, voted_for_, context.now) {}

void Replica::peer_down(Seat peer) {
  std::erase_if(held_, [&](const auto& held) { return held.second.to == peer.member; });
  on_parting(peer, fmt::format("the link to leader {} is down", number(peer.member)));
  leave_if_ended();
}

void Replica::receive(Seat from, Message&& message) {
  const Instant now = context_.now;
  auto* follower = std::get_if<Follower>(&role_);
  if (const auto* request = std::get_if<election::RequestVote>(&message)) {
    const election::VoteReply reply = election_.receive(from, *request, context_.log.last(), now);
    keep_promises();
    // A pre-vote is asked again and again, and must not pile up behind a stalled disk.
    if (!reply.pre_vote || held_.empty()) send_when_durable(from.member, reply);
  } else if (const auto* reply = std::get_if<election::VoteReply>(&message)) {
    election_.receive(from, *reply, now);
    keep_promises();
  } else if (const auto* claim = std::get_if<Claim>(&message)) {
    on_claim(from, *claim);
  } else if (const auto* part = std::get_if<Part>(&message)) {
    election_.observe(part->term, now);
    keep_promises();
    if (part->term != term_) return;
    on_parting(from, fmt::format("member {} let go: {}", number(from.member), part->reason));
  } else if (auto* leader = std::get_if<Leader>(&role_)) {
    leader->receive(from, std::move(message));
  } else if (follower != nullptr && follower->leader() == from) {
    follower->receive(std::move(message));
  }
  leave_if_ended();
}

void Replica::on_claim(Seat from, const Claim& claim) {
  election_.observe(claim.term, context_.now);
  keep_promises();
  if (claim.term < term_) {
    // A leader's own Claim tells of the term, and a Part behind that would undo it.
    if (std::holds_alternative<Leader>(role_)) return;
    return send_when_durable(from.member, Part{term_, "its term is over"});
  }
  election_.leader_found();
  role_.emplace<Follower>(context_, from);
}

void Replica::on_parting(Seat peer, const std::string& reason) {
  if (auto* leader = std::get_if<Leader>(&role_)) leader->forget(peer);
  const auto* follower = std::get_if<Follower>(&role_);
  if (follower == nullptr || follower->leader() != peer) return;
  context_.outbox.note(Note::Level::info, "looking for a leader: {}", reason);
  role_.emplace<Leaderless>();
  election_.leader_lost(context_.now);
}

void Replica::advance() {
  if (std::holds_alternative<Leaderless>(role_)) campaign();
  for (; !held_.empty() && context_.outbox.is_done(held_.front().first); held_.pop_front()) {
    context_.outbox.send(held_.front().second.to, std::move(held_.front().second.message));
  }
  if (auto* follower = std::get_if<Follower>(&role_)) follower->advance();
  if (auto* leader = std::get_if<Leader>(&role_)) leader->advance();
  leave_if_ended();
}

void Replica::campaign() {
  if (!context_.disk_at_rest() || context_.disk_trouble || !context_.may_lead()) return;
  if (election_.has_won()) {
    election_.leader_found();
    role_.emplace<Leader>(context_);
    return;
  }
  if (!context_.reaches_quorum()) return;
  if (const auto request = election_.campaign(context_.log.last(), context_.now)) {
    keep_promises();
    for (const auto& [id, link] : context_.links) {
      if (context_.voters().contains(link.seat)) send_when_durable(id, *request);
    }
  }
  context_.outbox.wake_by(election_.deadline());
}

void Replica::keep_promises() {
  Promises& promises = context_.promises;
  const bool new_term = promises.accepted_epoch != term_;
  if (!new_term && promises.voted_for == voted_for_) return;
  if (new_term && !std::holds_alternative<Leaderless>(role_)) {
    leave(fmt::format("term {} has begun", number(term_)));
  }
  promises.accepted_epoch = promises.current_epoch = term_;
  promises.voted_for = voted_for_;
  context_.store_promises();
}

void Replica::send_when_durable(MemberId to, Message message) {
  held_.emplace_back(context_.outbox.last_issued(), Envelope{to, std::move(message)});
}

void Replica::leave_if_ended() {
  std::optional<std::string> ending;
  if (const auto* follower = std::get_if<Follower>(&role_)) ending = follower->ending();
  if (const auto* leader = std::get_if<Leader>(&role_)) ending = leader->ending();
  if (ending) leave(*ending);
}

void Replica::leave(const std::string& reason) {
  context_.outbox.note(Note::Level::info, "looking for a leader: {}", reason);
  const Part part{context_.promises.accepted_epoch, reason};
  const auto* follower = std::get_if<Follower>(&role_);
  if (context_.intake != nullptr && context_.intake->is_heir()) {
    // Its request for votes tells the others, who would otherwise begin campaigns of their own.
    election_.inherit(context_.now);
  } else if (follower != nullptr) {
    send_when_durable(follower->leader().member, part);
  } else {
    for (const auto& [id, link] : context_.links) context_.outbox.send(id, part);
  }
  role_.emplace<Leaderless>();
  election_.leader_lost(context_.now);
  context_.outbox.wake_by(context_.now);
}

}  // namespace zabd::quorum::raft
