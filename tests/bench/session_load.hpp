#pragma once

#include <cstddef>
#include <string>

#include <boost/describe/class.hpp>

#include "tests/bench/http_connection.hpp"

namespace zabd::bench {

struct SessionLoad {
  /// Clients take them in turn, and move to the next when a connection breaks.
  Servers servers;
  std::size_t clients = 0;
  std::size_t sessions = 0;
  Call open;
  /// The field of that reply which names the session, and replaces SESSION in `renew`.
  std::string id_field;
  Call renew;
  double renew_every_seconds = 0;
  /// How long to go on once all are open.
  double seconds = 0;
};
BOOST_DESCRIBE_STRUCT(SessionLoad, (),
                      (servers, clients, sessions, open, id_field, renew, renew_every_seconds,
                       seconds))

/// Opens the sessions, announces when all are open, and keeps them alive. Returns, as JSON, how
/// many failed their last renewal, and the longest that any went without one being sent.
[[nodiscard]] std::string offer(const SessionLoad& load);

}  // namespace zabd::bench
