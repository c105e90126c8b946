#include "datatree/data_tree.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "common/codec.hpp"
#include "datatree/consistency.hpp"
#include "datatree/locks.hpp"
#include "datatree/record_key.hpp"
#include "datatree/retries.hpp"
#include "datatree/system_nodes.hpp"
#include "datatree/tree_state.hpp"

namespace zabd::datatree {
namespace {

constexpr char globals_kind = number(RecordKind::globals);
constexpr std::string_view globals_key(&globals_kind, 1);

}  // namespace

DataTree::DataTree() : state_(std::make_unique<State>()) {
  add_system_nodes(*state_);
}

DataTree::~DataTree() = default;

const Outcome& DataTree::apply(std::string_view request, const Stamp& stamp) {
  return state_->executor.apply(request, stamp);
}

const Effects& DataTree::effects() const {
  return state_->executor.effects();
}

std::optional<NodeView> DataTree::find(std::string_view path) const {
  const std::optional<Slot> slot = state_->nodes.find(path);
  if (!slot) return std::nullopt;
  return state_->nodes.view(*slot, path);
}

std::unique_ptr<Scan> DataTree::scan(std::string_view path, Listing listing, std::string_view from,
                                     const Caller& caller) const {
  return state_->nodes.find(path) ? state_->scans.open(path, listing, from, caller) : nullptr;
}

void DataTree::break_scans() {
  state_->scans.break_all();
}

std::optional<SessionInfo> DataTree::find_session(SessionId id) const {
  return state_->sessions.find(id);
}

std::optional<SessionInfo> DataTree::find_session(const SessionHandle& handle) const {
  const std::optional<SessionInfo> session = find_session(handle.id);
  return session && session->handle == handle ? session : std::nullopt;
}

std::optional<SessionInfo> DataTree::owner_of(std::string_view path) const {
  const std::optional<Slot> slot = state_->nodes.find(path);
  return slot ? find_session(state_->nodes.traits(*slot).owner) : std::nullopt;
}

void DataTree::for_each_session(const std::function<void(const SessionInfo&)>& visit) const {
  state_->sessions.for_each(visit);
}

std::size_t DataTree::session_count() const {
  return state_->sessions.live_count();
}

std::vector<std::string> DataTree::ephemerals_of(SessionId id, std::size_t most_bytes) const {
  std::vector<std::string> paths;
  std::size_t bytes = 0;
  for (const TraitIndex::Owned& owned : state_->nodes.by_traits().owned_by(id)) {
    bytes += paths.emplace_back(state_->nodes.path_of(owned.slot)).size();
    if (bytes > most_bytes) break;
  }
  return paths;
}

std::size_t DataTree::ephemeral_count() const {
  return state_->nodes.by_traits().owned().size();
}

std::size_t DataTree::content_bytes() const {
  return state_->nodes.content_bytes();
}

Footprint DataTree::footprint(Duration now) const {
  return {.nodes = content_bytes() + node_count() * Footprint::per_node +
                   state_->nodes.by_traits().footprint() + state_->acls.footprint(),
          .transient = session_count() * Footprint::per_session + state_->keys.footprint(now)};
}

bool DataTree::remembers(const Request& request) const {
  return request.idempotency && state_->keys.knows(scoped_key(request), clock());
}

LockView DataTree::lock(std::string_view name) const {
  return view_lock(*state_, name);
}

ClaimState DataTree::claim(std::string_view name, Zxid token) const {
  return claim_state(*state_, name, token);
}

Duration DataTree::clock() const {
  return state_->clock;
}

std::optional<Duration> DataTree::next_due() const {
  if (state_->sessions.first_ended()) return clock();
  const std::optional<TraitIndex::Timer> timer = state_->nodes.by_traits().first_timer();
  return timer ? std::optional(timer->due) : std::nullopt;
}

std::size_t DataTree::node_count() const {
  return state_->nodes.size();
}

std::uint64_t DataTree::work_done() const {
  return state_->executor.work_done();
}

std::size_t DataTree::changed_records() const {
  std::size_t count = state_->globals() == state_->cut_globals ? 0 : 1;
  state_->for_each_table([&](const auto& table) { count += table.changed_records(); });
  return count;
}

std::size_t DataTree::changed_bytes() const {
  std::size_t bytes = state_->globals() == state_->cut_globals ? 0 : sizeof(Globals);
  state_->for_each_table([&](const auto& table) { bytes += table.changed_bytes(); });
  return bytes;
}

Changes DataTree::take_changes() {
  Changes changes;
  // The slack spares a large cut from being copied when the estimate is a little short.
  changes.records.reserve(changed_bytes() + changed_bytes() / 4);
  if (const Globals globals = state_->globals(); globals != state_->cut_globals) {
    codec::encode(changes.records, RecordChange{globals_key, codec::encode(globals)});
    state_->cut_globals = globals;
  }
  state_->for_each_table([&](auto& table) { table.take_changes(changes.records); });
  changes.digest = digest();
  return changes;
}

Digest DataTree::digest() const {
  std::uint64_t sum = record_hash(globals_key, codec::encode(state_->globals()));
  state_->for_each_table([&](const auto& table) { sum += table.hash_sum(); });
  return Digest{sum};
}

struct TreeLoader::Progress {
  std::unique_ptr<DataTree::State> state = std::make_unique<DataTree::State>();
  std::string last_key;
};

TreeLoader::TreeLoader() : progress_(std::make_unique<Progress>()) {}

TreeLoader::~TreeLoader() = default;

void TreeLoader::add(std::string_view key, std::string_view value) {
  if (key <= progress_->last_key) throw codec::DecodeError("the records are out of order");
  progress_->last_key = key;
  DataTree::State& state = *progress_->state;
  const RecordKind kind{key.front()};
  if (kind == RecordKind::node) {
    state.records.load(key, value);
  } else if (kind == RecordKind::idempotency) {
    state.keys.load(key, value);
  } else if (kind == RecordKind::session) {
    state.sessions.load(key, value);
  } else if (kind == RecordKind::acl) {
    state.acls.load(key, value);
  } else if (key == globals_key) {
    state.cut_globals = codec::decode<Globals>(value);
  } else {
    throw codec::DecodeError("a record is of an unknown kind");
  }
}

std::unique_ptr<DataTree> TreeLoader::finish() {
  auto tree = std::make_unique<DataTree>();
  if (progress_->last_key.empty()) return tree;
  DataTree::State& state = *progress_->state;
  if (!state.cut_globals) throw codec::DecodeError("the tree's own record is missing");
  state.time = state.cut_globals->time;
  state.clock = state.cut_globals->clock;
  state.keys.finish_loading(state.cut_globals->next_idempotency_number);
  state.records.finish_loading();
  verify_system_nodes(state.nodes);
  verify_consistency(state);
  tree->state_ = std::move(progress_->state);
  return tree;
}

}  // namespace zabd::datatree
