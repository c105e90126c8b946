#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include <boost/beast/core/flat_buffer.hpp>
#include <openssl/ssl.h>

namespace zabd::net {

using Buffer = boost::beast::flat_buffer;

[[nodiscard]] inline std::string_view view(const Buffer& buffer) {
  return {static_cast<const char*>(buffer.data().data()), buffer.size()};
}

/// The oldest error on this thread's OpenSSL queue, which it empties.
class TlsError : public std::runtime_error {
 public:
  TlsError();
  /// One of OpenSSL's SSL_R_ codes, or zero.
  [[nodiscard]] int reason() const { return reason_; }

 private:
  int reason_;
};

struct FreeOpenSsl {
  void operator()(SSL* ssl) const { SSL_free(ssl); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
};
using Ssl = std::unique_ptr<SSL, FreeOpenSsl>;
using SslContext = std::unique_ptr<SSL_CTX, FreeOpenSsl>;

/// One end of a TLS connection, as a filter from bytes to bytes. It never touches a socket, so its
/// owner can move any number of records with one system call. It is of no use after a TlsError,
/// except that `output` may hold an alert for the other end.
class TlsSession {
 public:
  /// Within the limit for AES-GCM in RFC 8446, section 5.5, which OpenSSL does not enforce.
  static constexpr std::uint64_t safe_records_per_key = 1U << 24U;

  /// `ssl` is in the connect or the accept state. A client's first message is put in `output`.
  explicit TlsSession(Ssl ssl, std::uint64_t records_per_key = safe_records_per_key);
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;

  /// Takes all of `received`, advancing the handshake, and appends what it decrypts to `plain`.
  void decrypt(std::string_view received, Buffer& plain);
  /// Takes from the front of `received` what belongs to the handshake.
  void shake_hands(std::string_view& received);
  /// After the handshake, takes from the front of `received` until `plain` is full, and returns how
  /// much of it is.
  [[nodiscard]] std::size_t read(std::string_view& received, std::span<char> plain);
  /// `read` has more to say, even if it is given nothing.
  [[nodiscard]] bool has_unread() const { return ended_ || SSL_pending(ssl_.get()) > 0; }
  /// `read` has met the other end's close_notify.
  [[nodiscard]] bool ended() const { return ended_; }
  /// Appends close_notify to `output`, unless the session has failed or has done so already.
  void close();
  /// Appends records to `output`. The handshake must be over.
  void encrypt(std::string_view plain);
  /// What must go to the other end. The owner consumes what it has sent.
  [[nodiscard]] Buffer& output() { return output_; }

  [[nodiscard]] const SSL& ssl() const { return *ssl_; }
  [[nodiscard]] bool established() const { return established_; }
  [[nodiscard]] bool used_pre_shared_key() const { return SSL_session_reused(ssl_.get()) == 1; }

 private:
  static const BIO_METHOD* bio_method();
  void advance_handshake();
  void throw_unless_starved(int result);

  std::string_view input_;
  Buffer output_;
  Ssl ssl_;
  bool established_ = false;
  bool ended_ = false;
  bool closed_ = false;
  std::uint64_t records_per_key_;
  std::uint64_t records_under_key_ = 0;
};

}  // namespace zabd::net
