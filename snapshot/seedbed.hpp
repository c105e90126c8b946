#pragma once

#include <cstddef>
#include <filesystem>
#include <future>
#include <string>
#include <string_view>

#include "common/ids.hpp"
#include "snapshot/posix_disk.hpp"
#include "snapshot/storage.hpp"

namespace zabd::snapshot {

struct Destination {
  std::filesystem::path directory;
  MemberId member{};
  std::string protocol;
};

/// A data directory, opened as its member would open it. If it is new, it can be given a state
/// that comes from elsewhere. Throws StorageError.
class Seedbed {
 public:
  explicit Seedbed(const Destination& destination);

  /// What it held when it was opened.
  [[nodiscard]] Recovered& recovered() { return recovered_; }
  [[nodiscard]] Storage& storage() { return storage_; }

  /// Takes whole encoded RecordChanges. A second thread stores them while the caller makes more.
  void add(std::string_view records);
  /// `rest` has the last changes, and the zxid and digest of the whole. Until this returns, a
  /// member refuses the directory. `promises` are for store_promises.
  void finish(Checkpoint rest, std::string_view promises);

 private:
  /// Each part costs a flush.
  static constexpr std::size_t part_bytes = std::size_t{4} << 20U;

  void await_writing();

  PosixDisk disk_;
  Recovered recovered_;
  Storage storage_;
  std::string gathered_;
  std::string being_written_;
  /// Last, since its destructor waits for a thread that uses the others.
  std::future<void> writing_;
};

}  // namespace zabd::snapshot
