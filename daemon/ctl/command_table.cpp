// Every command's arguments and options.

#include "daemon/ctl/backup/backup.hpp"
#include "daemon/ctl/grammar.hpp"
#include "daemon/ctl/import/import_zookeeper.hpp"
#include "daemon/ctl/init/init.hpp"

namespace zabd::ctl {
namespace {

Syntax<ReadOptions> add_read(Grammar& grammar, Place place, const help::Topic& topic,
                             void (*run)(const Context&, const ReadOptions&)) {
  auto [app, options] = grammar.add(place, topic, run);
  const bool required = run == get_node;
  take(app, "PATH", "", options.path, required ? "The node" : "The node (default /)")
      ->required(required);
  app.add_flag("--local", options.local, "Read a member's own copy, which needs no quorum");
  return {app, options};
}

void add_reads(Grammar& grammar, Place place) {
  auto [get, get_options] = add_read(grammar, place, help::get, get_node);
  get.add_flag("--stat", get_options.stat, "Print its versions, times and sizes instead");
  auto [ls, ls_options] = add_read(grammar, place, help::ls, list_nodes);
  ls.add_flag("-r,--recursive", ls_options.recursive, "List its path and every path below");
  auto [tree, tree_options] = add_read(grammar, place, help::tree, draw_tree);
  take(tree, "--depth", "N", tree_options.depth, "Draw only this many levels");
}

void take_fence(CLI::App& app, std::optional<std::string>& fence) {
  take(app, "--fence", "NAME:TOKEN", fence, "Only while this token holds that lock");
}

void take_version(CLI::App& app, WriteOptions& options) {
  take(app, "--version", "N", options.version, "Only if the node is at this version");
}

Syntax<WriteOptions> add_write(Grammar& grammar, Place place, const help::Topic& topic,
                               void (*run)(const Context&, const WriteOptions&)) {
  auto [app, options] = grammar.add(place, topic, run);
  take(app, "PATH", "", options.path, "The node")->required();
  take_fence(app, options.fence);
  if (run == delete_node) return {app, options};
  take(app, "VALUE", "", options.value, "Its value; if left out or -, standard input");
  take(app, "--ttl", "TIME", options.ttl, "Delete it this long after its last write");
  app.add_flag("--no-parents", options.no_parents, "Fail rather than create missing parents");
  return {app, options};
}

void add_writes(Grammar& grammar, Place place) {
  auto [put, put_options] = add_write(grammar, place, help::put, put_node);
  take_version(put, put_options);
  auto [create, create_options] = add_write(grammar, place, help::create, create_node);
  create.add_flag("-s,--sequential", create_options.sequential,
                  "Append a rising number to its name");
  create.add_flag("--container", create_options.container, "Delete it once its last child goes");
  auto [remove, remove_options] = add_write(grammar, place, help::remove, delete_node);
  take_version(remove, remove_options);
  remove.add_flag("-r,--recursive", remove_options.recursive, "Delete all below it too");
  remove.add_flag("--everything", remove_options.everything, "Allow a recursive delete of /");
  auto [txn, txn_options] = grammar.add(place, help::txn, run_transaction);
  take(txn, "FILE", "FILE", txn_options.file, "The operations, as JSON (default standard input)");
  take_fence(txn, txn_options.fence);
}

void add_bulk_commands(Grammar& grammar, Place place) {
  auto [watch, watch_options] = grammar.add(place, help::watch, watch_nodes);
  take(watch, "PATH", "", watch_options.path, "The node, which need not exist")->required();
  watch.add_flag("-r,--recursive", watch_options.recursive, "Watch all below it too");
  take(watch, "--after", "ZXID", watch_options.after, "Start after this transaction, not now");
  take(watch, "-n,--count", "N", watch_options.count, "Exit after this many transactions");
  auto [save, save_options] = add_read(grammar, place, help::export_nodes, export_nodes);
  save.add_flag("--skip-unreadable", save_options.skip_unreadable,
                "Leave out what ACLs hide, rather than fail");
  auto [load, load_options] = grammar.add(place, help::import_nodes, import_nodes);
  take(load, "FILE", "FILE", load_options.file, "An export (default standard input)");
  take(load, "--to", "PATH", load_options.to, "Put the export's root here");
  load.add_flag("--dry-run", load_options.dry_run, "Only check the file");
}

void add_locks(Grammar& grammar, Place place) {
  auto [lock, options] = grammar.add(place, help::lock, run_locked);
  take(lock, "NAME", "", options.name, "The lock")->required();
  take(lock, "--ttl", "TIME", options.ttl, "How long it outlives a dead holder (default 10s)");
  take(lock, "--wait", "TIME", options.wait, "Give up after this long; 0 to try once");
  CLI::Option* shared = lock.add_flag("--shared", options.shared, "Share it with other readers");
  take(lock, "--limit", "N", options.limit, "Let this many hold it at once")->excludes(shared);
  take(lock, "--note", "TEXT", options.note,
       "What others see of the holder (default host and pid)");

  auto [holders, holders_options] = grammar.add(place, help::holders, list_holders);
  take(holders, "NAME", "", holders_options.name, "The lock")->required();
  auto [revoke, revoke_options] = grammar.add(place, help::break_lock, break_lock);
  take(revoke, "NAME", "", revoke_options.name, "The lock")->required();
  take(revoke, "TOKEN", "", revoke_options.token, "The holder's token")->required();
}

void add_services(Grammar& grammar, Place place) {
  auto [app, options] = grammar.add(place, help::register_service, run_registered);
  take(app, "NAME", "", options.name, "The service")->required();
  take(app, "-p,--port", "PORT", options.port, "Where the command listens; required")->required();
  take(app, "--address", "HOST", options.address, "How others reach it (default the host name)");
  take(app, "--id", "ID", options.id, "This instance's name (default ADDRESS:PORT)");
  take(app, "--tag", "TAG", options.tags, "A tag; may be repeated")->take_all();
  take(app, "--meta", "KEY=VALUE", options.meta, "A detail; may be repeated")->take_all();
  take(app, "--ttl", "TIME", options.ttl, "How long it outlives a dead host (default 10s)");
  CLI::Option* check = take(app, "--check", "CHECK", options.check,
                            "An http://, https:// or tcp:// URL, or a shell command");
  take(app, "--interval", "TIME", options.interval,
       "How often to check, and how long a check may take (default 5s)")
      ->needs(check);

  auto [list, list_options] = grammar.add(place, help::services, list_services);
  CLI::Option* name = take(list, "NAME", "", list_options.name, "The service");
  take(list, "--tag", "TAG", list_options.tag, "Only instances with this tag")->needs(name);
  list.add_flag("--addresses", list_options.addresses, "Print only HOST:PORT")->needs(name);
}

void add_member_commands(Grammar& grammar, CLI::App& member) {
  const Place place{"Commands", &member};
  grammar.add_common_options(member);
  auto [list, list_options] = grammar.add(place, help::member_list, list_members);
  list.add_flag("--local", list_options.local, "Take a member's own view, which needs no quorum");
  auto [join, options] = grammar.add(place, help::member_add, add_member);
  take(join, "ID", "", options.id, "The id in its configuration")->required();
  take(join, "ADDRESS", "", options.address, "HOST:PORT, for its peers to dial")->required();
  join.add_flag("--observer", options.observer, "It serves clients and never votes");
  join.add_flag("--no-wait", options.no_wait, "Do not wait for it to catch up");
  auto [remove, remove_options] = grammar.add(place, help::member_remove, remove_member);
  take(remove, "ID", "", remove_options.id, "The member")->required();
}

void add_ensemble_commands(Grammar& grammar, Place place) {
  grammar.add(place, help::status, show_status);
  auto [wait, options] = grammar.add(place, help::wait, wait_for_quorum);
  wait.add_flag("--all", options.all, "Wait until every endpoint is ready");
  add_member_commands(grammar, grammar.add_command(place, help::member));
  auto [leader, leader_options] = grammar.add(place, help::leader, show_or_move_leader);
  take(leader, "ID", "", leader_options.heir, "The voter that is to lead");
}

/// If CLI11 required the file, it would do so of "backup verify" too.
void run_backup(const Context& context, const BackupOptions& options) {
  if (options.file.empty()) throw bad_input("FILE is required (see zabctl backup --help)");
  backup(context, options);
}

void add_backups(Grammar& grammar, Place place) {
  auto [save, options] = grammar.add(place, help::backup, run_backup);
  take(save, "FILE", "FILE", options.file, "Where to write it; - for standard output");
  CLI::Option* local =
      save.add_flag("--local", options.local, "Take a member's own copy, which needs no quorum");
  CLI::Option* disk = save.add_flag("--from-disk", options.from_disk,
                                    "Read a stopped member's data directory, with its whole log")
                          ->excludes(local);
  take(save, "--config", "FILE", options.member.config, "That member's configuration")->needs(disk);
  take(save, "--data-dir", "DIR", options.member.data_dir, "Read this in place of its data_dir")
      ->needs(disk);
  auto [verify, verify_options] =
      grammar.add_offline({"Commands", &save}, help::backup_verify, verify_backup);
  take(verify, "FILE", "FILE", verify_options.file, "The backup; - for standard input")->required();

  auto [load, load_options] = grammar.add_offline(place, help::restore, restore);
  take(load, "FILE", "FILE", load_options.file, "The backup")->required();
  take(load, "--config", "FILE", load_options.member.config, "This member's configuration");
  take(load, "--data-dir", "DIR", load_options.member.data_dir,
       "Write here, in place of its data_dir");
  take(load, "--after-epoch", "N", load_options.after_epoch,
       "Count the 1,000 epochs from N, if that is above the backup's");
}

/// One that takes any number of values, repeated or between commas.
template <class Value>
CLI::Option* take_list(CLI::App& app, const char* name, const char* type, std::vector<Value>& into,
                       const char* help) {
  return take(app, name, type, into, help)->take_all()->delimiter(',');
}

void take_hosts(CLI::App& app, std::vector<std::string>& hosts, const char* help) {
  take_list(app, "HOST", "", hosts, help)->expected(1, -1)->allow_extra_args()->required();
}

void add_init(Grammar& grammar, Place place) {
  auto [app, options] = grammar.add_offline(place, help::init, init_ensemble);
  take_hosts(app, options.hosts, "Each member's name or IP address; repeat one for several there");
  take(app, "-o,--output", "DIR", options.output, "A new directory (default zabd-ensemble)");
  take(app, "--data-dir", "DIR", options.data_dir,
       "Where members keep their data (default in /var/lib/zabd, once installed)");
  take(app, "--protocol", "zab|raft", options.protocol, "How they replicate (default zab)");
  take_list(app, "--name", "HOST", options.names,
            "A further name of every member, such as a load balancer's");
  take(app, "--listen", "ADDRESS", options.listen, "Listen only here, not on every interface");
  take_list(app, "--http-port", "PORTS", options.http_ports,
            "The first on each host, or one for each member (default 2180)");
  take_list(app, "--zookeeper-port", "PORTS", options.zookeeper_ports, "Likewise (default 2181)");
  take_list(app, "--peer-port", "PORTS", options.peer_ports, "Likewise (default 2888)");
}

void take_certificate_options(CLI::App& app, CertificateOptions& options) {
  take(app, "-o,--output", "DIR", options.output, "A new directory; required")->required();
  take(app, "--ca", "DIR", options.ca, "Where ca.crt and ca.key are (default zabd-ensemble/ca)");
  take(app, "--days", "N", options.days, "How long it is valid (default as long as the CA)");
}

void add_credentials(Grammar& grammar, Place place) {
  const Place within{"Commands", &grammar.add_command(place, help::certificate)};
  auto [member, member_options] =
      grammar.add_offline(within, help::certificate_member, issue_member_certificate);
  take_hosts(member, member_options.names, "Each name and IP address by which clients call it");
  take_certificate_options(member, member_options);
  auto [client, client_options] =
      grammar.add_offline(within, help::certificate_client, issue_client_certificate);
  take(client, "NAME", "", client_options.names, "Who it is, in ACLs")->required();
  take_certificate_options(client, client_options);

  auto [user, options] = grammar.add_offline(place, help::user, print_user);
  take(user, "NAME", "", options.name, "The user")->required();
  take(user, "--password-file", "FILE", options.password_file,
       "Use this password, not a random one; - for standard input");
}

void run_zookeeper_import(const Context& /*context*/, const ImportZookeeperOptions& options) {
  import_zookeeper(options);
}

void add_zookeeper_import(Grammar& grammar, Place place) {
  auto [app, options] =
      grammar.bind(grammar.add_command(place, help::import_zookeeper), run_zookeeper_import);
  take(app, "--zoo-cfg", "FILE", options.zoo_cfg, "ZooKeeper's configuration; required")
      ->required();
  take(app, "--out", "DIR", options.out, "Where to write the members; required")->required();
  take(app, "--data-dir", "DIR", options.data_dir, "Read this in place of dataDir");
  take(app, "--data-log-dir", "DIR", options.data_log_dir, "Read this in place of dataLogDir");
  take_list(app, "--waive", "NAME", options.waived,
            "Go without a setting that a refusal has named");
}

}  // namespace

void add_commands(Grammar& grammar) {
  add_reads(grammar, {"Nodes"});
  add_writes(grammar, {"Nodes"});
  add_bulk_commands(grammar, {"Nodes"});
  add_locks(grammar, {"Locks"});
  add_services(grammar, {"Services"});
  add_ensemble_commands(grammar, {"The ensemble"});
  add_backups(grammar, {"Backups"});
  add_init(grammar, {"Setting up"});
  add_credentials(grammar, {"Setting up"});
  add_zookeeper_import(grammar, {"Setting up"});
}

}  // namespace zabd::ctl
