#include "daemon/ctl/client/connection.hpp"

#include <array>
#include <charconv>
#include <future>
#include <limits>
#include <sstream>
#include <thread>
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <netinet/tcp.h>

#include "daemon/net/tls.hpp"

namespace zabd::ctl {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;

constexpr std::size_t read_buffer_bytes = std::size_t{64} << 10U;

/// A look-up cannot be interrupted, so it runs on a thread that can be left behind.
tcp::resolver::results_type resolve(const config::Address& server, Moment deadline) {
  beast::error_code not_literal;
  const asio::ip::address literal = asio::ip::make_address(server.host, not_literal);
  if (!not_literal) return tcp::resolver::results_type::create({literal, server.port}, {}, {});

  std::packaged_task look_up([server] {
    asio::io_context io;
    beast::error_code error;
    auto found = tcp::resolver(io).resolve(server.host, std::to_string(server.port),
                                           tcp::resolver::numeric_service, error);
    if (error) throw ServerDown(error.message());
    return found;
  });
  auto result = look_up.get_future();
  std::thread thread(std::move(look_up));
  if (result.wait_for(deadline - BootClock::now()) != std::future_status::ready) {
    thread.detach();
    throw ServerDown("the name look-up timed out");
  }
  thread.join();
  return result.get();
}

/// Without this, a long wait would never learn that a firewall has forgotten its connection.
void detect_dead_link(tcp::socket& socket) {
  constexpr int seconds = 5;
  constexpr int probes = 3;
  socket.set_option(tcp::socket::keep_alive(true));
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof seconds);
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
}

std::optional<std::uint64_t> zxid_in(std::string_view header) {
  std::uint64_t zxid = 0;
  const bool valid = std::from_chars(header.begin(), header.end(), zxid).ec == std::errc{};
  return valid ? std::optional(zxid) : std::nullopt;
}

}  // namespace

/// Runs one asynchronous operation at a time. One that outlasts a deadline stays in progress.
class Connection::Wire {
 public:
  Wire(config::Address server, const TlsClient* tls, std::stop_token stop)
      : server_(std::move(server)), tls_(tls), stop_(std::move(stop)) {}

  void connect(Moment deadline) {
    asio::async_connect(
        socket_, resolve(server_, deadline),
        [this](const beast::error_code& error, const tcp::endpoint&) { StepDone{this}(error, 0); });
    step_ = Step::connecting;
    if (!finish_step(deadline)) throw ServerDown("no answer");
    socket_.set_option(tcp::no_delay(true));
    detect_dead_link(socket_);
    if (tls_ != nullptr) shake_hands(deadline);
  }

  void send(std::string_view method, std::string_view target, const Headers& headers,
            std::string_view body) {
    beast::http::request<beast::http::string_body> request;
    request.method_string(method);
    request.target(target);
    request.set(beast::http::field::host, server_.text());
    for (const auto& [name, value] : headers) request.set(name, value);
    request.body() = body;
    request.prepare_payload();
    parser.emplace();
    parser->eager(true);
    parser->body_limit(std::numeric_limits<std::uint64_t>::max());
    std::ostringstream text;
    text << request;
    if (session_) session_->encrypt(text.view());
    start_writing(session_ ? take_records() : std::move(text).str());
  }

  /// Finishes the step in progress, or else takes in some of the reply. False at the deadline.
  bool advance(Moment deadline) {
    if (step_ != Step::none) return finish_step(deadline);
    if (parse()) return true;
    if (!ended_) {
      start_reading();
      return finish_step(deadline);
    }
    if (!parser->got_some()) throw closed();
    beast::error_code cut_short;
    parser->put_eof(cut_short);
    if (cut_short || !parser->is_done()) throw ServerDown("its reply was cut short");
    return true;
  }

  [[nodiscard]] bool ended() const { return ended_; }

  std::optional<beast::http::response_parser<beast::http::string_body>> parser;

 private:
  enum class Step : std::uint8_t { none, connecting, writing, reading };

  struct Outcome {
    beast::error_code error;
    std::size_t bytes = 0;
  };

  struct StepDone {
    Wire* wire;
    void operator()(const beast::error_code& error, std::size_t bytes) const {
      wire->outcome_ = Outcome{error, bytes};
    }
  };

  /// The handshake's last message, if it is this end's, leaves with the first request.
  void shake_hands(Moment deadline) {
    session_ = std::make_unique<net::TlsSession>(tls_->begin(server_.host));
    while (!session_->established()) {
      if (ended_) throw closed();
      session_->output().size() > 0 ? start_writing(take_records()) : start_reading();
      if (!finish_step(deadline)) throw ServerDown("no answer to the TLS handshake");
    }
  }

  std::string take_records() {
    net::Buffer& output = session_->output();
    std::string records(net::view(output));
    output.clear();
    return records;
  }

  void start_writing(std::string bytes) {
    outgoing_ = std::move(bytes);
    asio::async_write(socket_, asio::buffer(outgoing_), StepDone{this});
    step_ = Step::writing;
  }

  void start_reading() {
    socket_.async_read_some(asio::buffer(incoming_), StepDone{this});
    step_ = Step::reading;
  }

  bool finish_step(Moment deadline) {
    io_.restart();
    const std::stop_callback interrupt(stop_, [this] { io_.stop(); });
    io_.run_for(deadline - BootClock::now());
    if (stop_.stop_requested()) throw Cancelled{};
    // This process may have been the slow one, and the answer be there by now.
    if (!outcome_) io_.poll();
    if (!outcome_) return false;
    const Outcome outcome = *outcome_;
    outcome_.reset();
    const Step step = std::exchange(step_, Step::none);
    if (outcome.error == asio::error::eof) {
      ended_ = true;
    } else if (outcome.error == asio::error::connection_reset && !heard_) {
      throw closed();
    } else if (outcome.error) {
      throw ServerDown(outcome.error.message());
    } else if (step == Step::reading) {
      receive({incoming_.data(), outcome.bytes});
    }
    return true;
  }

  void receive(std::string_view bytes) {
    const bool first = !std::exchange(heard_, true);
    if (session_) return decrypt(bytes);
    if (first && bytes.starts_with(char{SSL3_RT_ALERT})) {
      throw TlsMismatch("it speaks TLS; write https://");
    }
    plain_.commit(asio::buffer_copy(plain_.prepare(bytes.size()), asio::buffer(bytes)));
  }

  void decrypt(std::string_view bytes) {
    try {
      session_->decrypt(bytes, plain_);
    } catch (const net::TlsError& error) {
      // An orderly end has no reason, and may come with the last of a reply.
      ended_ = true;
      if (error.reason() == 0) return;
      const std::string cause = tls_->explain(error, &session_->ssl(), server_.host);
      if (answered_) throw ServerDown(cause);
      // The alert lets the server's log say why.
      beast::error_code ignored;
      socket_.send(session_->output().data(), 0, ignored);
      throw TlsMismatch(cause);
    }
  }

  /// False if the parser needs more bytes.
  bool parse() {
    if (plain_.size() == 0) return false;
    answered_ = true;
    beast::error_code error;
    const std::size_t used = parser->put(plain_.data(), error);
    plain_.consume(used);
    if (error && error != beast::http::error::need_more) throw ServerDown(error.message());
    return used > 0;
  }

  /// A server that hangs up without a word may be dying, or may expect the other scheme.
  [[nodiscard]] ServerDown closed() const {
    if (heard_) return ServerDown{"it closed the connection"};
    return ServerDown{session_ ? "it closed the connection; if it does not speak TLS, write http://"
                               : "it closed the connection; if it speaks TLS, write https://"};
  }

  config::Address server_;
  const TlsClient* tls_;
  std::stop_token stop_;
  std::unique_ptr<net::TlsSession> session_;
  std::string outgoing_;
  std::array<char, read_buffer_bytes> incoming_{};
  /// What has come and is not yet parsed.
  net::Buffer plain_;
  /// Whether any bytes have come, any of a reply, and the last.
  bool heard_ = false;
  bool answered_ = false;
  bool ended_ = false;
  Step step_ = Step::none;
  std::optional<Outcome> outcome_;
  asio::io_context io_{1};
  tcp::socket socket_{io_};
};

Connection::Connection(const config::Address& server, const TlsClient* tls, Moment deadline,
                       std::stop_token stop)
    : wire_(std::make_unique<Wire>(server, tls, std::move(stop))) {
  wire_->connect(deadline);
}

Connection::~Connection() = default;

void Connection::send(std::string_view method, std::string_view target, const Headers& headers,
                      std::string_view body) {
  wire_->send(method, target, headers, body);
}

std::optional<ReplyHead> Connection::await_head(Moment deadline) {
  while (!wire_->parser->is_header_done()) {
    if (!wire_->advance(deadline)) return std::nullopt;
  }
  const auto& reply = wire_->parser->get();
  return ReplyHead{reply.result_int(), zxid_in(reply["X-Zabd-Zxid"])};
}

bool Connection::await_body(std::string& body, Moment deadline) {
  std::string& arrived = wire_->parser->get().body();
  while (arrived.empty() && !wire_->parser->is_done()) {
    if (!wire_->advance(deadline)) return false;
  }
  body += arrived;
  arrived.clear();
  return true;
}

bool Connection::finished() const {
  return wire_->parser->is_done() && wire_->parser->get().body().empty();
}

bool Connection::reusable() const {
  return finished() && wire_->parser->keep_alive() && !wire_->ended();
}

}  // namespace zabd::ctl
