#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <boost/asio/steady_timer.hpp>

#include "common/time.hpp"
#include "daemon/net/acceptor.hpp"
#include "daemon/net/tls.hpp"

namespace zabd::peer {

/// Why a connection ended.
struct Ending {
  std::string reason;
  /// The two ends do not belong together, and trying again will not help.
  bool refusal = false;
};

/// Frames over TLS over TCP. Each is preceded by its length, in four big-endian bytes.
/// A new connection is on probation: it has a deadline, and accepts only small frames.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// Never called from inside a call on the Connection.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// The other end has proved that it holds the secret.
    virtual void secured() {}
    virtual void heard() {}
    virtual void frame(std::string_view bytes) = 0;
    /// The last call.
    virtual void closed(const Ending& ending) = 0;
  };

  /// A server turns to `spare`, if it has one, when the client's key is not that of `ssl`.
  Connection(net::Socket socket, net::Ssl ssl, net::Ssl spare = {});

  void start(Listener& listener, Duration probation);
  /// Ends the probation. Events go to `listener` from now on.
  void promote(Listener& listener);

  /// Queues a frame, once secured. Closes the connection if too much is queued.
  void send(std::string_view frame);
  void flush();

  /// No more frames come; Listener::closed follows.
  void close(Ending ending);
  /// Closes without telling the listener, which may then be destroyed.
  void abandon();
  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  [[nodiscard]] const SSL& ssl() const { return tls_->ssl(); }

 private:
  void read();
  void receive(std::string_view bytes);
  void decrypt(std::string_view bytes);
  void deliver_frames();
  void encrypt_slice();
  void write();
  [[nodiscard]] std::size_t unsent_bytes();
  void shrink_later();

  net::Socket socket_;
  /// Never empty.
  std::optional<net::TlsSession> tls_;
  net::Ssl spare_;
  /// All that has come while there is a spare.
  std::string hello_;
  boost::asio::steady_timer deadline_;
  boost::asio::steady_timer shrink_timer_;
  Listener* listener_ = nullptr;
  bool on_probation_ = true;
  bool awaiting_room_ = false;
  bool shrink_due_ = false;

  net::Buffer received_;
  net::Buffer decrypted_;
  /// Frames gather in `queued_` while `draining_` empties, so a backlog is never moved.
  net::Buffer queued_;
  net::Buffer draining_;
};

}  // namespace zabd::peer
