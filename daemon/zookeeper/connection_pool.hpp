#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "daemon/config/config.hpp"
#include "daemon/zookeeper/commons.hpp"
#include "daemon/zookeeper/words.hpp"

namespace zabd::zookeeper {

class Connection;

/// All connections. It owns each until the member has answered all that it asked, and so must
/// outlive the member's last turn.
class ConnectionPool {
 public:
  using Place = std::list<std::shared_ptr<Connection>>::iterator;

  ConnectionPool(const Facilities& facilities, std::size_t most_connections);
  ~ConnectionPool();

  /// If not, the client is logged and counted as refused.
  [[nodiscard]] bool has_room_for(const security::Client& client);
  void admit(std::shared_ptr<Connection> connection);
  /// To be called once in each sweep_interval.
  void sweep();
  /// Ends each connection once its requests are answered, then calls `done`.
  void drain(std::function<void()> done);

 private:
  friend class Connection;

  void attach(datatree::SessionId session, Connection& connection);
  void detach(datatree::SessionId session, const Connection& connection);
  void on_session_end(datatree::SessionId session);
  void on_break();
  void on_closed();
  void remove(Place place);
  void shed_load();
  [[nodiscard]] std::string answer_word(std::string_view word, bool trusted) const;
  [[nodiscard]] Census census() const;

  Commons commons_;
  Words words_;
  std::size_t most_connections_;
  std::list<std::shared_ptr<Connection>> connections_;
  std::size_t& open_;
  std::uint64_t reloads_;
  absl::flat_hash_map<datatree::SessionId, Connection*> by_session_;
  /// Of the connections that have been removed.
  Traffic past_traffic_;
  std::function<void()> on_drained_;
  std::unique_ptr<datatree::Subscription> session_ends_;
  std::unique_ptr<datatree::Subscription> breaks_;
};

}  // namespace zabd::zookeeper
