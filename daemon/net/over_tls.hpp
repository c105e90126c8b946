#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/post.hpp>

#include "daemon/net/over_tcp.hpp"
#include "daemon/net/tls.hpp"

namespace zabd::net {

/// A front end's connection on a socket whose TLS handshake is over. It decrypts straight into the
/// connection's buffer, and moves many records with one system call.
template <std::derived_from<Transport> Connection>
class OverTls final : public OverTcp<Connection> {
 public:
  /// `early` came behind the handshake. The socket is non-blocking.
  template <class... Args>
  OverTls(Socket socket, std::unique_ptr<TlsSession> tls, std::string early, Args&&... args)
      : OverTcp<Connection>(std::move(socket), std::forward<Args>(args)...),
        tls_(std::move(tls)),
        received_(std::move(early)),
        unread_(received_) {}

 private:
  using Base = OverTcp<Connection>;
  using Base::socket_;
  using ErrorCode = boost::system::error_code;

  static constexpr std::size_t small_bytes = 2 << 10;
  /// For one read or one write, which bounds both the buffers and the turn.
  static constexpr std::size_t slice_bytes = 64 << 10;
  /// An output buffer up to this size is kept for the next write.
  static constexpr std::size_t resting_bytes = 8 << 10;

  using Burst = std::array<char, slice_bytes>;

  void start_read(std::span<char> space) override {
    if (unread_.empty() && !tls_->has_unread()) return receive(space);
    boost::asio::post(socket_.get_executor(),
                      [this, alive = this->shared_from_this(), space] { decrypt(space); });
  }

  /// Only the small buffer ever waits for the client.
  void receive(std::span<char> space) {
    if (more_waiting_ && receive_burst(space)) return;
    if (received_.size() != small_bytes) std::string(small_bytes, '\0').swap(received_);
    socket_.async_read_some(
        boost::asio::buffer(received_),
        [this, alive = this->shared_from_this(), space](const ErrorCode& error, std::size_t size) {
          on_received(error, received_, size, space);
        });
  }

  /// False if nothing has arrived.
  bool receive_burst(std::span<char> space) {
    auto burst = std::make_unique_for_overwrite<Burst>();
    ErrorCode error;
    const std::size_t size = socket_.read_some(boost::asio::buffer(*burst), error);
    if (error == boost::asio::error::would_block) return false;
    burst_ = std::move(burst);
    boost::asio::post(socket_.get_executor(),
                      [this, alive = this->shared_from_this(), error, size, space] {
                        on_received(error, *burst_, size, space);
                      });
    return true;
  }

  void on_received(const ErrorCode& error, std::span<const char> buffer, std::size_t size,
                   std::span<char> space) {
    // Both protocols frame their requests, so an end without close_notify can hide nothing.
    if (error == boost::asio::error::eof) return this->on_read(0);
    if (error) return this->on_broken();
    more_waiting_ = size == buffer.size();
    unread_ = {buffer.data(), size};
    decrypt(space);
  }

  void decrypt(std::span<char> space) {
    if (!socket_.is_open()) return this->on_broken();
    std::size_t size = 0;
    try {
      size = tls_->read(unread_, space);
    } catch (const TlsError&) {
      return this->on_broken();
    }
    if (unread_.empty()) burst_.reset();
    // Reading makes output only for a client that keeps asking to renegotiate.
    if (tls_->output().size() > small_bytes) return this->on_broken();
    if (size == 0 && !tls_->ended()) return receive(space);
    this->on_read(size);
  }

  void start_write(std::string_view bytes) override {
    const std::string_view slice = bytes.substr(0, slice_bytes);
    try {
      tls_->encrypt(slice);
    } catch (const TlsError&) {
      Base::disconnect(true);  // The write then fails, and reports it.
    }
    swap(sending_, tls_->output());
    send(slice.size(), slice.size() == bytes.size());
  }

  void end_output() override {
    tls_->close();
    swap(sending_, tls_->output());
    send(0, true);
  }

  /// `sending_` stands for `plain_bytes`, or for the end of output if there are none.
  void send(std::size_t plain_bytes, bool last) {
    socket_.async_write_some(sending_.data(), [this, alive = this->shared_from_this(), plain_bytes,
                                               last](const ErrorCode& error, std::size_t size) {
      if (error) return this->on_broken();
      sending_.consume(size);
      if (sending_.size() > 0) return send(plain_bytes, last);
      if (last && sending_.capacity() > resting_bytes) sending_.shrink_to_fit();
      // One buffer then serves every write.
      if (tls_->output().size() == 0) swap(sending_, tls_->output());
      if (plain_bytes == 0) return Base::end_output();
      this->on_written(plain_bytes);
    });
  }

  void disconnect(bool reset) override {
    if (!reset && sending_.size() == 0) {
      tls_->close();
      ErrorCode ignored;
      socket_.write_some(tls_->output().data(), ignored);
    }
    Base::disconnect(reset);
  }

  std::unique_ptr<TlsSession> tls_;
  std::string received_;
  /// Held only until it is decrypted.
  std::unique_ptr<Burst> burst_;
  /// The part of `received_` or `burst_` that is still to be decrypted.
  std::string_view unread_;
  /// The last read filled its buffer.
  bool more_waiting_ = false;
  /// Apart from the session's output, which a read may add to while a write is under way.
  Buffer sending_;
};

}  // namespace zabd::net
