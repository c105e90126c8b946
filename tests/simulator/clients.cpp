#include "tests/simulator/clients.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace zabd::simulator {
namespace {

using namespace datatree;

constexpr std::string_view item_prefix = "/list/";

std::uint32_t length_through(std::string_view item_path) {
  return static_cast<std::uint32_t>(std::stoul(std::string(item_path.substr(item_prefix.size())))) +
         1;
}

}  // namespace

const Clients::Call& Clients::append(Server& server) {
  return send(server, values_++, false);
}

const Clients::Call& Clients::append_with_key(Server& server) {
  return send(server, values_++, true);
}

const Clients::Call& Clients::repeat(const Call& keyed, Server& server) {
  return send(server, keyed.id, true);
}

const Clients::Call& Clients::send(Server& server, std::size_t id, bool keyed) {
  Call& call = writes_.emplace_back(id, &server, server.life(), keyed);
  const std::string value = std::to_string(id);
  Request request{.ops = {Create{item_prefix, value, true, true}}};
  if (keyed) request.idempotency = {value, value};
  // A repeat may answer with the place that an earlier try took.
  const std::uint32_t floor = keyed ? 0 : length_seen_;

  const auto refusal = server.member().write(request, [this, &call, floor](const Outcome& outcome) {
    finish(call, outcome.error, outcome.error ? 0 : length_through(outcome.results[0].node.path));
    require(call.error || call.length > floor, "write {} went in before one that preceded it",
            call.id);
  });
  if (refusal) finish(call, refusal, 0);
  return call;
}

const Clients::Call& Clients::read(Server& server) {
  Call& call = reads_.emplace_back(reads_.size(), &server, server.life());
  server.member().await_fresh([this, &call, floor = length_seen_](const auto& error) {
    const auto list = call.server->member().tree().find(list_path);
    finish(call, error, list && !error ? list->stat.num_children : 0);
    require(call.error || call.length >= floor, "member {} served a stale read: {} items, not {}",
            number(call.server->id()), call.length, floor);
  });
  return call;
}

void Clients::scribble(Server& server) {
  std::string path = "/scratch";
  for (auto depth = world_.below(3); depth > 0; --depth) {
    path += fmt::format("/{}", world_.below(3));
  }
  const std::string other = fmt::format("/scratch/{}", world_.below(3));
  const std::string data(world_.below(world_.one_in(20) ? 3'000 : 40), 'x');
  Request request;
  switch (world_.below(6)) {
    case 0:
      request.ops = {Prune{path}};
      break;
    case 1:
      request.ops = {Put{path, data, true}, Delete{other}};
      break;
    case 2:
      request.ops = {Put{path, data, true, {.ttl = Duration(1 + world_.below(2'000))}}};
      break;
    default:
      request.ops = {Put{path, data, true}};
  }
  (void)server.member().write(request, [](const Outcome&) {});
}

void Clients::finish(Call& call, const std::optional<Error>& error, std::uint32_t length) {
  require(!std::exchange(call.answered, true), "a call was answered twice");
  if (error) {
    call.error = error->code;
    world_.trace("{} fails a call: {}", number(call.server->id()), error->message);
    require(error->code == ErrorCode::no_leader || error->code == ErrorCode::outcome_unknown ||
                error->code == ErrorCode::overloaded || error->code == ErrorCode::no_space,
            "a sound request failed: {}", error->message);
  }
  call.length = length;
  length_seen_ = std::max(length_seen_, length);
}

bool Clients::all_resolved() const {
  const auto resolved = [](const Call& call) {
    return call.answered || call.life != call.server->life();
  };
  return std::ranges::all_of(writes_, resolved) && std::ranges::all_of(reads_, resolved);
}

void Clients::verify(const DataTree& tree) const {
  std::vector<std::uint32_t> places(values_);
  std::uint32_t length = 0;
  while (const auto item = tree.find(fmt::format("{}{:010}", item_prefix, length))) {
    const std::size_t id = std::stoul(std::string(item->data));
    require(std::exchange(places.at(id), ++length) == 0, "write {} took effect twice", id);
  }
  require(length >= length_seen_, "the list had {} items, and now has {}", length_seen_, length);

  std::map<std::pair<MemberId, std::uint64_t>, std::uint32_t> latest_of_process;
  for (const Call& call : writes_) {
    const std::uint32_t place = places[call.id];
    require(!call.succeeded() || place == call.length, "acknowledged write {} is lost", call.id);
    if (call.keyed || place == 0) continue;
    require(!call.error || call.error == ErrorCode::outcome_unknown,
            "write {} was refused, yet took effect", call.id);
    require(std::exchange(latest_of_process[{call.server->id(), call.life}], place) < place,
            "write {} overtook an earlier one on its member", call.id);
  }
}

}  // namespace zabd::simulator
