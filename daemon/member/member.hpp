#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "daemon/member/auditor.hpp"
#include "daemon/member/change_queue.hpp"
#include "daemon/member/checkpointer.hpp"
#include "daemon/member/disk_worker.hpp"
#include "daemon/member/housekeeper.hpp"
#include "daemon/member/ledger.hpp"
#include "daemon/member/patience.hpp"
#include "daemon/member/read_queue.hpp"
#include "daemon/member/room.hpp"
#include "daemon/member/service.hpp"
#include "daemon/member/settings.hpp"
#include "daemon/member/write_queue.hpp"
#include "quorum/replication.hpp"
#include "snapshot/storage.hpp"

namespace zabd::member {

struct LinkUp {
  MemberId peer{};
  /// By this member, at the peer's configured address.
  bool dialled = false;
};
struct LinkDown {
  MemberId peer{};
};
struct Heard {
  MemberId peer{};
};
struct Received {
  MemberId from{};
  quorum::Message message;
};
struct CheckpointWritten {
  Zxid zxid;
};
using Input = std::variant<LinkUp, LinkDown, Heard, Received, DiskReport, CheckpointWritten>;

struct Output : quorum::Actions {
  /// To be written in order, and each answered with CheckpointWritten.
  std::vector<snapshot::Checkpoint> checkpoints;
  /// Replaced by a snapshot. Freeing a large tree takes long, so it is left to another thread.
  std::shared_ptr<datatree::DataTree> retired_tree;
};

/// One member of the ensemble: joins replication to the tree, and serves the front ends.
/// It owns no socket, file, clock or thread, so the daemon and the simulator run the same code.
class Member final : public Service {
 public:
  /// `wake` asks for a turn soon. It is called when a front end has handed in work.
  Member(Settings settings, snapshot::Recovered recovered, Instant now, std::function<void()> wake);

  /// Takes all that has happened since the last turn, and answers the requests that it settles.
  [[nodiscard]] Output turn(Instant now, WallTime wall, std::span<Input> inputs);

  [[nodiscard]] std::optional<datatree::Error> write(const datatree::Request& request,
                                                     WriteHandler handler) override;
  void await_fresh(DoneHandler handler) override;
  void await_checkpoint(DoneHandler handler) override;
  void keep_alive(const datatree::SessionHandle& session, DoneHandler handler) override;
  void change(quorum::Change change, DoneHandler handler) override;
  [[nodiscard]] datatree::Watches& watches() override { return watches_; }
  [[nodiscard]] const datatree::DataTree& tree() const override { return *tree_; }
  [[nodiscard]] Zxid applied() const override { return applied_; }
  [[nodiscard]] Status status() const override;
  [[nodiscard]] std::vector<MemberStatus> members() const override;
  [[nodiscard]] Statistics statistics() const override;

  [[nodiscard]] const quorum::Context& replication() const { return replication_.context(); }

 private:
  void take(Input& input, Output& output);
  void adopt(snapshot::LoadedState state);
  void take_answers();
  void dispatch();
  void apply_committed();
  void apply(const Entry& entry);
  void answer(WriteQueue::Waiter& waiter, const datatree::Outcome& outcome);
  void keep_house();
  void release_log(Zxid checkpoint);
  void note_space(snapshot::Space space);
  void survey_room(const quorum::Vitals& own);
  void seal_when_idle();

  const Settings settings_;
  std::function<void()> wake_;
  quorum::Replication replication_;
  quorum::Context& context_;

  std::unique_ptr<datatree::DataTree> tree_;
  Ledger ledger_;
  /// Moves request by request, where the log's moves entry by entry.
  Zxid applied_;
  datatree::Watches watches_;
  /// Only on a leader that has applied all that it inherited.
  std::optional<Housekeeper> housekeeper_;

  Patience patience_;
  WriteQueue writes_;
  ReadQueue reads_;
  ChangeQueue changes_;
  std::string encoded_request_;
  /// In which the queues were last dispatched.
  std::optional<quorum::Tenure> tenure_;
  /// The last in which it had a leader, and how many such there have been.
  Epoch led_epoch_{};
  std::uint64_t elections_ = 0;

  Checkpointer checkpointer_;
  quorum::Ticket sealed_{};
  Instant disk_busy_at_;
  snapshot::Space space_;
  Room room_;
  Instant next_full_warning_;

  Auditor auditor_;
  bool diverged_ = false;
};

}  // namespace zabd::member
