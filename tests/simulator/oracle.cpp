#include "tests/simulator/oracle.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "common/codec.hpp"
#include "common/overloaded.hpp"

namespace zabd::simulator {
namespace {

using namespace quorum;

Promises promises_of(const snapshot::Recovered& recovered) {
  return recovered.promises.empty() ? Promises{} : codec::decode<Promises>(recovered.promises);
}

Zxid last_of(const snapshot::Recovered& recovered) {
  return recovered.entries.empty() ? recovered.state.zxid : recovered.entries.back().zxid;
}

}  // namespace

Zxid Oracle::common_end(Zxid a, Zxid b) const {
  while (a.epoch != b.epoch) {
    Zxid& later = a.epoch > b.epoch ? a : b;
    later = epoch_bases_.at(later.epoch);
  }
  return std::min(a, b);
}

bool Oracle::holds(Zxid last, Zxid zxid) const {
  return common_end(last, zxid) == zxid;
}

bool Oracle::backs(Seat voter, Epoch epoch, MemberId leader) const {
  const auto backed = backing_.find({epoch, voter});
  return backed != backing_.end() && backed->second == leader;
}

bool Oracle::is_established(Epoch epoch) const {
  const auto leadership = leaderships_.find(epoch);
  if (leadership == leaderships_.end()) return false;
  if (raft_) return leadership->second.committed.epoch == epoch;
  return leadership->second.voters.has_quorum(
      [&](Seat voter) { return disks_.at(voter).promises.current_epoch >= epoch; });
}

void Oracle::audit(const snapshot::Recovered& recovered) const {
  const Seat seat = recovered.origin.seat;
  const auto known = disks_.find(seat);
  if (known == disks_.end()) return;
  const Durable& disk = known->second;

  Zxid last = recovered.state.zxid;
  require(holds(committed_, last), "member {} has a checkpoint of uncommitted {}",
          number(seat.member), last);
  for (const Entry& entry : recovered.entries) {
    require(entry.previous == last && entry == entries_.at(entry.zxid),
            "member {} recovered a gap or an altered entry at {}", number(seat.member), entry.zxid);
    last = entry.zxid;
  }
  require(holds(last, disk.last) || last == disk.installing,
          "member {} had flushed {} but recovered {}", number(seat.member), disk.last, last);
  check_keeps_commits(seat, disk.last, last);
  check_epochs(seat, disk.promises, promises_of(recovered), last);
}

void Oracle::on_recovery(const snapshot::Recovered& recovered) {
  audit(recovered);
  disks_[recovered.origin.seat] = {promises_of(recovered), last_of(recovered)};
  on_promises(recovered.origin.seat, promises_of(recovered));
  check_digest(recovered.origin.seat, recovered.state.zxid, recovered.state.tree->digest());
}

void Oracle::on_job_begun(Seat seat, const DiskJob& job) {
  Durable& disk = disks_.at(seat);
  if (const auto* truncate = std::get_if<TruncateLog>(&job)) {
    check_keeps_commits(seat, disk.last, truncate->after);
    disk.last = truncate->after;
  } else if (const auto* store = std::get_if<StoreChunk>(&job); store && store->chunk.last) {
    require(holds(committed_, store->chunk.zxid), "a snapshot is of uncommitted {}",
            store->chunk.zxid);
    check_keeps_commits(seat, disk.last, store->chunk.zxid);
    disk.installing = store->chunk.zxid;
  }
}

void Oracle::on_job_done(Seat seat, const DiskJob& job) {
  Durable& disk = disks_.at(seat);
  if (const auto* append = std::get_if<AppendEntry>(&job)) {
    require(append->entry.previous == disk.last, "member {} logged {} after {}",
            number(seat.member), append->entry.zxid, disk.last);
    disk.last = append->entry.zxid;
  } else if (const auto* store = std::get_if<StorePromises>(&job)) {
    check_epochs(seat, disk.promises, store->promises, disk.last);
    on_promises(seat, store->promises);
  } else if (disk.installing) {
    disk.last = *std::exchange(disk.installing, std::nullopt);
  }
}

void Oracle::on_promises(Seat seat, const Promises& promises) {
  disks_.at(seat).promises = promises;
  if (promises.voted_for)
    backing_.try_emplace({promises.accepted_epoch, seat}, promises.voted_for->member);
}

void Oracle::check_epochs(Seat seat, const Promises& before, const Promises& after,
                          Zxid last) const {
  require(after.accepted_epoch >= before.accepted_epoch &&
              after.current_epoch >= before.current_epoch &&
              after.current_epoch <= after.accepted_epoch &&
              (!before.founders || before.founders == after.founders),
          "member {} went back on a promise", number(seat.member));
  require(after.accepted_epoch > before.accepted_epoch || !before.voted_for ||
              after.voted_for == before.voted_for,
          "member {} voted twice in term {}", number(seat.member), number(after.accepted_epoch));
  if (raft_ || after.current_epoch == before.current_epoch) return;
  const Zxid history = leaderships_.at(after.current_epoch).starting_history;
  require(holds(last, history), "member {} stored epoch {} without its history",
          number(seat.member), number(after.current_epoch));
  require(last == history || last.epoch == after.current_epoch,
          "member {} stored epoch {} but kept {}, which is outside its history",
          number(seat.member), number(after.current_epoch), last);
}

void Oracle::check_keeps_commits(Seat seat, Zxid before, Zxid after) const {
  // A later epoch has not counted this member, which may yet obey a TRUNC of the one it promised.
  Zxid committed;
  for (const auto& [epoch, leadership] : leaderships_) {
    if (epoch > disks_.at(seat).promises.accepted_epoch) break;
    committed = std::max(committed, leadership.committed);
  }
  const Zxid had = common_end(before, committed);
  require(holds(after, had), "member {} lost committed {}: its log now ends at {}",
          number(seat.member), had, after);
}

void Oracle::on_turn(const member::Member& member, bool heard_new_leader,
                     const member::Output& output) {
  const Context& context = member.replication();
  if (const auto& founders = context.promises.founders) {
    require(!founders_ || founders_ == founders, "two ensembles have formed");
    founders_ = founders;
  }
  check_commit(context);
  former_voters_[context.self] = context.voters();
  for (const DiskJob& job : output.disk_jobs) check_job(context, heard_new_leader, job);
  for (const Envelope& envelope : output.messages) {
    check_message(context, envelope);
    const auto* ack = std::get_if<AckEpoch>(&envelope.message);
    require(ack == nullptr || ack->repeat ||
                backing_.try_emplace({context.promises.accepted_epoch, context.self}, envelope.to)
                    .second,
            "member {} promised one epoch twice", number(context.self.member));
  }
  for (const Note& note : output.notes) {
    require((note.level != Note::Level::error || divergent_) &&
                note.text.find("gap") == std::string::npos,
            "member {} reports: {}", number(context.self.member), note.text);
  }
  require(divergent_ || !output.farewell || output.farewell->cause != Farewell::Cause::diverged,
          "member {} wrongly believes that it has diverged", number(context.self.member));
  check_state(member, output);
}

void Oracle::check_job(const Context& member, bool heard_new_leader, const DiskJob& job) {
  if (const auto* append = std::get_if<AppendEntry>(&job)) {
    on_entry(member, append->entry);
  } else if (const auto* store = std::get_if<StorePromises>(&job)) {
    // Without NEWLEADER, only a nominee that has its ACKEPOCH quorum raises its current epoch.
    const Epoch epoch = store->promises.current_epoch;
    const bool raised = epoch > disks_.at(member.self).promises.current_epoch &&
                        epoch == store->promises.accepted_epoch;
    if (!raft_ && raised && !heard_new_leader) on_leadership(member, epoch, member.log.last());
  } else if (const auto* truncate = std::get_if<TruncateLog>(&job)) {
    const auto own = leaderships_.find(disks_.at(member.self).promises.accepted_epoch);
    require(own == leaderships_.end() || own->second.leader != member.self,
            "leader {} cut its log to {}", number(member.self.member), truncate->after);
  }
}

void Oracle::on_leadership(const Context& member, Epoch epoch, Zxid history) {
  const Seat leader = member.self;
  require(leaderships_.try_emplace(epoch, leader, history, member.voters()).second,
          "epoch {} has a second leader, member {}", number(epoch), number(leader.member));
  require(member.voters().has_quorum([&](Seat voter) {
    return backs(voter, epoch, leader.member) ||
           (!raft_ && voter == leader && disks_.at(voter).promises.accepted_epoch == epoch);
  }),
          "epoch {} is led without a quorum's backing", number(epoch));
  for (const auto& [earlier, leadership] : leaderships_) {
    require(earlier >= epoch || holds(history, leadership.committed),
            "the leader of epoch {} lacks committed {}", number(epoch), leadership.committed);
  }
}

void Oracle::on_entry(const Context& member, const Entry& entry) {
  const auto [known, is_new] = entries_.try_emplace(entry.zxid, entry);
  require(known->second == entry, "two different entries have zxid {}", entry.zxid);
  if (!is_new) return;
  const Epoch epoch = entry.zxid.epoch;
  const bool first = epoch_bases_.try_emplace(epoch, entry.previous).second;
  // Raft's leader makes itself known with an empty entry, and that entry's commit establishes it.
  if (raft_ && first) on_leadership(member, epoch, entry.previous);
  require(((raft_ && first && entry.batch == Batch{}) || is_established(epoch)) &&
              leaderships_.at(epoch).leader == member.self,
          "member {} proposed {} outside an established epoch of its own",
          number(member.self.member), entry.zxid);
  require(!first || entry.previous == leaderships_.at(epoch).starting_history,
          "epoch {} does not go on from its starting history", number(epoch));
  if (entry.batch.configuration.size() > 0) on_configuration(entry);
}

void Oracle::on_configuration(const Entry& entry) {
  const election::VoterSet* before = &*founders_;
  for (const auto& [zxid, voters] : configurations_) {
    if (!holds(entry.previous, zxid)) continue;
    require(holds(committed_, zxid), "{} changes the uncommitted configuration {}", entry.zxid,
            zxid);
    before = &voters;
  }
  const auto configuration = codec::decode<Configuration>(entry.batch.configuration.view());
  const election::VoterSet after = configuration.voters();
  require(
      std::ranges::none_of(configuration.retired, [&](Seat seat) { return after.contains(seat); }),
      "{} gives a retired seat a vote", entry.zxid);
  std::vector<Seat> changed;
  std::ranges::set_symmetric_difference(before->seats, after.seats, std::back_inserter(changed));
  require(changed.size() <= 1, "{} changes {} voters at once", entry.zxid, changed.size());
  configurations_[entry.zxid] = after;
}

void Oracle::check_message(const Context& member, const Envelope& envelope) const {
  const Durable& disk = disks_.at(member.self);
  const Promises& durable = disk.promises;
  const auto is_promised_leader = [&] {
    const auto leadership = leaderships_.find(durable.accepted_epoch);
    return leadership != leaderships_.end() && leadership->second.leader.member == envelope.to;
  };
  const bool justified = std::visit(
      Overloaded{
          [&](const Hello& hello) { return !hello.founders || hello.founders == durable.founders; },
          [&](const election::Notification& word) {
            return word.state != election::PeerState::looking || !word.names(member.self) ||
                   (word.vote->last_zxid == disk.last &&
                    word.vote->peer_epoch == durable.current_epoch);
          },
          [&](const FollowerInfo& info) {
            return info.accepted_epoch == durable.accepted_epoch && member.log.last() == disk.last;
          },
          [&](const LeaderInfo& info) { return info.epoch == durable.accepted_epoch; },
          [&](const AckEpoch& ack) {
            return ack.last_zxid == disk.last && ack.current_epoch == durable.current_epoch &&
                   member.promises.accepted_epoch == durable.accepted_epoch;
          },
          [&](const AckNewLeader&) {
            return is_promised_leader() && durable.current_epoch == durable.accepted_epoch;
          },
          [&](const election::RequestVote& request) {
            return request.kind == election::RequestVote::Kind::pre_vote ||
                   backs(member.self, request.term, member.self.member);
          },
          [&](const election::VoteReply& reply) {
            return reply.pre_vote || !reply.granted || backs(member.self, reply.term, envelope.to);
          },
          [&](const AppendFrom& from) {
            return from.term == durable.accepted_epoch && from.last_zxid == disk.last;
          },
          [&](const Ack& ack) { return is_promised_leader() && holds(disk.last, ack.through); },
          [&](const AckProbe&) { return is_promised_leader(); },
          [&](const UpToDate&) { return is_established(durable.current_epoch); },
          [&](const ReadIndex&) { return is_established(durable.current_epoch); },
          [](const auto&) { return true; },
      },
      envelope.message);
  if (justified) return;
  throw Violation(fmt::format("member {} sent {} to {}, which its disk does not bear out",
                              number(member.self.member), kind_of(envelope.message),
                              number(envelope.to)));
}

void Oracle::check_commit(const Context& member) {
  const Zxid zxid = member.log.committed();
  const Epoch epoch = member.promises.current_epoch;
  if (zxid <= committed_) {
    require(holds(committed_, zxid), "member {} committed {}, which is not in the history",
            number(member.self.member), zxid);
    // Late acknowledgements can establish a deposed leader, with what its successor has committed.
    if (!raft_ || zxid.epoch != epoch || zxid == Zxid{} || is_established(epoch)) return;
  } else {
    require(entries_.contains(zxid), "{} committed before any disk was given it", zxid);
    require(holds(zxid, committed_), "the commit of {} abandons committed {}", zxid, committed_);
  }
  const auto has_it = [&](Seat voter) {
    const Durable& disk = disks_.at(voter);
    return holds(disk.last, zxid) && disk.promises.current_epoch >= epoch;
  };
  require(former_voters_.at(member.self).has_quorum(has_it),
          "{} committed before a quorum had it, and epoch {}, on disk", zxid, number(epoch));
  require(raft_ ? zxid.epoch == epoch : is_established(epoch),
          "{} committed in epoch {}, which is not established", zxid, number(epoch));
  for (auto later = leaderships_.upper_bound(epoch); later != leaderships_.end(); ++later) {
    require(holds(later->second.starting_history, zxid), "{} committed behind the back of epoch {}",
            zxid, number(later->first));
  }
  leaderships_.at(epoch).committed = zxid;
  committed_ = std::max(committed_, zxid);
}

void Oracle::check_state(const member::Member& member, const member::Output& output) {
  const Context& context = member.replication();
  const Seat seat = context.self;
  const Zxid applied = member.applied();
  require(applied <= context.log.committed() && holds(committed_, applied),
          "member {} applied {}, which is not committed", number(seat.member), applied);
  for (const snapshot::Checkpoint& checkpoint : output.checkpoints) {
    require(checkpoint.zxid <= applied && holds(disks_.at(seat).last, checkpoint.zxid),
            "member {} checkpoints {} ahead of its log", number(seat.member), checkpoint.zxid);
    check_digest(seat, checkpoint.zxid, checkpoint.changes.digest);
  }
  if (std::exchange(digested_[seat], applied) != applied) {
    check_digest(seat, applied, member.tree().digest());
  }
}

void Oracle::check_digest(Seat seat, Zxid zxid, datatree::Digest digest) {
  require(digests_.try_emplace(zxid, digest).first->second == digest || divergent_,
          "member {} has a different state at {}", number(seat.member), zxid);
}

}  // namespace zabd::simulator
