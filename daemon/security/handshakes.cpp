#include "daemon/security/handshakes.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <span>
#include <utility>

#include <boost/asio/post.hpp>

#include "daemon/security/certificates.hpp"

namespace zabd::security {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr Duration handshake_timeout = std::chrono::seconds(10);
/// At the limit, one that is this old makes room. A younger one stays, or a crowd of honest clients
/// would only push each other out.
constexpr Duration hurried_timeout = std::chrono::seconds(1);
constexpr std::size_t most_handshake_bytes = 64 << 10;

}  // namespace

/// Passes back and forth between the two threads. While the worker has it, the state's thread does
/// no more than count its age and drop it.
class Handshakes::Attempt : public std::enable_shared_from_this<Attempt> {
 public:
  Attempt(Handshakes& owner, net::Socket socket, Client client)
      : owner_(owner),
        executor_(socket.get_executor()),
        socket_(std::move(socket)),
        client_(std::move(client)),
        certificates_(owner.gate_.certificates()) {}

  Duration age{};

  void start() {
    place_ = owner_.attempts_.insert(owner_.attempts_.end(), shared_from_this());
    error_code ignored;
    socket_.non_blocking(true, ignored);
    read();
  }

  void give_up(std::string_view reason) {
    if (failure_reported_ || received_ == 0) return drop();
    owner_.events_.failed(client_, reason);
    drop();
  }

  /// From here on the owner may be gone.
  void drop() {
    dropped_ = true;
    error_code ignored;
    socket_.close(ignored);
    owner_.attempts_.erase(place_);
  }

  /// Runs on the worker, which must not be the last to hold a socket.
  static void compute(Shared attempt) {
    if (!attempt->dropped_) attempt->take_input();
    const net::Executor executor = attempt->executor_;
    asio::post(executor, [attempt = std::move(attempt)] { attempt->computed(); });
  }

 private:
  void read() {
    socket_.async_read_some(asio::buffer(buffer_),
                            [self = shared_from_this()](error_code error, std::size_t size) {
                              if (!self->dropped_) self->on_read(error, size);
                            });
  }

  void on_read(error_code error, std::size_t size) {
    if (error) return give_up("it left during the TLS handshake; does it trust this member?");
    const bool plain = received_ == 0 && buffer_.front() != SSL3_RT_HANDSHAKE;
    received_ += size;
    if (received_ > most_handshake_bytes) return give_up("its TLS handshake is too large");
    if (failure_reported_) return read();
    if (plain)
      return part("it sent plain text, but this port speaks only TLS", owner_.plain_answer_);
    input_ = {buffer_.data(), size};
    owner_.worker_.add(shared_from_this());
  }

  void take_input() {
    try {
      if (!tls_) tls_ = std::make_unique<net::TlsSession>(certificates_->server());
      tls_->shake_hands(input_);
      if (tls_->established()) certificate_ = client_certificate(tls_->ssl());
    } catch (const net::TlsError& error) {
      failure_ = tls_ ? explain_handshake(tls_->ssl(), error) : error.what();
    }
  }

  void computed() {
    if (dropped_) return;
    if (failure_.empty()) return write();
    part(failure_, tls_ ? net::view(tls_->output()) : "");
  }

  void write() {
    if (tls_->output().size() == 0) return tls_->established() ? finish() : read();
    socket_.async_write_some(tls_->output().data(),
                             [self = shared_from_this()](error_code error, std::size_t size) {
                               if (self->dropped_) return;
                               if (error) return self->on_read(error, 0);
                               self->tls_->output().consume(size);
                               self->write();
                             });
  }

  /// Goes on reading, since closing with bytes unread would take `last_words` with it.
  void part(std::string_view reason, std::string_view last_words) {
    failure_reported_ = true;
    owner_.events_.failed(client_, reason);
    error_code ignored;
    socket_.write_some(asio::buffer(last_words.data(), last_words.size()), ignored);
    socket_.shutdown(net::Socket::shutdown_send, ignored);
    read();
  }

  void finish() {
    tls_->output().shrink_to_fit();
    client_.certificate = std::move(certificate_);
    owner_.attempts_.erase(place_);
    owner_.events_.finished(
        {std::move(socket_), std::move(client_), std::move(tls_), std::string(input_)});
  }

  Handshakes& owner_;
  std::list<Shared>::iterator place_;
  const net::Executor executor_;
  net::Socket socket_;
  Client client_;
  std::size_t received_ = 0;
  bool failure_reported_ = false;
  std::atomic<bool> dropped_ = false;

  // The worker uses these.
  std::shared_ptr<const Certificates> certificates_;
  std::array<char, 4096> buffer_{};
  std::string_view input_;
  std::unique_ptr<net::TlsSession> tls_;
  std::shared_ptr<const ClientCertificate> certificate_;
  std::string failure_;
};

Handshakes::Handshakes(const Gate& gate, std::size_t limit, std::string plain_answer, Events events)
    : gate_(gate),
      limit_(limit),
      plain_answer_(std::move(plain_answer)),
      events_(std::move(events)),
      worker_([](std::span<Shared> attempts) {
        for (Shared& attempt : attempts) Attempt::compute(std::move(attempt));
      }) {}

Handshakes::~Handshakes() {
  while (!attempts_.empty()) Shared(attempts_.front())->drop();
}

void Handshakes::begin(net::Socket socket, Client client) {
  if (attempts_.size() >= limit_) {
    constexpr std::string_view crowded = "too many TLS handshakes are under way";
    if (attempts_.front()->age < hurried_timeout) return events_.failed(client, crowded);
    Shared(attempts_.front())->give_up(crowded);
  }
  std::make_shared<Attempt>(*this, std::move(socket), std::move(client))->start();
}

void Handshakes::sweep(Duration elapsed) {
  for (const Shared& attempt : attempts_) attempt->age += elapsed;
  while (!attempts_.empty() && attempts_.front()->age > handshake_timeout) {
    Shared(attempts_.front())->give_up("its TLS handshake took too long");
  }
}

}  // namespace zabd::security
