#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "daemon/member/service.hpp"
#include "daemon/zookeeper/commons.hpp"
#include "daemon/zookeeper/link.hpp"

namespace zabd::zookeeper {

/// A connection's hold on its session: the handshake, and then the renewals.
class Session {
 public:
  Session(Commons& commons, Link& link)
      : service_(commons.service), meters_(commons.meters.zookeeper), link_(link) {}

  /// Takes the first frame, and leads to Link::on_attached or to a hang-up.
  /// Throws jute::DecodeError.
  void shake_hands(std::string_view frame, Instant now);
  /// The session is to last for its timeout from now, at least.
  void note_life();
  /// Called once in each sweep_interval.
  void tick();
  /// The connection is over. The session is not, unless it is on probation and was opened here.
  void leave();

  /// For a client that has yet to log in, and so must leave nothing behind.
  void set_probation(bool on) { on_probation_ = on; }
  [[nodiscard]] bool on_probation() const { return on_probation_; }

  [[nodiscard]] const datatree::SessionHandle& handle() const { return handle_; }
  [[nodiscard]] datatree::Attachment attachment() const { return {handle_.id, since_}; }
  [[nodiscard]] Duration timeout() const { return timeout_; }

 private:
  enum class State : std::uint8_t { unattached, attached, left };

  [[nodiscard]] bool is_behind_client() const;
  void on_caught_up(const std::optional<datatree::Error>& error);
  void attach();
  void give_up(const datatree::Error& error);
  void on_outcome(const datatree::Outcome& outcome);
  void reply(Duration timeout, const datatree::SessionHandle& session);
  void discard(const datatree::SessionHandle& session);
  void renew_if_due();

  member::Service& service_;
  metrics::ClientMeters& meters_;
  Link& link_;
  State state_ = State::unattached;
  datatree::SessionHandle handle_;
  Duration timeout_{};
  Zxid since_;
  bool opened_here_ = false;
  bool on_probation_ = false;

  Instant greeted_;
  std::int64_t client_zxid_ = 0;
  /// Older clients neither send nor expect the read-only flag.
  bool knows_read_only_ = false;

  Duration since_renewal_{};
  bool renewing_ = false;
  /// The client has shown life since the last renewal was asked for.
  bool owes_renewal_ = false;
};

}  // namespace zabd::zookeeper
