#pragma once

#include <functional>
#include <memory>

#include "daemon/facilities.hpp"

namespace boost::asio {
class io_context;
}

namespace zabd::zookeeper {

/// The front end for ZooKeeper's clients. Used only on the io_context's thread.
class Server {
 public:
  /// Listens. Throws config::ConfigError if the address cannot be bound.
  Server(boost::asio::io_context& io, const Facilities& facilities);
  ~Server();

  /// Stops accepting and closes each connection once the requests under way are answered, then
  /// calls `done`.
  void drain(std::function<void()> done);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace zabd::zookeeper
