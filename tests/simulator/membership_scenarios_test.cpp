#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/simulator/cluster.hpp"

namespace zabd::simulator {
namespace {

using datatree::ErrorCode;
using quorum::HandOver;
using quorum::RemoveMember;
using ::testing::HasSubstr;

Server& add_voter(Cluster& cluster, Server& contact) {
  Server& joiner = cluster.start_joiner(contact);
  EXPECT_FALSE(cluster.change(contact, Cluster::addition_of(joiner)));
  cluster.run_until([&] { return joiner.status().voter; });
  return joiner;
}

void remove(Cluster& cluster, Server& asked, Server& leaving) {
  EXPECT_FALSE(cluster.change(asked, RemoveMember{leaving.id()}));
  cluster.run_until([&] { return leaving.farewell().has_value(); });
}

TEST(Membership, AnEnsembleGrowsFromOneAndOutlivesAllItsFounders) {
  Cluster cluster(ClusterSettings{.voters = 1}.with_short_log());
  Server* oldest = &cluster.settle();
  cluster.write(*oldest, 40);
  for (int added = 0; added < 4; ++added) cluster.write(add_voter(cluster, *oldest), 10);
  for (std::size_t replaced = 0; replaced < 5; ++replaced) {
    Server& newest = add_voter(cluster, cluster.servers().back());
    remove(cluster, newest, cluster.servers()[replaced]);
    cluster.write(newest, 10);
  }
  EXPECT_EQ(cluster.settle().log().voters().seats.size(), 5);
  for (Server* member : cluster.members()) member->cut_power();
  cluster.recover_and_verify();
}

TEST(Membership, ALearnerThatIsBehindDoesNotRaiseTheQuorum) {
  Cluster cluster({.voters = 1});
  Server& leader = cluster.settle();
  Server& joiner = cluster.start_joiner(leader);
  joiner.hold_disk(is<quorum::AppendEntry>);
  EXPECT_FALSE(cluster.change(leader, Cluster::addition_of(joiner)));
  cluster.run_for(2s);
  cluster.write(leader);
  EXPECT_EQ(leader.log().voters().seats.size(), 1);
  cluster.recover_and_verify();
  EXPECT_TRUE(joiner.status().voter);
}

TEST(Membership, AJoinerNeverFormsAnEnsembleAndIsNotReadyUntilAdded) {
  Cluster cluster({});
  Server& leader = cluster.settle();
  Server& joiner = cluster.start_joiner(*cluster.others(leader)[0]);
  cluster.run_for(3s);
  EXPECT_THAT(joiner.status().waiting_for, HasSubstr("to add it"));
  EXPECT_FALSE(cluster.change(leader, Cluster::addition_of(joiner, true)));
  cluster.recover_and_verify();
  EXPECT_EQ(joiner.status().role, quorum::Role::observer);
  EXPECT_EQ(cluster.oracle.epochs_led(), 1);
}

TEST(Membership, AChangeThatWouldLeaveNoLiveQuorumIsRefused) {
  Cluster cluster({});
  Server& leader = cluster.settle();
  Server& dead = *cluster.others(leader)[0];
  Server& alive = *cluster.others(leader)[1];
  dead.kill();
  cluster.run_for(100ms);
  const auto refusal = cluster.change(alive, RemoveMember{alive.id()});
  EXPECT_EQ(refusal->code, ErrorCode::unsafe_change);
  EXPECT_THAT(refusal->message, HasSubstr("1 of 2 voters"));
  EXPECT_EQ(cluster.change(alive, RemoveMember{MemberId{9}})->code, ErrorCode::no_member);

  EXPECT_FALSE(cluster.change(alive, RemoveMember{dead.id()}));
  remove(cluster, alive, leader);
  cluster.write(alive);
  EXPECT_EQ(cluster.change(alive, RemoveMember{alive.id()})->code, ErrorCode::unsafe_change);
}

TEST(Membership, AMemberRemovedWhileDownDisturbsNobodyAndLearnsOfIt) {
  Cluster cluster({});
  Server& leader = cluster.settle();
  Server& absent = *cluster.others(leader)[0];
  absent.kill();
  EXPECT_FALSE(cluster.change(leader, RemoveMember{absent.id()}));
  absent.start();
  cluster.run_until([&] { return absent.farewell().has_value(); });
  EXPECT_EQ(cluster.oracle.epochs_led(), 1);
}

TEST(Membership, ALeaderWhoseOwnRemovalIsUncommittedCanStillBeElected) {
  Cluster cluster({.voters = 2});
  Server& leader = cluster.settle();
  Server& other = *cluster.others(leader)[0];
  // The other cannot win: it needs this one's vote, and lacks its last entry.
  cluster.network.block(leader.id(), other.id());
  EXPECT_EQ(cluster.change(leader, RemoveMember{leader.id()})->code, ErrorCode::outcome_unknown);
  cluster.network.reset(leader.id(), other.id());
  cluster.recover_and_verify();
  EXPECT_TRUE(leader.farewell());
}

// The single-server change bug, from the raft-dev list.
TEST(Membership, ChangesFromTwoEpochsNeverLeaveTwoMajorities) {
  Cluster cluster({.voters = 4});
  Server& first = cluster.settle();
  const auto rest = cluster.others(first);
  // Its removal of one member reaches nobody. With that, it and one more would be a quorum.
  cluster.isolate(first);
  first.member().change(RemoveMember{rest[0]->id()}, [](auto&) {});
  cluster.run_until([&] { return first.log().is_reconfiguring(); });
  cluster.run_for(20ms);
  first.kill();

  // The next leader is asked to remove it, while one of three cannot store that leader's history.
  // Were that change logged, two members could commit it without the third ever knowing.
  Server& ignorant = *rest[1];
  ignorant.hold_disk([](const quorum::DiskJob& job) {
    const auto* store = std::get_if<quorum::StorePromises>(&job);
    return protocol_under_test() == quorum::ProtocolKind::raft
               ? is<quorum::AppendEntry>(job)
               : store != nullptr && store->promises.current_epoch > Epoch{1};
  });
  rest[0]->member().change(RemoveMember{first.id()}, [](auto&) {});
  rest[2]->member().change(RemoveMember{first.id()}, [](auto&) {});
  cluster.run_for(2s);
  ASSERT_TRUE(ignorant.disk_is_held());
  EXPECT_EQ(cluster.oracle.reconfigurations(), 1);
  ignorant.cut_power();
  cluster.recover_and_verify();
}

TEST(Membership, AWipedVoterGetsAVoteBackUnaidedAndItsOldDiskNeverDoes) {
  Cluster cluster({});
  Server& leader = cluster.settle();
  cluster.write(leader, 5);
  const Seat former = leader.seat();
  leader.kill();
  leader.wipe();
  cluster.recover_and_verify();
  EXPECT_TRUE(leader.status().voter);
  EXPECT_EQ(cluster.oracle.reconfigurations(), 2);
  EXPECT_TRUE(leader.log().configuration().has_retired(former));
}

TEST(Membership, AWipedSoleFounderRejoinsThoseThatJoinedIt) {
  Cluster cluster({.voters = 1});
  Server& founder = cluster.settle();
  cluster.write(add_voter(cluster, founder));
  cluster.write(add_voter(cluster, founder));
  cluster.settle();
  founder.kill();
  founder.wipe();
  cluster.recover_and_verify();
}

TEST(Membership, AnObserverWillDoAsTheMemberToJoin) {
  Cluster cluster({.observers = 1});
  cluster.settle();
  cluster.write(add_voter(cluster, cluster.servers().back()));
}

TEST(Membership, ALeaderThatRestartsWithItsOwnRemovalUncommittedStillStands) {
  Cluster cluster({.voters = 1});
  Server& founder = cluster.settle();
  Server& joiner = add_voter(cluster, founder);
  ASSERT_FALSE(cluster.change(founder, HandOver{joiner.id()}));
  cluster.settle();
  // No checkpoint of the joiner's shows it as a voter yet.
  cluster.isolate(joiner);
  joiner.member().change(RemoveMember{joiner.id()}, [](auto&) {});
  cluster.run_for(20ms);
  ASSERT_TRUE(joiner.log().is_reconfiguring());
  joiner.cut_power();
  cluster.network.reset(joiner.id(), founder.id());
  cluster.recover_and_verify();
}

TEST(Membership, AVoterWhoseDiskHangsDoesNotCountAsLive) {
  Cluster cluster({});
  Server& leader = cluster.settle();
  cluster.others(leader)[0]->hold_disk();
  cluster.write(leader);
  cluster.run_for(1s);
  const auto refusal = cluster.change(leader, RemoveMember{cluster.others(leader)[1]->id()});
  EXPECT_EQ(refusal->code, ErrorCode::unsafe_change);
}

TEST(Handover, EachVoterCanBeNamedAndNoWriteFails) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Cluster cluster({.seed = seed, .voters = 5, .observers = 1});
    cluster.settle();
    Server& observer = cluster.servers().back();
    for (Server* heir : cluster.others(observer)) {
      for (int write = 0; write < 20; ++write) {
        cluster.world.after(write * 500us, [&] { cluster.clients.append(cluster.any_server()); });
      }
      EXPECT_FALSE(cluster.change(observer, HandOver{heir->id()}));
      EXPECT_EQ(&cluster.settle(), heir);
    }
    EXPECT_EQ(cluster.change(observer, HandOver{observer.id()})->code, ErrorCode::unsafe_change);
    cluster.recover_and_verify();
    for (const auto& write : cluster.clients.writes()) EXPECT_TRUE(write.succeeded());
  }
}

TEST(Handover, SucceedsThoughTheHeirIsHeardBeforeTheOldLeadersAnswer) {
  Cluster cluster({.observers = 1});
  Server& leader = cluster.settle();
  Server& heir = *cluster.others(leader)[0];
  Server& asker = cluster.servers().back();
  cluster.network.block(leader.id(), asker.id());
  EXPECT_FALSE(cluster.change(asker, HandOver{heir.id()}));
  EXPECT_EQ(asker.status().leader, heir.id());
}

TEST(Handover, ToAMemberThatCannotCatchUpIsCalledOff) {
  Cluster cluster({});
  Server& leader = cluster.settle();
  Server& slow = *cluster.others(leader)[0];
  slow.hold_disk();
  cluster.write(leader);
  leader.member().change(HandOver{slow.id()}, [](auto&) {});
  cluster.run_for(10ms);
  cluster.write(leader);
  EXPECT_EQ(cluster.oracle.epochs_led(), 1);
}

TEST(Upgrade, TheVersionRisesOnlyOnceEveryMemberHasItAndThenAnOlderOneStops) {
  Cluster cluster({.observers = 1});
  const auto restart_with = [&](Server& server, std::uint32_t version) {
    server.stop();
    server.settings().member.quorum.newest_version = quorum::EnsembleVersion{version};
    server.start();
  };
  cluster.settle();
  for (Server& server : cluster.servers()) {
    EXPECT_EQ(cluster.settle().status().ensemble_version, 1);
    restart_with(server, server.id() == MemberId{1} ? 3 : 2);
    cluster.write(cluster.settle());
  }
  cluster.settle();
  for (Server& server : cluster.servers()) EXPECT_EQ(server.status().ensemble_version, 2);

  Server& downgraded = cluster.servers()[1];
  restart_with(downgraded, 1);
  cluster.run_until([&] { return downgraded.farewell().has_value(); });
  EXPECT_EQ(downgraded.farewell()->cause, quorum::Farewell::Cause::outdated);
  cluster.write(cluster.settle());
}

}  // namespace
}  // namespace zabd::simulator
