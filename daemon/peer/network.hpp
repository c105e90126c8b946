#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "common/ids.hpp"
#include "daemon/config/config.hpp"

namespace boost::asio {
class io_context;
}

namespace zabd::peer {

/// Sending a larger frame aborts.
inline constexpr std::size_t max_frame_bytes = 16 << 20;
/// A link with more than this waiting to be sent is dropped.
inline constexpr std::size_t max_unsent_bytes = 64 << 20;

/// For each peer, link_up and link_down alternate, and frames arrive only between them: in order,
/// with none missing, and all from one connection. No event fires inside a call on the Network.
class LinkEvents {
 public:
  virtual ~LinkEvents() = default;
  /// `dialled` if this member reached the peer at its address, rather than the other way round.
  virtual void link_up(MemberId peer, bool dialled) = 0;
  virtual void link_down(MemberId peer) = 0;
  /// Bytes came, though perhaps not yet a whole frame.
  virtual void heard(MemberId peer) = 0;
  /// The bytes are valid during the call.
  virtual void frame(MemberId peer, std::string_view bytes) = 0;
};

/// Keeps one authenticated, encrypted link to every other member. It does not judge silence:
/// its owner does, and calls disconnect. Used only on the io_context's thread.
class Network {
 public:
  /// Listens and starts dialling. Throws config::ConfigError if the address cannot be bound.
  Network(boost::asio::io_context& io, const config::Config& config, LinkEvents& events);
  ~Network();

  /// Queues a frame, or drops it if the link is down.
  void send(MemberId peer, std::string_view bytes);
  /// Starts to write what was queued, as one write for each link.
  void flush();
  /// Closes the link and dials again. No more frames come from it; link_down follows.
  void disconnect(MemberId peer);
  /// The same, and for a while it accepts no connection from that peer.
  void redial(MemberId peer);
  /// Dials these from now on, in place of the configured ones, and listens at this member's own
  /// address among them. Links to others stay, and anyone who holds the secret is accepted.
  void set_contacts(std::span<const config::MemberConfig> members);
  /// Takes `secret` and `other_secret`. A link made with any other is closed and dialled again.
  void set_secrets(const config::Config& config);

 private:
  class Links;
  std::unique_ptr<Links> links_;
};

}  // namespace zabd::peer
