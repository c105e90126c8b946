#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "tests/bench/http_connection.hpp"

namespace zabd::bench {

struct Change {
  Call write;
  /// Text that tells this change from the others in a watcher's stream.
  std::string sign;
};
BOOST_DESCRIBE_STRUCT(Change, (), (write, sign))

struct HttpWatchLoad {
  /// Watchers take them in turn. The writer takes the first.
  Servers servers;
  std::size_t watchers = 0;
  /// Opens a stream, which shows what is expected once the watch is in place.
  Call watch;
  std::vector<Change> changes;
};
BOOST_DESCRIBE_STRUCT(HttpWatchLoad, (), (servers, watchers, watch, changes))

struct ZooKeeperWatchLoad {
  Servers servers;
  std::size_t watchers = 0;
  /// An existing node.
  std::string path;
  std::size_t changes = 0;
};
BOOST_DESCRIBE_STRUCT(ZooKeeperWatchLoad, (), (servers, watchers, path, changes))

/// Gives each watcher a connection and makes the changes one by one. Returns, as JSON, the time
/// from sending each until the last watcher had it. Throws if a watcher misses one.
[[nodiscard]] std::string offer(const HttpWatchLoad& load);
/// Likewise. The watches are set again before each change, off the clock.
[[nodiscard]] std::string offer(const ZooKeeperWatchLoad& load);

}  // namespace zabd::bench
