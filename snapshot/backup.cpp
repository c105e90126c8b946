#include "snapshot/backup.hpp"

#include <array>
#include <utility>

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>
#include <xxhash.h>

#include "common/check.hpp"
#include "common/codec.hpp"

namespace zabd::snapshot {
namespace {

constexpr std::string_view backup_magic = "ZABDBKUP";
constexpr std::size_t backup_checksum_bytes = 8;
/// The same in every format, so that a newer one can be told from damage.
constexpr std::size_t backup_header_bytes = 36;
constexpr std::size_t backup_frame_head_bytes = 12;
/// Several times a chunk that ends in the largest record, a transaction's remembered outcome.
constexpr std::size_t longest_backup_frame = std::size_t{64} << 20U;

template <class Number>
void put_little(std::string& out, Number value) {
  std::array<unsigned char, sizeof(Number)> bytes{};
  boost::endian::endian_store<Number, sizeof(Number), boost::endian::order::little>(bytes.data(),
                                                                                    value);
  out.append(bytes.begin(), bytes.end());
}

template <class Number>
Number take_little(std::string_view& bytes) {
  const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
  bytes.remove_prefix(sizeof(Number));
  return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::little>(start);
}

/// Appends `content` and its checksum, which becomes the seed of the next.
void put_sealed(std::string& out, std::string_view content, std::uint64_t& checksum) {
  checksum = XXH3_64bits_withSeed(content.data(), content.size(), checksum);
  out.append(content);
  put_little(out, checksum);
}

/// The reverse of put_sealed. Empty if the checksum is wrong.
std::optional<std::string_view> unseal(std::string_view piece, std::uint64_t& checksum) {
  const std::string_view content = piece.substr(0, piece.size() - backup_checksum_bytes);
  piece.remove_prefix(content.size());
  checksum = XXH3_64bits_withSeed(content.data(), content.size(), checksum);
  if (take_little<std::uint64_t>(piece) != checksum) return std::nullopt;
  return content;
}

void require_magic(std::string_view start) {
  if (backup_magic.starts_with(start.substr(0, backup_magic.size()))) return;
  throw BackupError(fmt::format("not a zabd backup: it does not begin with {}", backup_magic));
}

BackupError senseless_records(const codec::DecodeError& error) {
  return BackupError{fmt::format("the backup's records are unusable: {}", error.what())};
}

}  // namespace

BackupEncoder::BackupEncoder(std::string& out, const BackupHeader& header) {
  std::string fields(backup_magic);
  put_little(fields, backup_format);
  put_little(fields, header.zxid.packed());
  put_little<std::int64_t>(fields, header.taken.time_since_epoch().count());
  put_sealed(out, fields, checksum_);
}

void BackupEncoder::add(std::string& out, std::string_view chunk, bool last) {
  check(chunk.size() <= longest_backup_frame, "a snapshot's chunk fits in a frame");
  if (!chunk.empty()) add_frame(out, chunk);
  if (last) add_frame(out, "");
}

void BackupEncoder::add_frame(std::string& out, std::string_view payload) {
  std::string length;
  put_little(length, static_cast<std::uint32_t>(payload.size()));
  put_sealed(out, length, checksum_);
  if (!payload.empty()) put_sealed(out, payload, checksum_);
}

BackupParser::BackupParser(Depth depth, ChunkHandler on_chunk)
    : on_chunk_(std::move(on_chunk)), expected_bytes_(backup_header_bytes) {
  if (depth == Depth::tree) loader_.emplace();
}

void BackupParser::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (expected_ == Piece::nothing) throw damage("more bytes follow its end mark");
    const std::string_view part = bytes.substr(0, expected_bytes_ - partial_.size());
    bytes.remove_prefix(part.size());
    if (part.size() == expected_bytes_) {
      take(part);
    } else if (partial_.append(part).size() == expected_bytes_) {
      take(partial_);
      partial_.clear();
    }
  }
}

Backup BackupParser::finish() {
  if (expected_ == Piece::header) require_magic(partial_);
  if (expected_ != Piece::nothing) {
    throw BackupError(
        fmt::format("the backup is cut short: it ends after {} bytes", offset_ + partial_.size()));
  }
  try {
    audit_.verify();
    if (audit_.label().zxid != header_.zxid) {
      throw codec::DecodeError("they are not of the header's zxid");
    }
    return {header_, offset_, audit_.label(), loader_ ? loader_->finish() : nullptr};
  } catch (const codec::DecodeError& error) {
    throw senseless_records(error);
  }
}

void BackupParser::take(std::string_view piece) {
  if (expected_ == Piece::header) {
    take_header(piece);
  } else if (expected_ == Piece::frame_head) {
    take_frame_head(piece);
  } else {
    take_frame_body(piece);
  }
}

void BackupParser::take_header(std::string_view piece) {
  require_magic(piece);
  std::optional<std::string_view> fields = unseal(piece, checksum_);
  if (!fields) throw damage("its header does not match its checksum");
  fields->remove_prefix(backup_magic.size());
  if (const auto format = take_little<std::uint32_t>(*fields); format != backup_format) {
    throw BackupError(
        fmt::format("the backup has format {}, but this zabctl reads only format {}; use the "
                    "newer release that wrote it",
                    format, backup_format));
  }
  header_.zxid = Zxid::unpack(take_little<std::uint64_t>(*fields));
  header_.taken = WallTime(Duration(take_little<std::int64_t>(*fields)));
  expect(Piece::frame_head, backup_frame_head_bytes);
}

void BackupParser::take_frame_head(std::string_view piece) {
  std::optional<std::string_view> field = unseal(piece, checksum_);
  if (!field) throw damage("a frame is altered, missing or out of order");
  const std::size_t length = take_little<std::uint32_t>(*field);
  if (length > longest_backup_frame) {
    throw damage(fmt::format("a frame claims {} bytes, more than any can hold", length));
  }
  expect(length == 0 ? Piece::nothing : Piece::frame_body, length + backup_checksum_bytes);
}

void BackupParser::take_frame_body(std::string_view piece) {
  const std::optional<std::string_view> chunk = unseal(piece, checksum_);
  if (!chunk) throw damage("a frame does not match its checksum");
  try {
    take_records(*chunk);
  } catch (const codec::DecodeError& error) {
    throw senseless_records(error);
  }
  if (on_chunk_) on_chunk_(*chunk);
  expect(Piece::frame_head, backup_frame_head_bytes);
}

void BackupParser::take_records(std::string_view chunk) {
  for (codec::Reader reader(chunk); !reader.at_end();) {
    const Record record = as_record(reader.read<datatree::RecordChange>());
    audit_.add(record);
    if (loader_ && !record.key.empty()) loader_->add(record.key, record.value);
  }
}

void BackupParser::expect(Piece piece, std::size_t bytes) {
  offset_ += std::exchange(expected_bytes_, bytes);
  expected_ = piece;
}

BackupError BackupParser::damage(std::string_view problem) const {
  return BackupError{fmt::format("the backup is damaged at byte {}: {}", offset_, problem)};
}

}  // namespace zabd::snapshot
