#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "common/time.hpp"
#include "daemon/peer/connection.hpp"
#include "daemon/peer/greeting.hpp"

namespace zabd::peer {

/// Stands for the member at the `join` address, whose id is not known. No member has this one.
inline constexpr MemberId anyone{};

/// Takes a new connection to the point where it may become a link:
///   1. TLS proves that both ends hold the secret.
///   2. The end that dialled greets, and the other answers, even if it means to refuse.
///   3. The member with the lower id chooses among the pair's connections, with an empty frame.
class Handshake final : private Connection::Listener {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    [[nodiscard]] virtual Greeting greeting_for(MemberId peer) = 0;
    /// Whether a connection that came in, with a sound greeting, may go on.
    [[nodiscard]] virtual bool admits(const Handshake& handshake) = 0;
    /// The owner calls `accept` or `decline`. It may destroy the handshake.
    virtual void ready(Handshake& handshake) = 0;
    /// The owner destroys the handshake.
    virtual void failed(Handshake& handshake, const Ending& ending) = 0;
  };

  /// `dialled` is empty for a connection that came in.
  Handshake(Owner& owner, std::shared_ptr<Connection> connection, std::optional<MemberId> dialled,
            std::string remote, Duration timeout);
  Handshake(const Handshake&) = delete;
  Handshake& operator=(const Handshake&) = delete;
  ~Handshake() override;

  [[nodiscard]] std::optional<MemberId> dialled() const { return dialled_; }
  /// The other end, for the log.
  [[nodiscard]] const std::string& remote() const { return remote_; }
  [[nodiscard]] Instant began() const { return began_; }

  // These are for use once the other end has greeted.
  [[nodiscard]] const Greeting& theirs() const { return *theirs_; }
  [[nodiscard]] bool ours_to_choose() const { return ours_.from < theirs_->from; }
  [[nodiscard]] std::shared_ptr<Connection> accept();
  void decline();

  /// Safe at any time. The owner then hears that it has failed.
  void cancel() { connection_->close({"the secrets have changed"}); }

 private:
  void secured() override;
  void frame(std::string_view bytes) override;
  void closed(const Ending& ending) override;
  void greet();

  Owner& owner_;
  std::shared_ptr<Connection> connection_;
  std::optional<MemberId> dialled_;
  std::string remote_;
  Instant began_ = std::chrono::steady_clock::now();
  Greeting ours_;
  std::optional<Greeting> theirs_;
};

}  // namespace zabd::peer
