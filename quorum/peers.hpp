#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "quorum/context.hpp"

namespace zabd::quorum {

/// The other members: who is alive, who belongs to this ensemble, and where to find them.
///
/// An ensemble forms when a voter has heard every configured voter's directory id. Those seats are
/// its first voters and its identity. A member with an empty directory takes the identity from any
/// peer that has it, and has no vote until a configuration lists its own seat: a disk that was
/// wiped has forgotten its promises.
class Peers {
 public:
  struct Peer {
    bool linked = false;
    bool dialled = false;
    /// Its latest greeting on the current link.
    std::optional<Hello> hello;
    unsigned silent_beats = 0;
    /// Its latest heartbeat, on any link.
    std::optional<Heartbeat> heartbeat;
    /// How many transactions it was behind this member at that moment; negative if ahead.
    std::int64_t behind = 0;
  };

  explicit Peers(Context& context);

  void link_up(MemberId id, bool dialled);
  void link_down(MemberId id);
  void heard(MemberId id) { peers_.at(id).silent_beats = 0; }
  void on_hello(MemberId from, Hello hello);
  void on_roster(Roster roster);
  void on_heartbeat(MemberId from, const Heartbeat& heartbeat);

  /// Forms or adopts the ensemble if it can. True once that is durable.
  [[nodiscard]] bool form();
  /// Once formed: adds to the context's links the peers of the same ensemble, and returns them.
  [[nodiscard]] std::vector<Seat> admit();
  /// Sends heartbeats when they are due or the role has changed, and closes silent links.
  void beat(const Heartbeat& own);
  /// The members to keep links to, if they have changed. Tells the peers too.
  [[nodiscard]] std::optional<Configuration> take_contacts();

  [[nodiscard]] const Peer* find(MemberId id) const;
  /// The newest configuration, with the best addresses known.
  [[nodiscard]] const Configuration& roster() const { return roster_; }

 private:
  [[nodiscard]] bool may_join(const election::VoterSet& founders) const;
  [[nodiscard]] std::optional<election::VoterSet> find_founders() const;
  void greet(MemberId id);
  void warn_if_foreign(MemberId id, const Hello& hello);

  Context& context_;
  std::map<MemberId, Peer> peers_;
  std::optional<Ticket> founders_stored_;
  bool formed_ = false;
  Heartbeat own_;
  Instant started_;
  Instant next_beat_;

  /// The newest roster of any peer, used until this member's own log has caught up with it.
  Configuration hearsay_;
  Configuration roster_;
  bool knows_its_place_ = false;
  /// The log's configuration revision from which roster_ was made.
  std::optional<std::uint64_t> roster_revision_;
};

}  // namespace zabd::quorum
