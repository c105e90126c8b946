#include "quorum/zab/replica.hpp"

#include <optional>
#include <utility>

namespace zabd::quorum::zab {

Replica::Replica(Context& context)
    : context_(context),
      election_(context.self, context.voters(),
                [&context](MemberId to, const election::Notification& notification) {
                  context.outbox.send(to, notification);
                }) {}

void Replica::peer_down(Seat peer) {
  election_.peer_down(peer);
  forget(peer);
  const auto* follower = std::get_if<Follower>(&role_);
  if (follower != nullptr && follower->leader() == peer) {
    leave(fmt::format("the link to leader {} is down", number(peer.member)));
  }
  leave_if_ended();
}

void Replica::receive(Seat from, Message&& message) {
  auto* follower = std::get_if<Follower>(&role_);
  if (const auto* notification = std::get_if<election::Notification>(&message)) {
    if (notification->state == election::PeerState::looking) forget(from);
    // If that was its heir, the leader must not answer that it still leads.
    leave_if_ended();
    election_.receive(from, *notification);
  } else if (auto* leader = std::get_if<Leader>(&role_)) {
    leader->receive(from, std::move(message));
  } else if (const auto* info = std::get_if<FollowerInfo>(&message)) {
    on_early_follower(from, *info);
  } else if (follower != nullptr && follower->leader() == from) {
    follower->receive(std::move(message));
  }
  leave_if_ended();
}

void Replica::forget(Seat peer) {
  if (auto* leader = std::get_if<Leader>(&role_)) leader->forget(peer);
  if (auto* looking = std::get_if<Looking>(&role_)) looking->early_followers.erase(peer);
}

void Replica::on_early_follower(Seat from, const FollowerInfo& info) {
  if (auto* looking = std::get_if<Looking>(&role_)) {
    looking->early_followers[from] = info;
  } else {
    turn_away(from, info);
  }
}

void Replica::turn_away(Seat follower, const FollowerInfo& info) {
  context_.outbox.send(follower.member, Dismiss{info.attempt, "it was not elected"});
}

void Replica::advance() {
  if (const auto* draining = std::get_if<Draining>(&role_)) {
    if (!context_.outbox.is_done(draining->until) || context_.disk_trouble) return;
    begin_looking(draining->heir);
  }
  if (auto* looking = std::get_if<Looking>(&role_)) look(*looking);
  if (auto* follower = std::get_if<Follower>(&role_)) follower->advance();
  if (auto* leader = std::get_if<Leader>(&role_)) leader->advance();

  leave_if_ended();
  if (serving() && !std::exchange(epoch_advertised_, true)) {
    election_.confirm(context_.promises.current_epoch);
  }
}

void Replica::begin_looking(bool heir) {
  role_.emplace<Looking>();
  if (!context_.may_lead()) return election_.start(std::nullopt);
  election_.start(election::Vote{context_.promises.current_epoch, context_.log.last(), heir,
                                 context_.self, context_.voters()});
}

void Replica::look(Looking& looking) {
  std::erase_if(looking.early_followers, [&](const auto& held) {
    if (election_.stands_in(held.second.round)) return false;
    turn_away(held.first, held.second);
    return true;
  });
  const std::optional<Seat> winner = election_.decide(context_.now);
  if (!winner) return context_.outbox.wake_by(election_.deadline());

  const auto early_followers = std::move(looking.early_followers);
  if (*winner == context_.self) {
    Leader& leader = role_.emplace<Leader>(context_, election_);
    for (const auto& [seat, info] : early_followers) leader.receive(seat, info);
  } else {
    role_.emplace<Follower>(context_, *winner, election_.round());
    for (const auto& [seat, info] : early_followers) turn_away(seat, info);
  }
}

bool Replica::serving() const {
  return (context_.broadcast != nullptr && context_.broadcast->is_open()) ||
         (context_.intake != nullptr && context_.intake->serving());
}

void Replica::leave_if_ended() {
  std::optional<std::string> ending;
  if (const auto* follower = std::get_if<Follower>(&role_)) ending = follower->ending();
  if (const auto* leader = std::get_if<Leader>(&role_)) ending = leader->ending();
  if (ending) leave(*ending);
}

void Replica::leave(const std::string& reason) {
  context_.outbox.note(Note::Level::info, "looking for a leader: {}", reason);
  if (auto* leader = std::get_if<Leader>(&role_)) leader->dismiss_all(reason);
  election_.withdraw();
  epoch_advertised_ = false;
  const bool heir = context_.intake != nullptr && context_.intake->is_heir();
  role_.emplace<Draining>(context_.outbox.last_issued(), heir);
  context_.outbox.wake_by(context_.now);
}

}  // namespace zabd::quorum::zab
