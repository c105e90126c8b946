#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "common/jute.hpp"
#include "tests/bench/link.hpp"

namespace zabd::bench {

enum class Opcode : std::int32_t {
  close_session = -11,
  end_of_multi = -1,
  create = 1,
  remove = 2,
  get_data = 4,
  set_data = 5,
  get_children = 8,
  multi = 14,
};

enum class CreateMode : std::int32_t { persistent = 0, ephemeral_sequential = 3 };

inline constexpr std::size_t length_bytes = 4;

/// One request's frame, with an xid of zero.
class Frame {
 public:
  explicit Frame(Opcode opcode);

  /// The arguments that `opcode` takes, of those given. Returns where the path starts.
  std::size_t add(Opcode opcode, std::string_view path, std::string_view value = {},
                  bool watch = false, CreateMode mode = CreateMode::persistent);
  /// Starts a part of a multi, or ends the last.
  void add_part(Opcode opcode);
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  void update_length();

  std::string bytes_;
};

[[nodiscard]] Frame frame_for(Opcode opcode, std::string_view path, bool watch = false);

struct Reply {
  /// Returns the body, or throws if there is an error instead.
  jute::Reader expect_success(std::string_view request) const;

  std::int32_t xid = 0;
  std::int32_t error = 0;
  jute::Reader body;
};

/// A session that sends no pings, and so must be used every 40 s. Throws if its connection breaks.
class ZooKeeperConnection : Link {
 public:
  using ReplyHandler = std::function<void(const Reply&)>;

  ZooKeeperConnection(Network& network, std::size_t number) : Link(network), number_(number) {}

  /// This is a write, so the member has then applied whatever an earlier run wrote.
  void open(Handler on_open);
  void close(Handler on_closed);
  /// One at a time.
  void ask(const Frame& frame, ReplyHandler on_reply);
  /// For the next notification, which must come for `path`.
  void await_notice(std::string path, Handler on_notice);

 protected:
  using Link::loop;
  using Link::send;
  /// For the replies to what a subclass has sent by itself, and after each batch of them.
  virtual void take_pipelined(const Reply& reply, Clock::time_point now);
  virtual void after_batch(Clock::time_point) {}

 private:
  std::size_t take(std::string_view bytes) final;
  void on_broken(std::string_view reason) final;
  void take_session(jute::Reader frame);
  void take_notice(jute::Reader body);

  std::size_t number_;
  Handler on_open_;
  ReplyHandler on_reply_;
  std::string watched_;
  Handler on_notice_;
};

/// Has each connection take a step, such as `open`, and waits until all have.
void take_step(Loop& loop, auto& connections, auto step, std::string_view failure) {
  std::size_t left = connections.size();
  for (auto& connection : connections) std::invoke(step, connection, [&] { --left; });
  loop.run_until([&] { return left == 0; }, failure);
}

/// Runs `work` while the connections have sessions, and returns its report.
std::string in_sessions(Loop& loop, auto& connections, const auto& work) {
  take_step(loop, connections, &ZooKeeperConnection::open, "a session did not open");
  std::string report = work();
  take_step(loop, connections, &ZooKeeperConnection::close, "a session did not close");
  return report;
}

}  // namespace zabd::bench
