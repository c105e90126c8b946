#include "snapshot/metadata.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <xxhash.h>

#include "common/check.hpp"
#include "common/codec.hpp"

namespace zabd::snapshot {
namespace {

constexpr std::uint32_t format_version = 1;
constexpr std::size_t block_bytes = 4096;
constexpr std::size_t slots = 2;
constexpr std::size_t blocks = 2 * slots;

/// The start of a block, in every format. The content begins with the format's version.
struct Envelope {
  std::uint64_t checksum = 0;
  std::string_view content;
};
BOOST_DESCRIBE_STRUCT(Envelope, (), (checksum, content))

struct Content {
  std::uint32_t version = format_version;
  std::uint64_t revision = 0;
  Metadata metadata;
};
BOOST_DESCRIBE_STRUCT(Content, (), (version, revision, metadata))

std::uint64_t block_checksum(std::string_view content) {
  return XXH3_64bits(content.data(), content.size());
}

/// Empty if the block is torn, damaged or unused.
std::optional<Content> parse_block(std::string_view block, const Disk& disk) {
  try {
    const auto envelope = codec::Reader(block).read<Envelope>();
    if (envelope.checksum != block_checksum(envelope.content)) return std::nullopt;
    const auto version = codec::Reader(envelope.content).read<std::uint32_t>();
    if (version != format_version) {
      throw StorageError(disk.path_of(metadata_name),
                         fmt::format("has format {}, but this zabd reads only format {}; run the "
                                     "newer zabd that wrote it",
                                     version, format_version));
    }
    return codec::decode<Content>(envelope.content);
  } catch (const codec::DecodeError&) {
    return std::nullopt;
  }
}

bool holds_data(const std::string& name) {
  return segment_id(name) || generation_of(name);
}

void require_unused(const Disk& disk, const std::vector<std::string>& names) {
  if (std::ranges::any_of(names, holds_data)) {
    throw StorageError::damaged(disk.path_of(metadata_name), "is missing");
  }
  if (const auto other = std::ranges::find_if_not(names, is_furniture); other != names.end()) {
    throw StorageError(disk.path_of(""),
                       fmt::format("is neither empty nor a zabd data directory (it holds \"{}\"); "
                                   "set data_dir to a new or empty directory",
                                   *other));
  }
}

}  // namespace

MetadataFile::MetadataFile(Disk& disk, const Metadata& fresh) : disk_(disk) {
  const std::vector<std::string> names = disk.list();
  if (std::ranges::count(names, metadata_name) == 0) require_unused(disk, names);
  file_ = disk.open_file(metadata_name, Open::or_create);
  if (load()) {
    require_owner(fresh);
  } else if (std::ranges::any_of(names, holds_data)) {
    throw StorageError::damaged(disk.path_of(metadata_name), "is damaged");
  } else {
    revision_ = 0;
    metadata_ = fresh;
    file_->write(0, std::string(blocks * block_bytes, '\0'));
  }
  // What was read may be in the page cache alone, or in only one of its two blocks.
  store();
  disk.sync_directory();
}

bool MetadataFile::load() {
  std::size_t intact = 0;
  for (std::size_t index = 0; index < blocks; ++index) {
    std::string block(block_bytes, '\0');
    block.resize(file_->read(index * block_bytes, block));
    std::optional<Content> content = parse_block(block, disk_);
    if (!content) continue;
    ++intact;
    if (content->revision >= revision_) {
      revision_ = content->revision;
      metadata_ = std::move(content->metadata);
    }
  }
  // A crash spares both blocks of the slot that was not being written.
  return intact >= 2;
}

void MetadataFile::require_owner(const Metadata& expected) const {
  if (metadata_.seat.member != expected.seat.member) {
    throw StorageError(disk_.path_of(""),
                       fmt::format("is the data directory of member {}, but this is member {}",
                                   number(metadata_.seat.member), number(expected.seat.member)));
  }
  if (metadata_.protocol != expected.protocol) {
    throw StorageError(disk_.path_of(""),
                       fmt::format("was made for protocol {}, but this member is set to {}",
                                   metadata_.protocol, expected.protocol));
  }
}

void MetadataFile::store() {
  const std::string content = codec::encode(Content{.revision = revision_, .metadata = metadata_});
  const std::string block = codec::encode(Envelope{block_checksum(content), content});
  check(block.size() <= block_bytes, "the promises fit in a block");
  for (std::size_t index = revision_ % slots; index < blocks; index += slots) {
    file_->write(index * block_bytes, block);
  }
  file_->sync();
}

}  // namespace zabd::snapshot
