#pragma once

// All that storage asks of the operating system, so that the simulator can stand in for it.
// Every call throws StorageError on failure.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "datatree/records.hpp"

namespace zabd::snapshot {

/// One line for the operator, who must hear of it: the process cannot go on.
class StorageError : public std::runtime_error {
 public:
  StorageError(std::string_view path, std::string_view problem);

  /// For stored bytes that are lost or changed. The message says how to heal the member.
  [[nodiscard]] static StorageError damaged(std::string_view path, std::string_view problem);
};

/// Until sync returns, a power loss may keep any of the sectors written and either size. It is
/// assumed to leave each 512-byte sector wholly old or wholly new.
class File {
 public:
  virtual ~File() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// How many bytes were read: fewer than fit only at the end of the file.
  [[nodiscard]] virtual std::size_t read(std::uint64_t offset, std::span<char> into) const = 0;
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
  /// These synced bytes will hardly be read again, so no memory need hold them.
  virtual void uncache(std::uint64_t /*offset*/, std::uint64_t /*size*/) {}
};

struct Record {
  std::string_view key;
  std::string_view value;
};

/// A database's records in key order, unaffected by later writes. Must not outlive the database.
class Cursor {
 public:
  virtual ~Cursor() = default;

  /// Valid until the next call; empty at the end.
  [[nodiscard]] virtual std::optional<Record> next() = 0;
};

/// An ordered key-value store. One thread may scan while another writes.
class Database {
 public:
  virtual ~Database() = default;

  /// Atomic, and durable on return.
  virtual void write(std::span<const datatree::RecordChange> changes) = 0;
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan() = 0;
  /// Gives back the space of these deleted keys now, rather than some day. They are sorted.
  virtual void reclaim(std::span<const std::string_view> /*keys*/) {}
};

/// The bytes of a file system, and how full that is for a member.
struct Space {
  static constexpr std::uint64_t most_reserved = std::uint64_t{256} << 20U;

  /// What deletes, checkpoints and compactions may need.
  [[nodiscard]] std::uint64_t reserve() const { return std::min(most_reserved, capacity / 2); }
  /// Too little to spend on old log.
  [[nodiscard]] bool is_tight() const { return free < 2 * reserve(); }
  /// Too little for more data.
  [[nodiscard]] bool is_short() const { return free < reserve(); }
  /// Too little for any write.
  [[nodiscard]] bool is_exhausted() const { return free < reserve() / 4; }

  std::uint64_t free = 0;
  std::uint64_t capacity = 0;
};

enum class Open : std::uint8_t { existing, or_create };

/// A data directory of files and databases. Until sync_directory returns, a power loss may undo
/// any creation, renaming or removal in it.
class Disk {
 public:
  virtual ~Disk() = default;

  /// What messages call `name`, or the directory itself if that is empty.
  [[nodiscard]] virtual std::string path_of(std::string_view name) const = 0;
  /// Sorted.
  [[nodiscard]] virtual std::vector<std::string> list() const = 0;
  [[nodiscard]] virtual Space space() const = 0;

  [[nodiscard]] virtual std::unique_ptr<File> open_file(const std::string& name, Open mode) = 0;
  /// Damage may silently cost a database whole writes, so its user must verify what it holds.
  [[nodiscard]] virtual std::unique_ptr<Database> open_database(const std::string& name,
                                                                Open mode) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Of a file or a database that is not open.
  virtual void remove(const std::string& name) = 0;
  virtual void sync_directory() = 0;
};

}  // namespace zabd::snapshot
