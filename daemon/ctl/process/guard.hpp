#pragma once

// The guard is a small process between zabctl and the command that it runs. It never touches the
// network, and has a process group of its own, so it stops the command on time whether zabctl is
// cut off, paused or killed.

#include <atomic>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <boost/describe/class.hpp>

#include "daemon/ctl/clock.hpp"
#include "daemon/ctl/descriptor.hpp"

namespace zabd::ctl::guard {

struct Start {
  /// NAME=VALUE, added to the command's environment.
  std::vector<std::string> variables;
};
BOOST_DESCRIBE_STRUCT(Start, (), (variables))

/// The command gets SIGKILL by then, unless a later lease comes in time; or a quarter of the grace
/// later if the guard itself is paused. Before the first lease there is no limit.
struct Lease {
  Moment until;
};
BOOST_DESCRIBE_STRUCT(Lease, (), (until))

/// Before the start, a signal that would end the command calls the start off.
struct Forward {
  int signal = 0;
};
BOOST_DESCRIBE_STRUCT(Forward, (), (signal))

/// Closing the channel means the same.
struct Stop {};

using Order = std::variant<Start, Lease, Forward, Stop>;

/// The guard's one message, sent when nothing of the command is left.
struct Ending {
  enum class Cause : std::uint8_t { finished, lapsed, stopped };
  Cause cause{};
  /// If it finished.
  int exit_code = 0;
};
BOOST_DESCRIBE_STRUCT(Ending, (), (cause, exit_code))

/// Turns a newly forked process into the guard. `channel` is a SOCK_SEQPACKET socket, and `grace`
/// the time from SIGTERM to SIGKILL. In `enforced`, which must be shared memory, it notes the lease
/// for which its own death is timed.
[[noreturn]] void serve(Descriptor channel, const std::vector<std::string>& command, Duration grace,
                        std::atomic<Moment>& enforced);

}  // namespace zabd::ctl::guard
