#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "tests/bench/http_connection.hpp"

namespace zabd::bench {

struct Contender {
  /// Answered once the lock is held.
  Call acquire;
  Call release;
};
BOOST_DESCRIBE_STRUCT(Contender, (), (acquire, release))

struct HttpLockLoad {
  Servers servers;
  std::vector<Contender> contenders;
  double seconds = 0;
};
BOOST_DESCRIBE_STRUCT(HttpLockLoad, (), (servers, contenders, seconds))

struct ZooKeeperLockLoad {
  Servers servers;
  /// An existing node, under which they queue.
  std::string path;
  std::size_t contenders = 0;
  double seconds = 0;
};
BOOST_DESCRIBE_STRUCT(ZooKeeperLockLoad, (), (servers, path, contenders, seconds))

/// Has each contender take and release the lock over and over. Returns the number and the rate of
/// hand-offs from one to another, as JSON. Throws on a wrong reply, or if two hold it at once.
[[nodiscard]] std::string offer(const HttpLockLoad& load);
/// Likewise, by ZooKeeper's recipe: each waits on a watch for the one before it to go.
[[nodiscard]] std::string offer(const ZooKeeperLockLoad& load);

}  // namespace zabd::bench
