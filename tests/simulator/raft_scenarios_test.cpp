#include <set>
#include <vector>

#include <gtest/gtest.h>

#include "tests/simulator/cluster.hpp"

namespace zabd::simulator {
namespace {

constexpr auto raft = quorum::ProtocolKind::raft;

/// Lets `leader` log writes that reach nobody, and takes it down.
void die_with_orphans(Cluster& cluster, Server& leader, int writes) {
  cluster.isolate(leader);
  for (; writes > 0; --writes) {
    cluster.clients.append(leader);
    cluster.run_for(20ms);
  }
  leader.kill();
}

TEST(Raft, ASplitVoteIsFollowedByAnotherTerm) {
  int splits = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    // Slow, uneven links let several members win their pre-votes at once.
    Cluster cluster({.protocol = raft, .seed = seed, .voters = 5, .network_latency = 20ms});
    Server& former = cluster.settle();
    const Epoch term = former.status().epoch;
    std::set<Seat> candidates;
    for (Server* other : cluster.others(former)) {
      other->after_turn = [&, other] {
        const quorum::Promises& promises = other->member().replication().promises;
        if (promises.accepted_epoch == successor(term) && promises.voted_for) {
          candidates.insert(*promises.voted_for);
        }
      };
    }
    former.kill();
    Server& next = cluster.run_until_leader_other_than(former);
    splits += candidates.size() > 1 && next.status().epoch > successor(term) ? 1 : 0;
    cluster.write(next);
  }
  EXPECT_GT(splits, 0);
}

TEST(Raft, ALaggingCandidateIsRefusedAndRaisesNoTerm) {
  Cluster cluster({.protocol = raft});
  Server& former = cluster.settle();
  Server& lagging = *cluster.others(former)[0];
  Server& current = *cluster.others(former)[1];
  lagging.kill();
  cluster.write(former);
  const Epoch term = former.status().epoch;
  int refusals = 0;
  current.on_send = [&](const quorum::Envelope& sent) {
    const auto* reply = std::get_if<election::VoteReply>(&sent.message);
    refusals += reply != nullptr && !reply->granted ? 1 : 0;
  };
  // Whatever the lagging member grants is held up, so that it gets to ask first.
  lagging.start();
  cluster.cut(former, lagging);
  cluster.run_for(1s);
  EXPECT_GT(refusals, 0);
  EXPECT_EQ(lagging.status().epoch, term);

  former.kill();
  EXPECT_EQ(&cluster.run_until_leader_other_than(former), &current);
  cluster.recover_and_verify();
}

TEST(Raft, ALeaderThatIsEstablishedOnlyAfterItWasDeposedCommitsNoWrite) {
  int established = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Cluster cluster({.protocol = raft, .seed = seed});
    Server& former = cluster.settle();
    Server& late = *cluster.others(former)[0];
    late.on_send = [&](const quorum::Envelope& sent) {
      if (!std::holds_alternative<quorum::Proposal>(sent.message)) return;
      for (Server* other : cluster.others(late)) cluster.network.block(other->id(), late.id());
    };
    former.member().change(quorum::HandOver{late.id()}, [](const auto&) {});
    cluster.run_for(100ms);
    late.on_send = nullptr;
    late.pause();
    cluster.run_for(2s);
    cluster.write(cluster.run_until_leader_other_than(late));

    // That can lose the ends of their connections, and leave the acknowledgements before them.
    for (Server* other : cluster.others(late)) other->cut_power();
    for (Server* other : cluster.others(late)) cluster.network.unblock(other->id(), late.id());
    cluster.run_for(20ms);
    const Clients::Call& write = cluster.clients.append(late);
    late.resume();
    cluster.run_for(100ms);
    established += late.status().ready ? 1 : 0;
    EXPECT_FALSE(write.succeeded());
    cluster.recover_and_verify();
  }
  EXPECT_GT(established, 0);
}

TEST(Raft, ALateTruncOfWhatOthersHaveSinceCommittedLosesNothing) {
  Cluster cluster({.protocol = raft, .voters = 5});
  Server& first = cluster.settle();
  std::vector<Server*> rest = cluster.others(first);
  Server& late = *rest.back();
  rest.pop_back();

  // Only these two log a write, and the rest elect a leader that lacks it and gets no further.
  bool claimed = false;
  for (Server* other : rest) {
    cluster.cut(first, *other);
    cluster.cut(late, *other);
    other->hold_disk(
        [](const auto& job) { return std::holds_alternative<quorum::AppendEntry>(job); });
    other->on_send = [&](const quorum::Envelope& sent) {
      claimed = claimed || std::holds_alternative<quorum::Claim>(sent.message);
    };
  }
  cluster.clients.append(first);
  cluster.run_for(20ms);
  const Zxid write = late.log().durable();
  first.kill();
  cluster.run_until([&] { return claimed; });
  late.hold_disk([](const auto& job) { return std::holds_alternative<quorum::TruncateLog>(job); });
  for (Server* other : rest) {
    for (const Server* side : {&first, &late}) {
      cluster.network.unblock(side->id(), other->id());
      cluster.network.unblock(other->id(), side->id());
    }
  }
  cluster.run_until([&] { return late.disk_is_held(); });

  cluster.isolate(late);
  for (Server* other : rest) other->cut_power();
  for (Server* server : {&first, rest[0], rest[1]}) server->start();
  cluster.write(cluster.run_until_leader_other_than(late));
  EXPECT_GT(first.member().applied(), write);
  late.release_disk();
  cluster.run_for(100ms);
  EXPECT_LT(late.log().durable(), write);
  cluster.recover_and_verify();
}

TEST(Raft, ALogThatDivergesOverSeveralTermsIsOverwritten) {
  Cluster cluster({.protocol = raft});
  Server& first = cluster.settle();
  Server& second = *cluster.others(first)[0];
  Server& third = *cluster.others(first)[1];
  die_with_orphans(cluster, first, 3);

  // One of the others wins the next term, and its first entry stays with it.
  for (Server* server : {&second, &third}) {
    server->after_turn = [&cluster, server] {
      if (server->member().replication().broadcast != nullptr) cluster.isolate(*server);
    };
  }
  const Epoch term = successor(first.durable().promises.accepted_epoch);
  cluster.run_until(
      [&] { return std::max(second.durable().last, third.durable().last).epoch >= term; });
  Server& divergent = second.durable().last > third.durable().last ? second : third;
  second.after_turn = third.after_turn = nullptr;
  divergent.kill();

  // The first leader's orphans now commit, so the entry that precedes the divergent one in the
  // leader's log is one that its holder has never seen.
  cluster.heal();
  first.start();
  cluster.write(cluster.settle());
  EXPECT_EQ(first.member().tree().find("/list")->stat.num_children, 4);
  int reports = 0;
  divergent.on_send = [&](const quorum::Envelope& sent) {
    reports += std::holds_alternative<quorum::AppendFrom>(sent.message) ? 1 : 0;
  };
  cluster.recover_and_verify();
  EXPECT_EQ(reports, 2);
}

TEST(Raft, ADeposedLeaderWhoseClaimCrossesItsSuccessorsFollowsIt) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Cluster cluster({.protocol = raft, .seed = seed});
    Server& deposed = cluster.settle();
    deposed.pause();
    Server& next = cluster.run_until_leader_other_than(deposed);
    cluster.run_for(100ms);
    // It wakes to new links, on which it still claims its old term.
    deposed.resume();
    cluster.run_until([&] { return deposed.status().leader == next.id(); }, 1s);
  }
}

// Figure 8 of the Raft paper.
TEST(Raft, AnEntryOfAnOldTermDoesNotCommitByCount) {
  ClusterSettings settings{.protocol = raft};
  settings.server.member.quorum.window_bytes = 1;
  Cluster cluster(settings);
  Server& leader = cluster.settle();
  Server& follower = *cluster.others(leader)[0];
  Server& absent = *cluster.others(leader)[1];
  const Zxid committed = cluster.oracle.committed();
  absent.kill();
  die_with_orphans(cluster, leader, 1);
  const Zxid old_entry = leader.durable().last;

  // Elected again, it gets the old entry onto a majority, but not the first of its new term.
  follower.hold_disk([&](const quorum::DiskJob& job) {
    const auto* append = std::get_if<quorum::AppendEntry>(&job);
    return append != nullptr && append->entry.zxid > old_entry;
  });
  cluster.network.unblock(leader.id(), follower.id());
  cluster.network.unblock(follower.id(), leader.id());
  leader.start();
  cluster.run_until([&] { return follower.disk_is_held(); });
  cluster.run_for(500ms);
  ASSERT_EQ(follower.durable().last, old_entry);
  EXPECT_EQ(cluster.oracle.committed(), committed);

  cluster.recover_and_verify();
  EXPECT_TRUE(cluster.oracle.holds(cluster.oracle.committed(), old_entry));
}

}  // namespace
}  // namespace zabd::simulator
