#include "tests/simulator/cluster.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include <boost/describe/enum_from_string.hpp>

namespace zabd::simulator {

namespace {

std::string address_of(MemberId id) {
  return fmt::format("member{}.test:2888", number(id));
}

}  // namespace

quorum::ProtocolKind protocol_under_test() {
  const char* name = std::getenv("ZABD_PROTOCOL");
  quorum::ProtocolKind protocol{};
  require(name == nullptr || boost::describe::enum_from_string(name, protocol),
          "ZABD_PROTOCOL must be zab or raft");
  return protocol;
}

ClusterSettings& ClusterSettings::with_short_log() {
  server.storage = {.segment_bytes = 1'024, .retained_bytes = 0};
  server.member.checkpoint_log_bytes = 1'000;
  server.member.quorum.committed_log_entries = 2;
  server.member.quorum.chunk_bytes = 256;
  server.member.quorum.window_bytes = 1'024;
  return *this;
}

Cluster::Cluster(ClusterSettings settings)
    : world(settings.seed),
      network(world, settings.network_latency),
      oracle(settings.protocol),
      clients(world),
      server_settings_(std::move(settings.server)) {
  quorum::Settings& quorum = server_settings_.member.quorum;
  quorum.protocol = settings.protocol;
  for (unsigned id = 1; id <= settings.voters + settings.observers; ++id) {
    const auto duty = id <= settings.voters ? quorum::Duty::voter : quorum::Duty::observer;
    quorum.file.members.push_back({MemberId{id}, duty, address_of(MemberId{id})});
  }
  for (const auto& member : quorum.file.members) {
    servers_.emplace_back(world, network, oracle, member.id, server_settings_).start();
  }
}

std::vector<Server*> Cluster::members() {
  std::vector<Server*> listed;
  for (const auto& member : leader()->log().configuration().members) {
    // An addition can be ordered after a removal, and list an id whose disk may never return.
    Server& server = servers_[number(member.id) - 1];
    if (member.duty == quorum::Duty::voter || !server.farewell()) listed.push_back(&server);
  }
  return listed;
}

Server& Cluster::start_joiner(const Server& contact) {
  ServerSettings settings = server_settings_;
  settings.member.quorum.file = {};
  settings.join = contact.id();
  const MemberId id = successor(servers_.back().id());
  servers_.emplace_back(world, network, oracle, id, std::move(settings)).start();
  return servers_.back();
}

quorum::AddMember Cluster::addition_of(const Server& server, bool observer) {
  return {server.id(), address_of(server.id()), observer};
}

std::optional<datatree::Error> Cluster::change(Server& server, quorum::Change change, Where where) {
  std::optional<std::optional<datatree::Error>> answer;
  server.member().change(std::move(change), [&](const auto& error) { answer = error; });
  run_until([&] { return answer.has_value(); }, 10s, where);
  return *answer;
}

std::vector<Server*> Cluster::others(const Server& server) {
  std::vector<Server*> rest;
  for (Server& other : servers_) {
    if (&other != &server) rest.push_back(&other);
  }
  return rest;
}

Server* Cluster::leader() {
  Server* best = nullptr;
  for (Server& server : servers_) {
    if (!server.running() || server.status().role != quorum::Role::leader) continue;
    if (best == nullptr || server.status().epoch > best->status().epoch) best = &server;
  }
  return best;
}

void Cluster::run_for(Span span) {
  const Span end = world.now() + span;
  while (world.step(end)) {
  }
}

void Cluster::run_until(const std::function<bool()>& condition, Span limit, Where where) {
  const Span end = world.now() + limit;
  while (!condition()) {
    require(world.step(end), "the wait at {}:{} did not end within {} ms", where.file_name(),
            where.line(), limit.count() / 1'000);
  }
}

Server& Cluster::settle(Where where) {
  const auto is_settled = [&] {
    Server* head = leader();
    return head != nullptr && std::ranges::all_of(members(), [&](Server* listed) {
             Server& server = *listed;
             if (!server.running()) return true;
             const member::Status status = server.status();
             return status.ready && (status.voter || status.role == quorum::Role::observer) &&
                    status.epoch == head->status().epoch &&
                    server.member().applied() == head->log().last() &&
                    server.log().durable() == head->log().last();
           });
  };
  run_until(is_settled, 30s, where);
  return *leader();
}

Server& Cluster::run_until_leader_other_than(const Server& former, Where where) {
  run_until([&] { return leader() != nullptr && leader() != &former; }, 10s, where);
  return *leader();
}

Clients::Call Cluster::await(const Clients::Call& call, Where where) {
  run_until([&] { return call.answered; }, 10s, where);
  return call;
}

void Cluster::write(Server& server, unsigned count, Where where) {
  for (; count > 0; --count) {
    require(await(clients.append(server), where).succeeded(), "the write at {}:{} failed",
            where.file_name(), where.line());
  }
}

void Cluster::cut(const Server& a, const Server& b) {
  world.trace("{} and {} are cut apart", number(a.id()), number(b.id()));
  network.block(a.id(), b.id());
  network.block(b.id(), a.id());
}

void Cluster::isolate(const Server& server) {
  for (const Server* other : others(server)) cut(server, *other);
}

void Cluster::heal() {
  world.trace("all faults end");
  for (Server& server : servers_) {
    for (const Server* other : others(server)) network.unblock(server.id(), other->id());
    server.resume();
    server.release_disk();
    server.set_space({});
  }
}

void Cluster::recover_and_verify(Where where) {
  heal();
  for (Server& server : servers_) {
    if (!server.running() && !server.farewell()) server.start();
  }
  // Links that were silent until now may yet be closed for it.
  run_for(1s);
  settle(where);
  for (Server* server : members()) {
    // If it has only just found a leader, writes from before may still fill its queue.
    const std::size_t most_pending = server->settings().member.pending_write_bytes;
    run_until([&] { return server->member().statistics().pending_write_bytes < most_pending; }, 1s,
              where);
    // Even without a fault, one slow checkpoint can leave a member behind a short log. The snapshot
    // that it then takes holds no results.
    const std::size_t snapshots = server->snapshots_installed();
    const Clients::Call call = await(clients.append(*server), where);
    require(call.succeeded() || (call.error == datatree::ErrorCode::outcome_unknown &&
                                 server->snapshots_installed() > snapshots),
            "a write failed in a sound ensemble");
    require(await(clients.read(*server), where).succeeded(), "a read failed in a sound ensemble");
  }
  run_until([&] { return clients.all_resolved(); }, 10s, where);
  settle(where);
  for (Server* server : members()) {
    clients.verify(server->member().tree());
    server->audit_disk();
  }
}

}  // namespace zabd::simulator
