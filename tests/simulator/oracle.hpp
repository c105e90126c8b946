#pragma once

#include <map>
#include <optional>
#include <span>

#include "daemon/member/member.hpp"
#include "tests/simulator/world.hpp"

namespace zabd::simulator {

/// Sees every turn and every disk job of every member, keeps the true history, and throws
/// Violation at the first step that breaks an invariant of the protocol.
class Oracle {
 public:
  /// What a disk is sure to hold. Each recovery checks the real bytes against it.
  struct Durable {
    quorum::Promises promises;
    Zxid last;
    /// A snapshot that may or may not have replaced the log.
    std::optional<Zxid> installing;
  };

  explicit Oracle(quorum::ProtocolKind protocol) : raft_(protocol == quorum::ProtocolKind::raft) {}

  void on_recovery(const snapshot::Recovered& recovered);
  /// What recovery would find must be what the member has relied on.
  void audit(const snapshot::Recovered& recovered) const;
  void on_job_begun(Seat seat, const quorum::DiskJob& job);
  void on_job_done(Seat seat, const quorum::DiskJob& job);
  void on_turn(const member::Member& member, bool heard_new_leader, const member::Output& output);
  /// From now on, trees may differ.
  void expect_divergence() { divergent_ = true; }

  [[nodiscard]] Zxid committed() const { return committed_; }
  [[nodiscard]] const Durable& disk(Seat seat) const { return disks_.at(seat); }
  [[nodiscard]] std::size_t epochs_led() const { return leaderships_.size(); }
  [[nodiscard]] std::size_t reconfigurations() const { return configurations_.size(); }
  /// Whether the log that ends at `last` has `zxid` in it.
  [[nodiscard]] bool holds(Zxid last, Zxid zxid) const;

 private:
  struct Leadership {
    Seat leader;
    Zxid starting_history;
    election::VoterSet voters;
    /// The furthest that any member has committed under it.
    Zxid committed;
  };

  void check_job(const quorum::Context& member, bool heard_new_leader, const quorum::DiskJob& job);
  void on_entry(const quorum::Context& member, const Entry& entry);
  void on_leadership(const quorum::Context& member, Epoch epoch, Zxid history);
  void on_configuration(const Entry& entry);
  void on_promises(Seat seat, const quorum::Promises& promises);
  void check_message(const quorum::Context& member, const quorum::Envelope& envelope) const;
  void check_commit(const quorum::Context& member);
  void check_state(const member::Member& member, const member::Output& output);
  void check_epochs(Seat seat, const quorum::Promises& before, const quorum::Promises& after,
                    Zxid last) const;
  void check_keeps_commits(Seat seat, Zxid before, Zxid after) const;
  void check_digest(Seat seat, Zxid zxid, datatree::Digest digest);

  [[nodiscard]] bool backs(Seat voter, Epoch epoch, MemberId leader) const;
  /// Its starting history is committed.
  [[nodiscard]] bool is_established(Epoch epoch) const;
  /// The last entry that two logs share.
  [[nodiscard]] Zxid common_end(Zxid a, Zxid b) const;

  bool raft_;
  bool divergent_ = false;
  std::optional<election::VoterSet> founders_;
  /// The voters of each entry that changes the configuration.
  std::map<Zxid, election::VoterSet> configurations_;
  /// Each member's voters before its present turn.
  std::map<Seat, election::VoterSet> former_voters_;
  /// Whom each member first backed in each epoch: by ACKEPOCH, or by a vote on its disk.
  std::map<std::pair<Epoch, Seat>, MemberId> backing_;
  /// A wiped disk stays as it was: what it vouched for at the time still counts.
  std::map<Seat, Durable> disks_;
  std::map<Zxid, Entry> entries_;
  /// What each epoch's first entry follows.
  std::map<Epoch, Zxid> epoch_bases_;
  std::map<Epoch, Leadership> leaderships_;
  std::map<Zxid, datatree::Digest> digests_;
  std::map<Seat, Zxid> digested_;
  Zxid committed_;
};

}  // namespace zabd::simulator
