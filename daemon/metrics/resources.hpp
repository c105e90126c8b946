#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <optional>

namespace zabd::metrics {

/// What the system says of this process and its disk. Each is empty if it would not tell.
struct Resources {
  std::optional<std::size_t> resident_bytes;
  std::optional<double> cpu_seconds;
  std::optional<std::size_t> open_descriptors;
  std::optional<std::uintmax_t> disk_bytes;
  std::optional<std::uintmax_t> free_disk_bytes;
};

/// Takes as long as the disk does, so it is not for the state's thread.
[[nodiscard]] Resources measure_resources(const std::filesystem::path& data_dir);

/// For the state's thread. Counting takes time for each descriptor, so another thread does it.
class DescriptorCount {
 public:
  DescriptorCount();

  /// A new count if that takes only a moment, and otherwise the last one that was finished.
  [[nodiscard]] std::size_t latest();

 private:
  void collect(std::chrono::milliseconds patience);

  std::size_t count_;
  std::future<std::optional<std::size_t>> counting_;
};

[[nodiscard]] std::size_t most_descriptors();

}  // namespace zabd::metrics
