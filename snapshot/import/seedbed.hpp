#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "common/ids.hpp"
#include "snapshot/posix_disk.hpp"
#include "snapshot/storage.hpp"

namespace zabd::importer {

struct Destination {
  std::filesystem::path directory;
  MemberId member{};
  std::string protocol;
};

/// A data directory, opened as its member would open it. If it is new, it can be given a state
/// that comes from elsewhere. Throws snapshot::StorageError.
class Seedbed {
 public:
  /// A good size for each `add`, which costs one flush.
  static constexpr std::size_t part_bytes = std::size_t{4} << 20U;

  explicit Seedbed(const Destination& destination);

  /// What it held when it was opened.
  [[nodiscard]] snapshot::Recovered& recovered() { return recovered_; }
  [[nodiscard]] snapshot::Storage& storage() { return storage_; }

  /// The last part's zxid and digest are those of the whole.
  void add(const snapshot::Checkpoint& part) { storage_.write_checkpoint(part); }
  /// Until this returns, a member refuses the directory. `promises` are for store_promises.
  void finish(std::string_view promises);

 private:
  snapshot::PosixDisk disk_;
  snapshot::Recovered recovered_;
  snapshot::Storage storage_;
};

}  // namespace zabd::importer
