#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "daemon/net/buffers.hpp"
#include "daemon/net/transport.hpp"
#include "daemon/security/client.hpp"
#include "daemon/zookeeper/connection_pool.hpp"
#include "daemon/zookeeper/frame_reader.hpp"
#include "daemon/zookeeper/identities.hpp"
#include "daemon/zookeeper/link.hpp"
#include "daemon/zookeeper/pipeline.hpp"
#include "daemon/zookeeper/session.hpp"

namespace zabd::zookeeper {

/// Decides when one client's frames are taken, and when its connection ends.
class Connection : public net::Transport, public Link {
 public:
  Connection(ConnectionPool& pool, security::Client client);

  void wake() final;
  void hang_up() final;
  [[nodiscard]] std::size_t buffered_bytes() const { return counted_memory_; }

 protected:
  /// No bytes: the client has finished sending.
  void on_read(std::size_t size);
  void on_written(std::size_t size);
  void on_turn();
  void on_broken() { close(); }

 private:
  friend class ConnectionPool;
  /// In the order in which they come. Any may be skipped.
  enum class Phase : std::uint8_t {
    greeting,
    attaching,
    serving,
    /// Takes no more requests, and answers those that it has.
    finishing,
    /// Only sends what is left. Input is still read, and dropped: closing with bytes unread would
    /// reset the connection and take the last reply with it.
    ending,
    closed,
  };

  void on_output_grown() final;
  void on_attached() final;
  void on_session_lost() final;

  void advance(Instant now);
  void take_greeting(Instant now);
  void take_requests();
  /// The rest of a large frame is read only once there is room for all of it.
  void await_frame(std::size_t length);
  std::string_view take_frame();
  void read_more();
  void count_buffered_bytes();
  void trim_buffers();

  /// Whether it may go on to its session. A client that has yet to log in needs a place for that.
  [[nodiscard]] bool find_place();
  void take_from_stranger(Header header, std::string_view body);
  void check_login();
  void hurry_stranger();
  void leave_place();
  void hang_up_if_revoked();

  void note_life();
  void sweep();
  void hurry_if_stuck();
  [[nodiscard]] bool holds_replies() const { return outgoing_.held() > limits::small_bytes; }
  [[nodiscard]] Duration patience() const;
  void finish();
  void leave_session();
  void close();
  void clean_up();
  [[nodiscard]] bool has_session() const {
    return phase_ == Phase::serving || phase_ == Phase::finishing;
  }
  [[nodiscard]] ClientReport report() const;

  ConnectionPool& pool_;
  std::optional<ConnectionPool::Place> place_;
  security::Client client_;
  Instant accepted_;
  Identities identities_;
  Session session_;
  Pipeline pipeline_;
  Phase phase_ = Phase::greeting;

  FrameReader input_;
  /// The length of the next frame, if that is large and has been given room.
  std::size_t reserved_input_ = 0;
  Instant arrived_;

  std::size_t counted_unsent_ = 0;
  std::size_t counted_queued_ = 0;
  std::size_t counted_memory_ = 0;
  /// For how long the client has kept us waiting.
  Duration silent_{};
  /// For how long it has left a large request unfinished, or large replies unread.
  Duration stuck_{};
  net::Headway upload_;
  /// Set while it holds one of the places for strangers.
  std::optional<Duration> stranger_for_;

  bool reading_ = false;
  /// The last read brought little, after a pause.
  bool input_was_idle_ = false;
  /// The request in `input_` waits for room: in the pipeline if it is whole, or else to arrive.
  bool backed_up_ = false;
  bool input_ended_ = false;
  bool output_ended_ = false;
  bool turn_requested_ = false;
};

}  // namespace zabd::zookeeper
