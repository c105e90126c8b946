#pragma once

// Where the connection layer, which knows no routes, meets the routes, which know no sockets.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/http/failure.hpp"
#include "daemon/http/status.hpp"
#include "daemon/security/client.hpp"

namespace zabd::http {

class Connection;

/// A request's header fields, in memory that outlasts `clear`.
class Headers {
 public:
  void add(std::string_view name, std::string_view value);
  void clear();
  /// Throws Failure if the field is repeated.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const;
  /// Whether any field of this name contains `word`, in either case.
  [[nodiscard]] bool mentions(std::string_view name, std::string_view word) const;
  [[nodiscard]] std::size_t bytes() const { return text_.size() + fields_.size() * sizeof(Field); }

 private:
  struct Field {
    std::size_t name_size;
    std::size_t value_size;
  };

  void for_each(std::string_view name, const auto& visit) const;

  std::string text_;
  std::vector<Field> fields_;
};

struct Request {
  std::string method;
  /// As sent, without decoding.
  std::string target;
  Headers headers;
  std::string body;
  /// An IP literal; IPv4 is never mapped into IPv6.
  std::string client_address;
  /// Null if the client showed none.
  std::shared_ptr<const security::ClientCertificate> client_certificate;
  bool http10 = false;
  bool keep_alive = false;
  /// Set by Application::handle if it checked the caller, and had no objection.
  bool admitted = false;

  [[nodiscard]] std::size_t head_bytes() const {
    return method.size() + target.size() + headers.bytes();
  }
};

struct Reply {
  Status status = Status::ok;
  /// Whole lines. The connection adds those that frame the body.
  std::string header_lines;
  std::string body;

  void add_header(std::string_view name, std::string_view value);
};

/// Why a request should wait no longer.
enum class Interruption : std::uint8_t {
  /// The client has closed at least its side of the connection.
  client_gone,
  draining,
};

/// A request and the way to answer it: fill in `reply`, then call `finish`. It may be kept for any
/// length of time; once the client has gone, answering does nothing.
class Exchange {
 public:
  /// A reply, or a part of one, that is larger than this waits for room.
  static constexpr std::size_t large_bytes = std::size_t{16} << 10U;

  Request request;
  Reply reply;

  /// Sends the reply, or the last of a streamed one.
  void finish();
  /// Streams: sends the status and headers, and from now on whatever is added to the body.
  void flush();
  /// Resets the connection, so that a streamed reply cannot pass for a complete one.
  void abort();
  /// Calls `produce` once, when all earlier replies are on their way and the client is keeping
  /// up; drops it if the client goes first. Whatever may be large is produced from here.
  void when_writable(std::function<void()> produce);
  /// Whether a large reply may be produced now: there is memory for it, and others have had their
  /// turn. Ask only from `produce`.
  [[nodiscard]] bool has_room() const;
  /// Like when_writable, but waits for has_room too.
  void when_roomy(std::function<void()> produce);
  /// Counts memory that the route keeps for this request among the client's buffers.
  void hold(std::size_t bytes);
  /// For a request that may wait long, and must then answer promptly. Calls `handler` at most
  /// once, and at once if the cause has come already. Holds it until the reply has been taken.
  void on_interruption(std::function<void(Interruption)> handler);

 private:
  friend class Connection;
  friend class ConnectionPool;
  enum class Progress : std::uint8_t { pending, streaming, finished, aborted };

  void report(Progress progress);
  void interrupt(Interruption cause);
  /// Moves what there is of the reply to `output`, framed. True if that was the end of it.
  bool pour_into(std::string& output);
  /// About the memory that it takes, with what its route keeps.
  [[nodiscard]] std::size_t weight() const;
  /// From now on, answering does nothing.
  void detach();
  /// Makes a detached exchange fit for another request, with its small buffers.
  void clear();

  Connection* connection_ = nullptr;
  Progress progress_ = Progress::pending;
  bool head_sent_ = false;
  bool needs_room_ = false;
  std::size_t held_bytes_ = 0;
  std::function<void()> produce_;
  std::optional<Interruption> interruption_;
  std::function<void(Interruption)> on_interruption_;
};

/// What gives requests their meaning.
class Application {
 public:
  virtual ~Application() = default;

  [[nodiscard]] virtual bool requires_credentials() const { return false; }
  /// Throws Failure unless the head's credentials earn it the memory for a body.
  virtual void screen(const Request& /*head*/) {}
  /// The largest body that a request with this head may have.
  [[nodiscard]] virtual std::size_t body_limit(const Request& head) const = 0;
  /// Whether the pipelined `later` may start before `earlier` is answered, and still take effect
  /// after it.
  [[nodiscard]] virtual bool may_overlap(const Request& earlier, const Request& later) const = 0;
  virtual void handle(const std::shared_ptr<Exchange>& exchange) = 0;
  /// Whether a request that is being answered must be cut off, since its credentials no longer
  /// hold.
  [[nodiscard]] virtual bool revoked(const Request&) { return false; }
  /// The client is being dropped for the memory that it holds.
  virtual void on_shed(const security::Client& /*client*/, std::size_t /*bytes*/) {}
  /// Answers a request that could not be read.
  virtual void refuse(const std::shared_ptr<Exchange>& exchange, const Failure& failure) = 0;
};

}  // namespace zabd::http
