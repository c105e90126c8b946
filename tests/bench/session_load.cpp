#include "tests/bench/session_load.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "tests/bench/run.hpp"

namespace zabd::bench {
namespace {

struct Census {
  std::size_t opened = 0;
  /// Set once all are open.
  std::optional<Clock::time_point> end;
  Clock::duration longest_gap{};
  std::size_t keepers_done = 0;
};

/// Looks after some of the sessions, one after another, over one connection.
class Keeper {
 public:
  Keeper(Network& network, const SessionLoad& load, std::size_t number, Census& census)
      : loop_(network.loop),
        load_(load),
        census_(census),
        server_(number),
        period_(from_seconds(load.renew_every_seconds)),
        connection_(network, number) {}

  void adopt(Clock::time_point due) { sessions_.push_back({Exchange(load_.open), due}); }

  void tend_next() {
    if (sessions_.empty() || (census_.end && Clock::now() >= *census_.end)) {
      ++census_.keepers_done;
      return;
    }
    loop_.after(current().due - Clock::now(), [this] { send(); });
  }

  [[nodiscard]] std::size_t lost() const {
    return std::ranges::count(sessions_, false, &Session::renewed);
  }

 private:
  struct Session {
    Exchange exchange;
    Clock::time_point due;
    bool open = false;
    bool renewed = false;
  };

  Session& current() { return sessions_[turn_ % sessions_.size()]; }

  void send() {
    const auto now = Clock::now();
    Session& session = current();
    if (session.open) {
      census_.longest_gap = std::max(census_.longest_gap, now - session.due + period_);
    }
    session.due = now + period_;
    connection_.ask(session.exchange, [this] { take_reply(); });
  }

  void take_reply() {
    Session& session = current();
    if (!session.open) {
      note_opening(session);
    } else if (connection_.broken()) {
      return loop_.after({}, [this] {
        connection_.reconnect(++server_);
        send();
      });
    } else {
      session.renewed = connection_.says(session.exchange.expected);
    }
    ++turn_;
    tend_next();
  }

  void note_opening(Session& session) {
    connection_.check(session.exchange);
    session.exchange = Exchange(for_session(load_.renew, connection_.field(load_.id_field)));
    session.open = true;
    if (++census_.opened < load_.sessions) return;
    census_.end = Clock::now() + from_seconds(load_.seconds);
    announce_start();
  }

  Loop& loop_;
  const SessionLoad& load_;
  Census& census_;
  std::size_t server_;
  Clock::duration period_;
  HttpConnection connection_;
  std::vector<Session> sessions_;
  std::size_t turn_ = 0;
};

}  // namespace

std::string offer(const SessionLoad& load) {
  Network network(load.servers);
  Census census;
  std::deque<Keeper> keepers;
  for (std::size_t i = 0; i < load.clients; ++i) keepers.emplace_back(network, load, i, census);

  const auto began = Clock::now();
  const auto spacing = from_seconds(load.renew_every_seconds / static_cast<double>(load.sessions));
  for (std::size_t i = 0; i < load.sessions; ++i) {
    keepers.at(i % load.clients).adopt(began + spacing * static_cast<Clock::rep>(i));
  }
  for (Keeper& keeper : keepers) keeper.tend_next();
  network.loop.run_until([&] { return census.keepers_done == keepers.size(); },
                         "a request got no reply", from_seconds(load.seconds) + 2 * patience);

  std::size_t lost = 0;
  for (const Keeper& keeper : keepers) lost += keeper.lost();
  return fmt::format(R"({{"lost": {}, "longest_gap_ms": {}}})", lost,
                     Milliseconds(census.longest_gap).count());
}

}  // namespace zabd::bench
