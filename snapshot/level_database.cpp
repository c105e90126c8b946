#include "snapshot/level_database.hpp"

#include <algorithm>
#include <cstdarg>
#include <utility>

#include <fcntl.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/write_batch.h>

#include "snapshot/posix_file.hpp"

namespace zabd::snapshot {
namespace {

using leveldb::Slice;
using leveldb::Status;

/// Tables beyond these are reopened when needed; scans and compactions read them in order.
constexpr int max_open_files = 80;
/// Nothing is ever looked up by key, so large blocks only save system calls.
constexpr std::size_t table_block_bytes = std::size_t{64} << 10U;
constexpr std::uint64_t bytes_per_reclaim = std::uint64_t{16} << 20U;

Slice slice(std::string_view bytes) {
  return {bytes.data(), bytes.size()};
}

std::string_view view(Slice bytes) {
  return {bytes.data(), bytes.size()};
}

void require(const Status& status, const std::string& path) {
  if (status.ok()) return;
  if (status.IsIOError()) throw StorageError(path, status.ToString());
  throw StorageError::damaged(path, status.ToString());
}

/// No exception may pass through LevelDB.
template <class Action>
Status status_of(const Action& action) {
  try {
    action();
    return Status::OK();
  } catch (const StorageError& error) {
    return Status::IOError(error.what());
  }
}

/// LevelDB's own reader maps tables, which makes the whole checkpoint resident in the process and
/// turns a read error into SIGBUS.
class Table : public leveldb::RandomAccessFile {
 public:
  explicit Table(const std::string& path) : file_(path, O_RDONLY) {}

  Status Read(std::uint64_t offset, std::size_t size, Slice* result, char* buffer) const override {
    return status_of([&] { *result = Slice(buffer, file_.read(offset, {buffer, size})); });
  }

 private:
  PosixFile file_;
};

/// Flushes as it goes. A whole table at once would keep the disk from the log for a long moment.
class PacedFile : public leveldb::WritableFile {
 public:
  explicit PacedFile(leveldb::WritableFile* file) : file_(file) {}

  Status Append(const Slice& bytes) override {
    const Status status = file_->Append(bytes);
    unsynced_ += bytes.size();
    return status.ok() && unsynced_ >= most_unsynced ? Sync() : status;
  }
  Status Sync() override {
    unsynced_ = 0;
    return file_->Sync();
  }
  Status Flush() override { return file_->Flush(); }
  Status Close() override { return file_->Close(); }

 private:
  static constexpr std::size_t most_unsynced = std::size_t{1} << 20U;

  std::unique_ptr<leveldb::WritableFile> file_;
  std::size_t unsynced_ = 0;
};

/// LevelDB's diary would grow for as long as the process runs.
class Silence : public leveldb::Logger {
 public:
  void Logv(const char* /*format*/, std::va_list /*arguments*/) override {}
};

/// Adds the directory flushes that LevelDB leaves out: without them a power loss can take a new
/// write-ahead file with its synced batches, or the switch of CURRENT to a new manifest.
class DurableEnv : public leveldb::EnvWrapper {
 public:
  explicit DurableEnv(const std::string& path)
      : EnvWrapper(Default()), directory_(path, O_DIRECTORY) {}

  Status NewWritableFile(const std::string& path, leveldb::WritableFile** file) override {
    const Status status = then_sync(target()->NewWritableFile(path, file));
    if (status.ok()) {
      *file = new PacedFile(*file);
    } else {
      delete std::exchange(*file, nullptr);
    }
    return status;
  }

  Status RenameFile(const std::string& from, const std::string& to) override {
    return then_sync(target()->RenameFile(from, to));
  }

  Status NewRandomAccessFile(const std::string& path, leveldb::RandomAccessFile** file) override {
    *file = nullptr;
    return status_of([&] { *file = new Table(path); });
  }

 private:
  Status then_sync(const Status& status) {
    return status.ok() ? status_of([&] { directory_.sync_names(); }) : status;
  }

  PosixFile directory_;
};

leveldb::ReadOptions scan_options() {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = false;
  return options;
}

class LevelCursor : public Cursor {
 public:
  LevelCursor(leveldb::DB& database, std::string path)
      : path_(std::move(path)), iterator_(database.NewIterator(scan_options())) {}

  std::optional<Record> next() override {
    if (!std::exchange(started_, true)) {
      iterator_->SeekToFirst();
    } else if (iterator_->Valid()) {
      iterator_->Next();
    }
    // An iterator steps over a damaged block and stays valid.
    require(iterator_->status(), path_);
    if (!iterator_->Valid()) return std::nullopt;
    return Record{view(iterator_->key()), view(iterator_->value())};
  }

 private:
  std::string path_;
  std::unique_ptr<leveldb::Iterator> iterator_;
  bool started_ = false;
};

class LevelDatabase : public Database {
 public:
  LevelDatabase(std::string path, Open mode) : path_(std::move(path)), env_(path_) {
    leveldb::Options options;
    options.env = &env_;
    options.info_log = &silence_;
    options.create_if_missing = mode == Open::or_create;
    options.paranoid_checks = true;
    options.max_open_files = max_open_files;
    options.block_size = table_block_bytes;
    // Each record is rewritten several times, and the whole is no larger than the tree in memory.
    options.compression = leveldb::kNoCompression;
    Status status = open(options);
    if (status.IsCorruption()) {
      // Paranoid checks also refuse a batch that a power loss tore. A lenient open drops whole
      // batches and nothing else; whether one that mattered went is for the caller to verify.
      leveldb::Options lenient = options;
      lenient.paranoid_checks = false;
      if (open(lenient).ok()) status = open(options);
    }
    require(status, path_);
  }

  void write(std::span<const datatree::RecordChange> changes) override {
    leveldb::WriteBatch batch;
    for (const auto& [key, value] : changes) {
      if (value) {
        batch.Put(slice(key), slice(*value));
      } else {
        batch.Delete(slice(key));
      }
    }
    leveldb::WriteOptions options;
    options.sync = true;
    require(database_->Write(options, &batch), path_);
  }

  std::unique_ptr<Cursor> scan() override {
    return std::make_unique<LevelCursor>(*database_, path_);
  }

  void reclaim(std::span<const std::string_view> keys) override {
    // A compaction frees nothing until it is done, so each is kept to a short range.
    for (auto first = keys.begin(); first != keys.end();) {
      const auto end = std::partition_point(first + 1, keys.end(), [&](std::string_view key) {
        const leveldb::Range range(slice(*first), slice(key));
        std::uint64_t bytes = 0;
        database_->GetApproximateSizes(&range, 1, &bytes);
        return bytes < bytes_per_reclaim;
      });
      const leveldb::Range range(slice(*first), slice(end[-1]));
      database_->CompactRange(&range.start, &range.limit);
      first = end;
    }
  }

 private:
  Status open(const leveldb::Options& options) {
    database_.reset();
    leveldb::DB* opened = nullptr;
    const Status status = leveldb::DB::Open(options, path_, &opened);
    database_.reset(opened);
    return status;
  }

  std::string path_;
  DurableEnv env_;
  Silence silence_;
  std::unique_ptr<leveldb::DB> database_;
};

}  // namespace

std::unique_ptr<Database> open_level_database(const std::string& path, Open mode) {
  return std::make_unique<LevelDatabase>(path, mode);
}

}  // namespace zabd::snapshot
