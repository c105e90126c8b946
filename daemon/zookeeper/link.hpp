#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "daemon/net/buffers.hpp"
#include "daemon/zookeeper/limits.hpp"
#include "daemon/zookeeper/protocol.hpp"
#include "daemon/zookeeper/traffic.hpp"

namespace zabd::zookeeper {

/// A connection, as its session and its pipeline see it.
class Link : public std::enable_shared_from_this<Link> {
 public:
  struct LastReply {
    Header header{.op = OpCode::connect};
    Zxid zxid;
    Instant time;
    Traffic::Latency latency{};
  };

  virtual ~Link() = default;

  /// Asks for a turn, in which output is sent and waiting work is tried again.
  virtual void wake() = 0;
  /// Sends what is in output(), answers nothing more, and closes. It destroys nothing at once.
  virtual void hang_up() = 0;
  /// Output has grown outside a turn. It may drop this client or others, as hang_up does.
  virtual void on_output_grown() = 0;
  /// The handshake has succeeded.
  virtual void on_attached() = 0;
  /// The session has ended, or cannot be renewed.
  virtual void on_session_lost() = 0;

  [[nodiscard]] std::string& output() { return outgoing_.gathered(); }
  [[nodiscard]] std::size_t unsent() const { return outgoing_.unsent(); }
  [[nodiscard]] bool is_full() const { return unsent() >= limits::unsent_bytes; }

  void count_notification() { ++traffic_.sent; }
  void count_reply(Header header, Zxid zxid, Instant arrived, Instant now) {
    last_reply_ = {header, zxid, now, now - arrived};
    traffic_.count_reply(last_reply_.latency);
  }

  /// Makes `handler` fit for the member: the link stays until it has run, and then has a turn.
  /// A handler of one pointer still fits into a std::function without an allocation.
  template <class Handler>
  [[nodiscard]] auto expect(Handler handler) {
    ++expected_;
    return [this, handler](const auto& result) {
      --expected_;
      handler(result);
      wake();
    };
  }
  /// The member has dropped a handler.
  void expect_one_less() { --expected_; }

 protected:
  net::Outgoing outgoing_;
  std::size_t expected_ = 0;
  Traffic traffic_;
  LastReply last_reply_;

 private:
  friend class Allowance;
  bool awaits_allowance_ = false;
};

}  // namespace zabd::zookeeper
