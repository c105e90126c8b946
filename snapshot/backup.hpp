#pragma once

// A backup is a header, the chunks of a SnapshotReader in frames, and an empty frame. Each checksum
// is seeded with the one before it, so a frame is valid only in its own place in its own file.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/ids.hpp"
#include "common/time.hpp"
#include "datatree/data_tree.hpp"
#include "snapshot/checkpoint.hpp"

namespace zabd::snapshot {

inline constexpr std::uint32_t backup_format = 1;

struct BackupHeader {
  Zxid zxid;
  WallTime taken;
};

/// Each call appends to `out`.
class BackupEncoder {
 public:
  BackupEncoder(std::string& out, const BackupHeader& header);
  /// Takes a SnapshotReader's chunks in order. The last one ends the backup.
  void add(std::string& out, std::string_view chunk, bool last);

 private:
  void add_frame(std::string& out, std::string_view payload);

  std::uint64_t checksum_ = 0;
};

/// The bytes are no backup that this release can use. The message names the cause, but no file.
class BackupError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A backup that has been read to its end and verified.
struct Backup {
  BackupHeader header;
  std::uint64_t bytes = 0;
  Label label;
  /// Null unless it was read to Depth::tree.
  std::unique_ptr<datatree::DataTree> tree;
};

/// Takes a backup in pieces of any size. It buffers only bytes that it was given, and of those one
/// frame at most. Throws BackupError, after which it must not be used.
class BackupParser {
 public:
  enum class Depth : std::uint8_t {
    /// Every checksum and the records' digest, in bounded memory.
    records,
    /// Also that the records form a tree, which it builds.
    tree,
  };
  /// Sees each chunk once its frame has been verified. The whole may yet be refused.
  using ChunkHandler = std::function<void(std::string_view chunk)>;

  explicit BackupParser(Depth depth, ChunkHandler on_chunk = {});

  void feed(std::string_view bytes);
  /// Call when the input has ended.
  [[nodiscard]] Backup finish();

 private:
  enum class Piece : std::uint8_t { header, frame_head, frame_body, nothing };

  void take(std::string_view piece);
  void take_header(std::string_view piece);
  void take_frame_head(std::string_view piece);
  void take_frame_body(std::string_view piece);
  void take_records(std::string_view chunk);
  void expect(Piece piece, std::size_t bytes);
  [[nodiscard]] BackupError damage(std::string_view problem) const;

  ChunkHandler on_chunk_;
  Piece expected_ = Piece::header;
  std::size_t expected_bytes_;
  /// The start of the expected piece, if it came apart from its end.
  std::string partial_;
  /// Where the expected piece begins.
  std::uint64_t offset_ = 0;
  std::uint64_t checksum_ = 0;
  BackupHeader header_;
  Audit audit_;
  std::optional<datatree::TreeLoader> loader_;
};

}  // namespace zabd::snapshot
