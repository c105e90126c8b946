#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "common/time.hpp"
#include "quorum/disk_jobs.hpp"
#include "quorum/messages.hpp"

namespace zabd::quorum {

struct Envelope {
  MemberId to{};
  Message message;
};

/// A line for the operator's log.
struct Note {
  enum class Level : std::uint8_t { info, warning, error };
  Level level{};
  std::string text;
};

/// The member has no more part in the ensemble, and its process should end.
struct Farewell {
  enum class Cause : std::uint8_t { removed, outdated, diverged };
  Cause cause{};
  std::string text;
};

/// What one turn asks of the world. A message that vouches for a disk job is only put here after
/// that job is done, so the lists may be carried out in any order.
struct Actions {
  std::vector<Envelope> messages;
  std::vector<DiskJob> disk_jobs;
  std::vector<MemberId> disconnects;
  /// Links to replace with ones that this member dials.
  std::vector<MemberId> redials;
  /// Set when it has changed: the members to keep links to, and this one's own address.
  std::optional<Configuration> contacts;
  std::optional<Farewell> farewell;
  std::vector<Note> notes;
  /// The next turn is due by then, even with no input.
  Instant wake_at = Instant::max();
};

/// Collects a turn's actions, and follows the disk's progress through its jobs.
class Outbox {
 public:
  void send(MemberId to, Message message) { actions_.messages.push_back({to, std::move(message)}); }
  void disconnect(MemberId peer) { actions_.disconnects.push_back(peer); }
  void redial(MemberId peer) { actions_.redials.push_back(peer); }
  /// What was meant for a link that has gone must not reach the link that replaces it.
  void forget_link(MemberId peer);
  void wake_by(Instant time) { actions_.wake_at = std::min(actions_.wake_at, time); }

  template <class... Args>
  void note(Note::Level level, fmt::format_string<Args...> format, Args&&... args) {
    actions_.notes.push_back({level, fmt::format(format, std::forward<Args>(args)...)});
  }

  Ticket issue(DiskJob job);
  void complete(std::size_t jobs);
  [[nodiscard]] Ticket last_issued() const { return issued_; }
  [[nodiscard]] bool is_done(Ticket ticket) const { return ticket <= done_; }

  [[nodiscard]] Actions take() { return std::exchange(actions_, {}); }

 private:
  Actions actions_;
  Ticket issued_{};
  Ticket done_{};
};

}  // namespace zabd::quorum
