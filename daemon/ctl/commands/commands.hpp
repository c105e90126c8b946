#pragma once

// What each command takes. A command prints its result, or throws Failure.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/time.hpp"
#include "daemon/ctl/client/settings.hpp"

namespace zabd::ctl {

/// What all commands have in common.
struct Context {
  ClientSettings client;
  /// The user chose the timeout.
  bool timeout_given = false;
  bool json = false;
};

struct ReadOptions {
  std::string path = "/";
  bool local = false;
  /// For get.
  bool stat = false;
  /// For ls.
  bool recursive = false;
  /// For tree.
  std::optional<std::uint32_t> depth;
  /// For export.
  bool skip_unreadable = false;
};
void get_node(const Context& context, const ReadOptions& options);
void list_nodes(const Context& context, const ReadOptions& options);
void draw_tree(const Context& context, const ReadOptions& options);

/// Each write uses those that its route has.
struct WriteOptions {
  std::string path;
  /// If empty, standard input holds it.
  std::optional<std::string> value;
  std::optional<std::int32_t> version;
  std::optional<Duration> ttl;
  std::optional<std::string> fence;
  bool no_parents = false;
  bool sequential = false;
  bool container = false;
  bool recursive = false;
  bool everything = false;
};
void put_node(const Context& context, const WriteOptions& options);
void create_node(const Context& context, const WriteOptions& options);
void delete_node(const Context& context, const WriteOptions& options);

struct TransactionOptions {
  std::string file = "-";
  std::optional<std::string> fence;
};
void run_transaction(const Context& context, const TransactionOptions& options);

struct WatchOptions {
  std::string path;
  bool recursive = false;
  std::optional<std::uint64_t> after;
  std::optional<std::uint32_t> count;
};
void watch_nodes(const Context& context, const WatchOptions& options);

void export_nodes(const Context& context, const ReadOptions& options);

struct ImportOptions {
  std::string file = "-";
  std::optional<std::string> to;
  bool dry_run = false;
};
void import_nodes(const Context& context, const ImportOptions& options);

struct StatusOptions {};
void show_status(const Context& context, const StatusOptions& options);

struct WaitOptions {
  bool all = false;
};
void wait_for_quorum(const Context& context, const WaitOptions& options);

struct MemberListOptions {
  bool local = false;
};
void list_members(const Context& context, const MemberListOptions& options);

struct MemberChangeOptions {
  std::uint32_t id = 0;
  /// The rest is for add.
  std::string address;
  bool observer = false;
  bool no_wait = false;
};
void add_member(const Context& context, const MemberChangeOptions& options);
void remove_member(const Context& context, const MemberChangeOptions& options);

struct LeaderOptions {
  std::optional<std::uint32_t> heir;
};
void show_or_move_leader(const Context& context, const LeaderOptions& options);

struct ServicesOptions {
  std::optional<std::string> name;
  std::optional<std::string> tag;
  bool addresses = false;
};
void list_services(const Context& context, const ServicesOptions& options);

struct GrantOptions {
  std::string name;
  /// For break-lock.
  std::uint64_t token = 0;
};
void list_holders(const Context& context, const GrantOptions& options);
void break_lock(const Context& context, const GrantOptions& options);

// These return the exit code of the command that they run.

struct RunOptions {
  std::string name;
  std::vector<std::string> command;
  Duration ttl{10'000};
};

struct LockOptions : RunOptions {
  /// If empty, for as long as it takes.
  std::optional<Duration> wait;
  bool shared = false;
  std::optional<std::uint32_t> limit;
  std::optional<std::string> note;
};
[[nodiscard]] int run_locked(const Context& context, const LockOptions& options);

struct RegisterOptions : RunOptions {
  std::uint16_t port = 0;
  std::optional<std::string> address;
  std::optional<std::string> id;
  std::vector<std::string> tags;
  /// KEY=VALUE.
  std::vector<std::string> meta;
  std::optional<std::string> check;
  Duration interval{5'000};
};
[[nodiscard]] int run_registered(const Context& context, const RegisterOptions& options);

}  // namespace zabd::ctl
