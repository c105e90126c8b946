#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/net/acceptor.hpp"
#include "daemon/net/tls.hpp"
#include "daemon/security/client.hpp"
#include "daemon/security/gate.hpp"
#include "daemon/worker_thread.hpp"

namespace zabd::security {

/// A new connection, ready for a front end.
struct Arrival {
  net::Socket socket;
  Client client;
  /// Null on a plain port.
  std::unique_ptr<net::TlsSession> tls;
  /// Records that came behind the handshake.
  std::string early;
};

/// The TLS handshakes of one port. Their arithmetic runs on a thread of its own, so that no number
/// of them can hold up the state's thread.
class Handshakes {
 public:
  struct Events {
    std::function<void(Arrival)> finished;
    std::function<void(const Client&, std::string_view reason)> failed;
  };

  /// `plain_answer` goes to a client that does not speak TLS.
  Handshakes(const Gate& gate, std::size_t limit, std::string plain_answer, Events events);
  Handshakes(const Handshakes&) = delete;
  Handshakes& operator=(const Handshakes&) = delete;
  ~Handshakes();

  void begin(net::Socket socket, Client client);
  /// Drops those that take too long. `elapsed` is the time since the last call.
  void sweep(Duration elapsed);

 private:
  class Attempt;
  using Shared = std::shared_ptr<Attempt>;

  const Gate& gate_;
  std::size_t limit_;
  std::string plain_answer_;
  Events events_;
  /// Oldest first.
  std::list<Shared> attempts_;
  WorkerThread<Shared> worker_;
};

}  // namespace zabd::security
