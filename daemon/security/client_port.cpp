#include "daemon/security/client_port.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <sys/resource.h>

#include "daemon/net/client_address.hpp"

namespace zabd::security {
namespace {

/// One front end's half of the descriptors that the log, the checkpoints and the peers leave.
std::size_t descriptor_share() {
  constexpr std::size_t reserved = 200;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const std::size_t all = files.rlim_cur;
  return (all - std::min(reserved, all / 2)) / 2;
}

std::size_t most_handshakes() {
  return std::min<std::size_t>(4096, descriptor_share() / 4);
}

}  // namespace

std::size_t ClientPort::most_connections(const Gate& gate) {
  return descriptor_share() - (gate.certificates() ? most_handshakes() : 0);
}

ClientPort::ClientPort(boost::asio::io_context& io, const Gate& gate, FrontEnd front_end)
    : front_end_(std::move(front_end)), refusals_(front_end_.name), timer_(io) {
  acceptor_.emplace(io, front_end_.address, fmt::format("{} clients", front_end_.name),
                    [this](net::Socket socket) { accept(std::move(socket)); });
  if (gate.certificates()) {
    const auto failed = [this](const Client& client, std::string_view reason) {
      front_end_.meters.count(metrics::Refusal::tls_handshake);
      refusals_.note(client.address.host, reason);
    };
    handshakes_.emplace(gate, most_handshakes(), front_end_.plain_answer,
                        Handshakes::Events{front_end_.admit, failed});
  }
  schedule_sweep();
}

void ClientPort::close() {
  acceptor_.reset();
  handshakes_.reset();
}

void ClientPort::accept(net::Socket socket) {
  Client client{net::client_address(socket), nullptr};
  if (handshakes_) return handshakes_->begin(std::move(socket), std::move(client));
  front_end_.admit({std::move(socket), std::move(client), nullptr, {}});
}

void ClientPort::schedule_sweep() {
  timer_.expires_after(front_end_.sweep_interval);
  timer_.async_wait([this, alive = std::weak_ptr(alive_)](const boost::system::error_code&) {
    if (alive.expired()) return;
    schedule_sweep();
    if (handshakes_) handshakes_->sweep(front_end_.sweep_interval);
    front_end_.sweep();
  });
}

}  // namespace zabd::security
