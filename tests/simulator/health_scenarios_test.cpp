#include <gtest/gtest.h>

#include "common/codec.hpp"
#include "tests/simulator/cluster.hpp"

namespace zabd::simulator {
namespace {

constexpr snapshot::Space roomy{.free = 1ULL << 40U, .capacity = 1ULL << 40U};
constexpr snapshot::Space nearly_full{.free = 200U << 20U, .capacity = roomy.capacity};
constexpr snapshot::Space full{.free = 1U << 20U, .capacity = roomy.capacity};

std::optional<datatree::ErrorCode> error_of(Cluster& cluster, Server& server, datatree::Op op) {
  std::optional<std::optional<datatree::Error>> answer;
  const auto refusal = server.member().write({{std::move(op)}},
                                             [&](const auto& outcome) { answer = outcome.error; });
  if (refusal) return refusal->code;
  cluster.run_until([&] { return answer.has_value(); });
  return *answer ? std::optional((*answer)->code) : std::nullopt;
}

/// Changes one member's tree behind the log's back, as a bug or a flipped bit would.
void tamper_with(Cluster& cluster, Server& server) {
  cluster.oracle.expect_divergence();
  const datatree::Request request{{datatree::Put{.path = "/stray"}}};
  const_cast<datatree::DataTree&>(server.member().tree())
      .apply(codec::encode(request), {server.member().applied()});
}

TEST(Space, ANearlyFullQuorumOnlyRefusesGrowthAndRecoversUnaided) {
  using namespace datatree;
  Cluster cluster({});
  Server& spacious = cluster.settle();
  ASSERT_EQ(error_of(cluster, spacious, Put{"/a", "long"}), std::nullopt);
  for (Server* server : cluster.others(spacious)) server->set_space(nearly_full);
  cluster.run_for(2s);

  for (Server& server : cluster.servers()) {
    EXPECT_EQ(error_of(cluster, server, Create{"/b"}), ErrorCode::no_space);
    EXPECT_EQ(error_of(cluster, server, Put{"/a", "longer"}), ErrorCode::no_space);
    EXPECT_EQ(error_of(cluster, server, Put{"/a", "tiny"}), std::nullopt);
    EXPECT_TRUE(cluster.await(cluster.clients.read(server)).succeeded());
  }
  EXPECT_EQ(error_of(cluster, spacious, Delete{"/a"}), std::nullopt);

  cluster.others(spacious)[0]->set_space(roomy);
  cluster.run_for(2s);
  cluster.recover_and_verify();
}

TEST(Space, AMemberWhoseDiskIsFullStandsAsideUntilThereIsRoom) {
  Cluster cluster({});
  Server& cramped = cluster.settle();
  cramped.set_space(full);
  Server& heir = cluster.run_until_leader_other_than(cramped);
  const Zxid stopped_at = cramped.log().last();
  cluster.write(heir, 20);
  cluster.run_for(2s);
  EXPECT_EQ(cramped.log().last(), stopped_at);
  EXPECT_EQ(cramped.status().waiting_for, "room on its disk");

  cramped.set_space(roomy);
  cluster.run_for(2s);
  cluster.recover_and_verify();
}

TEST(Audit, AMemberThatDivergesUnderLoadStops) {
  Cluster cluster({});
  Server& odd = cluster.settle();
  Server& sound = *cluster.others(odd)[0];
  tamper_with(cluster, odd);
  for (int writes = 0; writes < 100 && odd.running(); ++writes) {
    cluster.write(sound);
    cluster.run_for(100ms);
  }
  ASSERT_TRUE(odd.farewell());
  EXPECT_EQ(odd.farewell()->cause, quorum::Farewell::Cause::diverged);
  for (Server* other : cluster.others(odd)) cluster.write(*other);
}

TEST(Audit, SoDoesOneThatDivergesAtRest) {
  Cluster cluster({});
  Server& odd = *cluster.others(cluster.settle())[0];
  cluster.write(odd);
  tamper_with(cluster, odd);
  cluster.run_until([&] { return odd.farewell().has_value(); }, 2s);
  for (Server* other : cluster.others(odd)) cluster.write(*other);
}

TEST(Audit, OfTwoThatDifferNeitherIsBlamed) {
  Cluster cluster({.voters = 2});
  Server& leader = cluster.settle();
  cluster.write(leader);
  tamper_with(cluster, leader);
  cluster.run_for(10s);
  for (Server& server : cluster.servers()) EXPECT_TRUE(server.running());
}

}  // namespace
}  // namespace zabd::simulator
