#include "quorum/replication.hpp"

#include <utility>

#include "quorum/raft/replica.hpp"
#include "quorum/zab/replica.hpp"

namespace zabd::quorum {

Replication::Replication(Settings settings, DurableState state, Instant now)
    : context_(std::move(settings), std::move(state), now), peers_(context_), disk_well_at_(now) {
  admit_peers();
}

void Replication::begin_turn(Instant now, WallTime wall) {
  context_.now = now;
  context_.wall = wall;
  if (context_.disk_at_rest()) disk_well_at_ = now;
}

void Replication::link_down(MemberId peer) {
  const auto link = context_.links.extract(peer);
  if (link) protocol_->peer_down(link.mapped().seat);
  peers_.link_down(peer);
}

void Replication::receive(MemberId from, Message&& message) {
  const auto link = context_.links.find(from);
  if (auto* hello = std::get_if<Hello>(&message)) {
    peers_.on_hello(from, std::move(*hello));
    admit_peers();
  } else if (link == context_.links.end()) {
    return;
  } else if (const auto* heartbeat = std::get_if<Heartbeat>(&message)) {
    peers_.on_heartbeat(from, *heartbeat);
  } else if (auto* roster = std::get_if<Roster>(&message)) {
    peers_.on_roster(std::move(*roster));
  } else {
    protocol_->receive(link->second.seat, std::move(message));
  }
}

void Replication::disk_progress(std::size_t jobs, std::vector<FeedData> reads) {
  disk_well_at_ = context_.now;
  context_.outbox.complete(jobs);
  context_.log.note_flushes();
  for (FeedData& read : reads) {
    if (context_.broadcast != nullptr) context_.broadcast->take_feed_data(std::move(read));
  }
}

void Replication::advance() {
  if (!protocol_) admit_peers();
  if (!protocol_ || is_outdated()) return;
  watch_disk();
  protocol_->advance();
}

Actions Replication::end_turn(const Vitals& vitals) {
  peers_.beat({standing().role, vitals, context_.log.last(), context_.log_age()});
  std::optional<Configuration> contacts = peers_.take_contacts();
  Actions actions = context_.outbox.take();
  if (contacts && !said_farewell_) {
    actions.farewell = farewell();
    said_farewell_ = actions.farewell.has_value();
  }
  actions.contacts = std::move(contacts);
  return actions;
}

Standing Replication::standing() const {
  const Broadcast* broadcast = context_.broadcast;
  const Intake* intake = context_.intake;
  const Configuration::Member* own = context_.log.configuration().find(context_.self.member);
  constexpr std::string_view history = "the leader's history to be stored and applied";

  if (broadcast != nullptr && broadcast->is_open()) {
    return {Role::leader, context_.self.member, broadcast->tenure(),
            broadcast->caught_up() ? "" : history};
  }
  if (intake != nullptr && intake->serving()) {
    const bool observes = own == nullptr || own->duty == Duty::observer;
    const std::string_view unlisted = own == nullptr ? "an operator to add it as a member" : "";
    return {observes ? Role::observer : Role::follower, intake->leader(), intake->tenure(),
            intake->caught_up() ? unlisted : history};
  }
  if (broadcast != nullptr || intake != nullptr) return {.waiting_for = history};
  if (!protocol_) {
    return {.waiting_for = context_.settings.file.members.empty()
                               ? "the member that it is to join to answer"
                               : "every configured voter to start, so that the ensemble can form"};
  }
  if (context_.disk_trouble == DiskTrouble::full) return {.waiting_for = "room on its disk"};
  if (!context_.reaches_quorum()) return {.waiting_for = "a quorum of voters to be reachable"};
  return {.waiting_for = context_.disk_at_rest() && !context_.disk_trouble ? "an election to end"
                                                                           : "the disk"};
}

const Heartbeat* Replication::heartbeat_of(Seat peer) const {
  const auto link = context_.links.find(peer.member);
  if (link == context_.links.end() || link->second.seat != peer) return nullptr;
  const std::optional<Heartbeat>& heartbeat = peers_.find(peer.member)->heartbeat;
  return heartbeat ? &*heartbeat : nullptr;
}

bool Replication::is_outdated() const {
  return context_.log.configuration().version > context_.settings.newest_version;
}

void Replication::admit_peers() {
  if (!peers_.form()) return;
  if (!protocol_) {
    context_.outbox.note(Note::Level::info, "looking for a leader: this member has started");
    if (context_.settings.protocol == ProtocolKind::raft) {
      protocol_ = std::make_unique<raft::Replica>(context_);
    } else {
      protocol_ = std::make_unique<zab::Replica>(context_);
    }
  }
  for (const Seat peer : peers_.admit()) protocol_->peer_up(peer);
}

void Replication::watch_disk() {
  const bool full = context_.disk_trouble == DiskTrouble::full;
  if (!context_.disk_trouble && context_.now - disk_well_at_ <= context_.settings.disk_timeout) {
    return;
  }
  // A follower that is still syncing may be busy with a snapshot, and holds nobody up.
  if (context_.broadcast != nullptr || standing().tenure || (full && context_.intake != nullptr)) {
    protocol_->leave(full ? "the disk is full" : "the disk has stalled");
  }
}

std::optional<Farewell> Replication::farewell() const {
  if (is_outdated()) {
    return Farewell{
        Farewell::Cause::outdated,
        fmt::format("the ensemble is at version {}, and this zabd has only {}: upgrade it",
                    number(context_.log.configuration().version),
                    number(context_.settings.newest_version))};
  }
  if (!context_.log.applied_configuration().has_retired(context_.self)) return std::nullopt;
  return Farewell{Farewell::Cause::removed,
                  "this member has been removed from the ensemble; to add it again, start it with "
                  "an empty data directory"};
}

}  // namespace zabd::quorum
