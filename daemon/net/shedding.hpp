#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <vector>

namespace zabd::net {

/// The clients to drop, given that all of them together buffer `held` bytes: none up to twice the
/// budget, and then those that hold most. That takes a look at each, so it frees much at once.
template <class Connection>
[[nodiscard]] std::vector<std::shared_ptr<Connection>> to_shed(
    const std::list<std::shared_ptr<Connection>>& connections, std::size_t held,
    std::size_t budget) {
  if (held <= 2 * budget) return {};
  std::vector<std::shared_ptr<Connection>> sorted(connections.begin(), connections.end());
  std::ranges::sort(sorted, std::greater(), &Connection::buffered_bytes);
  auto end = sorted.begin();
  for (; held > budget * 3 / 2 && end != sorted.end(); ++end) held -= (*end)->buffered_bytes();
  sorted.erase(end, sorted.end());
  return sorted;
}

}  // namespace zabd::net
