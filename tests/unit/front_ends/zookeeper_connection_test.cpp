// Who waits and who is dropped when large replies take all the memory that they may.

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "common/codec.hpp"
#include "daemon/zookeeper/connection.hpp"
#include "tests/support/jute_record.hpp"
#include "tests/support/lone_member.hpp"
#include "tests/support/wired.hpp"

namespace zabd::zookeeper {
namespace {

using namespace std::chrono_literals;
using testing::jute_record;
using Reader = std::shared_ptr<testing::Wired<Connection>>;

constexpr std::size_t value_bytes = 1'000'000;

/// Three readers whose replies have spent the allowance, and a fourth who waits for some.
class LargeReplies : public ::testing::Test {
 protected:
  LargeReplies() {
    const std::string value(value_bytes, 'x');
    member.apply(codec::encode(datatree::Request{{datatree::Create{"/big", value}}}));
    for (int count = 0; count < 4; ++count) {
      const Reader& reader = readers.emplace_back(
          std::make_shared<testing::Wired<Connection>>(pool, security::Client{{"127.0.0.1", 1}}));
      pool.admit(reader);
      send(reader, jute_record(0, 0L, 40'000, 0L, 16, 0L, 0L, false));
      while (reader->pump() || member.take_turn()) {
      }
      reader->received.clear();
      send(reader, jute_record(1, OpCode::get_data, "/big", false));
    }
  }

  static void send(const Reader& reader, std::string_view frame) {
    reader->send(jute_record(frame));
  }

  /// Each reader pings all the while, so none is dropped for its silence.
  void pass(Duration time, const auto& in_each_beat) {
    for (; time > 0ms; time -= limits::sweep_interval) {
      in_each_beat();
      for (const Reader& reader : readers) send(reader, jute_record(Xid::ping, OpCode::ping));
      pool.sweep();
      member.take_turn();
      for (const Reader& reader : readers) reader->take_turns();
    }
  }

  static bool gets_its_value(const Reader& reader) {
    reader->receive();
    return reader->received.size() > value_bytes;
  }

  testing::LoneMember member{{.memory = {64 * MemoryBudget::mebibyte}}};
  ConnectionPool pool{member.facilities(), 10};
  std::vector<Reader> readers;
};

TEST_F(LargeReplies, AReaderThatHasStalledMakesWayButSlowOnesDoNot) {
  const auto two_read_slowly = [&] {
    for (const int slow : {0, 1}) readers[slow]->take(20'000);
  };
  pass(2s, two_read_slowly);
  EXPECT_TRUE(readers[2]->is_open());
  EXPECT_FALSE(gets_its_value(readers[3]));
  pass(1s, two_read_slowly);
  EXPECT_EQ(readers[2]->state, testing::SocketState::reset);
  for (const int served : {0, 1, 3}) EXPECT_TRUE(gets_its_value(readers[served])) << served;
}

TEST_F(LargeReplies, OneCountsWholeUntilItsLastByteIsSent) {
  for (const int early : {0, 1, 2}) readers[early]->take(value_bytes);
  EXPECT_FALSE(gets_its_value(readers[3]));
  readers[0]->take();
  EXPECT_TRUE(gets_its_value(readers[3]));
}

TEST_F(LargeReplies, AReaderThatStallsNearTheEndMakesWayToo) {
  for (const int early : {0, 1, 2}) readers[early]->take(value_bytes);
  pass(3s, [] {});
  EXPECT_TRUE(gets_its_value(readers[3]));
}

TEST_F(LargeReplies, SmallRequestsDoNotExcuseAStalledReader) {
  for (const int early : {0, 1, 2}) readers[early]->take(value_bytes);
  const std::string path = std::string("/").append(3'000, 'x');
  pass(3s, [&] {
    for (const int busy : {0, 1, 2}) {
      send(readers[busy], jute_record(2, OpCode::exists, std::string_view(path), false));
    }
  });
  EXPECT_TRUE(gets_its_value(readers[3]));
}

TEST_F(LargeReplies, AReaderThatIsInNobodysWayMayStall) {
  for (const int prompt : {0, 1, 3}) EXPECT_TRUE(gets_its_value(readers[prompt]));
  pass(20s, [] {});
  EXPECT_TRUE(gets_its_value(readers[2]));
}

}  // namespace
}  // namespace zabd::zookeeper
