#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "daemon/http/connection_pool.hpp"
#include "daemon/http/exchange.hpp"
#include "daemon/http/wire.hpp"
#include "daemon/net/buffers.hpp"
#include "daemon/net/transport.hpp"

namespace zabd::http {

/// One client's requests and replies, in order.
class Connection : public net::Transport, public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(ConnectionPool& pool, security::Client client = {})
      : pool_(pool),
        client_(std::move(client)),
        parser_(pool.application_),
        stranger_(pool.application_.requires_credentials() && !client_.certificate) {}

  /// An exchange has something new. Whatever else is ready in this turn of the loop goes with it.
  void wake();
  /// See Exchange::has_room.
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] std::size_t buffered_bytes() const { return buffered_bytes_; }

 protected:
  /// No bytes: the client has finished sending.
  void on_read(std::size_t size);
  void on_written(std::size_t size);
  void on_turn();
  void on_broken() { close(); }

 private:
  friend class ConnectionPool;
  enum class Intake : std::uint8_t {
    between_requests,
    receiving,
    /// `incoming_` is whole, and waits for earlier requests.
    holding,
    /// No more requests. Input is still read, and dropped: closing with bytes unread would reset
    /// the connection and take the last reply with it.
    stopped,
  };

  void advance();
  void interrupt_waits();

  bool start_next_request();
  void receive();
  void parse();
  void screen_incoming();
  [[nodiscard]] bool is_congested() const;
  [[nodiscard]] bool may_start() const;
  void enqueue_incoming();
  void refuse(const Failure& failure);
  void stop_intake();
  void read_more();

  void collect_replies();
  bool collect(Exchange& exchange);
  void retire_oldest();
  void write_more();
  void await_room();
  void stop_awaiting_room();
  void set_fresh_bytes(std::size_t bytes);

  void turn_away(const Failure& failure);
  void sweep();
  void close_if_revoked();
  void drain();
  void count_buffered_bytes();
  void close();
  [[nodiscard]] bool writing() const { return outgoing_.is_writing(); }
  [[nodiscard]] bool owes_replies() const { return writing() || !exchanges_.empty(); }

  ConnectionPool& pool_;
  ConnectionPool::Place place_;
  security::Client client_;

  RequestParser parser_;
  Intake intake_ = Intake::between_requests;
  std::string input_;
  /// The part of `input_` that has arrived and is not yet parsed.
  std::string_view unparsed_;
  std::shared_ptr<Exchange> incoming_;

  /// Started and not yet answered, oldest first.
  std::deque<std::shared_ptr<Exchange>> exchanges_;
  net::Outgoing outgoing_;

  std::size_t buffered_bytes_ = 0;
  std::size_t outgoing_bytes_ = 0;
  /// Its part of the pool's, until its next turn.
  std::size_t fresh_bytes_ = 0;
  std::optional<std::list<Connection*>::iterator> awaits_room_;
  net::Headway headway_;
  /// For how long the client has kept us waiting.
  std::chrono::seconds stalled_{};

  /// Credentials are required, and it has yet to show any.
  bool stranger_;
  bool incoming_screened_ = false;
  /// It may go ahead of those that wait for room, once.
  bool invited_ = false;
  bool reading_ = false;
  bool input_was_full_ = false;
  bool input_ended_ = false;
  bool output_ended_ = false;
  bool advancing_ = false;
  bool turn_requested_ = false;
  bool leaving_ = false;
  bool closed_ = false;
};

}  // namespace zabd::http
