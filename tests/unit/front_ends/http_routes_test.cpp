// What routes do at moments that a test with real members cannot choose.

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/http/connection.hpp"
#include "daemon/http/router.hpp"
#include "tests/support/lone_member.hpp"
#include "tests/support/manual_scheduler.hpp"
#include "tests/support/wired.hpp"

namespace zabd::http {
namespace {

using ::testing::ContainsRegex;
using ::testing::StartsWith;

constexpr std::string_view key_header = "Idempotency-Key: 0123456789abcdef0123456789abcdef\r\n";

class Routes : public ::testing::Test {
 protected:
  Routes() { pool.admit(client); }

  /// The member sees it only in `settle`.
  void ask(std::string_view line, std::string_view body = {}, std::string_view headers = {}) {
    client->send(fmt::format("{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n{}\r\n{}",
                             line, body.size(), headers, body));
  }

  /// Returns the replies since the last call.
  std::string settle() {
    while (client->pump() || scheduler.run_jobs() || member.take_turn()) {
    }
    return std::exchange(client->received, {});
  }

  testing::LoneMember member;
  testing::ManualScheduler scheduler;
  Router router{member.facilities(), scheduler};
  ConnectionPool pool{router, {}, member.facilities().meters.http.connections};
  std::shared_ptr<testing::Wired<Connection>> client =
      std::make_shared<testing::Wired<Connection>>(pool, security::Client{{"127.0.0.1", 1}});
};

TEST_F(Routes, AKeyedWriteThatFoundNoRoomNeverLandsAfterTheClientsNextWrite) {
  member.is_full = true;
  ask("PUT /v1/nodes/a", "first", key_header);
  member.is_full = false;
  ask("PUT /v1/nodes/a", "second");
  EXPECT_THAT(settle(), ContainsRegex("^HTTP/1.1 507.*HTTP/1.1 201"));
  EXPECT_EQ(member.tree().find("/a")->data, "second");
}

TEST_F(Routes, ARetryThatFindsNoRoomGetsTheOutcomeThatTheMemberHadYetToApply) {
  ask("POST /v1/nodes/n-?sequential", "", key_header);
  member.is_full = true;
  ask("POST /v1/nodes/n-?sequential", "", key_header);
  const std::string replies = settle();
  EXPECT_THAT(replies, StartsWith("HTTP/1.1 201"));
  EXPECT_EQ(replies.substr(0, replies.size() / 2), replies.substr(replies.size() / 2));
}

TEST_F(Routes, AWaitForATagIsChargedAFewBytesForEachInstanceWithoutIt) {
  constexpr std::size_t instances = 1'000;
  for (std::size_t id = 0; id < instances; ++id) {
    ask(fmt::format("PUT /v1/services/web/{:0200}?ttl=1h", id), R"({"address":"a","port":1})");
    ASSERT_THAT(settle(), StartsWith("HTTP/1.1 201"));
  }
  const std::size_t before = client->buffered_bytes();
  ask("GET /v1/services/web?tag=rare&wait=1h");
  ASSERT_EQ(settle(), "");
  EXPECT_GT(client->buffered_bytes() - before, instances * 8);
  EXPECT_LT(client->buffered_bytes() - before, instances * 32);
}

}  // namespace
}  // namespace zabd::http
