#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/object.hpp>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/codec.hpp"
#include "daemon/ctl/backup/backup.hpp"
#include "daemon/ctl/backup/backup_file.hpp"
#include "daemon/ctl/backup/local_member.hpp"
#include "daemon/ctl/client/json.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/output.hpp"
#include "daemon/ctl/setup/fresh_directory.hpp"
#include "daemon/ctl/stop_signals.hpp"
#include "datatree/path.hpp"
#include "quorum/promises.hpp"
#include "snapshot/layout.hpp"
#include "snapshot/seedbed.hpp"

namespace zabd::ctl {
namespace {

constexpr std::uint64_t epochs_skipped = 1'000;
/// ZooKeeper's clients take a zxid for a signed number.
constexpr std::uint64_t highest_epoch = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t sessions_per_expiry = 1'000;

void require_founder(const config::Config& member) {
  const auto self = std::ranges::find(member.members, member.id, &config::MemberConfig::id);
  if (member.join) {
    throw bad_input(
        "a restore forms a new ensemble: replace join with members, which must list "
        "its voters");
  }
  if (self != member.members.end() && self->observer) {
    throw bad_input("member {} is an observer: restore the voters, and start this one empty",
                    number(member.id));
  }
}

void require_no_data(const std::filesystem::path& directory) {
  if (!std::filesystem::is_directory(directory)) return;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    if (snapshot::is_furniture(name)) continue;
    throw bad_input(
        "{} is not empty (it holds {}), and a restore overwrites nothing: stop the "
        "member and move the directory away",
        directory.native(), name);
  }
}

/// Where the new ensemble's log begins: in the epoch before its first, which never has a leader.
/// Founders compare it, so the counter is made to tell one backup from another.
Zxid starting_point(const snapshot::Backup& backup, std::uint32_t after_epoch) {
  const std::uint64_t epoch =
      std::max(number(backup.header.zxid.epoch), after_epoch) + epochs_skipped;
  if (epoch > highest_epoch) {
    throw bad_input("epoch {} would be above the highest, {}", epoch, highest_epoch);
  }
  const std::uint64_t hash = datatree::record_hash("", codec::encode(backup.label));
  // The top bit puts it after the requests of forget_old_ensemble.
  return {static_cast<Epoch>(epoch - 1), static_cast<std::uint32_t>(hash) | 1U << 31U};
}

/// Ends every session, with all that it owns, and blanks the list of members. It depends on no
/// clock, so every member comes to the same tree.
void forget_old_ensemble(datatree::DataTree& tree, Epoch epoch) {
  Zxid zxid{epoch};
  const auto apply = [&](datatree::Op op) {
    throw_if_stopped();
    ++zxid.counter;
    const auto& error = tree.apply(codec::encode(datatree::Request{{std::move(op)}}), {zxid}).error;
    if (error) throw Failure("failed", "cannot end the old sessions: " + error->message);
  };
  datatree::Expire expire;
  std::vector<datatree::SessionId> live;
  tree.for_each_session([&](const auto& session) { live.push_back(session.handle.id); });
  std::ranges::sort(live);
  for (const datatree::SessionId id : live) {
    expire.sessions.push_back(id);
    if (expire.sessions.size() == sessions_per_expiry) apply(std::exchange(expire, {}));
  }
  if (!expire.sessions.empty()) apply(std::move(expire));
  while (tree.next_due().value_or(Duration::max()) <= tree.clock()) apply(datatree::Expire{});
  if (!tree.find(datatree::config_path)->data.empty()) apply(datatree::Announce{});
}

struct Restored {
  Zxid from;
  Epoch first_epoch{};
  std::size_t nodes = 0;
  std::size_t sessions_ended = 0;
};

Restored plant_backup(const RestoreOptions& options, const snapshot::Destination& destination) {
  snapshot::Seedbed directory(destination);
  const snapshot::Backup backup =
      read_backup(options.file, "Restoring", [&](std::string_view chunk) { directory.add(chunk); });
  const Zxid start = starting_point(backup, options.after_epoch.value_or(0));
  const std::size_t sessions = backup.tree->session_count();
  forget_old_ensemble(*backup.tree, start.epoch);
  // The ledger is left behind, and with it the old members and their duplicate filter.
  directory.finish(
      {.zxid = start, .changes = backup.tree->take_changes()},
      codec::encode(quorum::Promises{.accepted_epoch = start.epoch, .current_epoch = start.epoch}));
  return {backup.header.zxid, successor(start.epoch), backup.tree->node_count(), sessions};
}

/// What root restores is for the user who owns the place, since that one will run the member.
class Heir {
 public:
  explicit Heir(const std::filesystem::path& directory) {
    for (std::filesystem::path path = directory; stat(path.c_str(), &status_) != 0;
         path = path.parent_path()) {
      missing_.push_back(path);
    }
  }

  /// Gives away the draft's entries, and the directories that were made to hold it.
  void inherit(const std::filesystem::path& draft) const {
    if (!missing_.empty()) {
      std::filesystem::permissions(missing_.front(), std::filesystem::perms::owner_all);
    }
    if (geteuid() != 0) return;
    std::vector<std::filesystem::path> paths{std::filesystem::recursive_directory_iterator(draft),
                                             std::filesystem::recursive_directory_iterator()};
    paths.insert(paths.end(), missing_.begin(), missing_.end());
    for (const std::filesystem::path& path : paths) {
      if (lchown(path.c_str(), status_.st_uid, status_.st_gid) != 0) {
        throw system_failure("set the owner of " + path.native());
      }
    }
  }

 private:
  struct stat status_{};
  std::vector<std::filesystem::path> missing_;
};

void report_restore(const Context& context, const config::Config& member, const Restored& result) {
  if (context.json) {
    return print_json(serialized(json::object{{"data_dir", member.data_dir.native()},
                                              {"zxid", result.from.packed()},
                                              {"epoch", number(result.first_epoch)},
                                              {"nodes", result.nodes},
                                              {"sessions_ended", result.sessions_ended}}));
  }
  print_line(fmt::format("restored {} as of zxid {} to {}, and ended {}",
                         counted(result.nodes, "node"), result.from.packed(),
                         member.data_dir.native(), counted(result.sessions_ended, "session")));
  print_line(fmt::format("the new ensemble begins at epoch {}, once {}", number(result.first_epoch),
                         member.members.size() > 1
                             ? "every voter is restored from this backup and started"
                             : "this member is started"));
}

}  // namespace

void restore(const Context& context, const RestoreOptions& options) {
  const config::Config member = load_member(options.member);
  require_founder(member);
  require_no_data(member.data_dir);
  defer_stop_signals();

  const Heir heir(std::filesystem::weakly_canonical(std::filesystem::absolute(member.data_dir)));
  const FreshDirectory output(member.data_dir, "--data-dir");
  const Restored result = plant_backup(options, {output.draft(), member.id, member.protocol});
  heir.inherit(output.draft());
  throw_if_stopped();
  output.publish();
  report_restore(context, member, result);
}

}  // namespace zabd::ctl
