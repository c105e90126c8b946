#include "tests/bench/http_load.hpp"

#include <deque>
#include <optional>

namespace zabd::bench {
namespace {

/// Does one piece of `Work` after another.
template <class Work>
class HttpClient {
 public:
  HttpClient(Network& network, std::size_t number, const Work& work, Run& run)
      : connection_(network, number), work_(work), run_(run) {}

  void send_next(Clock::time_point now) {
    const auto request = run_.next(now);
    if (!request) return;
    request_ = *request;
    work_.start(connection_, request_.key, [this] {
      const auto answered = Clock::now();
      run_.answered(request_, answered);
      work_.check(connection_, request_.key);
      send_next(answered);
    });
  }

 private:
  HttpConnection connection_;
  Work work_;
  Run& run_;
  Run::Request request_;
};

struct CallForKey {
  void start(HttpConnection& connection, std::size_t key, Handler on_done) const {
    connection.ask(exchanges[key], std::move(on_done));
  }
  void check(const HttpConnection& connection, std::size_t key) const {
    connection.check(exchanges[key]);
  }

  const std::vector<Exchange>& exchanges;
};

struct OpenAndClose {
  void start(HttpConnection& connection, std::size_t, Handler on_done) {
    connection.ask(open, [this, &connection, on_done = std::move(on_done)] {
      connection.check(open);
      close.emplace(for_session(load.close, connection.field(load.id_field)));
      connection.ask(*close, on_done);
    });
  }
  void check(const HttpConnection& connection, std::size_t) const { connection.check(*close); }

  const HttpChurn& load;
  Exchange open{load.open};
  std::optional<Exchange> close;
};

template <class Work>
std::string repeat(const Plan& plan, std::size_t keys, const Work& work) {
  Network network(plan.servers);
  Run run(plan, keys);
  std::deque<HttpClient<Work>> clients;
  for (std::size_t i = 0; i < plan.clients; ++i) clients.emplace_back(network, i, work, run);
  return run.time(network.loop, [&] {
    for (auto& client : clients) client.send_next(Clock::now());
  });
}

}  // namespace

std::string offer(const HttpLoad& load) {
  const std::vector<Exchange> exchanges(load.calls.begin(), load.calls.end());
  return repeat(load.plan, exchanges.size(), CallForKey{exchanges});
}

std::string offer(const HttpChurn& load) {
  return repeat(load.plan, 1, OpenAndClose{load});
}

}  // namespace zabd::bench
