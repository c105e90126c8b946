#pragma once

#include <chrono>
#include <functional>
#include <future>

#include "daemon/http/call.hpp"

namespace zabd::http {

/// Whether get() would have to wait for another thread.
template <class T>
[[nodiscard]] bool is_under_way(const std::shared_future<T>& work) {
  return work.valid() && work.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
}

/// For a reply that needs a moment's work by another thread. Calls `answer` once that is no longer
/// `under_way`, or after a second, or when the request can wait no longer.
void answer_after_work(Call& call, std::function<bool()> under_way, Call::Step answer);

}  // namespace zabd::http
