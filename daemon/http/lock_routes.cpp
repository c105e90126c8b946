#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "daemon/http/access.hpp"
#include "daemon/http/listing.hpp"
#include "daemon/http/lock_request.hpp"
#include "daemon/http/node_json.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/session_handle.hpp"
#include "daemon/http/waiting_read.hpp"
#include "datatree/path.hpp"

namespace zabd::http {
namespace {

std::string_view lock_name(Call& call) {
  return call.names("/v1/locks/NAME", 1).front();
}

datatree::LockMode mode_of(const Parameters& parameters) {
  using Kind = datatree::LockMode::Kind;
  const bool shared = parameters.flag("shared");
  const auto limit = parameters.integer("limit", 1, std::numeric_limits<std::int32_t>::max());
  if (!limit) return {shared ? Kind::shared : Kind::exclusive};
  if (shared) throw parameters.conflict("shared", "limit");
  return {Kind::semaphore, static_cast<std::uint32_t>(*limit)};
}

class LockWriter final : public ListWriter {
 public:
  LockWriter(const Call& call, std::string_view name) : json_(call.json()) {
    const datatree::LockView lock = call.tree().lock(name);
    for (const auto& holder : lock.holders) holders_.push_back(holder.token);
    waiting_ = lock.waiting;
    json_.begin_object();
    json_.key("name").value(name);
    json_.key("holders").begin_array();
  }

  void add(const datatree::NodeView& node) override {
    if (datatree::parent_of(node.path) == datatree::locks_path) return;
    if (!std::ranges::binary_search(holders_, node.stat.czxid)) {
      ++others_;
      return;
    }
    json_.begin_object();
    json_.key("token").value(node.stat.czxid);
    write_data_field(json_, node.data);
    json_.end_object();
  }

  void end(std::optional<std::string_view> /*next*/) override {
    json_.end_array();
    // The others lack the hidden claims, but may include some whose sessions have just ended.
    json_.key("waiting").value(std::min(waiting_, others_));
    json_.end_object();
  }

 private:
  JsonWriter json_;
  std::vector<Zxid> holders_;
  std::size_t waiting_ = 0;
  std::size_t others_ = 0;
};

}  // namespace

void acquire_lock(Call& call) {
  request_lock(call, {.name = lock_name(call),
                      .note = call.exchange().request.body,
                      .mode = mode_of(call.parameters),
                      .wait = wait_of(call.parameters).value_or(Duration::zero()),
                      .owner = owner_of(call.parameters)});
}

void list_locks(Call& call) {
  call.send();
}

void get_lock(Call& call) {
  const std::string_view name = lock_name(call);
  const std::string path = fmt::format("{}/{}", datatree::locks_path, name);
  const auto is_changed_by = [&call](const datatree::Event& event) {
    return may_read(call.caller, event.node.acl);
  };
  read_when_changed(call,
                    {.path = path,
                     .scope = datatree::WatchScope::subtree,
                     .authorize = require_readable_directory,
                     .is_changed_by = is_changed_by},
                    [path, name](Call& ready) {
                      require_readable_directory(ready, path);
                      send_listing(ready, {.path = path, .listing = datatree::Listing::subtree},
                                   std::make_unique<LockWriter>(ready, name));
                    });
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
