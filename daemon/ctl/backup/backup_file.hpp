#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "daemon/ctl/clock.hpp"
#include "daemon/ctl/descriptor.hpp"
#include "daemon/ctl/input.hpp"
#include "snapshot/backup.hpp"

namespace zabd::ctl {

[[nodiscard]] std::string size_text(std::uint64_t bytes);

/// Counts bytes on one line of standard error, if that is a terminal, and erases it at the end.
class ByteMeter {
 public:
  /// `total` is zero if it is not known.
  explicit ByteMeter(std::string_view activity, std::uint64_t total = 0);
  ByteMeter(const ByteMeter&) = delete;
  ByteMeter& operator=(const ByteMeter&) = delete;
  ~ByteMeter();

  void add(std::size_t bytes);

 private:
  std::string_view activity_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  bool visible_;
  Moment shown_at_;
};

/// Reads a whole backup, to Depth::tree. Throws Failure.
[[nodiscard]] snapshot::Backup read_backup(const std::string& file, std::string_view activity,
                                           snapshot::BackupParser::ChunkHandler on_chunk = {});

/// A backup on its way to a file or to standard output, verified as it passes. A file is written
/// under a temporary name, and replaces an older one only when it is whole and durable.
/// Throws snapshot::BackupError for bad bytes, and otherwise Failure.
class BackupOutput {
 public:
  explicit BackupOutput(const std::string& file);
  BackupOutput(const BackupOutput&) = delete;
  BackupOutput& operator=(const BackupOutput&) = delete;
  ~BackupOutput();

  void write(std::string_view bytes);
  [[nodiscard]] snapshot::Backup commit();
  /// False if bytes have gone out that no later attempt could take back.
  [[nodiscard]] bool can_start_over() const { return !target_.empty() || !begun_; }
  /// Where there should be room for as much again.
  [[nodiscard]] std::filesystem::path directory() const;

 private:
  /// Both are empty for standard output.
  std::filesystem::path target_;
  std::string temporary_;
  Descriptor descriptor_;
  bool begun_ = false;
  /// Written, but not yet on their way to the disk.
  std::size_t unsent_ = 0;
  snapshot::BackupParser parser_{snapshot::BackupParser::Depth::records};
  ByteMeter meter_{"Backing up"};
};

}  // namespace zabd::ctl
