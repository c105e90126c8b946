#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "daemon/config/users.hpp"
#include "daemon/http/access.hpp"
#include "daemon/http/json_reader.hpp"
#include "daemon/http/node_json.hpp"
#include "daemon/http/ops.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/text.hpp"
#include "datatree/path.hpp"

namespace zabd::http {
namespace {

using datatree::Permissions;

/// In the order of their bits.
constexpr auto permission_names =
    std::to_array<std::string_view>({"read", "write", "create", "delete", "admin"});

Permissions permission_named(std::string_view name) {
  if (equal_ignoring_case(name, "all")) return Permissions::all;
  for (std::size_t bit = 0; bit < permission_names.size(); ++bit) {
    if (equal_ignoring_case(name, permission_names[bit])) return Permissions{1U << bit};
  }
  throw bad_request("unknown permission {}; {}", quote(name), suggestion(name, permission_names));
}

Permissions either(Permissions one, Permissions other) {
  return Permissions{number(one) | number(other)};
}

datatree::AclEntry acl_entry_of(const boost::json::value& item) {
  if (!item.is_object()) throw bad_request("each of 'acl' must be an object");
  const Parameters fields = fields_of(item.get_object());
  fields.allow_only(std::to_array<std::string_view>({"scheme", "id", "perms"}));
  datatree::AclEntry entry{.scheme = std::string(fields.required_text("scheme"))};
  entry.id = entry.scheme == "auth" ? fields.text("id").value_or("") : fields.required_text("id");
  // Nobody could match it. The message leaves it out, since it may be a password.
  if (entry.scheme == "digest" && !config::is_digest_identity(entry.id)) {
    throw bad_request(
        "a digest id must be USER:HASH, with the base64 SHA-1 of USER:PASSWORD; it cannot be a "
        "password, or the x that hides a hash from those without the admin permission");
  }
  if (!fields.has("perms")) throw bad_request("the field 'perms' is missing");
  for (const std::string_view name : strings_in(item.get_object(), "perms")) {
    entry.permissions = either(entry.permissions, permission_named(name));
  }
  return entry;
}

datatree::Acl acl_in(std::string_view body) {
  const boost::json::value document = parse_json(body);
  // The other two are in what GET answers, so that one can edit that and send it back.
  const auto known = std::to_array<std::string_view>({"acl", "path", "stat"});
  datatree::Acl acl;
  for (const auto& item : array_in(document, "acl", known)) acl.push_back(acl_entry_of(item));
  return acl;
}

/// ZooKeeper's clients can store any bytes.
std::string as_text(const std::string& bytes) {
  return is_utf8(bytes) ? bytes : datatree::printable(bytes);
}

void write_acl_entry(JsonWriter& json, const datatree::AclEntry& entry) {
  json.begin_object();
  json.key("scheme").value(as_text(entry.scheme));
  json.key("id").value(as_text(entry.id));
  json.key("perms").begin_array();
  for (std::size_t bit = 0; bit < permission_names.size(); ++bit) {
    if ((number(entry.permissions) >> bit & 1U) != 0) json.value(permission_names[bit]);
  }
  json.end_array();
  json.end_object();
}

void answer_acl(Call& call, std::string_view path) {
  const datatree::NodeView node = existing_node(call, path);
  if (!datatree::permits(node.acl, call.caller, either(Permissions::read, Permissions::admin))) {
    throw closed_to_caller(path);
  }
  JsonWriter json = call.json();
  json.begin_object();
  json.key("path").value(path);
  json.key("acl").begin_array();
  for (const auto& entry : visible_entries(node.acl, call.caller)) write_acl_entry(json, entry);
  json.end_array();
  write_stat_field(json, node.stat);
  json.end_object();
  call.send();
}

}  // namespace

void get_acl(Call& call) {
  call.read([path = valid_node_path(call.path)](Call& ready) { answer_acl(ready, path); });
}

void put_acl(Call& call) {
  call.write({.ops = {datatree::SetAcl{.path = without_trailing_slash(call.path),
                                       .acl = acl_in(call.exchange().request.body),
                                       .version = version_of(call.parameters)}}},
             answer_node_write);
}

}  // namespace zabd::http
