#pragma once

#include <span>
#include <string>

#include "common/ids.hpp"
#include "common/time.hpp"
#include "snapshot/import/input.hpp"
#include "snapshot/import/source_tree.hpp"
#include "snapshot/seedbed.hpp"

namespace zabd::importer {

/// What every member of the new ensemble starts from.
struct Seed {
  SourceTree::Nodes nodes;
  Zxid zxid;
  /// For Storage::store_promises.
  std::string promises;
  /// A TTL node is left with what remains of its time at this moment.
  WallTime now;
};

/// Makes each a new data directory. The first is read back as its member will read it, and the
/// others' checkpoints are compared with its. The seed's nodes are freed as zabd's are made.
/// Throws std::runtime_error, also for nodes that zabd cannot hold.
void plant(Seed seed, std::span<const snapshot::Destination> destinations,
           const Progress& progress);

}  // namespace zabd::importer
