#include "daemon/security/client_port.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "daemon/metrics/resources.hpp"
#include "daemon/net/client_address.hpp"

namespace zabd::security {
namespace {

/// One front end's half of the descriptors that the log, the checkpoints and the peers leave.
std::size_t descriptor_share() {
  constexpr std::size_t reserved = 200;
  const std::size_t all = metrics::most_descriptors();
  return (all - std::min(reserved, all / 2)) / 2;
}

// About the most that each takes, beyond the buffers that a front end counts.
constexpr std::size_t plain_connection_bytes = std::size_t{16} << 10U;
constexpr std::size_t tls_connection_bytes = std::size_t{64} << 10U;
constexpr std::size_t bytes_per_handshake = std::size_t{256} << 10U;

std::size_t most_handshakes(MemoryBudget memory) {
  return std::min(
      {std::size_t{4096}, descriptor_share() / 4, memory.connections(bytes_per_handshake)});
}

/// Left alone, the kernel takes megabytes for each client that does not read, and no budget sees
/// them.
void limit_unsent_bytes(net::Socket& socket) {
  constexpr int bytes = 256 << 10;
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof bytes);
}

}  // namespace

std::size_t ClientPort::most_connections(const Facilities& facilities) {
  const MemoryBudget memory = facilities.memory;
  if (!facilities.gate.certificates()) {
    return std::min(descriptor_share(), memory.connections(plain_connection_bytes));
  }
  return std::min(descriptor_share() - most_handshakes(memory),
                  memory.connections(tls_connection_bytes));
}

ClientPort::ClientPort(boost::asio::io_context& io, const Facilities& facilities,
                       FrontEnd front_end)
    : front_end_(std::move(front_end)), refusals_(front_end_.name), timer_(io) {
  acceptor_.emplace(io, front_end_.address, fmt::format("{} clients", front_end_.name),
                    [this](net::Socket socket) { accept(std::move(socket)); });
  if (facilities.gate.certificates()) {
    const auto failed = [this](const Client& client, std::string_view reason) {
      front_end_.meters.count(metrics::Refusal::tls_handshake);
      refusals_.note(client.address.host, reason);
    };
    handshakes_.emplace(facilities.gate, most_handshakes(facilities.memory),
                        front_end_.plain_answer, Handshakes::Events{front_end_.admit, failed});
  }
  schedule_sweep();
}

void ClientPort::close() {
  acceptor_.reset();
  handshakes_.reset();
}

void ClientPort::accept(net::Socket socket) {
  limit_unsent_bytes(socket);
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
