#include "tests/bench/zookeeper_load.hpp"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <boost/circular_buffer.hpp>
#include <fmt/core.h>

#include "tests/bench/zookeeper_connection.hpp"

namespace zabd::bench {
namespace {

/// The path and the value of each key. Neither is stored, as there may be many millions.
class Keys {
 public:
  explicit Keys(const ZooKeeperLoad& load)
      : load_(load), letters_(distinct_values + load.value_bytes, ' ') {
    // Random, so that no server gains by compressing them.
    std::minstd_rand random;
    std::ranges::generate(letters_, [&] { return static_cast<char>('a' + random() % 26); });
    for (std::size_t i = load.path.size(); i-- > 0;) {
      if (load.path[i] == '#') digits_.push_back(i);
    }
  }

  /// Fills in a copy of the load's path.
  void spell(std::uint32_t key, char* path) const {
    for (const std::size_t place : digits_) {
      path[place] = static_cast<char>('0' + key % 10);
      key /= 10;
    }
  }

  /// Valid until the next call.
  [[nodiscard]] std::string_view path(std::uint32_t key) {
    spell(key, path_.data());
    return path_;
  }

  [[nodiscard]] std::string_view value(std::uint32_t key) const {
    constexpr std::size_t scatter = 2'654'435'761;
    return {&letters_[key * scatter % distinct_values], load_.value_bytes};
  }

  [[nodiscard]] std::uint32_t after(std::uint32_t key) const {
    return key + 1 == load_.keys ? 0 : key + 1;
  }

 private:
  static constexpr std::size_t distinct_values = 262'144;

  const ZooKeeperLoad& load_;
  std::string letters_;
  std::string path_ = load_.path;
  /// From the least significant.
  std::vector<std::size_t> digits_;
};

/// Makes the requests of one kind by filling in a frame that is built once, and checks the replies.
class Operation {
 public:
  Operation(Opcode opcode, std::size_t batch, const ZooKeeperLoad& load, Keys& keys)
      : opcode_(opcode),
        multi_(batch > 1),
        has_value_(opcode == Opcode::create || opcode == Opcode::set_data),
        load_(load),
        keys_(keys),
        frame_(multi_ ? Opcode::multi : opcode) {
    for (std::size_t i = 0; i < batch; ++i) {
      if (multi_) frame_.add_part(opcode);
      path_positions_.push_back(frame_.add(opcode, load.path, keys.value(0)));
    }
    if (multi_) frame_.add_part(Opcode::end_of_multi);
  }

  void append(std::string& out, std::int32_t xid, std::uint32_t key) const {
    const std::size_t start = out.size();
    out += frame_.bytes();
    jute::Writer(out).rewrite_count(start + length_bytes, xid);
    for (const std::size_t position : path_positions_) {
      char* const path = &out[start + position];
      keys_.spell(key, path);
      if (has_value_) {
        const std::string_view value = keys_.value(key);
        std::copy_n(value.begin(), value.size(), path + load_.path.size() + length_bytes);
      }
      key = keys_.after(key);
    }
  }

  [[nodiscard]] bool is_right(std::uint32_t key, jute::Reader reply) const {
    if (!multi_) return is_right_result(key, reply);
    for (std::size_t i = 0; i < path_positions_.size(); ++i, key = keys_.after(key)) {
      if (reply.read_int() != static_cast<std::int32_t>(opcode_) || reply.read_bool() ||
          reply.read_int() != 0 || !is_right_result(key, reply)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::string_view path(std::uint32_t key) const { return keys_.path(key); }

 private:
  bool is_right_result(std::uint32_t key, jute::Reader& reply) const {
    constexpr std::size_t stat_bytes = 68;
    constexpr std::size_t bytes_before_data_length = 52;
    if (opcode_ == Opcode::remove) return true;
    if (opcode_ == Opcode::create) return reply.read_string() == keys_.path(key);
    if (opcode_ == Opcode::get_data && reply.read_string() != keys_.value(key)) return false;
    jute::Reader stat(reply.read_raw(stat_bytes).substr(bytes_before_data_length));
    return static_cast<std::size_t>(stat.read_int()) == load_.value_bytes;
  }

  Opcode opcode_;
  bool multi_;
  bool has_value_;
  const ZooKeeperLoad& load_;
  Keys& keys_;
  Frame frame_;
  std::vector<std::size_t> path_positions_;
};

Opcode write_named(std::string_view name) {
  if (name == "set") return Opcode::set_data;
  if (name == "create") return Opcode::create;
  if (name == "delete") return Opcode::remove;
  throw std::runtime_error(fmt::format("'{}' is no kind of write", name));
}

/// Draws reads and writes in their proportion.
class Mix {
 public:
  explicit Mix(const ZooKeeperLoad& load)
      : write_percent_(load.write_percent),
        keys_(load),
        read_(Opcode::get_data, 1, load, keys_),
        write_(write_named(load.write), load.batch, load, keys_) {}

  const Operation& draw() {
    return write_percent_ > 0 && random_() % 100 < write_percent_ ? write_ : read_;
  }

  /// For all clients to build their requests in.
  std::string output;

 private:
  unsigned write_percent_;
  Keys keys_;
  Operation read_;
  Operation write_;
  std::minstd_rand random_;
};

/// Takes all the replies that have come, and replaces them with one send.
class PipeliningClient final : public ZooKeeperConnection {
 public:
  PipeliningClient(Network& network, std::size_t number, const ZooKeeperLoad& load, Mix& mix,
                   Run& run)
      : ZooKeeperConnection(network, number),
        rest_(from_seconds(load.rest_seconds)),
        in_flight_(load.depth),
        mix_(mix),
        run_(run) {}

  void refill(Clock::time_point now) {
    mix_.output.clear();
    while (!in_flight_.full()) {
      const auto request = run_.next(now);
      if (!request) break;
      const Operation& operation = mix_.draw();
      operation.append(mix_.output, ++last_xid_, request->key);
      in_flight_.push_back({*request, &operation, last_xid_});
    }
    if (!mix_.output.empty()) send(mix_.output);
  }

 private:
  struct Pending {
    Run::Request request;
    const Operation* operation = nullptr;
    std::int32_t xid = 0;
  };

  void take_pipelined(const Reply& reply, Clock::time_point now) override {
    if (in_flight_.empty()) return ZooKeeperConnection::take_pipelined(reply, now);
    const auto& [request, operation, xid] = in_flight_.front();
    if (reply.xid != xid || reply.error != 0 || !operation->is_right(request.key, reply.body)) {
      throw std::runtime_error(fmt::format("wrong reply to xid {} for {}: xid {}, error {}", xid,
                                           operation->path(request.key), reply.xid, reply.error));
    }
    run_.answered(request, now);
    in_flight_.pop_front();
  }

  void after_batch(Clock::time_point now) override {
    if (rest_ == Clock::duration::zero()) return refill(now);
    loop().after(rest_, [this] { refill(Clock::now()); });
  }

  Clock::duration rest_;
  boost::circular_buffer<Pending> in_flight_;
  Mix& mix_;
  Run& run_;
  std::int32_t last_xid_ = 0;
};

class ChurningClient final : ZooKeeperConnection {
 public:
  ChurningClient(Network& network, std::size_t number, Run& run)
      : ZooKeeperConnection(network, number), run_(run) {}

  void open_next() {
    const auto request = run_.next(Clock::now());
    if (!request) return;
    request_ = *request;
    open([this] {
      close([this] {
        run_.answered(request_, Clock::now());
        loop().after({}, [this] { open_next(); });
      });
    });
  }

 private:
  Run& run_;
  Run::Request request_;
};

}  // namespace

std::string offer(const ZooKeeperLoad& load) {
  Network network(load.plan.servers);
  Mix mix(load);
  Run run(load.plan, load.keys);
  std::deque<PipeliningClient> clients;
  for (std::size_t i = 0; i < load.plan.clients; ++i) {
    clients.emplace_back(network, i, load, mix, run);
  }
  return in_sessions(network.loop, clients, [&] {
    return run.time(network.loop, [&] {
      for (PipeliningClient& client : clients) client.refill(Clock::now());
    });
  });
}

std::string offer(const ZooKeeperChurn& load) {
  Network network(load.plan.servers);
  Run run(load.plan, 1);
  std::deque<ChurningClient> clients;
  for (std::size_t i = 0; i < load.plan.clients; ++i) clients.emplace_back(network, i, run);
  return run.time(network.loop, [&] {
    for (ChurningClient& client : clients) client.open_next();
  });
}

}  // namespace zabd::bench
