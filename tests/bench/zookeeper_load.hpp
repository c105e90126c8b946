#pragma once

#include <cstddef>
#include <string>

#include <boost/describe/class.hpp>

#include "tests/bench/run.hpp"

namespace zabd::bench {

struct ZooKeeperLoad {
  Plan plan;
  /// Where a key is, with a # for each of its decimal digits, such as /tree#/####.
  std::string path;
  std::size_t keys = 0;
  std::size_t value_bytes = 0;
  /// "set", "create" or "delete".
  std::string write;
  /// The rest are getData.
  unsigned write_percent = 0;
  /// Above one, each write is a multi for this many keys in a row.
  std::size_t batch = 0;
  /// Requests in flight for each client.
  std::size_t depth = 0;
  /// How long a client rests between a reply and its next request.
  double rest_seconds = 0;
};
BOOST_DESCRIBE_STRUCT(ZooKeeperLoad, (),
                      (plan, path, keys, value_bytes, write, write_percent, batch, depth,
                       rest_seconds))

struct ZooKeeperChurn {
  Plan plan;
};
BOOST_DESCRIBE_STRUCT(ZooKeeperChurn, (), (plan))

/// Gives each client a session, and returns Run's report. Throws on a broken connection, or a reply
/// that is out of order, is an error, or has the wrong value, path or length.
[[nodiscard]] std::string offer(const ZooKeeperLoad& load);
/// Likewise, where connecting, opening a session and closing it count as one request.
[[nodiscard]] std::string offer(const ZooKeeperChurn& load);

}  // namespace zabd::bench
