#include <cstdint>
#include <limits>

#include "daemon/http/lock_request.hpp"
#include "daemon/http/ops.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/session_handle.hpp"
#include "daemon/http/waiting_read.hpp"

namespace zabd::http {
namespace {

datatree::LockMode mode_of(const Parameters& parameters) {
  using Kind = datatree::LockMode::Kind;
  const bool shared = parameters.flag("shared");
  const auto limit = parameters.integer("limit", 1, std::numeric_limits<std::int32_t>::max());
  if (!limit) return {shared ? Kind::shared : Kind::exclusive};
  if (shared) throw parameters.conflict("shared", "limit");
  return {Kind::semaphore, static_cast<std::uint32_t>(*limit)};
}

}  // namespace

void acquire_lock(Call& call) {
  request_lock(call, {.name = lock_name(call),
                      .note = call.exchange().request.body,
                      .mode = mode_of(call.parameters),
                      .wait = wait_of(call.parameters).value_or(Duration::zero()),
                      .owner = owner_of(call.parameters)});
}

void release_lock(Call& call) {
  datatree::Release release{.name = lock_name(call)};
  if (const auto token = call.parameters.zxid("token")) {
    if (call.parameters.has("session")) throw call.parameters.conflict("session", "token");
    release.whose = *token;
  } else {
    release.whose = parse_handle(call.parameters.required_text("session"));
  }
  call.write({.ops = {release}},
             [name = release.name](Call& done, const datatree::Outcome& outcome) {
               if (outcome.error) return done.fail(*outcome.error);
               JsonWriter json = done.json();
               json.begin_object();
               json.key("name").value(name);
               json.key("zxid").value(outcome.zxid);
               json.end_object();
               done.send(Status::ok, outcome.zxid);
             });
}

}  // namespace zabd::http
