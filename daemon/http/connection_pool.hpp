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
  /// Requests and replies held for all clients together. Above it, large bodies are refused and
  /// slow clients get only `hurried_timeout`.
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
  /// Safe against connections that close meanwhile.
  void for_each(void (Connection::*action)());
  [[nodiscard]] bool short_of_memory() const { return buffered_bytes_ > limits_.buffered_bytes; }

  Application& application_;
  Limits limits_;
  std::size_t& open_;
  std::list<std::shared_ptr<Connection>> connections_;
  /// Answered exchanges, kept for their buffers.
  std::vector<std::shared_ptr<Exchange>> spares_;
  std::size_t buffered_bytes_ = 0;
  std::function<void()> on_drained_;
};

}  // namespace zabd::http
