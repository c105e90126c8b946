#include "snapshot/import/seeding.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "common/check.hpp"
#include "datatree/path.hpp"
#include "datatree/tree_builder.hpp"

namespace zabd::importer {
namespace {

constexpr std::size_t misfits_shown = 20;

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

datatree::Digest write_directories(Seed& seed, std::span<const Destination> destinations,
                                   const Progress& progress) {
  std::deque<Seedbed> directories;
  for (const Destination& destination : destinations) directories.emplace_back(destination);

  datatree::TreeBuilder builder;
  const auto total = static_cast<double>(std::max<std::size_t>(seed.nodes.size(), 1));
  const auto write_part = [&] {
    progress("Writing the data directories", 1 - static_cast<double>(seed.nodes.size()) / total);
    const snapshot::Checkpoint part{.zxid = seed.zxid, .changes = builder.tree().take_changes()};
    for (Seedbed& directory : directories) directory.add(part);
    return part.changes.digest;
  };

  Misfits misfits;
  for (auto at = seed.nodes.begin(); at != seed.nodes.end(); at = seed.nodes.erase(at)) {
    const auto& [path, node] = *at;
    if (const auto error = builder.add(translate(path, node, seed.now))) misfits.add(path, *error);
    if (builder.tree().changed_bytes() >= Seedbed::part_bytes) write_part();
  }
  misfits.require_none();
  const datatree::Digest digest = write_part();
  for (Seedbed& directory : directories) directory.finish(seed.promises);
  return digest;
}

}  // namespace

void plant(Seed seed, std::span<const Destination> destinations, const Progress& progress) {
  const datatree::Digest digest = write_directories(seed, destinations, progress);
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    progress("Reading them back",
             static_cast<double>(i) / static_cast<double>(destinations.size()));
    Seedbed directory(destinations[i]);
    const snapshot::LoadedState& state = directory.recovered().state;
    check(state.zxid == seed.zxid && state.tree->digest() == digest,
          "an imported directory holds the tree that was written to it");
  }
}

}  // namespace zabd::importer
