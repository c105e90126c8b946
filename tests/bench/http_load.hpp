#pragma once

#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "tests/bench/http_connection.hpp"
#include "tests/bench/run.hpp"

namespace zabd::bench {

struct HttpLoad {
  Plan plan;
  /// One for each key.
  std::vector<Call> calls;
};
BOOST_DESCRIBE_STRUCT(HttpLoad, (), (plan, calls))

struct HttpChurn {
  Plan plan;
  Call open;
  /// The field of that reply which names the session, and replaces SESSION in `close`.
  std::string id_field;
  Call close;
};
BOOST_DESCRIBE_STRUCT(HttpChurn, (), (plan, open, id_field, close))

/// Keeps one request in flight for each client, and returns Run's report. Throws on a broken
/// connection, a status outside 2xx, or a reply that lacks what is expected.
[[nodiscard]] std::string offer(const HttpLoad& load);
/// Likewise, where opening a session and closing it count as one request.
[[nodiscard]] std::string offer(const HttpChurn& load);

}  // namespace zabd::bench
