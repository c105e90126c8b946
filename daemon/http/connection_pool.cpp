#include "daemon/http/connection_pool.hpp"

#include <utility>

#include "daemon/http/connection.hpp"

namespace zabd::http {
namespace {

/// Telling a client why it is turned away takes a descriptor too, so only this many are told.
constexpr std::size_t max_refusals = 32;

}  // namespace

ConnectionPool::~ConnectionPool() {
  on_drained_ = nullptr;
  for_each(&Connection::close);
}

void ConnectionPool::admit(const std::shared_ptr<Connection>& connection) {
  if (connections_.size() >= limits_.connections + max_refusals) return;
  connection->place_ = connections_.insert(connections_.end(), connection);
  open_ = connections_.size();
  if (connections_.size() > limits_.connections) {
    connection->turn_away(
        {datatree::ErrorCode::overloaded,
         fmt::format("this member is at its limit of {} HTTP connections", limits_.connections)});
  }
  connection->advance();
}

void ConnectionPool::sweep() {
  for_each(&Connection::sweep);
}

void ConnectionPool::close_revoked() {
  for_each(&Connection::close_if_revoked);
}

void ConnectionPool::drain(std::function<void()> done) {
  for_each(&Connection::drain);
  if (connections_.empty()) {
    done();
  } else {
    on_drained_ = std::move(done);
  }
}

void ConnectionPool::remove(Place place) {
  connections_.erase(place);
  open_ = connections_.size();
  if (connections_.empty() && on_drained_) std::exchange(on_drained_, nullptr)();
}

void ConnectionPool::for_each(void (Connection::*action)()) {
  for (auto place = connections_.begin(); place != connections_.end();) {
    const std::shared_ptr<Connection> connection = *place++;
    std::invoke(action, *connection);
  }
}

}  // namespace zabd::http
