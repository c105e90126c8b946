#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace zabd {

/// Counts how long things took. It takes no lock, so it can sit on the path of every request.
struct Histogram {
  using Latency = std::chrono::nanoseconds;
  using Micros = std::chrono::microseconds;

  /// Each bucket's upper bound. One more bucket has none.
  static constexpr std::array bounds = {
      Micros{50},      Micros{100},       Micros{250},       Micros{500},
      Micros{1'000},   Micros{2'500},     Micros{5'000},     Micros{10'000},
      Micros{25'000},  Micros{50'000},    Micros{100'000},   Micros{250'000},
      Micros{500'000}, Micros{1'000'000}, Micros{2'500'000}, Micros{10'000'000}};

  void observe(Latency latency, std::uint32_t times = 1) {
    counts[std::ranges::find_if(bounds, [&](Micros bound) { return latency <= bound; }) -
           bounds.begin()] += times;
    sum += latency * times;
  }

  /// Not cumulative.
  std::array<std::uint64_t, bounds.size() + 1> counts{};
  /// Whole nanoseconds would overflow within days under pipelined load.
  std::chrono::duration<double, std::nano> sum{};
};

}  // namespace zabd
