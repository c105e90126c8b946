#include "daemon/http/routes.hpp"

#include <utility>

#include "daemon/http/ops.hpp"
#include "datatree/limits.hpp"

namespace zabd::http {
namespace {

/// The largest transaction fits with its values in base64.
constexpr std::size_t transaction_body_bytes = datatree::limits::transaction_bytes / 2 * 3;
constexpr std::size_t description_body_bytes = std::size_t{64} << 10U;

using Names = std::vector<std::string_view>;

Names taking(Names names = {}, std::span<const std::string_view> more = {}) {
  names.insert(names.end(), more.begin(), more.end());
  names.emplace_back("pretty");
  return names;
}

Names reading(Names names = {}, std::span<const std::string_view> of_the_op = {}) {
  names.insert(names.end(), {"consistency", "session"});
  return taking(std::move(names), of_the_op);
}

Names writing(Names names = {}, std::span<const std::string_view> of_the_op = {}) {
  names.emplace_back("fence");
  return taking(std::move(names), of_the_op);
}

void get_index(Call& call) {
  JsonWriter json = call.json();
  json.begin_object();
  json.key("console").value("/ui/");
  json.key("openapi").value("/v1/openapi.json");
  json.key("routes").begin_array();
  for (const Route& route : routes()) {
    json.begin_object();
    json.key("method").value(route.method);
    json.key("path").value(route.pattern);
    json.key("summary").value(route.summary);
    json.key("parameters").begin_array();
    for (const std::string_view name : route.parameters) json.value(name);
    json.end_array();
    json.end_object();
  }
  json.end_array();
  json.end_object();
  call.send();
}

}  // namespace

std::span<const Route> routes() {
  using datatree::limits::value_bytes;
  static const std::vector<Route> table = {
      {"GET", "/v1/nodes/{path}", get_node, reading({"raw", "after", "wait"}, get_parameters), 0,
       Lane::reads, "Read a node, its children or its subtree"},
      {"PUT", "/v1/nodes/{path}", put_node, writing({}, put_parameters), value_bytes, Lane::writes,
       "Set a node's value, creating the node if need be"},
      {"POST", "/v1/nodes/{path}", create_node, writing({}, create_parameters), value_bytes,
       Lane::writes, "Create a node"},
      {"DELETE", "/v1/nodes/{path}", delete_node, writing({}, delete_parameters), 0, Lane::none,
       "Delete a node or a subtree"},
      {"POST", "/v1/txn", run_transaction, writing(), transaction_body_bytes, Lane::none,
       "Run several ops, all or none"},
      {"GET", "/v1/acls/{path}", get_acl, reading(), 0, Lane::reads, "Read a node's ACL"},
      {"PUT", "/v1/acls/{path}", put_acl, writing({"version"}), value_bytes, Lane::writes,
       "Replace a node's ACL"},
      {"POST", "/v1/sessions", open_session, writing({"ttl"}), 0, Lane::writes, "Open a session"},
      {"PUT", "/v1/sessions/{session}", keep_session_alive, taking(), 0, Lane::reads,
       "Keep a session alive"},
      {"DELETE", "/v1/sessions/{session}", close_session, writing(), 0, Lane::none,
       "End a session, and all that it owns"},
      {"GET", "/v1/watch/{path}", watch_node, reading({"recursive", "after"}), 0, Lane::none,
       "Stream the changes to a node or a subtree"},
      {"POST", "/v1/locks/{name}", acquire_lock,
       writing({"session", "ttl", "wait", "shared", "limit"}), value_bytes, Lane::none,
       "Take a lock, or queue for it"},
      {"GET", "/v1/locks", list_locks, reading({"after", "wait", "limit", "from"}), 0, Lane::reads,
       "List the locks that are held"},
      {"GET", "/v1/locks/{name}", get_lock, reading({"after", "wait", "waiters"}), 0, Lane::reads,
       "See who holds a lock"},
      {"DELETE", "/v1/locks/{name}", release_lock, writing({"session", "token"}), 0, Lane::writes,
       "Release a lock"},
      {"GET", "/v1/services", list_services, reading({"tag", "format", "after", "wait"}), 0,
       Lane::reads, "List the services"},
      {"GET", "/v1/services/{name}", get_service, reading({"tag", "format", "after", "wait"}), 0,
       Lane::reads, "List a service's instances"},
      {"PUT", "/v1/services/{name}/{id}", register_instance, writing({"session", "ttl"}),
       description_body_bytes, Lane::none, "Register an instance, or keep it registered"},
      {"DELETE", "/v1/services/{name}/{id}", deregister_instance, writing(), 0, Lane::writes,
       "Deregister an instance"},
      {"GET", "/v1/status", get_status, taking(), 0, Lane::none, "Describe this member"},
      {"GET", "/v1/members", get_members, taking(), 0, Lane::none, "List the members"},
      {"POST", "/v1/members", add_member, taking(), description_body_bytes, Lane::none,
       "Add a member, or change its address or role"},
      {"DELETE", "/v1/members/{id}", remove_member, taking(), 0, Lane::none, "Remove a member"},
      {"POST", "/v1/leader", hand_over, taking({"to"}), 0, Lane::none, "Hand leadership over"},
      {"GET", "/v1/backup", get_backup, taking({"consistency"}), 0, Lane::none, "Stream a backup"},
      {"GET", "/metrics", get_metrics, taking(), 0, Lane::none, "Metrics for Prometheus"},
      {"GET", "/v1/openapi.json", get_openapi, taking(), 0, Lane::none, "This API, as OpenAPI 3.1"},
      {"GET", "/ui/{file}", get_console, taking(), 0, Lane::none, "The web console",
       Access::anyone},
      {"GET", "/healthz", get_health, taking(), 0, Lane::none, "200 while the process works",
       Access::anyone},
      {"GET", "/readyz", get_readiness, taking(), 0, Lane::none,
       "200 while this member is in a quorum and caught up", Access::anyone},
      {"GET", "/", get_index, taking(), 0, Lane::none, "List the routes"},
  };
  return table;
}

}  // namespace zabd::http
