#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/http/access.hpp"
#include "daemon/http/listing.hpp"
#include "daemon/http/lock_request.hpp"
#include "daemon/http/node_json.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/waiting_read.hpp"
#include "datatree/path.hpp"

namespace zabd::http {
namespace {

constexpr std::int64_t default_locks_per_page = 1'000;
/// A page ends with the lock that takes it to this many nodes.
constexpr std::int64_t nodes_per_lock_page = 10'000;
constexpr std::size_t most_waiters_shown = 1'000;
constexpr std::size_t longest_waiter_note = 1'024;

std::string lock_directory(std::string_view name) {
  return fmt::format("{}/{}", datatree::locks_path, name);
}

/// Counts the claims that a scan of one lock's directory shows to the caller.
class ClaimTally {
 public:
  enum class Found : std::uint8_t { directory, holder, other };

  explicit ClaimTally(const datatree::LockView& lock) : waiting_(lock.waiting) {
    for (const auto& holder : lock.holders) tokens_.push_back(holder.token);
  }

  Found add(const datatree::NodeView& node) {
    if (datatree::parent_of(node.path) == datatree::locks_path) return Found::directory;
    const bool holds = std::ranges::binary_search(tokens_, node.stat.czxid);
    ++(holds ? holders_ : others_);
    return holds ? Found::holder : Found::other;
  }

  [[nodiscard]] std::size_t holders() const { return holders_; }
  /// The others lack the hidden claims, but may include some whose sessions have just ended.
  [[nodiscard]] std::size_t waiting() const { return std::min(waiting_, others_); }

 private:
  std::vector<Zxid> tokens_;
  std::size_t waiting_;
  std::size_t holders_ = 0;
  std::size_t others_ = 0;
};

class LockWriter final : public ListWriter {
 public:
  LockWriter(const Call& call, std::string_view name, bool with_waiters)
      : call_(call),
        name_(name),
        with_waiters_(with_waiters),
        json_(call.json()),
        tally_(call.tree().lock(name)) {
    json_.begin_object();
    json_.key("name").value(name);
    json_.key("holders").begin_array();
  }

  void add(const datatree::NodeView& node) override {
    const ClaimTally::Found found = tally_.add(node);
    if (found == ClaimTally::Found::holder) {
      write_claim(node.stat.czxid, node.stat.ctime, node.data);
    } else if (found == ClaimTally::Found::other && with_waiters_) {
      keep_waiter(node);
    }
  }

  void end(std::optional<std::string_view> /*next*/) override {
    json_.end_array();
    json_.key("waiting").value(tally_.waiting());
    if (with_waiters_) {
      json_.key("waiters").begin_array();
      for (const auto& [token, waiter] : waiters_) write_claim(token, waiter.since, waiter.note);
      json_.end_array();
    }
    json_.end_object();
  }

 private:
  struct Waiter {
    WallTime since;
    std::optional<std::string> note;
  };

  /// The scan goes by name, which leaves the queue's order when the directory's counter wraps.
  void keep_waiter(const datatree::NodeView& node) {
    if (call_.tree().claim(name_, node.stat.czxid) == datatree::ClaimState::gone) return;
    Waiter& waiter = waiters_[node.stat.czxid];
    waiter.since = node.stat.ctime;
    if (node.data.size() <= longest_waiter_note) waiter.note = node.data;
    if (waiters_.size() > most_waiters_shown) waiters_.erase(std::prev(waiters_.end()));
    call_.exchange().hold(waiters_.size() * longest_waiter_note);
  }

  void write_claim(Zxid token, WallTime since, std::optional<std::string_view> note) {
    json_.begin_object();
    json_.key("token").value(token);
    if (note) write_data_field(json_, *note);
    if (with_waiters_) json_.key("since").value(since);
    json_.end_object();
  }

  const Call& call_;
  std::string_view name_;
  bool with_waiters_;
  JsonWriter json_;
  ClaimTally tally_;
  std::map<Zxid, Waiter> waiters_;
};

/// False if the caller may see none of its claims.
bool write_lock_summary(JsonWriter& json, std::string_view name, const ClaimTally& tally) {
  if (tally.holders() + tally.waiting() == 0) return false;
  json.begin_object();
  json.key("name").value(name);
  json.key("holders").value(tally.holders());
  json.key("waiting").value(tally.waiting());
  json.end_object();
  return true;
}

std::optional<std::string> cursor_of(const std::optional<datatree::NodeView>& lock) {
  return lock ? std::optional(cursor_at(lock->path)) : std::nullopt;
}

void end_lock_page(JsonWriter& json, const std::optional<std::string>& next) {
  json.end_array();
  json.key("next").value(next);
  json.end_object();
}

/// Ends a page with a lock whose queue may be too long to count in one turn of the loop.
class LastLockWriter final : public ListWriter {
 public:
  LastLockWriter(const JsonWriter& json, std::string name, ClaimTally tally,
                 std::optional<std::string> next)
      : json_(json), name_(std::move(name)), tally_(std::move(tally)), next_(std::move(next)) {}

  void add(const datatree::NodeView& node) override { tally_.add(node); }

  void end(std::optional<std::string_view> /*next*/) override {
    write_lock_summary(json_, name_, tally_);
    end_lock_page(json_, next_);
  }

 private:
  JsonWriter json_;
  std::string name_;
  ClaimTally tally_;
  std::optional<std::string> next_;
};

void send_lock_page(Call& call, std::string_view from, std::int64_t room) {
  require_readable_directory(call, datatree::locks_path);
  JsonWriter json = call.json();
  json.begin_object();
  json.key("locks").begin_array();
  const auto names =
      call.tree().scan(datatree::locks_path, datatree::Listing::children, from, call.caller);
  std::optional<datatree::NodeView> lock = names ? names->next() : std::nullopt;
  for (std::int64_t effort = 0; lock && room > 0; lock = names->next()) {
    const std::string name(lock->path);
    const std::string directory = lock_directory(name);
    const datatree::LockView view = call.tree().lock(name);
    ClaimTally tally(view);
    effort += static_cast<std::int64_t>(1 + view.holders.size() + view.waiting);
    if (effort >= nodes_per_lock_page) {
      return send_listing(
          call, {.path = directory, .listing = datatree::Listing::subtree},
          std::make_unique<LastLockWriter>(json, name, std::move(tally), cursor_of(names->next())));
    }
    const auto scan = call.tree().scan(directory, datatree::Listing::subtree, {}, call.caller);
    while (const auto node = scan->next()) tally.add(*node);
    if (write_lock_summary(json, name, tally)) --room;
  }
  end_lock_page(json, cursor_of(lock));
  call.send();
}

/// Changes when a claim that the caller may see joins or leaves.
Subject claims_under(const Call& call, std::string path) {
  return {.path = std::move(path),
          .scope = datatree::WatchScope::subtree,
          .authorize = require_readable_directory,
          .is_changed_by = [&call](const datatree::Event& event) {
            return may_read(call.caller, event.node.acl);
          }};
}

}  // namespace

void list_locks(Call& call) {
  const std::string_view from = start_of_listing(call.parameters);
  const std::int64_t limit =
      call.parameters.integer("limit", 1, nodes_per_lock_page).value_or(default_locks_per_page);
  read_when_changed(call, claims_under(call, std::string(datatree::locks_path)),
                    [from, limit](Call& ready) { send_lock_page(ready, from, limit); });
}

void get_lock(Call& call) {
  const std::string_view name = lock_name(call);
  const std::string path = lock_directory(name);
  const bool with_waiters = call.parameters.flag("waiters");
  read_when_changed(call, claims_under(call, path), [path, name, with_waiters](Call& ready) {
    require_readable_directory(ready, path);
    send_listing(ready, {.path = path, .listing = datatree::Listing::subtree},
                 std::make_unique<LockWriter>(ready, name, with_waiters));
  });
}

}  // namespace zabd::http
