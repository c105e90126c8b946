#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include <boost/asio/post.hpp>

#include "daemon/net/acceptor.hpp"
#include "daemon/net/transport.hpp"

namespace zabd::net {

/// A front end's connection on a plain socket.
template <std::derived_from<Transport> Connection>
class OverTcp : public Connection {
 public:
  template <class... Args>
  explicit OverTcp(Socket socket, Args&&... args)
      : Connection(std::forward<Args>(args)...), socket_(std::move(socket)) {}

 protected:
  using ErrorCode = boost::system::error_code;

  void start_read(std::span<char> space) override {
    socket_.async_read_some(
        boost::asio::buffer(space.data(), space.size()),
        [this, alive = this->shared_from_this()](const ErrorCode& error, std::size_t size) {
          if (error && error != boost::asio::error::eof) return this->on_broken();
          this->on_read(size);
        });
  }

  void start_write(std::string_view bytes) override {
    socket_.async_write_some(
        boost::asio::buffer(bytes.data(), bytes.size()),
        [this, alive = this->shared_from_this()](const ErrorCode& error, std::size_t size) {
          if (error) return this->on_broken();
          this->on_written(size);
        });
  }

  void request_turn() override {
    boost::asio::post(socket_.get_executor(),
                      [this, alive = this->shared_from_this()] { this->on_turn(); });
  }

  // These fail only if the client has gone already.
  void end_output() override {
    ErrorCode ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
  }

  void disconnect(bool reset) override {
    ErrorCode ignored;
    if (reset) socket_.set_option(Socket::linger(true, 0), ignored);
    socket_.close(ignored);
  }

  Socket socket_;
};

}  // namespace zabd::net
