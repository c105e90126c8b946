#include "tests/bench/watch_load.hpp"

#include <deque>
#include <string_view>

#include <fmt/format.h>

#include "tests/bench/zookeeper_connection.hpp"

namespace zabd::bench {
namespace {

/// Times changes, each from its sending until the last watcher has it.
class FanOut {
 public:
  FanOut(Loop& loop, std::size_t watchers) : loop_(loop), watchers_(watchers) {}

  void seen() { ++seen_; }
  void answered() { answered_ = true; }

  void await_watchers() {
    loop_.run_until([this] { return seen_ == watchers_; }, "a watcher was never told");
    seen_ = 0;
  }

  void time(const Handler& send_change) {
    // Lets the servers finish with what came before.
    loop_.run_for(std::chrono::milliseconds(100));
    answered_ = false;
    const auto began = Clock::now();
    send_change();
    await_watchers();
    times_.push_back(Milliseconds(Clock::now() - began).count());
    loop_.run_until([this] { return answered_; }, "a write got no reply");
  }

  [[nodiscard]] std::string report() const {
    return fmt::format(R"({{"times_ms": [{}]}})", fmt::join(times_, ", "));
  }

 private:
  Loop& loop_;
  std::size_t watchers_;
  std::size_t seen_ = 0;
  bool answered_ = false;
  std::vector<double> times_;
};

}  // namespace

std::string offer(const HttpWatchLoad& load) {
  Network network(load.servers);
  FanOut fan_out(network.loop, load.watchers);
  HttpConnection writer(network, 0);
  std::deque<HttpConnection> streams;
  std::string_view sign = load.watch.expected;
  std::vector<bool> waiting(load.watchers, true);
  const Exchange watch(load.watch);
  for (std::size_t i = 0; i < load.watchers; ++i) {
    streams.emplace_back(network, i).follow(watch, [&, i] {
      if (!waiting[i] || !streams[i].says(sign)) return;
      waiting[i] = false;
      streams[i].forget_body();
      fan_out.seen();
    });
  }
  fan_out.await_watchers();

  for (const Change& change : load.changes) {
    const Exchange write(change.write);
    sign = change.sign;
    waiting.assign(load.watchers, true);
    fan_out.time([&] {
      writer.ask(write, [&] {
        writer.check(write);
        fan_out.answered();
      });
    });
  }
  return fan_out.report();
}

std::string offer(const ZooKeeperWatchLoad& load) {
  Network network(load.servers);
  FanOut fan_out(network.loop, load.watchers);
  std::deque<ZooKeeperConnection> watchers;
  for (std::size_t i = 0; i < load.watchers; ++i) watchers.emplace_back(network, i);
  const Frame read = frame_for(Opcode::get_data, load.path, true);
  const Frame write = frame_for(Opcode::set_data, load.path);
  const auto watch = [&](ZooKeeperConnection& watcher, const Handler& on_set) {
    watcher.await_notice(load.path, [&] { fan_out.seen(); });
    watcher.ask(read, [on_set](const Reply& reply) {
      reply.expect_success("getData");
      on_set();
    });
  };
  const auto change = [&] {
    watchers.at(0).ask(write, [&](const Reply& reply) {
      reply.expect_success("setData");
      fan_out.answered();
    });
  };
  return in_sessions(network.loop, watchers, [&] {
    for (std::size_t i = 0; i < load.changes; ++i) {
      take_step(network.loop, watchers, watch, "a watch was never set");
      fan_out.time(change);
    }
    return fan_out.report();
  });
}

}  // namespace zabd::bench
