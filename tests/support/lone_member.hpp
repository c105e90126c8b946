#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "daemon/facilities.hpp"
#include "daemon/member/service.hpp"
#include "daemon/metrics/meters.hpp"
#include "daemon/snapshots.hpp"
#include "datatree/data_tree.hpp"
#include "datatree/watches.hpp"

namespace zabd::testing {

inline constexpr std::string_view sample_admin_token = "the-administrators-token";

struct LoneSettings {
  bool requires_authentication = false;
  MemoryBudget memory{};
};

/// What a front end needs: a real tree, with watches and a gate, and no replication or disk.
/// The gate knows the user ann:secret.
class LoneMember final : public member::Service, public Snapshots {
 public:
  explicit LoneMember(LoneSettings settings = {});

  /// Writes get no_space, but for retries that the tree remembers.
  bool is_full = false;

  [[nodiscard]] const Facilities& facilities() const { return facilities_; }
  /// Answers all that has been asked. False if there was nothing.
  bool take_turn();
  /// Has the next turn do what is due after that much time.
  void let_pass(Duration elapsed);
  /// An encoded request, at once.
  const datatree::Outcome& apply(std::string_view request, Duration elapsed = {});

  std::optional<datatree::Error> write(const datatree::Request& request,
                                       WriteHandler handler) override;
  void await_fresh(DoneHandler handler) override;
  void await_checkpoint(DoneHandler handler) override { await_fresh(std::move(handler)); }
  void keep_alive(const datatree::SessionHandle& session, DoneHandler handler) override;
  void change(quorum::Change, DoneHandler handler) override { await_fresh(std::move(handler)); }
  datatree::Watches& watches() override { return watches_; }
  const datatree::DataTree& tree() const override { return tree_; }
  Zxid applied() const override { return applied_; }
  member::Status status() const override;
  std::vector<member::MemberStatus> members() const override;
  member::Statistics statistics() const override { return {}; }
  /// It never yields anything.
  std::unique_ptr<SnapshotStream> open() override;

 private:
  metrics::Meters meters_;
  Facilities facilities_;
  datatree::DataTree tree_;
  Zxid applied_{Epoch{1}, 0};
  datatree::Watches watches_;
  std::deque<std::function<void()>> jobs_;
};

}  // namespace zabd::testing
