#include "daemon/peer/connection.hpp"

#include <array>
#include <cstdint>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include "common/check.hpp"
#include "daemon/peer/network.hpp"
#include "daemon/peer/shared_key.hpp"

namespace zabd::peer {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::size_t header_bytes = 4;
constexpr std::size_t probation_bytes = 4 << 10;
// These two keep a busy link from holding the thread for long.
constexpr std::size_t read_bytes_per_turn = 256 << 10;
constexpr std::size_t write_bytes_per_turn = 1 << 20;
/// A buffer that a burst has grown past this gives its memory back.
constexpr std::size_t resting_capacity = 128 << 10;

Ending ending_of(error_code error) {
  return {error == asio::error::eof ? "the other end closed the connection" : error.message()};
}

}  // namespace

Connection::Connection(net::Socket socket, net::Ssl ssl, net::Ssl spare)
    : socket_(std::move(socket)),
      tls_(std::move(ssl)),
      spare_(std::move(spare)),
      deadline_(socket_.get_executor()),
      shrink_timer_(socket_.get_executor()) {}

void Connection::start(Listener& listener, Duration probation) {
  listener_ = &listener;
  deadline_.expires_after(probation);
  deadline_.async_wait([self = shared_from_this()](error_code) {
    if (self->on_probation_) self->close({"the handshake timed out"});
  });
  socket_.non_blocking(true);
  flush();
  read();
}

void Connection::promote(Listener& listener) {
  listener_ = &listener;
  on_probation_ = false;
  deadline_.cancel();
}

void Connection::close(Ending ending) {
  if (!is_open()) return;
  error_code ignored;
  socket_.close(ignored);
  deadline_.cancel();
  shrink_timer_.cancel();
  asio::post(socket_.get_executor(), [self = shared_from_this(), ending = std::move(ending)] {
    if (self->listener_ != nullptr) self->listener_->closed(ending);
  });
}

void Connection::abandon() {
  listener_ = nullptr;
  close({});
}

void Connection::read() {
  if (!is_open()) return;
  const auto room = received_.prepare(on_probation_ ? probation_bytes : read_bytes_per_turn);
  socket_.async_read_some(room,
                          [self = shared_from_this(), room](error_code error, std::size_t size) {
                            if (!self->is_open()) return;
                            if (error) return self->close(ending_of(error));
                            self->receive({static_cast<const char*>(room.data()), size});
                            self->read();
                          });
}

void Connection::receive(std::string_view bytes) {
  const bool handshaking = !tls_->established();
  try {
    decrypt(bytes);
  } catch (const net::TlsError& error) {
    write();  // The alert tells the other end why.
    return close(handshaking ? Ending{SharedKey::explain(error), true} : Ending{error.what()});
  }
  if (handshaking) {
    if (tls_->established()) {
      if (!tls_->used_pre_shared_key()) return close({"it did not use the secret", true});
      listener_->secured();
    }
    flush();
  }
  if (is_open()) listener_->heard();
  deliver_frames();
  shrink_later();
}

void Connection::decrypt(std::string_view bytes) {
  if (!spare_) return tls_->decrypt(bytes, decrypted_);
  hello_.append(bytes);
  try {
    tls_->decrypt(bytes, decrypted_);
    // An answer to the hello means that the key fits.
    if (tls_->output().size() > 0) spare_.reset();
  } catch (const net::TlsError& error) {
    if (error.reason() != SSL_R_BINDER_DOES_NOT_VERIFY) throw;
    tls_.emplace(std::move(spare_)).decrypt(hello_, decrypted_);
  }
}

void Connection::deliver_frames() {
  while (is_open() && decrypted_.size() >= header_bytes) {
    const std::size_t size =
        boost::endian::load_big_u32(static_cast<const unsigned char*>(decrypted_.data().data()));
    if (size > (on_probation_ ? probation_bytes : max_frame_bytes)) {
      return close({fmt::format("it sent an oversized frame of {} bytes", size), true});
    }
    if (decrypted_.size() < header_bytes + size) return;
    listener_->frame(net::view(decrypted_).substr(header_bytes, size));
    decrypted_.consume(header_bytes + size);
  }
}

void Connection::send(std::string_view frame) {
  check(frame.size() <= max_frame_bytes, "a frame fits the limit of the links");
  if (!is_open()) return;
  const std::size_t size = header_bytes + frame.size();
  if (unsent_bytes() + size > max_unsent_bytes) {
    return close({fmt::format("over {} MiB were waiting to be sent", max_unsent_bytes >> 20U)});
  }
  auto* room = static_cast<unsigned char*>(queued_.prepare(size).data());
  boost::endian::store_big_u32(room, static_cast<std::uint32_t>(frame.size()));
  frame.copy(reinterpret_cast<char*>(room + header_bytes), frame.size());
  queued_.commit(size);
}

void Connection::flush() {
  if (awaiting_room_ || unsent_bytes() == 0 || !is_open()) return;
  encrypt_slice();
  write();
  shrink_later();
  if (unsent_bytes() == 0 || !is_open()) return;
  awaiting_room_ = true;
  socket_.async_wait(net::Socket::wait_write, [self = shared_from_this()](error_code) {
    self->awaiting_room_ = false;
    self->flush();
  });
}

void Connection::encrypt_slice() {
  if (draining_.size() == 0) swap(draining_, queued_);
  if (draining_.size() == 0 || tls_->output().size() >= write_bytes_per_turn) return;
  const std::string_view slice = net::view(draining_).substr(0, write_bytes_per_turn);
  try {
    tls_->encrypt(slice);
    draining_.consume(slice.size());
  } catch (const net::TlsError& error) {
    close({error.what()});
  }
}

void Connection::write() {
  error_code error;
  tls_->output().consume(socket_.write_some(tls_->output().data(), error));
  if (error && error != asio::error::would_block) close(ending_of(error));
}

std::size_t Connection::unsent_bytes() {
  return queued_.size() + draining_.size() + tls_->output().size();
}

/// Shrinking at once would have a steady heavy load allocate on every turn.
void Connection::shrink_later() {
  if (shrink_due_ || !is_open()) return;
  const std::array buffers{&decrypted_, &queued_, &draining_, &tls_->output()};
  for (const net::Buffer* buffer : buffers) shrink_due_ |= buffer->capacity() > resting_capacity;
  if (!shrink_due_) return;
  shrink_timer_.expires_after(std::chrono::seconds(1));
  shrink_timer_.async_wait([self = shared_from_this(), buffers](error_code) {
    for (net::Buffer* buffer : buffers) {
      if (buffer->size() <= resting_capacity) buffer->shrink_to_fit();
    }
    self->shrink_due_ = false;
    self->shrink_later();
  });
}

}  // namespace zabd::peer
