#include "quorum/peers.hpp"

#include <algorithm>
#include <utility>

namespace zabd::quorum {
namespace {

constexpr unsigned beats_per_timeout = 5;

}  // namespace

Peers::Peers(Context& context) : context_(context), started_(context.now), next_beat_(context.now) {
  if (context.promises.founders) founders_stored_ = Ticket{};
}

void Peers::link_up(MemberId id, bool dialled) {
  Peer& peer = peers_[id];
  peer.linked = true;
  peer.dialled = dialled;
  greet(id);
}

void Peers::link_down(MemberId id) {
  Peer& peer = peers_.at(id);
  peer = {.heartbeat = peer.heartbeat};
  if (roster_.find(id) == nullptr) peers_.erase(id);
  context_.links.erase(id);
  context_.outbox.forget_link(id);
}

void Peers::on_hello(MemberId from, Hello hello) {
  if (context_.links.contains(from)) return;
  warn_if_foreign(from, hello);
  peers_.at(from).hello = std::move(hello);
}

void Peers::on_roster(Roster roster) {
  if (roster.configuration.changes < hearsay_.changes) return;
  hearsay_ = std::move(roster.configuration);
  roster_revision_.reset();
}

void Peers::on_heartbeat(MemberId from, const Heartbeat& heartbeat) {
  Peer& peer = peers_.at(from);
  peer.heartbeat = heartbeat;
  peer.behind = static_cast<std::int64_t>(own_.vitals.transactions - heartbeat.vitals.transactions);
  if (heartbeat.last_zxid == context_.log.last()) {
    context_.log_clock = std::min(context_.log_clock, context_.now - heartbeat.last_age);
  }
}

bool Peers::form() {
  if (formed_) return true;
  if (!founders_stored_) {
    context_.promises.founders = find_founders();
    if (!context_.promises.founders) return false;
    founders_stored_ = context_.store_promises();
    context_.log.found(first_configuration(context_.settings.file, *context_.promises.founders));
  }
  if (!context_.outbox.is_done(*founders_stored_)) return false;

  formed_ = true;
  for (const auto& [id, peer] : peers_) {
    if (peer.linked) greet(id);
  }
  return true;
}

std::vector<Seat> Peers::admit() {
  std::vector<Seat> admitted;
  for (const auto& [id, peer] : peers_) {
    if (!peer.hello || peer.hello->founders != context_.promises.founders) continue;
    const Link link{{id, peer.hello->directory}, peer.hello->newest_version, peer.dialled};
    if (!context_.links.try_emplace(id, link).second) continue;
    admitted.push_back(link.seat);
    context_.outbox.send(id, own_);
    if (knows_its_place_) context_.outbox.send(id, Roster{roster_});
  }
  return admitted;
}

void Peers::beat(const Heartbeat& own) {
  const bool due = context_.now >= next_beat_;
  const bool news = std::exchange(own_, own).role != own.role;
  if (due) next_beat_ = context_.now + context_.settings.peer_timeout / beats_per_timeout;
  context_.outbox.wake_by(next_beat_);
  if (!due && !news) return;

  for (auto& [id, peer] : peers_) {
    if (!peer.linked) continue;
    // Silence is counted in beats, not read off the clock: if this member was the one that stood
    // still, its peers are not to blame.
    if (due && ++peer.silent_beats > beats_per_timeout) {
      context_.outbox.note(Note::Level::warning, "member {} has been silent for {} ms", number(id),
                           context_.settings.peer_timeout.count());
      context_.outbox.disconnect(id);
    } else {
      context_.outbox.send(id, own_);
    }
  }
}

std::optional<Configuration> Peers::take_contacts() {
  const Log& log = context_.log;
  const std::uint64_t revision = log.configuration_revision();
  if (std::exchange(roster_revision_, revision) == revision) return std::nullopt;

  const Configuration& file = context_.settings.file;
  Configuration roster = log.configuration().with_addresses_of(file);
  const Configuration::Member* own = roster.find(context_.self.member);
  knows_its_place_ = own != nullptr && !own->address.empty() && roster.changes >= hearsay_.changes;
  if (!knows_its_place_) roster = roster.with_addresses_of(hearsay_);
  if (std::exchange(roster_, roster) != roster && knows_its_place_) {
    for (const auto& [id, link] : context_.links) context_.outbox.send(id, Roster{roster});
  }

  // A member that is being removed is needed until the removal has committed.
  Configuration contacts = log.applied_configuration().with_addresses_of(file);
  for (const auto& member : roster.members) contacts[member.id] = member;
  if (!knows_its_place_) {
    for (const Configuration* source : {&file, &std::as_const(hearsay_)}) {
      for (const auto& member : source->members) contacts[member.id] = member;
    }
  }
  std::erase_if(contacts.members, [](const auto& member) { return member.address.empty(); });
  return contacts;
}

const Peers::Peer* Peers::find(MemberId id) const {
  const auto peer = peers_.find(id);
  return peer == peers_.end() ? nullptr : &peer->second;
}

// A voter that starts with data, restored or imported, belongs only to an ensemble that it founds.
// In any other, its state could pass for a part of the history.
bool Peers::may_join(const election::VoterSet& founders) const {
  return context_.log.last() == Zxid{} || founders.contains(context_.self) ||
         !std::ranges::binary_search(context_.settings.file.voter_ids(), context_.self.member);
}

std::optional<election::VoterSet> Peers::find_founders() const {
  for (const auto& [id, peer] : peers_) {
    if (peer.hello && peer.hello->founders && may_join(*peer.hello->founders)) {
      return peer.hello->founders;
    }
  }
  const std::vector<MemberId> voters = context_.settings.file.voter_ids();
  if (!std::ranges::binary_search(voters, context_.self.member)) return std::nullopt;

  // The file of an ensemble's sole founder may be all that is left of it, after a wipe. The members
  // that joined since will be dialling, and must be heard before it founds a second ensemble.
  if (voters.size() == 1 && !context_.settings.file.find(context_.self.member)->address.empty() &&
      context_.now < started_ + context_.settings.lone_founder_wait) {
    return std::nullopt;
  }

  election::VoterSet founders;
  for (const MemberId id : voters) {
    const Peer* peer = find(id);
    if (id == context_.self.member) {
      founders.seats.push_back(context_.self);
    } else if (peer != nullptr && peer->hello && !peer->hello->founders &&
               peer->hello->configured_voters == voters &&
               peer->hello->last_zxid == context_.log.last()) {
      founders.seats.push_back({id, peer->hello->directory});
    } else {
      return std::nullopt;
    }
  }
  return founders;
}

void Peers::greet(MemberId id) {
  const Settings& settings = context_.settings;
  context_.outbox.send(id, Hello{context_.self.directory, settings.file.voter_ids(),
                                 formed_ ? context_.promises.founders : std::nullopt,
                                 settings.newest_version, context_.log.last()});
}

void Peers::warn_if_foreign(MemberId id, const Hello& hello) {
  const auto& founders = context_.promises.founders;
  const std::vector<MemberId> voters = context_.settings.file.voter_ids();
  if (hello.founders && founders && hello.founders != founders) {
    context_.outbox.note(Note::Level::error,
                         "ignoring member {}: its data directory belongs to another ensemble",
                         number(id));
  }
  if (hello.founders && !founders && !may_join(*hello.founders)) {
    context_.outbox.note(Note::Level::error,
                         "ignoring member {}: its ensemble formed without this member's restored "
                         "or imported data; empty the data directory of whichever is out of place",
                         number(id));
  }
  if (hello.founders || founders || hello.configured_voters.empty() ||
      !std::ranges::binary_search(voters, id)) {
    return;
  }
  if (hello.configured_voters != voters || hello.last_zxid != context_.log.last()) {
    context_.outbox.note(Note::Level::error, "cannot form an ensemble with member {}: {}",
                         number(id),
                         hello.configured_voters != voters
                             ? "its configuration lists other voters than this one"
                             : "the two data directories are not from the same import or backup");
  }
}

}  // namespace zabd::quorum
