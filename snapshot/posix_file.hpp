#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "snapshot/disk.hpp"

namespace zabd::snapshot {

/// Throws "PATH: cannot ACTION: " and the text of errno.
[[noreturn]] void throw_errno(std::string_view path, std::string_view action);

/// An open file or directory.
class PosixFile : public File {
 public:
  /// `flags` are those of open(2). A new file is for its owner alone.
  PosixFile(std::string path, int flags);
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override;

  [[nodiscard]] std::uint64_t size() const override;
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> into) const override;
  void write(std::uint64_t offset, std::string_view bytes) override;
  void truncate(std::uint64_t size) override;
  void sync() override;
  void uncache(std::uint64_t offset, std::uint64_t size) override;

  /// Makes the names in a directory durable.
  void sync_names();
  /// False if someone else holds the lock. It ends with this object or with the process.
  [[nodiscard]] bool try_lock();

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace zabd::snapshot
