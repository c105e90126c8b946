#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/ids.hpp"
#include "common/time.hpp"
#include "datatree/effects.hpp"
#include "datatree/footprint.hpp"
#include "datatree/outcome.hpp"
#include "datatree/records.hpp"
#include "datatree/request.hpp"
#include "datatree/scan.hpp"

namespace zabd::datatree {

/// Copying this many bytes costs about as much as touching one node; see DataTree::work_done.
inline constexpr std::size_t bytes_per_work = 1'024;

/// What the leader adds to a request.
struct Stamp {
  /// Rises with every request.
  Zxid zxid;
  /// For ctime and mtime. The tree never lets it run backwards.
  WallTime time;
  /// No more than the real time since the request before. Expiry goes by the sum of these.
  Duration elapsed{};
};

/// The replicated state machine. Its state depends on the applied requests and on nothing else.
/// Not thread-safe.
class DataTree {
 public:
  /// Only the root and the system nodes.
  DataTree();
  DataTree(const DataTree&) = delete;
  DataTree& operator=(const DataTree&) = delete;
  ~DataTree();

  /// Runs one encoded request, all or nothing. No bytes can make it fail other than by an error
  /// in the outcome, which stays valid until the next call. Even a failure lets `elapsed` pass.
  const Outcome& apply(std::string_view request, const Stamp& stamp);

  /// Of the last apply, and valid as long as its outcome.
  [[nodiscard]] const Effects& effects() const;

  /// The view's path is `path` itself.
  [[nodiscard]] std::optional<NodeView> find(std::string_view path) const;
  /// Lists what is under `path` as of now, from `from` on; see Get. Null if there is no such node.
  /// It leaves out what `caller` may not read: everything if that is `path` itself, and in a
  /// subtree each such node with all below it. The scan keeps its own copy of `caller`.
  [[nodiscard]] std::unique_ptr<Scan> scan(std::string_view path, Listing listing,
                                           std::string_view from, const Caller& caller = {}) const;
  /// Breaks every open scan, after which any thread may destroy the tree.
  void break_scans();

  /// A session that has been ended is not found, even while its nodes are still being removed.
  [[nodiscard]] std::optional<SessionInfo> find_session(SessionId id) const;
  /// Its secret must match too.
  [[nodiscard]] std::optional<SessionInfo> find_session(const SessionHandle& handle) const;
  /// The live session that owns the node, if any.
  [[nodiscard]] std::optional<SessionInfo> owner_of(std::string_view path) const;
  void for_each_session(const std::function<void(const SessionInfo&)>& visit) const;
  [[nodiscard]] std::size_t session_count() const;
  /// Stops with the path that takes their size past `most_bytes`.
  [[nodiscard]] std::vector<std::string> ephemerals_of(SessionId id,
                                                       std::size_t most_bytes = SIZE_MAX) const;
  [[nodiscard]] std::size_t ephemeral_count() const;
  /// Of all names and values.
  [[nodiscard]] std::size_t content_bytes() const;
  /// Leaves out the idempotency keys that have expired by `now`, a reading of clock() or a later
  /// one. Only further requests free those.
  [[nodiscard]] Footprint footprint(Duration now) const;
  /// Whether the request has an idempotency key under which one has succeeded.
  [[nodiscard]] bool remembers(const Request& request) const;

  /// A lock that nobody wants has no holders.
  [[nodiscard]] LockView lock(std::string_view name) const;
  [[nodiscard]] ClaimState claim(std::string_view name, Zxid token) const;

  /// The sum of Stamp::elapsed.
  [[nodiscard]] Duration clock() const;
  /// The reading of that clock from which an Expire has something to do: a TTL node or an empty
  /// container to remove, a lock's waiter to time out, or the nodes of an ended session.
  [[nodiscard]] std::optional<Duration> next_due() const;

  [[nodiscard]] std::size_t node_count() const;
  /// Rises by about one for each node that apply touches, so that callers can slice their work.
  [[nodiscard]] std::uint64_t work_done() const;

  /// Roughly what take_changes would return now. Constant time.
  [[nodiscard]] std::size_t changed_records() const;
  [[nodiscard]] std::size_t changed_bytes() const;
  /// The records changed since the last call, or since the tree was made or loaded.
  [[nodiscard]] Changes take_changes();
  /// Costs as much as take_changes.
  [[nodiscard]] Digest digest() const;

 private:
  friend class TreeBuilder;
  friend class TreeLoader;
  struct State;
  std::unique_ptr<State> state_;
};

/// Rebuilds a tree from its records, which must come in key order. Throws codec::DecodeError if
/// they do not form one. No records at all give a new tree.
class TreeLoader {
 public:
  TreeLoader();
  ~TreeLoader();

  void add(std::string_view key, std::string_view value);
  [[nodiscard]] std::unique_ptr<DataTree> finish();

 private:
  struct Progress;
  std::unique_ptr<Progress> progress_;
};

}  // namespace zabd::datatree
