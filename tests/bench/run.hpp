#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "tests/bench/link.hpp"

namespace zabd::bench {

/// A steady load, in any protocol.
struct Plan {
  Servers servers;
  std::size_t clients = 0;
  /// The run ends at whichever of these comes first, or on SIGUSR1. Zero requests is no limit.
  double seconds = 0;
  std::size_t requests = 0;
};
BOOST_DESCRIBE_STRUCT(Plan, (), (servers, clients, seconds, requests))

/// Tells whoever started the generator, by a line of output, that the clock is running.
void announce_start();

/// Deals out keys and collects timings for all the clients. The callers bring the time, so that a
/// batch reads the clock once.
class Run {
 public:
  struct Request {
    std::uint32_t key = 0;
    Clock::time_point sent;
  };

  Run(const Plan& plan, std::size_t keys);

  /// Empty once the run is over. Every key comes up once, in shuffled order, before any repeats.
  [[nodiscard]] std::optional<Request> next(Clock::time_point now);
  void answered(const Request& request, Clock::time_point now);

  /// Calls `start`, which sends the first requests, and returns one line of JSON once the run is
  /// over. Throws unless there were requests and all of them were answered.
  [[nodiscard]] std::string time(Loop& loop, const Handler& start);

 private:
  /// Requests that were sent together and answered together share one.
  struct Sample {
    Clock::duration latency;
    std::size_t requests = 0;
  };

  [[nodiscard]] Milliseconds percentile(std::size_t percent) const;

  Clock::duration length_;
  std::size_t most_requests_;
  std::vector<std::uint32_t> order_;
  std::size_t turn_ = 0;
  std::size_t sent_ = 0;
  std::size_t answered_ = 0;
  bool over_ = false;
  Clock::time_point began_;
  Clock::time_point ended_;
  std::deque<Sample> samples_;
};

}  // namespace zabd::bench
