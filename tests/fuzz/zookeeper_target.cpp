// Each piece is a frame from one of a few clients; see client_script.hpp.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "common/check.hpp"
#include "common/jute.hpp"
#include "daemon/zookeeper/connection.hpp"
#include "daemon/zookeeper/connection_pool.hpp"
#include "daemon/zookeeper/limits.hpp"
#include "daemon/zookeeper/protocol.hpp"
#include "tests/fuzz/client_script.hpp"
#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/lone_member.hpp"
#include "tests/support/wired.hpp"

namespace zabd::fuzz {
namespace {

using ZooKeeperClient = testing::Wired<zookeeper::Connection>;

/// Takes the whole frames off the front of `stream`.
std::vector<std::string_view> take_frames(std::string_view& stream) {
  std::vector<std::string_view> frames;
  while (stream.size() >= zookeeper::length_bytes) {
    jute::Reader in(stream);
    const auto length = static_cast<std::uint32_t>(in.read_int());
    if (length > in.rest().size()) break;
    frames.push_back(in.read_raw(length));
    stream = in.rest();
  }
  return frames;
}

/// Of the frames after the handshake, but for pings and notifications, which may overtake.
std::vector<std::int32_t> ordered_xids(const std::vector<std::string_view>& frames, bool requests) {
  std::vector<std::int32_t> xids;
  for (std::size_t i = 1; i < frames.size() && frames[i].size() >= 8; ++i) {
    jute::Reader in(frames[i]);
    const zookeeper::Xid xid{in.read_int()};
    if (xid == zookeeper::Xid::ping || xid == zookeeper::Xid::notification) continue;
    if (!requests || zookeeper::OpCode{in.read_int()} != zookeeper::OpCode::ping) {
      xids.push_back(number(xid));
    }
  }
  return xids;
}

/// Returns whether every request was answered.
bool check_replies(const ZooKeeperClient& client) {
  std::string_view sent = client.sent;
  std::string_view received = client.received;
  const bool is_word = sent.size() >= zookeeper::length_bytes &&
                       static_cast<std::uint32_t>(jute::Reader(sent).read_int()) >
                           zookeeper::limits::handshake_bytes;
  if (is_word) return !received.empty();

  const std::vector<std::int32_t> asked = ordered_xids(take_frames(sent), true);
  const std::vector<std::int32_t> answered = ordered_xids(take_frames(received), false);
  check(received.empty(), "replies are whole frames");
  check(std::ranges::mismatch(asked, answered).in2 == answered.end(), "replies come in order");
  check(asked == answered || !client.is_open(), "an open connection answers every request");
  return asked == answered && sent.empty();
}

class ZooKeeperScene {
 public:
  explicit ZooKeeperScene(testing::LoneMember& member)
      : member_(member), pool_(member_.facilities(), client_tag::client + 1) {}

  void play(Piece piece) {
    std::shared_ptr<ZooKeeperClient>& client = clients_.at(piece.tag & client_tag::client);
    if (!client) {
      client = std::make_shared<ZooKeeperClient>(pool_, security::Client{{"10.0.0.7", 1}});
      pool_.admit(client);
    }
    if (client->leaving) return;
    if ((piece.tag & client_tag::unframed) == 0) {
      jute::Writer(client->sent).write_count(piece.bytes.size());
    }
    client->sent += piece.bytes;
    client->leaving = (piece.tag & client_tag::last) != 0;
    pump();
    if ((piece.tag & client_tag::pipelined) == 0) settle();
    if ((piece.tag & client_tag::pause) != 0) pause();
  }

  /// Returns whether every request was answered.
  bool finish() {
    settle();
    bool answered = true;
    for (const auto& client : clients_) {
      if (!client) continue;
      answered = check_replies(*client) && answered;
      client->leaving = true;
    }
    settle();
    check(member_.facilities().meters.zookeeper.connections == 0 && member_.watches().size() == 0 &&
              std::ranges::all_of(clients_, [](const auto& held) { return held.use_count() <= 1; }),
          "clients that have gone leave nothing behind");
    return answered;
  }

 private:
  void pump() {
    while (std::ranges::any_of(clients_, [](const auto& held) { return held && held->pump(); })) {
    }
  }

  void settle() {
    for (pump(); member_.take_turn();) pump();
  }

  void pause() {
    constexpr int beats = 5;
    for (int beat = 0; beat < beats; ++beat) pool_.sweep();
    member_.let_pass(beats * zookeeper::limits::sweep_interval);
  }

  testing::LoneMember& member_;
  zookeeper::ConnectionPool pool_;
  std::array<std::shared_ptr<ZooKeeperClient>, client_tag::client + 1> clients_;
};

}  // namespace

bool fuzz_zookeeper(std::string_view input) {
  return play_script<ZooKeeperScene>(input);
}

}  // namespace zabd::fuzz
