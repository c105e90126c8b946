// The two ways in which a whole tree arrives. Each piece is a record, and its tag the length of
// its key. The label, with the right digest, is added here.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "common/check.hpp"
#include "common/codec.hpp"
#include "snapshot/backup.hpp"
#include "snapshot/checkpoint.hpp"
#include "snapshot/storage.hpp"
#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/sample_history.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/twin_trees.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/simulated_disk.hpp"

namespace zabd::fuzz {
namespace {

using snapshot::BackupParser;

constexpr Zxid checkpoint_zxid{Epoch{1}, 100};
/// For backups only. The first is a frame's payload, and the second the whole file.
constexpr std::uint8_t raw_chunk = 0xFE;
constexpr std::uint8_t raw_file = 0xFF;

/// A tree that once had billions of nodes rightly takes a bit of memory for each, at any later
/// size. That would hide the allocations that are faults.
bool is_far_slot(std::string_view key) {
  return key.size() == 5 && key.front() == 'n' && key[1] != '\0';
}

Records records_in(std::string_view input) {
  Records records;
  for (const auto [key_size, bytes] : split_pieces(input)) {
    const std::string_view key = bytes.substr(0, key_size);
    if (key.empty() || key_size >= raw_chunk || is_far_slot(key)) continue;
    records.emplace(key, bytes.substr(key.size()));
  }
  return records;
}

/// One for each record, as a SnapshotReader gives them when asked for few bytes.
Inputs chunks_of(const Records& records) {
  const std::string label = codec::encode(snapshot::Label{checkpoint_zxid, "", digest_of(records)});
  Inputs chunks{codec::encode(datatree::RecordChange{"", label})};
  for (const auto& [key, value] : records) {
    chunks.push_back(codec::encode(datatree::RecordChange{key, value}));
  }
  return chunks;
}

/// As a follower takes a snapshot from its leader.
bool install(snapshot::Disk& disk, const snapshot::Owner& owner, const Inputs& chunks) {
  snapshot::Recovered nothing;
  snapshot::Storage storage(disk, {}, owner, nothing);
  try {
    storage.begin_snapshot();
    for (const std::string& chunk : chunks) storage.add_snapshot_chunk(chunk);
    return storage.install_snapshot().zxid == checkpoint_zxid;
  } catch (const snapshot::StorageError&) {
    return false;
  }
}

std::string backup_in(std::string_view input) {
  Inputs chunks = chunks_of(records_in(input));
  for (const auto [tag, bytes] : split_pieces(input)) {
    if (tag == raw_file) return std::string(bytes);
    if (tag == raw_chunk) chunks.emplace_back(bytes);
  }
  std::string file;
  snapshot::BackupEncoder encoder(file, {checkpoint_zxid});
  for (const std::string& chunk : chunks) encoder.add(file, chunk, &chunk == &chunks.back());
  return file;
}

/// Empty if it is refused.
std::optional<snapshot::Backup> parse_backup(std::string_view file, std::size_t step,
                                             BackupParser parser) {
  try {
    for (std::size_t at = 0; at < file.size(); at += step) parser.feed(file.substr(at, step));
    return parser.finish();
  } catch (const snapshot::BackupError&) {
    return std::nullopt;
  }
}

Records records_among(const Inputs& chunks) {
  Records records;
  for (const std::string& chunk : chunks) {
    for (codec::Reader reader(chunk); !reader.at_end();) {
      const auto [key, value] = reader.read<datatree::RecordChange>();
      if (!key.empty()) records.emplace(key, value.value());
    }
  }
  return records;
}

}  // namespace

bool fuzz_checkpoint(std::string_view input) {
  Records records = records_in(input);
  testing::SimulatedDisk disk(0);
  const snapshot::Owner owner{MemberId{1}, "zab"};
  const bool installed = install(disk, owner, chunks_of(records));

  snapshot::Recovered recovered;
  const snapshot::Storage storage(disk, {}, owner, recovered);
  check(recovered.state.zxid == (installed ? checkpoint_zxid : Zxid{}),
        "a snapshot is installed whole or not at all");
  if (!installed) return false;

  TwinTrees trees(std::move(recovered.state.tree), std::move(records));
  trees.audit();
  const Story& story = sample_stories()[input.size() % sample_stories().size()];
  for (const std::string& request : story) trees.apply(request);
  trees.wind_down();
  return true;
}

bool fuzz_backup(std::string_view input) {
  using enum BackupParser::Depth;
  std::string file = backup_in(input);
  const std::size_t step = 1 + input.size() % 64;
  Inputs chunks;
  const auto keep_chunk = [&](std::string_view chunk) { chunks.emplace_back(chunk); };
  const bool sealed = parse_backup(file, step, BackupParser(records, keep_chunk)).has_value();
  std::optional<snapshot::Backup> backup = parse_backup(file, file.size(), BackupParser(tree));
  if (!backup) return false;
  check(sealed && backup->bytes == file.size(), "a backup reads alike in pieces of any size");
  TwinTrees(std::move(backup->tree), records_among(chunks)).wind_down();

  const std::size_t place = number(backup->label.digest) % file.size();
  check(!parse_backup(file.substr(0, place), step, BackupParser(records)),
        "a backup that is cut short is refused");
  file[place] ^= 1;
  check(!parse_backup(file, step, BackupParser(records)), "a backup that is altered is refused");
  return true;
}

Inputs checkpoint_seeds() {
  Inputs seeds;
  for (const Story& story : sample_stories()) {
    TwinTrees trees;
    for (const std::string& request : story) {
      trees.apply(request);
      trees.save();
      std::string& seed = seeds.emplace_back();
      for (const auto& [key, value] : trees.records()) {
        seed += make_piece(static_cast<std::uint8_t>(key.size()), key + value);
      }
    }
  }
  return seeds;
}

Inputs backup_seeds() {
  Inputs seeds = checkpoint_seeds();
  seeds.push_back(seeds.front() + make_piece(raw_chunk));
  seeds.push_back(make_piece(raw_file, testing::read_file(ZABD_FIXTURES "/format-1.backup")));
  return seeds;
}

}  // namespace zabd::fuzz
