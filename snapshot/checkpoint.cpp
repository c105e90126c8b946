#include "snapshot/checkpoint.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "common/codec.hpp"

namespace zabd::snapshot {
namespace {

using datatree::RecordChange;

constexpr std::string_view label_key = "";

std::vector<RecordChange> decode_changes(std::string_view bytes) {
  std::vector<RecordChange> changes;
  for (codec::Reader reader(bytes); !reader.at_end();) reader.read_into(changes.emplace_back());
  return changes;
}

/// Runs `read`, for which records that make no sense are damage to the database at `path`.
template <class Read>
auto reading(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const codec::DecodeError& error) {
    throw StorageError::damaged(path, fmt::format("the checkpoint is damaged: {}", error.what()));
  }
}

class CheckpointReader : public SnapshotReader {
 public:
  CheckpointReader(std::unique_ptr<Cursor> cursor, std::string path)
      : path_(std::move(path)), cursor_(std::move(cursor)) {
    advance();
  }

  [[nodiscard]] Zxid zxid() const override { return audit_.label().zxid; }

  [[nodiscard]] Chunk next(std::size_t bytes) override {
    return reading(path_, [&] {
      Chunk chunk;
      while (record_ && (chunk.bytes.empty() || chunk.bytes.size() < bytes)) {
        codec::encode(chunk.bytes, RecordChange{record_->key, record_->value});
        advance();
      }
      chunk.last = !record_;
      if (chunk.last) audit_.verify();
      return chunk;
    });
  }

 private:
  void advance() {
    record_ = cursor_->next();
    if (record_) audit_.add(*record_);
  }

  std::string path_;
  std::unique_ptr<Cursor> cursor_;
  /// Audited but not yet sent.
  std::optional<Record> record_;
  Audit audit_;
};

}  // namespace

void Audit::add(Record record) {
  if (record.key == label_key) {
    label_ = codec::decode<Label>(record.value);
  } else {
    digest_ += datatree::record_hash(record.key, record.value);
  }
}

void Audit::verify() const {
  if (digest_ != number(label_.digest)) {
    throw codec::DecodeError("its records do not match their digest");
  }
}

Record as_record(const RecordChange& change) {
  if (!change.value) throw codec::DecodeError("a record has no value");
  return {change.key, *change.value};
}

void StateBuilder::add(Record record) {
  audit_.add(record);
  if (record.key != label_key) loader_.add(record.key, record.value);
}

LoadedState StateBuilder::finish() {
  audit_.verify();
  return {audit_.label().zxid, audit_.label().ledger, loader_.finish()};
}

CheckpointStore::CheckpointStore(Disk& disk, const std::string& name, Open mode)
    : path_(disk.path_of(name)), database_(disk.open_database(name, mode)) {}

LoadedState CheckpointStore::load() {
  return reading(path_, [&] {
    StateBuilder builder;
    const std::unique_ptr<Cursor> cursor = database_->scan();
    while (const std::optional<Record> record = cursor->next()) builder.add(*record);
    return builder.finish();
  });
}

void CheckpointStore::write(const Checkpoint& checkpoint) {
  const std::string label =
      codec::encode(Label{checkpoint.zxid, checkpoint.ledger, checkpoint.changes.digest});
  std::vector<RecordChange> changes = decode_changes(checkpoint.changes.records);
  changes.push_back({label_key, label});
  database_->write(changes);
}

void CheckpointStore::write_records(std::string_view records) {
  database_->write(decode_changes(records));
}

void CheckpointStore::reclaim(const Checkpoint& checkpoint) {
  std::vector<std::string_view> deleted;
  for (const auto& [key, value] : decode_changes(checkpoint.changes.records)) {
    if (!value) deleted.push_back(key);
  }
  std::ranges::sort(deleted);
  database_->reclaim(deleted);
}

std::unique_ptr<SnapshotReader> CheckpointStore::read_snapshot() {
  return reading(path_,
                 [&] { return std::make_unique<CheckpointReader>(database_->scan(), path_); });
}

void CheckpointStore::receive(std::string_view chunk, StateBuilder& builder) {
  const std::vector<RecordChange> changes = decode_changes(chunk);
  for (const RecordChange& change : changes) builder.add(as_record(change));
  database_->write(changes);
}

}  // namespace zabd::snapshot
