#pragma once

// The words of --help, other than those on each option.

namespace zabd::ctl::help {

struct Topic {
  const char* name;
  const char* summary;
  const char* details;
};

inline constexpr const char* common_options = "Common options";

inline constexpr Topic zabctl{"zabctl", "Reads, writes and coordinates through a zabd ensemble.",
                              R"(Examples:
  export ZABD_ENDPOINTS=zab1:2180,zab2:2180,zab3:2180
  zabctl put /app/db db1:5432
  zabctl get /app/db
  zabctl lock nightly -- ./backup.sh
  zabctl lock --help

Exit codes:
  0 done       3 not found   6 unavailable: nothing was changed   9 lock lost
  1 failed     4 conflict    7 outcome unknown: a write may have been applied
  2 bad input  5 refused     8 history gone
  lock and register return their command's code, and add 110 to these.)"};

inline constexpr Topic get{"get", "Print a node's value, byte for byte", R"(Examples:
  zabctl get /app/db
  zabctl get /app/logo > logo.png
  zabctl get --stat /app/db)"};

inline constexpr Topic put{"put", "Set a node's value, creating it if need be", R"(Examples:
  zabctl put /app/db db1:5432
  zabctl put /app/logo < logo.png
  zabctl put --version 3 /app/db db2:5432   # exit code 4 if it has changed since
  zabctl put /app/flags -- --verbose        # a value that starts with a dash)"};

inline constexpr Topic create{"create", "Create a node that must not exist, and print its path",
                              R"(Examples:
  zabctl create /app/initialised ''
  zabctl create --sequential /jobs/job- 'resize 7.png')"};

inline constexpr Topic remove{"delete", "Delete a node", R"(Examples:
  zabctl delete /app/db
  zabctl delete --recursive /jobs)"};

inline constexpr Topic ls{"ls", "List a node's children", R"(Examples:
  zabctl ls /app
  zabctl ls --recursive /app)"};

inline constexpr Topic tree{"tree", "Draw a subtree with its values", R"(Examples:
  zabctl tree
  zabctl tree --depth 2 /app)"};

inline constexpr Topic txn{"txn", "Apply several operations, all or none",
                           R"(It prints each operation's path, and the value that a get has read.

Example:
  zabctl txn <<'END'
  {"ops": [{"op": "check", "path": "/app/db", "version": 3},
           {"op": "put", "path": "/app/pool", "data": "20"}]}
  END)"};

inline constexpr Topic watch{
    "watch", "Print each change as it happens",
    R"(A line holds the zxid, created, changed or deleted, the path and the value, between tabs.
No change is missed or repeated when members fail.

Examples:
  zabctl watch --recursive /app
  zabctl watch --count 1 /app/db && systemctl reload app)"};

inline constexpr Topic export_nodes{
    "export", "Print one state of a subtree, for import",
    R"(It holds paths and values. Ephemeral nodes, locks, services, ACLs and TTLs are left out.

Example:
  zabctl export /app > app.jsonl)"};

inline constexpr Topic import_nodes{
    "import", "Write the nodes of an export",
    R"(Nothing is written unless the whole file is sound. Nodes that exist get the file's value.

Examples:
  zabctl import app.jsonl
  zabctl export /app | zabctl import --to /staging/app)"};

inline constexpr Topic lock{
    "lock", "Run a command while holding a lock",
    R"(The command gets ZABD_LOCK_NAME, ZABD_LOCK_TOKEN and ZABD_LOCK_FENCE. It is stopped, with all that
it started, before the lock can pass to anyone else, even if zabctl is cut off or killed.

The exit code is the command's, or 128 plus its signal. zabctl's own are 111 to 119, such as
114 if the wait is over and 119 if the lock was lost.

Examples:
  zabctl lock nightly -- ./backup.sh
  zabctl lock nightly --wait 0 -- ./backup.sh        # skip if it runs elsewhere
  zabctl lock builds --limit 4 -- make
  zabctl lock primary --note db1:5432 -- ./serve     # leader election)"};

inline constexpr Topic holders{"holders", "Show who holds a lock",
                               R"(The exit code is 3 if nobody does.

Example:
  zabctl holders primary)"};

inline constexpr Topic break_lock{"break-lock", "Take a lock from its holder, as administrator",
                                  R"(Example:
  zabctl break-lock --token-file /var/lib/zabd/admin.token primary 4294967301)"};

inline constexpr Topic register_service{
    "register", "Run a command, registered as an instance of a service",
    R"(It is registered while the command runs and its check passes. The command runs on through an
outage of the ensemble. The exit code is the command's; zabctl's own are 111 to 119.

Examples:
  zabctl register web --port 8080 -- ./serve
  zabctl register web --port 8080 --tag v2 --check http://localhost:8080/health -- ./serve
  zabctl register db --port 5432 --check 'pg_isready -q' -- postgres)"};

inline constexpr Topic services{"services", "List the services, or the instances of one",
                                R"(The exit code is 3 if the named service has no instance.

Examples:
  zabctl services
  zabctl services web --tag v2 --addresses)"};

inline constexpr Topic status{"status", "Show a table of all members",
                              R"(Unless some member has a quorum, the exit code is 6, or 5 if a
member refused to answer.

Example:
  zabctl status --endpoints zab1,zab2,zab3)"};

inline constexpr Topic wait{"wait", "Wait until the ensemble has a quorum",
                            R"(There is no time limit unless --timeout is given.

Examples:
  zabctl wait && ./start-app
  zabctl wait --all --timeout 1m)"};

inline constexpr Topic member{"member", "List, add, move and remove members",
                              R"(Changes need the admin token of one of the endpoints.

Examples:
  zabctl member list
  export ZABD_TOKEN_FILE=/var/lib/zabd/admin.token
  zabctl member add 4 zab4:2888
  zabctl member remove 1)"};

inline constexpr Topic member_list{"list", "Show the members, their votes and their lag",
                                   R"(Example:
  zabctl member list)"};

inline constexpr Topic member_add{
    "add", "Add a member, or change its address or role",
    R"(Start the member with its id, the secret and join, before or after this command. It gets its vote
once it has caught up. zabctl waits for that, with no time limit unless --timeout is given; exit
code 1 then means that the member is added but has not caught up.

Examples:
  zabctl member add 4 zab4:2888
  zabctl member add 9 edge1:2888 --observer
  zabctl member add 2 zab2.new.example.org:2888 --no-wait   # member 2 is about to move)"};

inline constexpr Topic member_remove{
    "remove", "Remove a member, which then exits",
    R"(A leader hands over first. The exit code is 4 if no running quorum would be left.

Example:
  zabctl member remove 1)"};

inline constexpr Topic leader{"leader", "Print the leader's id, or hand leadership to a member",
                              R"(A handover needs the admin token of one of the endpoints.

Examples:
  zabctl leader
  zabctl leader 2 --token-file /var/lib/zabd/admin.token)"};

inline constexpr Topic backup{"backup", "Save one state of the whole ensemble, as administrator",
                              R"(Writes go on meanwhile.

Examples:
  zabctl backup monday.zabd
  zabctl backup verify monday.zabd)"};

inline constexpr Topic backup_verify{"verify", "Check that a backup is whole and unaltered",
                                     R"(It needs no ensemble.

Example:
  zabctl backup verify monday.zabd)"};

inline constexpr Topic restore{
    "restore", "Make a member of a new ensemble from a backup",
    R"(Run it for every member, with the same file, before any of them starts. It never writes to a
directory that holds data.

Example:
  zabctl restore monday.zabd --config /etc/zabd/zabd.yaml)"};

inline constexpr Topic init{
    "init", "Write the files of a new ensemble, with TLS and authentication",
    R"(It writes a directory for each member, one for clients and one for the CA, and prints what to run
next. It never overwrites a file.

Examples:
  zabctl init zab1.example.org zab2.example.org zab3.example.org
  zabctl init 10.0.0.1 10.0.0.2 10.0.0.3 --name zab.example.org --protocol raft
  zabctl init localhost localhost localhost   # to try it out)"};

inline constexpr Topic certificate{"certificate",
                                   "Issue a further certificate from the CA that init made",
                                   R"(Examples:
  zabctl certificate member zab4.example.org --output zab4
  zabctl certificate client billing --output billing)"};

inline constexpr Topic certificate_member{"member", "Issue one to a new, moved or renamed member",
                                          R"(It is valid for localhost too.

Example:
  zabctl certificate member zab4.example.org 10.0.0.4 --output zab4)"};

inline constexpr Topic certificate_client{
    "client", "Issue one to a client",
    R"(It also writes the files that ZooKeeper's Java client needs.

Example:
  zabctl certificate client billing --output billing --days 365)"};

inline constexpr Topic user{
    "user", "Print a line for the members' users file",
    R"(A random password is shown on standard error. Add the line on every member, and send it SIGHUP.

Examples:
  zabctl user billing >> /etc/zabd/users
  zabctl user billing --password-file billing.password)"};

inline constexpr Topic import_zookeeper{
    "import-zookeeper", "Turn a stopped ZooKeeper's data into zabd members",
    R"(It only reads ZooKeeper's files, and needs no running ensemble.

Example:
  zabctl import-zookeeper --zoo-cfg /etc/zookeeper/conf/zoo.cfg --out members)"};

inline constexpr Topic completion{"completion", "Print a shell's completion script", R"(Examples:
  source <(zabctl completion bash)    # in ~/.bashrc
  source <(zabctl completion zsh)     # in ~/.zshrc, after compinit
  zabctl completion fish > ~/.config/fish/completions/zabctl.fish)"};

inline constexpr Topic manual{"manual", "Print the man page", R"(Example:
  zabctl manual | man -l -)"};

}  // namespace zabd::ctl::help
