#include "daemon/zookeeper/connection_pool.hpp"

#include <utility>

#include <fmt/core.h>

#include "daemon/net/shedding.hpp"
#include "daemon/security/gate.hpp"
#include "daemon/zookeeper/connection.hpp"

namespace zabd::zookeeper {

ConnectionPool::ConnectionPool(const Facilities& facilities, std::size_t most_connections)
    : commons_{facilities.service, facilities.gate, facilities.meters, facilities.memory},
      words_(facilities.config, facilities.service),
      most_connections_(most_connections),
      open_(facilities.meters.zookeeper.connections),
      reloads_(facilities.gate.reloads()),
      session_ends_(
          commons_.service.watches().on_session_end([this](auto id) { on_session_end(id); })),
      breaks_(commons_.service.watches().on_break([this](datatree::WatchEnd) { on_break(); })) {}

ConnectionPool::~ConnectionPool() = default;

bool ConnectionPool::has_room_for(const security::Client& client) {
  if (open_ < most_connections_) return true;
  commons_.refuse(
      client, metrics::Refusal::overloaded,
      fmt::format("{} are connected; raise the limit on open files, or add memory", open_));
  return false;
}

void ConnectionPool::admit(std::shared_ptr<Connection> connection) {
  Connection& admitted = *connection;
  admitted.place_ = connections_.insert(connections_.end(), std::move(connection));
  ++open_;
  admitted.wake();
}

void ConnectionPool::sweep() {
  if (std::exchange(reloads_, commons_.gate.reloads()) != commons_.gate.reloads()) {
    for (const auto& connection : connections_) connection->hang_up_if_revoked();
  }
  for (const auto& connection : connections_) connection->sweep();
}

void ConnectionPool::drain(std::function<void()> done) {
  if (open_ == 0) return done();
  on_drained_ = std::move(done);
  for (const auto& connection : connections_) {
    connection->finish();
    connection->wake();
  }
}

void ConnectionPool::attach(datatree::SessionId session, Connection& connection) {
  Connection* const older = std::exchange(by_session_[session], &connection);
  if (older != nullptr) older->hang_up();
}

void ConnectionPool::detach(datatree::SessionId session, const Connection& connection) {
  const auto found = by_session_.find(session);
  if (found != by_session_.end() && found->second == &connection) by_session_.erase(found);
}

void ConnectionPool::on_session_end(datatree::SessionId session) {
  const auto found = by_session_.find(session);
  if (found != by_session_.end()) found->second->on_session_lost();
}

/// Clients reconnect, here or elsewhere, and learn what they missed from setWatches.
void ConnectionPool::on_break() {
  for (const auto& [session, connection] : std::exchange(by_session_, {})) connection->hang_up();
}

void ConnectionPool::on_closed() {
  if (--open_ == 0 && on_drained_) std::exchange(on_drained_, nullptr)();
}

void ConnectionPool::remove(Place place) {
  past_traffic_.add((*place)->traffic_);
  connections_.erase(place);
}

void ConnectionPool::shed_load() {
  for (const auto& connection :
       net::to_shed(connections_, commons_.buffered_bytes, commons_.memory.buffers())) {
    commons_.refuse(connection->client_, metrics::Refusal::overloaded,
                    security::shed_for(connection->buffered_bytes()));
    connection->close();
  }
}

std::string ConnectionPool::answer_word(std::string_view word, bool trusted) const {
  if (!trusted && word != "ruok" && word != "isro") {
    return "This member requires authentication: only ruok and isro work without a certificate.\n";
  }
  return words_.answer(word, [this] { return census(); });
}

Census ConnectionPool::census() const {
  Census census{.traffic = past_traffic_,
                .watches = commons_.watches.count,
                .watched_paths = commons_.watches.paths.size()};
  for (const auto& connection : connections_) {
    census.traffic.add(connection->traffic_);
    if (connection->phase_ >= Connection::Phase::ending) continue;
    census.outstanding += census.clients.emplace_back(connection->report()).outstanding;
  }
  return census;
}

}  // namespace zabd::zookeeper
