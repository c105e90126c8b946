#pragma once

// A checkpoint is a database of the tree's records, and under the empty key a label that says
// which cut they are. A snapshot is the same records in key order, as encoded RecordChanges.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <boost/describe/class.hpp>

#include "common/ids.hpp"
#include "datatree/data_tree.hpp"
#include "snapshot/disk.hpp"
#include "snapshot/storage.hpp"

namespace zabd::snapshot {

/// A database without one is the empty state, which these defaults describe.
struct Label {
  Zxid zxid;
  std::string ledger;
  datatree::Digest digest{};
};
BOOST_DESCRIBE_STRUCT(Label, (), (zxid, ledger, digest))

/// Checks records against the label among them. Throws codec::DecodeError if they differ.
class Audit {
 public:
  void add(Record record);
  [[nodiscard]] const Label& label() const { return label_; }
  void verify() const;

 private:
  Label label_;
  std::uint64_t digest_ = 0;
};

/// One of a snapshot's changes. Throws codec::DecodeError if it is a deletion.
[[nodiscard]] Record as_record(const datatree::RecordChange& change);

/// Turns a checkpoint's records back into the state. Throws codec::DecodeError if they are none.
class StateBuilder {
 public:
  void add(Record record);
  [[nodiscard]] LoadedState finish();

 private:
  Audit audit_;
  datatree::TreeLoader loader_;
};

/// One generation's database.
class CheckpointStore {
 public:
  CheckpointStore(Disk& disk, const std::string& name, Open mode);

  [[nodiscard]] LoadedState load();
  void write(const Checkpoint& checkpoint);
  void write_records(std::string_view records);
  /// Frees the space of what a written checkpoint has deleted.
  void reclaim(const Checkpoint& checkpoint);
  /// May be called during a write.
  [[nodiscard]] std::unique_ptr<SnapshotReader> read_snapshot();
  /// Stores a chunk of a snapshot, and shows its records to `builder`.
  void receive(std::string_view chunk, StateBuilder& builder);

 private:
  std::string path_;
  std::unique_ptr<Database> database_;
};

}  // namespace zabd::snapshot
