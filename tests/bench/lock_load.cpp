#include "tests/bench/lock_load.hpp"

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "tests/bench/zookeeper_connection.hpp"

namespace zabd::bench {
namespace {

/// Keeps its clients contending. Each has `acquire` and `release`, which call back when done.
class Contest {
 public:
  Contest(Loop& loop, double seconds) : loop_(loop), length_(from_seconds(seconds)) {}

  std::string time(auto& clients) {
    began_ = Clock::now();
    for (auto& client : clients) contend(client);
    loop_.run_until([&] { return retired_ == clients.size(); }, "a contender is still waiting",
                    length_ + patience);
    const std::chrono::duration<double> length = Clock::now() - began_;
    return fmt::format(R"({{"hand_offs": {}, "rate": {}}})", hand_offs_,
                       static_cast<double>(hand_offs_) / length.count());
  }

 private:
  /// A second grant shows only while the first is held. So every holder stays for a turn of the
  /// event loop, and now and then one stays for longer than a grant takes.
  static constexpr std::size_t long_hold_every = 200;
  static constexpr std::chrono::milliseconds long_hold{2};

  template <class Client>
  void contend(Client& client) {
    if (Clock::now() - began_ < length_) return client.acquire([this, &client] { hold(client); });
    ++retired_;
  }

  template <class Client>
  void hold(Client& client) {
    if (std::exchange(held_, true))
      throw std::runtime_error("two contenders hold the lock at once");
    if (last_holder_ != nullptr && last_holder_ != &client) ++hand_offs_;
    last_holder_ = &client;
    loop_.after(hand_offs_ % long_hold_every == 0 ? long_hold : Clock::duration{}, [this, &client] {
      held_ = false;
      client.release([this, &client] { contend(client); });
    });
  }

  Loop& loop_;
  Clock::duration length_;
  Clock::time_point began_;
  bool held_ = false;
  const void* last_holder_ = nullptr;
  std::size_t hand_offs_ = 0;
  std::size_t retired_ = 0;
};

class HttpContender {
 public:
  HttpContender(Network& network, std::size_t number, const Contender& calls)
      : connection_(network, number), acquire_(calls.acquire), release_(calls.release) {}

  void acquire(Handler on_done) { ask(acquire_, std::move(on_done)); }
  void release(Handler on_done) { ask(release_, std::move(on_done)); }

 private:
  void ask(const Exchange& exchange, Handler on_done) {
    on_done_ = std::move(on_done);
    connection_.ask(exchange, [this, &exchange] {
      connection_.check(exchange);
      std::exchange(on_done_, nullptr)();
    });
  }

  HttpConnection connection_;
  Exchange acquire_;
  Exchange release_;
  Handler on_done_;
};

class RecipeContender final : public ZooKeeperConnection {
 public:
  RecipeContender(Network& network, std::size_t number, const std::string& path)
      : ZooKeeperConnection(network, number),
        prefix_(path + "/"),
        list_(frame_for(Opcode::get_children, path)) {
    enqueue_.add(Opcode::create, prefix_ + "lock-", {}, false, CreateMode::ephemeral_sequential);
  }

  void acquire(Handler on_done) {
    on_done_ = std::move(on_done);
    ask(enqueue_, [this](const Reply& reply) {
      name_ = reply.expect_success("create").read_string().substr(prefix_.size());
      look();
    });
  }

  void release(Handler on_done) {
    on_done_ = std::move(on_done);
    ask(frame_for(Opcode::remove, prefix_ + name_), [this](const Reply& reply) {
      reply.expect_success("delete");
      std::exchange(on_done_, nullptr)();
    });
  }

 private:
  void look() {
    ask(list_, [this](const Reply& reply) {
      jute::Reader names = reply.expect_success("getChildren");
      std::string_view ahead;
      for (std::size_t left = names.read_count(); left > 0; --left) {
        const std::string_view name = names.read_string();
        if (name < name_) ahead = std::max(ahead, name);
      }
      if (ahead.empty()) return std::exchange(on_done_, nullptr)();
      wait_for(prefix_ + std::string(ahead));
    });
  }

  void wait_for(const std::string& path) {
    await_notice(path, [this] { look(); });
    ask(frame_for(Opcode::get_data, path, true), [this](const Reply& reply) {
      constexpr std::int32_t no_node = -101;
      if (reply.error == no_node) return look();
      reply.expect_success("getData");
    });
  }

  std::string prefix_;
  Frame list_;
  Frame enqueue_{Opcode::create};
  std::string name_;
  Handler on_done_;
};

}  // namespace

std::string offer(const HttpLockLoad& load) {
  Network network(load.servers);
  std::deque<HttpContender> clients;
  for (const Contender& calls : load.contenders) {
    clients.emplace_back(network, clients.size(), calls);
  }
  return Contest(network.loop, load.seconds).time(clients);
}

std::string offer(const ZooKeeperLockLoad& load) {
  Network network(load.servers);
  std::deque<RecipeContender> clients;
  for (std::size_t i = 0; i < load.contenders; ++i) clients.emplace_back(network, i, load.path);
  return in_sessions(network.loop, clients,
                     [&] { return Contest(network.loop, load.seconds).time(clients); });
}

}  // namespace zabd::bench
