#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "daemon/http/exchange.hpp"

namespace zabd::http {

struct Limits {
  std::size_t connections = 50'000;
  /// Requests and replies held for all clients together. Large replies wait while unsent ones take
  /// half of it, large requests are refused above it, and in both cases slow clients get only
  /// `hurried_timeout`. Above twice as much, the clients that hold most are dropped.
  std::size_t buffered_bytes = std::size_t{256} << 20U;
  /// Between requests.
  std::chrono::seconds idle_timeout{300};
  /// For a client that has all but stopped sending its request or taking its reply.
  std::chrono::seconds stall_timeout{30};
  /// The most that either is until a client has shown credentials, if those are required.
  std::chrono::seconds stranger_timeout{10};
  /// Replaces `stall_timeout` while memory is short or the server is draining.
  std::chrono::seconds hurried_timeout{2};
};

/// Owns the open connections, and what they share.
class ConnectionPool {
 public:
  static constexpr std::chrono::seconds sweep_interval{1};

  /// Keeps the number of connections in `open`.
  ConnectionPool(Application& application, const Limits& limits, std::size_t& open)
      : application_(application), limits_(limits), open_(open) {}
  ConnectionPool(const ConnectionPool&) = delete;
  ConnectionPool& operator=(const ConnectionPool&) = delete;
  ~ConnectionPool();

  /// Starts serving a new connection, or turns it away if there are too many.
  void admit(const std::shared_ptr<Connection>& connection);
  /// Drops slow and idle clients. Call it every `sweep_interval`.
  void sweep();
  /// Cuts off the streams and waits whose credentials no longer hold.
  void close_revoked();
  /// Closes each connection once its current requests are answered, then calls `done`.
  void drain(std::function<void()> done);

 private:
  friend class Connection;
  using Place = std::list<std::shared_ptr<Connection>>::iterator;

  void remove(Place place);
  [[nodiscard]] std::shared_ptr<Exchange> take_exchange();
  /// Keeps an exchange that is over for a later request, unless its route still has it.
  void recycle(std::shared_ptr<Exchange> exchange);
  /// Safe against connections that close meanwhile.
  void for_each(void (Connection::*action)());
  [[nodiscard]] bool short_of_memory() const { return buffered_bytes_ > limits_.buffered_bytes; }
  /// Only unsent bytes hold up replies. Were requests to, they could wait for each other for ever.
  [[nodiscard]] bool is_backed_up() const { return outgoing_bytes_ > limits_.buffered_bytes / 2; }
  /// Whether a large reply may go ahead of those that wait, if any do.
  [[nodiscard]] bool can_produce() const;
  /// Gives the room that there is to those that have waited longest.
  void invite_waiting();
  void shed_load();

  Application& application_;
  Limits limits_;
  std::size_t& open_;
  std::list<std::shared_ptr<Connection>> connections_;
  /// Answered exchanges, kept for their buffers.
  std::vector<std::shared_ptr<Exchange>> spares_;
  std::size_t buffered_bytes_ = 0;
  /// The part of those that waits to be sent.
  std::size_t outgoing_bytes_ = 0;
  /// Short of memory or backed up, at some time since the last sweep.
  bool pressed_ = false;
  /// Of large replies that were produced, or invited, in this round of the event loop.
  std::size_t fresh_bytes_ = 0;
  /// For room to produce a large reply, oldest first.
  std::list<Connection*> waiting_;
  std::function<void()> on_drained_;
};

}  // namespace zabd::http
