#include "daemon/http/connection_pool.hpp"

#include <utility>

#include "daemon/http/connection.hpp"
#include "daemon/net/buffers.hpp"
#include "daemon/net/shedding.hpp"

namespace zabd::http {
namespace {

/// Telling a client why it is turned away takes a descriptor too, so only this many are told.
constexpr std::size_t max_refusals = 32;
/// Keeps a round of the event loop short, however many clients are owed large replies.
constexpr std::size_t most_fresh_bytes = std::size_t{4} << 20U;
/// What an invited reply counts for until its size is known.
constexpr std::size_t invitation_bytes = most_fresh_bytes / 16;
constexpr std::size_t max_spares = 256;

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
  pressed_ = short_of_memory() || is_backed_up();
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

bool ConnectionPool::can_produce() const {
  return !is_backed_up() && fresh_bytes_ < most_fresh_bytes;
}

void ConnectionPool::invite_waiting() {
  while (!waiting_.empty() && can_produce()) {
    Connection& next = *waiting_.front();
    next.stop_awaiting_room();
    next.invited_ = true;
    next.set_fresh_bytes(next.fresh_bytes_ + invitation_bytes);
    next.wake();
  }
}

void ConnectionPool::shed_load() {
  pressed_ = pressed_ || short_of_memory() || is_backed_up();
  for (const auto& connection :
       net::to_shed(connections_, buffered_bytes_, limits_.buffered_bytes)) {
    application_.on_shed(connection->client_, connection->buffered_bytes());
    connection->close();
  }
}

void ConnectionPool::remove(Place place) {
  connections_.erase(place);
  open_ = connections_.size();
  if (connections_.empty() && on_drained_) std::exchange(on_drained_, nullptr)();
}

std::shared_ptr<Exchange> ConnectionPool::take_exchange() {
  if (spares_.empty()) return std::make_shared<Exchange>();
  std::shared_ptr<Exchange> exchange = std::move(spares_.back());
  spares_.pop_back();
  return exchange;
}

void ConnectionPool::recycle(std::shared_ptr<Exchange> exchange) {
  if (exchange.use_count() > 1 || exchange->request.head_bytes() > net::small_buffer_bytes ||
      spares_.size() >= max_spares) {
    return;
  }
  exchange->clear();
  spares_.push_back(std::move(exchange));
}

void ConnectionPool::for_each(void (Connection::*action)()) {
  for (auto place = connections_.begin(); place != connections_.end();) {
    const std::shared_ptr<Connection> connection = *place++;
    std::invoke(action, *connection);
  }
}

}  // namespace zabd::http
