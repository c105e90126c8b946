#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/histogram.hpp"
#include "common/ids.hpp"
#include "datatree/data_tree.hpp"
#include "datatree/watches.hpp"
#include "quorum/change.hpp"
#include "quorum/role.hpp"

namespace zabd::member {

struct Status {
  MemberId id{};
  quorum::Role role{};
  std::optional<MemberId> leader;
  Epoch epoch{};
  bool voter = false;
  /// In a quorum and caught up.
  bool ready = false;
  /// Why not, in words for an operator; empty when ready.
  std::string waiting_for;
  /// How it last caught up with a leader.
  std::optional<quorum::SyncMode> last_sync;
  /// That of the behaviour which every member has agreed to.
  std::uint32_t ensemble_version = 0;
};

/// One member of the ensemble, as this one sees it.
struct MemberStatus {
  MemberId id{};
  /// Empty for a member on its own.
  std::string address;
  quorum::Role role{};
  bool voter = false;
  bool connected = false;
  /// Transactions that it has yet to apply; empty if it has not been heard from.
  std::optional<std::uint64_t> lag;
};

/// Since this process started, unless it says otherwise.
struct Statistics {
  /// Requests applied since the ensemble formed.
  std::uint64_t transactions = 0;
  /// Leaders that this member has followed or been, counted once for each epoch.
  std::uint64_t elections = 0;
  /// Of this member's clients' writes, from acceptance until they are applied here.
  Histogram commit_latency;
  /// Of the writes that are accepted and not yet answered.
  std::size_t pending_write_bytes = 0;
  /// The tree's footprint, and the lowest limit on it among the voters in touch.
  std::size_t data_memory_bytes = 0;
  std::optional<std::size_t> max_data_bytes;
  /// Of the data directory's file system. Empty until it has been measured.
  std::optional<std::uint64_t> disk_bytes;
  std::optional<std::uint64_t> free_disk_bytes;
};

/// What a member offers its front ends. Everything happens on the state's thread.
/// Each handler runs exactly once, within a few seconds and never inside the call that took it.
/// A handler may make further calls.
class Service {
 public:
  using WriteHandler = std::function<void(const datatree::Outcome&)>;
  using DoneHandler = std::function<void(const std::optional<datatree::Error>&)>;

  virtual ~Service() = default;

  /// Replicates and applies `request`, which need not outlive the call. Writes take effect in the
  /// order of the calls, and the handler sees the tree just as its request left it. If the request
  /// is out of bounds, or the member is overloaded or has no room, returns the error and drops the
  /// handler.
  [[nodiscard]] virtual std::optional<datatree::Error> write(const datatree::Request& request,
                                                             WriteHandler handler) = 0;
  /// Calls back once tree() holds every write acknowledged, on any member, before this call.
  virtual void await_fresh(DoneHandler handler) = 0;
  /// Like await_fresh, but calls back once a checkpoint on this member's disk holds them too. That
  /// takes as long as the disk does.
  virtual void await_checkpoint(DoneHandler handler) = 0;
  /// Like await_fresh, and writes nothing to the log. Success means that the session lives for
  /// at least its TTL from before this call; otherwise the error is no_session or no_leader.
  virtual void keep_alive(const datatree::SessionHandle& session, DoneHandler handler) = 0;
  /// Told of each request before its writer is. Cut off again and again while the member has been
  /// without a leader for longer than a request would wait.
  [[nodiscard]] virtual datatree::Watches& watches() = 0;
  /// Calls back once this member has applied the new membership, or follows the new leader. The
  /// leader refuses with no_member or unsafe_change.
  virtual void change(quorum::Change change, DoneHandler handler) = 0;

  /// A snapshot can replace the tree, so do not keep the reference.
  [[nodiscard]] virtual const datatree::DataTree& tree() const = 0;
  /// How far tree() has come.
  [[nodiscard]] virtual Zxid applied() const = 0;
  [[nodiscard]] virtual Status status() const = 0;
  [[nodiscard]] virtual std::vector<MemberStatus> members() const = 0;
  [[nodiscard]] virtual Statistics statistics() const = 0;
};

}  // namespace zabd::member
