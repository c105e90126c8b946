#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "daemon/http/call.hpp"

namespace zabd::http {

/// Pipelined requests of the same lane run together, which must keep their order. Anything else
/// waits until all before it is answered.
enum class Lane : std::uint8_t {
  none,
  /// Writes nothing, and answers from a tree that is fresh as of its arrival.
  reads,
  /// One Call::write that takes one zxid and has a small reply.
  writes,
};

enum class Access : std::uint8_t {
  /// Where authentication is required, only for those who have it.
  clients,
  /// Shows nothing of the data.
  anyone,
};

struct Route {
  /// A route for GET serves HEAD too.
  std::string_view method;
  /// A path, which may end in "/{name}", or several, to stand for all that follows.
  std::string_view pattern;
  /// May throw Failure until it has begun to answer.
  void (*handle)(Call& call);
  /// All that it takes; any other is refused before `handle` runs.
  std::vector<std::string_view> parameters;
  /// Zero if it takes no body.
  std::size_t body_limit = 0;
  Lane lane = Lane::none;
  std::string_view summary;
  Access access = Access::clients;
};

[[nodiscard]] std::span<const Route> routes();

// node_routes.cpp
void get_node(Call& call);
void put_node(Call& call);
void create_node(Call& call);
void delete_node(Call& call);
void answer_node_write(Call& call, const datatree::Outcome& outcome);

// transaction_route.cpp
void run_transaction(Call& call);

// acl_routes.cpp
void get_acl(Call& call);
void put_acl(Call& call);

// session_routes.cpp
void open_session(Call& call);
void keep_session_alive(Call& call);
void close_session(Call& call);

// watch_route.cpp
void watch_node(Call& call);

// lock_routes.cpp
void acquire_lock(Call& call);
void release_lock(Call& call);

// lock_listing_routes.cpp
void list_locks(Call& call);
void get_lock(Call& call);

// registration_routes.cpp
void register_instance(Call& call);
void deregister_instance(Call& call);

// discovery_routes.cpp
void list_services(Call& call);
void get_service(Call& call);

// backup_route.cpp
void get_backup(Call& call);

// console_route.cpp
void get_console(Call& call);

// metrics_route.cpp
void get_metrics(Call& call);

// openapi_route.cpp
void get_openapi(Call& call);

// ensemble_routes.cpp
void get_status(Call& call);
void get_members(Call& call);
void add_member(Call& call);
void remove_member(Call& call);
void hand_over(Call& call);
void get_health(Call& call);
void get_readiness(Call& call);

}  // namespace zabd::http
