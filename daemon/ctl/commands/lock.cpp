#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>
#include <utility>

#include <unistd.h>

#include "daemon/ctl/client/json.hpp"
#include "daemon/ctl/client/session.hpp"
#include "daemon/ctl/commands/commands.hpp"
#include "daemon/ctl/commands/running.hpp"
#include "daemon/ctl/output.hpp"
#include "daemon/ctl/process/supervisor.hpp"

namespace zabd::ctl {
namespace {

Target lock_target(std::string_view name) {
  return Target("/v1/locks").name(name);
}

Failure lock_lost(std::string_view name, std::string_view cause) {
  return {"lock_lost", fmt::format("lost the lock {} and stopped the command: {}", name, cause)};
}

/// Queues for a lock, starts the command once it is granted, and stops it if the grant ends.
class Contender {
 public:
  Contender(const ClientSettings& settings, const LockOptions& options, Supervisor& supervisor)
      : settings_(settings),
        options_(options),
        supervisor_(supervisor),
        lock_(lock_target(options.name)),
        note_(options.note.value_or(fmt::format("{} pid {}", host_name(), getpid()))),
        wait_until_(BootClock::now() + options.wait.value_or(forever)) {}

  /// Ends only by throwing.
  void contend(const std::stop_token& stop) {
    Client client(settings_, stop);
    const std::uint64_t token = acquire(client);
    supervisor_.start(command_variables(
        settings_,
        {fmt::format("ZABD_LOCK_NAME={}", options_.name), fmt::format("ZABD_LOCK_TOKEN={}", token),
         fmt::format("ZABD_LOCK_FENCE={}:{}", options_.name, token)}));
    started_ = true;
    watch_grant(client, token);
    throw lock_lost(options_.name, "the grant was broken or its session ended");
  }

 private:
  std::uint64_t acquire(Client& client) {
    for (;;) {
      try {
        open_session(client);
        const std::uint64_t token = queue(client);
        // The grant may be old by now, and so may the last keep-alive.
        const Moment granted = BootClock::now();
        renew_lease(client);
        // One that an election held up has little of its time left.
        if (BootClock::now() > granted + keep_alive_interval(options_.ttl)) renew_lease(client);
        return token;
      } catch (const Failure& failure) {
        // Nothing has run yet, so an outage or a lost session costs only the place in the queue.
        const bool may_retry = failure.code() == "no_session" || failure.code() == "unavailable";
        if (!may_retry || !has_queued_) throw;
        if (BootClock::now() >= wait_until_) throw Failure("unavailable", failure.what());
      }
    }
  }

  void open_session(Client& client) {
    keeper_ = {};
    session_.emplace(client, settings_, options_.ttl);
    keeper_ = supervisor_.beside([this](const std::stop_token& stop) { keep_alive(stop); });
  }

  std::uint64_t queue(Client& client) {
    if (!std::exchange(has_queued_, true) && isatty(STDERR_FILENO) != 0) {
      try {
        return ask(client, BootClock::now());
      } catch (const Failure& failure) {
        if (failure.code() != "lock_held" || BootClock::now() >= wait_until_) throw;
        notify(fmt::format("waiting for the lock {}", options_.name));
      }
    }
    return ask(client, wait_until_);
  }

  std::uint64_t ask(Client& client, Moment until) const {
    Target target = lock_;
    target.set("session", session_->handle());
    target.flag("shared", options_.shared).set("limit", options_.limit);
    const Reply reply =
        client.call({.method = "POST", .target = target, .body = note_, .wait_until = until});
    return number_at(parse_reply(reply.body), "token");
  }

  /// The last tenth of the TTL allows for clocks that run apart, and for SIGKILL to take effect.
  void renew_lease(Client& client) {
    supervisor_.extend_lease(session_->keep_alive(client) - options_.ttl / 10);
  }

  void keep_alive(const std::stop_token& stop) {
    Client client(settings_.with_timeout(options_.ttl), stop);
    for (Duration rest = keep_alive_interval(options_.ttl);;) {
      pause_for(rest, stop);
      const Moment began = BootClock::now();
      try {
        renew_lease(client);
      } catch (const Failure& failure) {
        const bool ended = failure.code() == "no_session";
        if (ended && started_) throw lock_lost(options_.name, "its session ended");
        // A request that waits in the queue is told too.
        if (ended) return;
        if (failure.code() != "unavailable") throw;
      }
      rest = began + keep_alive_interval(options_.ttl) - BootClock::now();
    }
  }

  /// Returns once `token` no longer holds the lock.
  void watch_grant(Client& client, std::uint64_t token) const {
    const auto is_ours = [&](const json::value& holder) {
      return number_at(holder, "token") == token;
    };
    for (std::optional<std::uint64_t> seen;;) {
      Request request{.target = Target(lock_).set("after", seen)};
      if (seen) request.wait_until = BootClock::now() + std::chrono::minutes(1);
      try {
        const Reply reply = client.call(request);
        const json::value lock = parse_reply(reply.body);
        if (std::ranges::none_of(lock.at("holders").as_array(), is_ours)) return;
        seen = reply.zxid;
      } catch (const Failure& failure) {
        // The lease decides how long an outage may last.
        if (failure.code() != "unavailable") throw;
      }
    }
  }

  const ClientSettings& settings_;
  const LockOptions& options_;
  Supervisor& supervisor_;
  Target lock_;
  std::string note_;
  Moment wait_until_;
  bool has_queued_ = false;
  std::atomic<bool> started_ = false;
  std::optional<Session> session_;
  std::jthread keeper_;
};

}  // namespace

int run_locked(const Context& context, const LockOptions& options) {
  check_run_options(options);
  Supervisor supervisor(options.command, grace_for(options.ttl));
  // It releases the lock as it goes, which is after nothing of the command is left.
  Contender contender(context.client, options, supervisor);
  const std::jthread thread =
      supervisor.beside([&](const std::stop_token& stop) { contender.contend(stop); });
  if (const std::optional<int> exit_code = supervisor.wait()) return *exit_code;
  throw lock_lost(options.name, "no keep-alive was confirmed in time");
}

void list_holders(const Context& context, const GrantOptions& options) {
  const Reply reply = Client(context.client).get(lock_target(options.name));
  const json::value lock = parse_reply(reply.body);
  const json::array& holders = lock.at("holders").as_array();
  if (holders.empty()) throw Failure("no_holder", fmt::format("nobody holds {}", options.name));
  if (context.json) return print_json(reply.body);
  std::vector<std::vector<std::string>> rows = {{"TOKEN", "NOTE"}};
  for (const json::value& holder : holders) {
    rows.push_back({cell_at(holder, "token"), data_in(holder)});
  }
  print_table(std::move(rows));
  if (const auto waiting = number_at(lock, "waiting"))
    print_line(fmt::format("{} waiting", waiting));
}

void break_lock(const Context& context, const GrantOptions& options) {
  const Reply reply =
      Client(context.client).write("DELETE", lock_target(options.name).set("token", options.token));
  if (context.json) print_json(reply.body);
}

}  // namespace zabd::ctl
