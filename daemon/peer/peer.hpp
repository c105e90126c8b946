#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "daemon/net/log_throttle.hpp"
#include "daemon/peer/connection.hpp"
#include "daemon/peer/dialer.hpp"
#include "daemon/peer/handshake.hpp"
#include "daemon/peer/network.hpp"

namespace zabd::peer {

/// For what must differ from one start to the next.
[[nodiscard]] std::uint64_t random_number();

/// Another member: its link, or else the dialling that should lead to one.
class Peer final : private Connection::Listener {
 public:
  Peer(boost::asio::io_context& io, MemberId id, Duration timeout, LinkEvents& events,
       std::function<void(net::Socket)> on_connected);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() override;

  /// Without an address it is not dialled. A link that is up stays.
  void set_address(const std::optional<config::Address>& address);
  [[nodiscard]] bool has_address() const { return address_.has_value(); }
  /// For a while, or until there is a new link, only a connection that this member dials will do.
  void insist_on_dialling();
  /// Of two processes with this id, the one that answers at its address gets the link. If it is not
  /// known which that is, this closes the link and finds out.
  [[nodiscard]] bool admits(const Handshake& incoming);

  [[nodiscard]] Connection* link() const { return link_.get(); }
  [[nodiscard]] Generation generation() const { return generation_; }

  /// An open link gives way only to proof that the peer has lost it. A connection that is older
  /// than the link proves nothing. Nor does one on which the peer greeted in the same generation:
  /// both ends dialled, and it has not yet heard which connection was chosen.
  [[nodiscard]] bool wants(const Handshake& candidate) const;
  void adopt(std::shared_ptr<Connection> connection, const Greeting& theirs, bool dialled);
  void dial_failed(const Ending& ending);

 private:
  void heard() override { events_.heard(id_); }
  void frame(std::string_view bytes) override { events_.frame(id_, bytes); }
  void closed(const Ending& ending) override;

  void drop(const std::string& reason);
  void complain(const std::string& reason);
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool flapping() const;

  boost::asio::io_context& io_;
  MemberId id_;
  Duration timeout_;
  LinkEvents& events_;
  std::function<void(net::Socket)> on_connected_;
  net::LogThrottle log_;

  std::optional<config::Address> address_;
  /// Set along with the address.
  std::shared_ptr<Dialer> dialer_;
  Instant insists_until_;
  /// Set from link_up to link_down, so it may have closed a moment ago.
  std::shared_ptr<Connection> link_;
  Instant up_since_;
  Generation generation_;
  Greeting theirs_;
  /// The link was made by dialling the present address.
  bool dialled_ = false;
  int brief_links_ = 0;
};

}  // namespace zabd::peer
