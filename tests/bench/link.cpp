#include "tests/bench/link.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace zabd::bench {
namespace {

std::string_view text_of(const net::Buffer& buffer) {
  return {static_cast<const char*>(buffer.data().data()), buffer.size()};
}

void append(net::Buffer& buffer, std::string_view bytes) {
  if (bytes.empty()) return;
  buffer.commit(bytes.copy(static_cast<char*>(buffer.prepare(bytes.size()).data()), bytes.size()));
}

void set_option(int socket, int level, int name, const auto& value) {
  checked(setsockopt(socket, level, name, &value, sizeof value), "setsockopt");
}

}  // namespace

Network::Network(const Servers& servers) : ports(servers.ports) {
  if (ports.empty()) throw std::runtime_error("there are no ports");
  if (servers.ca_file.empty()) return;
  tls.reset(SSL_CTX_new(TLS_client_method()));
  if (!tls || SSL_CTX_load_verify_file(tls.get(), servers.ca_file.c_str()) != 1) {
    throw net::TlsError();
  }
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
}

void Link::connect(std::size_t number) {
  disconnect();
  unread_.clear();
  unsent_.clear();
  blocked_ = false;
  socket_ = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  // Closing then leaves no TIME_WAIT, which would use up the ports.
  set_option(socket_, SOL_SOCKET, SO_LINGER, linger{1, 0});
  const std::uint16_t port = network_.ports[number % network_.ports.size()];
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  checked(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "connect");
  loop().control(EPOLL_CTL_ADD, socket_, EPOLLIN, *this);
  if (network_.tls) shake_hands();
}

void Link::disconnect() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
}

void Link::shake_hands() {
  set_option(socket_, SOL_SOCKET, SO_RCVTIMEO, timeval{patience.count()});
  net::Ssl ssl(SSL_new(network_.tls.get()));
  SSL_set_connect_state(ssl.get());
  tls_.emplace(std::move(ssl));
  const auto room = loop().scratch();
  for (flush(); !tls_->established(); flush()) {
    const ssize_t size = recv(socket_, room.data(), room.size(), 0);
    if (size <= 0) throw std::runtime_error("the TLS handshake broke off");
    tls_->decrypt({room.data(), static_cast<std::size_t>(size)}, unread_);
  }
}

void Link::send(std::string_view bytes) {
  if (tls_) {
    tls_->encrypt(bytes);
  } else {
    append(unsent_, bytes.substr(blocked_ ? 0 : send_some(bytes)));
  }
  if (!blocked_) flush();
}

void Link::flush() {
  if (unsent().size() > 0) unsent().consume(send_some(text_of(unsent())));
  if (blocked_ == (unsent().size() > 0) || socket_ < 0) return;
  blocked_ = !blocked_;
  loop().control(EPOLL_CTL_MOD, socket_, blocked_ ? EPOLLIN | EPOLLOUT : EPOLLIN, *this);
}

/// An error shows when the socket is next read.
std::size_t Link::send_some(std::string_view bytes) const {
  const ssize_t size = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return std::max<ssize_t>(size, 0);
}

void Link::on_ready(std::uint32_t events) {
  if ((events & EPOLLOUT) != 0) flush();
  if (events != EPOLLOUT) receive();
}

void Link::receive() {
  const auto room = loop().scratch();
  const ssize_t size = recv(socket_, room.data(), room.size(), MSG_DONTWAIT);
  if (size <= 0) return fail(size == 0 ? "the server closed the connection" : std::strerror(errno));
  const std::string_view bytes(room.data(), size);
  if (tls_) return decrypt(bytes);
  if (unread_.size() == 0) return append(unread_, bytes.substr(take(bytes)));
  append(unread_, bytes);
  take_unread();
}

void Link::decrypt(std::string_view bytes) {
  try {
    tls_->decrypt(bytes, unread_);
  } catch (const net::TlsError& error) {
    take_unread();  // A last reply may come with the server's farewell.
    return fail(error.what());
  }
  take_unread();
}

void Link::take_unread() {
  if (unread_.size() > 0) unread_.consume(take(text_of(unread_)));
}

void Link::fail(std::string_view reason) {
  if (socket_ < 0) return;
  disconnect();
  on_broken(reason);
}

}  // namespace zabd::bench
