#include "daemon/net/tls.hpp"

#include <cstring>
#include <utility>

#include <openssl/err.h>

namespace zabd::net {
namespace {

constexpr std::size_t record_bytes = SSL3_RT_MAX_PLAIN_LENGTH;

const char* oldest_error() {
  const char* text = ERR_reason_error_string(ERR_peek_error());
  return text != nullptr ? text : "the TLS session ended";
}

}  // namespace

TlsError::TlsError() : runtime_error(oldest_error()), reason_(ERR_GET_REASON(ERR_peek_error())) {
  ERR_clear_error();
}

/// Unlike OpenSSL's memory BIO, this one spares a copy each way and lets the owner shrink buffers.
const BIO_METHOD* TlsSession::bio_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "zabd buffers");
    BIO_meth_set_read_ex(made, [](BIO* bio, char* to, std::size_t room, std::size_t* taken) {
      std::string_view& input = static_cast<TlsSession*>(BIO_get_data(bio))->input_;
      *taken = input.copy(to, room);
      input.remove_prefix(*taken);
      BIO_clear_retry_flags(bio);
      if (*taken == 0) BIO_set_retry_read(bio);
      return *taken == 0 ? 0 : 1;
    });
    BIO_meth_set_write_ex(made, [](BIO* bio, const char* from, std::size_t size, std::size_t* put) {
      Buffer& output = static_cast<TlsSession*>(BIO_get_data(bio))->output_;
      std::memcpy(output.prepare(size).data(), from, size);
      output.commit(size);
      *put = size;
      return 1;
    });
    BIO_meth_set_ctrl(
        made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

TlsSession::TlsSession(Ssl ssl, std::uint64_t records_per_key)
    : ssl_(std::move(ssl)), records_per_key_(records_per_key) {
  BIO* bio = BIO_new(bio_method());
  if (bio == nullptr) throw TlsError();
  BIO_set_data(bio, this);
  SSL_set_bio(ssl_.get(), bio, bio);
  advance_handshake();
}

void TlsSession::decrypt(std::string_view received, Buffer& plain) {
  input_ = received;
  if (!established_) advance_handshake();
  // With room for a whole record, OpenSSL holds nothing back once the input is spent.
  while (!input_.empty()) {
    std::size_t size = 0;
    throw_unless_starved(
        SSL_read_ex(ssl_.get(), plain.prepare(record_bytes).data(), record_bytes, &size));
    plain.commit(size);
  }
}

void TlsSession::shake_hands(std::string_view& received) {
  input_ = received;
  advance_handshake();
  received = std::exchange(input_, {});
}

std::size_t TlsSession::read(std::string_view& received, std::span<char> plain) {
  input_ = received;
  std::size_t filled = 0;
  while (!ended_ && filled < plain.size() && (!input_.empty() || has_unread())) {
    std::size_t size = 0;
    const int result = SSL_read_ex(ssl_.get(), &plain[filled], plain.size() - filled, &size);
    ended_ = result != 1 && SSL_get_error(ssl_.get(), result) == SSL_ERROR_ZERO_RETURN;
    if (!ended_) throw_unless_starved(result);
    filled += size;
  }
  received = std::exchange(input_, {});
  return filled;
}

void TlsSession::close() {
  if (!std::exchange(closed_, true) && SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

void TlsSession::encrypt(std::string_view plain) {
  if (records_under_key_ >= records_per_key_ && SSL_version(ssl_.get()) >= TLS1_3_VERSION) {
    if (SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) != 1) throw TlsError();
    records_under_key_ = 0;
  }
  records_under_key_ += plain.size() / record_bytes + 1;
  std::size_t written = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &written) != 1) throw TlsError();
}

void TlsSession::advance_handshake() {
  const int result = SSL_do_handshake(ssl_.get());
  throw_unless_starved(result);
  established_ = result == 1;
}

void TlsSession::throw_unless_starved(int result) {
  if (result == 1 || SSL_get_error(ssl_.get(), result) == SSL_ERROR_WANT_READ) return;
  closed_ = true;
  throw TlsError();
}

}  // namespace zabd::net
