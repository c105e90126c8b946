#include "snapshot/import/seeding.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "common/check.hpp"
#include "datatree/path.hpp"
#include "datatree/tree_builder.hpp"
#include "snapshot/import/checkpoint_copy.hpp"
#include "snapshot/metadata.hpp"

namespace zabd::importer {
namespace {

constexpr std::size_t misfits_shown = 20;
constexpr std::string_view writing_activity = "Writing the data directories";
/// So few new nodes are still in the processor's cache when they are made into records.
constexpr std::size_t cached_bytes = std::size_t{64} << 10U;

datatree::TreeBuilder::Node translate(std::string_view path, const SourceNode& source,
                                      WallTime now) {
  datatree::TreeBuilder::Node node{
      .view = {.path = path,
               .data = source.data ? std::string_view(*source.data) : "",
               .stat = {source.czxid, source.mzxid, source.pzxid, source.ctime, source.mtime},
               .acl = source.acl,
               .null_data = !source.data},
      .children_created = static_cast<std::uint32_t>(source.children_created)};
  node.view.stat.version = source.version;
  node.view.stat.aversion = source.aversion;
  node.container = source.owner.is_container();
  node.ttl = source.owner.ttl();
  if (node.ttl) node.ttl_left = *node.ttl - (now - std::clamp(source.mtime, now - *node.ttl, now));
  return node;
}

/// The nodes that zabd's tree refused, but not those that failed only for lying below them.
class Misfits {
 public:
  void add(std::string_view path, const datatree::Error& error) {
    const auto explains = [&](const std::string& top) { return datatree::is_within(path, top); };
    if (paths_.size() == misfits_shown || std::ranges::any_of(paths_, explains)) return;
    paths_.emplace_back(path);
    lines_ += fmt::format("\n  {}: {}", datatree::printable(path), error.message);
  }

  void require_none() const {
    if (paths_.empty()) return;
    throw std::runtime_error(
        fmt::format("zabd cannot hold these nodes{}; change or delete them in ZooKeeper:{}",
                    paths_.size() == misfits_shown ? ", and perhaps more" : "", lines_));
  }

 private:
  std::vector<std::string> paths_;
  std::string lines_;
};

datatree::Digest write_tree(Seed& seed, const snapshot::Destination& destination,
                            const Progress& progress) {
  snapshot::Seedbed directory(destination);
  datatree::TreeBuilder builder;
  const auto total = static_cast<double>(seed.nodes.size());
  Misfits misfits;
  progress(writing_activity, 0);
  for (auto at = seed.nodes.begin(); at != seed.nodes.end(); at = seed.nodes.erase(at)) {
    const auto& [path, node] = *at;
    if (const auto error = builder.add(translate(path, node, seed.now))) misfits.add(path, *error);
    if (builder.changed_bytes() < cached_bytes) continue;
    directory.add(builder.take_changes().records);
    progress(writing_activity, 1 - static_cast<double>(seed.nodes.size()) / total);
  }
  misfits.require_none();
  const snapshot::Checkpoint rest{.zxid = seed.zxid, .changes = builder.take_changes()};
  directory.finish(rest, seed.promises);
  return rest.changes.digest;
}

void read_back(const snapshot::Destination& destination, Zxid zxid, datatree::Digest digest) {
  snapshot::Seedbed directory(destination);
  const snapshot::LoadedState& state = directory.recovered().state;
  check(state.zxid == zxid && state.tree->digest() == digest,
        "an imported directory holds the tree that was written to it");
}

/// What a directory with a copied checkpoint holds besides.
void read_metadata_back(const snapshot::Destination& destination, Zxid zxid) {
  snapshot::PosixDisk disk(destination.directory);
  const snapshot::MetadataFile metadata(
      disk, {.seat = {destination.member}, .protocol = destination.protocol});
  check(metadata.get().log.start == zxid, "an imported directory's log begins at its checkpoint");
}

/// Works on each destination at once. Every thread has ended by the time that this has.
class InParallel {
 public:
  InParallel(std::span<const snapshot::Destination> destinations,
             const std::function<void(const snapshot::Destination&)>& work) {
    for (const snapshot::Destination& destination : destinations) {
      tasks_.push_back(std::async(std::launch::async, work, destination));
    }
  }

  /// Throws what any of them did.
  void finish() {
    for (std::future<void>& task : tasks_) task.get();
  }

 private:
  std::vector<std::future<void>> tasks_;
};

}  // namespace

// The checkpoint is the same for every member, so it is made and loaded only for the first.
void plant(Seed seed, std::span<const snapshot::Destination> destinations,
           const Progress& progress) {
  const snapshot::Destination& first = destinations.front();
  const datatree::Digest digest = write_tree(seed, first, progress);
  InParallel(destinations.subspan(1), [&](const snapshot::Destination& other) {
    // With a digest that no records match, it is refused until it has the copy.
    snapshot::Seedbed(other).finish({.zxid = seed.zxid, .changes = {.digest = digest}},
                                    seed.promises);
    copy_checkpoint(first.directory, other.directory);
  }).finish();

  progress("Reading them back", 0);
  InParallel flushing(destinations.subspan(1), [&](const snapshot::Destination& other) {
    flush_checkpoint(other.directory);
    read_metadata_back(other, seed.zxid);
  });
  read_back(first, seed.zxid, digest);
  flushing.finish();
  progress("Reading them back", 1);
}

}  // namespace zabd::importer
