// What a real socket cannot show quickly: timeouts, memory bounds, and how writes are batched.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/http/connection.hpp"
#include "tests/support/wired.hpp"

namespace zabd::http {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using testing::SocketState;
using Client = testing::Wired<Connection>;

constexpr std::string_view get = "GET / HTTP/1.1\r\n\r\n";
constexpr std::string_view put_head = "PUT / HTTP/1.1\r\nContent-Length: 500000\r\n\r\n";

/// Leaves every answer to the test.
class Inbox final : public Application {
 public:
  std::vector<std::shared_ptr<Exchange>> exchanges;
  bool overlaps = true;

  std::size_t body_limit(const Request&) const override { return 1'000'000; }
  bool may_overlap(const Request&, const Request&) const override { return overlaps; }
  void handle(const std::shared_ptr<Exchange>& exchange) override { exchanges.push_back(exchange); }
  void refuse(const std::shared_ptr<Exchange>& exchange, const Failure& failure) override {
    exchange->reply.status = failure.status;
    exchange->finish();
  }
};

class Connections : public ::testing::Test {
 protected:
  std::shared_ptr<Client> connect() {
    auto client = std::make_shared<Client>(pool);
    pool.admit(client);
    return client;
  }

  void pass(std::chrono::seconds time) {
    for (; time > 0s; time -= ConnectionPool::sweep_interval) pool.sweep();
  }

  void answer(std::size_t index, std::string body) {
    inbox.exchanges.at(index)->reply.body = std::move(body);
    inbox.exchanges.at(index)->finish();
  }

  const Limits limits{.buffered_bytes = 700'000};
  Inbox inbox;
  std::size_t open = 0;
  ConnectionPool pool{inbox, limits, open};
  std::shared_ptr<Client> client = connect();
};

TEST_F(Connections, RepliesThatAreReadyTogetherShareOneWriteInRequestOrder) {
  client->send(std::string(get).append(get));
  answer(1, "second");
  EXPECT_THAT(client->receive(), IsEmpty());
  answer(0, "first");
  EXPECT_THAT(client->receive(), ElementsAre(AllOf(HasSubstr("first"), EndsWith("second"))));
}

TEST_F(Connections, AChunkedBodyReadsAlikeInPiecesOfAnySize) {
  const std::vector<std::pair<std::string, std::string>> bodies{
      {"0\r\n\r\n", ""}, {"1\r\na\r\n2;x=y\r\nbc\r\n0\r\nTrailer: z\r\n\r\n", "abc"}};
  for (const auto& [chunks, body] : bodies) {
    const std::string request = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks;
    for (std::size_t step = 1; step <= request.size(); ++step) {
      inbox.exchanges.clear();
      const auto sender = connect();
      for (std::size_t at = 0; at < request.size(); at += step) {
        sender->send(request.substr(at, step));
      }
      ASSERT_THAT(inbox.exchanges, SizeIs(1)) << step;
      EXPECT_EQ(inbox.exchanges.front()->request.body, body) << step;
    }
  }
}

TEST_F(Connections, APipelineIsStartedOnlySoFarAhead) {
  for (int count = 0; count < 1000; ++count) client->send(get);
  EXPECT_THAT(inbox.exchanges, SizeIs(128));
}

TEST_F(Connections, LargeRepliesAreProducedOnlyAsTheClientTakesThem) {
  int produced = 0;
  for (int count = 0; count < 10; ++count) client->send(get);
  for (std::size_t index = 0; index < 10; ++index) {
    inbox.exchanges.at(index)->when_writable([&, index] {
      ++produced;
      answer(index, std::string(100'000, 'x'));
    });
    client->take_turns();
  }
  EXPECT_EQ(produced, 2);
  client->receive();
  EXPECT_EQ(produced, 10);
}

TEST_F(Connections, AnAbortedStreamResetsTheConnection) {
  client->send("GET / HTTP/1.0\r\n\r\n");
  Exchange& exchange = *inbox.exchanges.at(0);
  exchange.reply.body = "part";
  exchange.flush();
  EXPECT_THAT(client->receive(), ElementsAre(EndsWith("\r\n\r\npart")));
  exchange.abort();
  EXPECT_THAT(client->receive(), IsEmpty());
  EXPECT_EQ(client->state, SocketState::reset);
}

TEST_F(Connections, AnIdleClientIsDroppedButNotOneThatWaitsForUs) {
  const auto waiting = connect();
  waiting->send(get);
  pass(limits.idle_timeout);
  EXPECT_EQ(client->state, SocketState::open);
  pass(1s);
  EXPECT_EQ(client->state, SocketState::closed);
  EXPECT_EQ(waiting->state, SocketState::open);
}

TEST_F(Connections, ATrickleIsDroppedButNotASlowUpload) {
  const auto steady = connect();
  client->send(put_head);
  steady->send(put_head);
  for (auto time = 0s; time < 2 * limits.stall_timeout; ++time) {
    client->send("x");
    steady->send(std::string(1000, 'x'));
    pass(1s);
  }
  EXPECT_EQ(client->state, SocketState::closed);
  EXPECT_EQ(steady->state, SocketState::open);
}

TEST_F(Connections, AClientThatTakesNoReplyIsDroppedWithItsProducer) {
  client->send(std::string(get).append(get));
  const auto held = std::make_shared<int>();
  inbox.exchanges.at(1)->when_writable([held] {});
  answer(0, std::string(100'000, 'x'));
  inbox.exchanges.at(0)->flush();
  client->take_turns();
  pass(limits.stall_timeout + 1s);
  EXPECT_EQ(client->state, SocketState::reset);
  EXPECT_EQ(held.use_count(), 1);
}

TEST_F(Connections, WhenMemoryIsShortLargeBodiesAreRefusedAndSmallRequestsServed) {
  const std::string most_of_a_put = std::string(put_head).append(400'000, 'x');
  client->send(most_of_a_put);
  const auto late = connect();
  late->send(most_of_a_put);
  EXPECT_THAT(late->receive(), ElementsAre(HasSubstr("429")));
  connect()->send(get);
  client->send(std::string(100'000, 'x'));
  EXPECT_THAT(inbox.exchanges, SizeIs(2));
}

TEST_F(Connections, WhenMemoryIsShortSlowReadersGoSooner) {
  client->send(get);
  answer(0, std::string(limits.buffered_bytes, 'x'));
  client->take_turns();
  const auto idle = connect();
  pass(limits.hurried_timeout + 1s);
  EXPECT_EQ(client->state, SocketState::reset);
  EXPECT_EQ(idle->state, SocketState::open);
}

TEST_F(Connections, WhenMemoryIsShortLargeHeadsAreRefused) {
  client->send(get);
  inbox.exchanges.at(0)->hold(limits.buffered_bytes);
  client->take_turns();
  const auto late = connect();
  late->send("GET /" + std::string(10'000, 'x'));
  EXPECT_THAT(late->receive(), ElementsAre(HasSubstr("429")));
}

TEST_F(Connections, LargeRepliesWaitForRoomAndSmallOnesDoNot) {
  client->send(get);
  answer(0, std::string(limits.buffered_bytes, 'x'));
  client->take_turns();
  const std::vector others{connect(), connect(), connect()};
  std::vector<std::size_t> produced;
  for (const std::size_t index : {2, 1, 0}) {
    others[index]->send(get);
    const auto produce = [&produced, index] { produced.push_back(index); };
    Exchange& exchange = *inbox.exchanges.back();
    index == 1 ? exchange.when_writable(produce) : exchange.when_roomy(produce);
    others[index]->take_turns();
  }
  EXPECT_THAT(produced, ElementsAre(1));
  client->receive();
  for (const std::size_t index : {2, 0}) others[index]->take_turns();
  EXPECT_THAT(produced, ElementsAre(1, 2, 0));
}

TEST_F(Connections, AtTwiceTheBudgetThoseThatHoldMostAreDropped) {
  const std::vector clients{client, connect(), connect()};
  const std::vector<std::size_t> held{400'000, 900'000, 300'000};
  for (std::size_t index = 0; index < clients.size(); ++index) {
    clients[index]->send(get);
    inbox.exchanges.at(index)->hold(held[index]);
    clients[index]->take_turns();
  }
  EXPECT_EQ(clients[1]->state, SocketState::reset);
  EXPECT_EQ(open, 2U);
}

TEST_F(Connections, AWaitLearnsOnceThatItsClientHasGoneThoughAnotherRequestIsHeld) {
  inbox.overlaps = false;
  client->send(std::string(get).append(get));
  std::vector<Interruption> causes;
  inbox.exchanges.at(0)->on_interruption([&](Interruption cause) { causes.push_back(cause); });
  client->leave();
  pool.drain([] {});
  client->take_turns();
  EXPECT_THAT(causes, ElementsAre(Interruption::client_gone));
}

TEST_F(Connections, AWaitThatBeginsAfterTheDrainEndsAtOnce) {
  client->send(get);
  pool.drain([] {});
  client->take_turns();
  std::optional<Interruption> told;
  inbox.exchanges.at(0)->on_interruption([&](Interruption cause) { told = cause; });
  EXPECT_EQ(told, Interruption::draining);
}

TEST_F(Connections, DrainingEndsSoonAfterTheLastAnswerThoughItsClientStays) {
  client->send(get);
  bool drained = false;
  pool.drain([&] { drained = true; });
  pass(limits.stall_timeout);
  EXPECT_FALSE(drained);
  answer(0, "last");
  EXPECT_THAT(client->receive(), ElementsAre(HasSubstr("Connection: close")));
  pass(limits.hurried_timeout + 1s);
  EXPECT_TRUE(drained);
}

}  // namespace
}  // namespace zabd::http
