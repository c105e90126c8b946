#include "daemon/peer/network.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <spdlog/spdlog.h>

#include "daemon/net/acceptor.hpp"
#include "daemon/net/log_throttle.hpp"
#include "daemon/peer/connection.hpp"
#include "daemon/peer/handshake.hpp"
#include "daemon/peer/lookup.hpp"
#include "daemon/peer/peer.hpp"
#include "daemon/peer/shared_key.hpp"

namespace zabd::peer {
namespace {

using namespace std::chrono_literals;

/// Twice what the largest ensemble opens at once.
constexpr std::size_t max_incoming_handshakes = 128;

}  // namespace

class Network::Links final : private Handshake::Owner {
 public:
  Links(boost::asio::io_context& io, const config::Config& config, LinkEvents& events)
      : io_(io),
        events_(events),
        config_(config),
        timeout_(std::max<Duration>(1s, 2 * config.peer_timeout)) {
    set_secrets(config);
    if (config.peer || !config.members.empty()) listen(config.peer_address());
    set_contacts(config.members);
  }

  void set_contacts(std::span<const config::MemberConfig> members) {
    std::map<MemberId, config::Address> addresses;
    for (const config::MemberConfig& member : members) addresses[member.id] = member.address;
    if (const auto own = addresses.extract(config_.id)) {
      lookup_.reset();
      if (!config_.peer && own.mapped() != listening_at_) move_listener(own.mapped());
    } else if (config_.join && !addresses.contains(joined_)) {
      addresses[joined_] = *config_.join;
    }
    for (auto& [id, peer] : peers_) {
      if (!addresses.contains(id)) peer.set_address(std::nullopt);
    }
    for (const auto& [id, address] : addresses) peer(id).set_address(address);
  }

  void set_secrets(const config::Config& config) {
    if (config.secret == secret_ && config.other_secret == other_secret_) return;
    secret_ = config.secret;
    other_secret_ = config.other_secret;
    // Each depends on a key that may be about to go.
    for (Handshake& handshake : handshakes_) handshake.cancel();
    std::erase_if(
        keys_, [&](const auto& key) { return key.first != secret_ && key.first != other_secret_; });
    keys_.try_emplace(secret_, secret_);
    if (!other_secret_.empty()) keys_.try_emplace(other_secret_, other_secret_);
    for (const auto& [id, peer] : peers_) {
      Connection* link = peer.link();
      const auto made_link = [&](const auto& key) { return key.second.made(link->ssl()); };
      if (link != nullptr && std::ranges::none_of(keys_, made_link)) {
        link->close({"its secret has been retired"});
      }
    }
  }

  void redial(MemberId id) { peer(id).insist_on_dialling(); }

  [[nodiscard]] Connection* link_to(MemberId id) const {
    const auto peer = peers_.find(id);
    return peer == peers_.end() ? nullptr : peer->second.link();
  }

  void flush() {
    for (const auto& [id, peer] : peers_) {
      if (Connection* link = peer.link()) link->flush();
    }
  }

 private:
  using Acceptors = std::vector<std::unique_ptr<net::Acceptor>>;

  Peer& peer(MemberId id) {
    const auto on_connected = [this, id](net::Socket socket) { begin(std::move(socket), id); };
    return peers_.try_emplace(id, io_, id, timeout_, events_, on_connected).first->second;
  }

  std::unique_ptr<net::Acceptor> open_port(const config::Address& address) {
    return std::make_unique<net::Acceptor>(
        io_, address, "peers", [this](net::Socket socket) { admit(std::move(socket)); });
  }

  void listen(const config::Address& address) {
    Acceptors acceptors;
    try {
      acceptors.push_back(open_port(address));
    } catch (const net::ForeignAddress& error) {
      throw net::CannotListen(
          fmt::format("{}; set listen.peer to a local address, such as 0.0.0.0:{}", error.what(),
                      address.port));
    }
    settle_at(address, std::move(acceptors));
  }

  /// The address may be that of the machine which this member is about to move to, and until then
  /// the links that it dials serve as well.
  void move_listener(const config::Address& address) {
    lookup_.emplace(io_.get_executor(), address);
    lookup_->resolve([this, address](const Endpoints& endpoints, std::string failure) {
      Acceptors acceptors;
      for (const auto& endpoint : endpoints) {
        try {
          acceptors.push_back(open_port({endpoint.address().to_string(), address.port}));
        } catch (const config::ConfigError& error) {
          failure = error.what();
        }
      }
      if (acceptors.empty()) {
        return spdlog::error(
            "this member's address is {}, but {}; unless it is about to move, set listen.peer",
            address.text(), failure);
      }
      spdlog::info("listening for peers on {}", address.text());
      settle_at(address, std::move(acceptors));
    });
  }

  void settle_at(const config::Address& address, Acceptors acceptors) {
    acceptors_ = std::move(acceptors);
    listening_at_ = address;
    // Debian's installer maps a machine's own name to 127.0.1.1.
    if (std::ranges::all_of(acceptors_, &net::Acceptor::loopback_only) && !address.is_loopback()) {
      spdlog::warn(
          "{} is loopback here, so other machines cannot reach this member; set listen.peer to "
          "0.0.0.0:{}",
          address.host, address.port);
    }
  }

  /// The oldest makes room, so that idle strangers cannot lock a member out.
  void admit(net::Socket socket) {
    const auto incoming = [](const Handshake& handshake) { return !handshake.dialled(); };
    if (std::cmp_greater_equal(std::ranges::count_if(handshakes_, incoming),
                               max_incoming_handshakes)) {
      handshakes_.erase(std::ranges::find_if(handshakes_, incoming));
    }
    begin(std::move(socket), std::nullopt);
  }

  void begin(net::Socket socket, std::optional<MemberId> dialled) {
    boost::system::error_code ignored;
    std::string remote = socket.remote_endpoint(ignored).address().to_string();
    const SharedKey& key = keys_.at(secret_);
    const bool either = !dialled && keys_.size() > 1;
    auto connection =
        std::make_shared<Connection>(std::move(socket), dialled ? key.client() : key.server(),
                                     either ? keys_.at(other_secret_).server() : nullptr);
    Handshake::Owner& owner = *this;
    handshakes_.emplace_back(owner, std::move(connection), dialled, std::move(remote), timeout_);
  }

  bool admits(const Handshake& handshake) override {
    return peer(handshake.theirs().from).admits(handshake);
  }

  Greeting greeting_for(MemberId id) override {
    Greeting greeting{
        .protocol = config_.protocol, .from = config_.id, .incarnation = incarnation_};
    if (id == anyone || id == config_.id) return greeting;
    greeting.to = id;
    greeting.generation = peer(id).generation();
    return greeting;
  }

  void ready(Handshake& handshake) override {
    const Greeting theirs = handshake.theirs();
    const std::optional<MemberId> dialled = handshake.dialled();
    Peer& remote = peer(theirs.from);
    if (dialled == anyone) {
      joined_ = theirs.from;
      peer(anyone).set_address(std::nullopt);
      if (!remote.has_address()) remote.set_address(config_.join);
    }
    if (!remote.wants(handshake)) return handshake.decline();
    std::shared_ptr<Connection> connection = handshake.accept();
    handshakes_.remove_if([&](const Handshake& other) {
      return &other == &handshake || other.dialled() == theirs.from;
    });
    remote.adopt(std::move(connection), theirs, dialled == theirs.from);
  }

  void failed(Handshake& handshake, const Ending& ending) override {
    if (const auto dialled = handshake.dialled()) {
      peers_.at(*dialled).dial_failed(ending);
    } else if (ending.refusal) {
      log_.warn(fmt::format("refused a peer at {}: {}", handshake.remote(), ending.reason));
    }
    handshakes_.remove_if([&](const Handshake& other) { return &other == &handshake; });
  }

  boost::asio::io_context& io_;
  LinkEvents& events_;
  const config::Config config_;
  const Incarnation incarnation_{random_number()};
  /// Who answered at the `join` address.
  MemberId joined_ = anyone;
  /// For connecting, and again for the handshake.
  Duration timeout_;
  /// It dials with the first, and accepts either.
  std::string secret_;
  std::string other_secret_;
  std::map<std::string, SharedKey> keys_;
  net::LogThrottle log_;
  std::map<MemberId, Peer> peers_;
  /// Oldest first.
  std::list<Handshake> handshakes_;
  Acceptors acceptors_;
  config::Address listening_at_;
  /// Of the address that it is to listen at next.
  std::optional<Lookup> lookup_;
};

Network::Network(boost::asio::io_context& io, const config::Config& config, LinkEvents& events)
    : links_(config.secret.empty() ? nullptr : std::make_unique<Links>(io, config, events)) {}

Network::~Network() = default;

void Network::send(MemberId peer, std::string_view bytes) {
  if (Connection* link = links_ ? links_->link_to(peer) : nullptr) link->send(bytes);
}

void Network::flush() {
  if (links_) links_->flush();
}

void Network::set_secrets(const config::Config& config) {
  if (links_) links_->set_secrets(config);
}

void Network::redial(MemberId peer) {
  if (links_) links_->redial(peer);
  disconnect(peer);
}

void Network::set_contacts(std::span<const config::MemberConfig> members) {
  if (links_) links_->set_contacts(members);
}

void Network::disconnect(MemberId peer) {
  if (Connection* link = links_ ? links_->link_to(peer) : nullptr) {
    link->close({"this member closed it"});
  }
}

}  // namespace zabd::peer
