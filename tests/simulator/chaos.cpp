#include "tests/simulator/chaos.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <boost/mp11/algorithm.hpp>

#include "tests/simulator/cluster.hpp"
#include "tests/simulator/contender.hpp"
#include "tests/simulator/list_watcher.hpp"

namespace zabd::simulator {
namespace {

constexpr Span stormy_time = 6s;

ClusterSettings random_settings(std::uint64_t seed) {
  World dice(~seed);
  ClusterSettings settings{.seed = seed,
                           .voters = dice.pick({1U, 2U, 3U, 3U, 3U, 3U, 4U, 5U, 5U, 5U}),
                           .observers = dice.one_in(5) ? 1U : 0U,
                           .network_latency = dice.pick<Span>({100us, 1ms, 5ms})};
  settings.server.disk_latency = dice.pick<Span>({100us, 1ms, 8ms});
  settings.server.storage = {.segment_bytes = dice.pick<std::size_t>({1'024, 4'096, 32'768}),
                             .retained_bytes = dice.pick<std::size_t>({0, 0, 4'096, 1'000'000})};

  member::Settings& member = settings.server.member;
  member.request_timeout = dice.pick<Duration>({1s, 5s});
  member.pending_write_bytes = dice.pick<std::size_t>({8'192, 1'000'000});
  member.batch_requests = dice.pick({2U, 1'024U});
  member.apply_slice = dice.pick<std::uint64_t>({2, 8'192});
  member.checkpoint_log_bytes = dice.pick<std::size_t>({500, 4'000, 1'000'000});
  member.history_bytes = dice.pick<std::size_t>({2'000, 1'000'000});
  member.checkpoint_age = dice.pick<Duration>({200ms, 5s});
  member.quorum.committed_log_entries = dice.pick<std::size_t>({0, 3, 500});
  member.quorum.window_bytes = dice.pick<std::size_t>({1'024, 1'000'000});
  member.quorum.chunk_bytes = dice.pick<std::size_t>({1'024, 100'000});
  member.quorum.unflushed_bytes = dice.pick<std::size_t>({500, 1'000'000});
  member.quorum.batches_in_flight = dice.pick<std::size_t>({1, 2, 8});
  member.quorum.disk_timeout = dice.pick<Duration>({500ms, 3s});
  member.quorum.feed_timeout = dice.pick<Duration>({1s, 30s});
  if (dice.one_in(8)) {
    member.quorum.last_counter = 50;
    // Any batch must fit into a new epoch, as it does into a real one.
    member.batch_requests = std::min(member.batch_requests, 40U);
  }
  return settings;
}

class Chaos {
 public:
  explicit Chaos(std::uint64_t seed)
      : settings_(random_settings(seed)),
        cluster_(settings_),
        world_(cluster_.world),
        fault_gap_(world_.pick<Span>({30ms, 150ms, 600ms})),
        trap_odds_(world_.pick<std::uint64_t>({8, 40, 1'000'000})),
        removes_(world_.one_in(2)) {
    for (Server& server : cluster_.servers()) enlist(server);
  }

  ChaosReport run() {
    repeat(30ms, &Chaos::use);
    repeat(20ms, &Chaos::coordinate);
    if (!world_.one_in(3)) repeat(world_.pick<Span>({100ms, 500ms}), &Chaos::administer);
    repeat(fault_gap_, &Chaos::strike);
    repeat(fault_gap_, &Chaos::revive);
    cluster_.run_for(stormy_time);

    stormy_ = false;
    for (Server* armed : armed_) armed->kill();
    for (Server& server : cluster_.servers()) {
      if (!server.running() && !server.farewell()) start(server);
    }
    cluster_.recover_and_verify();
    verify_coordination();

    for (const Clients::Call& call : cluster_.clients.writes()) {
      report_.acknowledged_writes += call.succeeded() ? 1 : 0;
      report_.unknown_outcomes += call.error == datatree::ErrorCode::outcome_unknown ? 1 : 0;
    }
    report_.epochs = cluster_.oracle.epochs_led();
    report_.reconfigurations = cluster_.oracle.reconfigurations();
    report_.fingerprint = world_.any() ^ number(cluster_.leader()->member().tree().digest());
    return report_;
  }

 private:
  void enlist(Server& server) {
    server.on_send = [this, &server](const quorum::Envelope& sent) { watch(server, sent); };
    server.after_turn = [this, &server] {
      for (const Contender& contender : contenders_) contender.check(server);
    };
  }

  void repeat(Span gap, void (Chaos::*action)()) {
    later(2 * gap, [this, gap, action] {
      (this->*action)();
      repeat(gap, action);
    });
  }

  /// Some time within `most`, unless the storm is over by then.
  void later(Span most, std::function<void()> action) {
    world_.after(world_.between(Span{}, most), [this, action = std::move(action)] {
      if (stormy_) action();
    });
  }

  Span outage() { return world_.pick<Span>({10ms, 300ms, 2s}); }
  Server& anyone() { return cluster_.any_server(); }

  void coordinate() {
    for (Contender& contender : contenders_) contender.act();
    if (world_.one_in(3)) watcher_.act();
  }

  void administer() {
    Server& asked = anyone();
    if (!asked.running() || cluster_.oracle.epochs_led() == 0) return;
    const MemberId subject = anyone().id();
    quorum::Change change = quorum::HandOver{subject};
    const auto choice = world_.below(6);
    if (choice < 2 && cluster_.servers().size() < 7) {
      enlist(cluster_.start_joiner(asked));
      change = Cluster::addition_of(cluster_.servers().back(), world_.one_in(5));
    } else if (choice == 2 && removes_) {
      change = quorum::RemoveMember{subject};
      removed_.insert(subject);
    } else if (choice == 3 && !removed_.contains(subject)) {
      change = Cluster::addition_of(cluster_.servers()[number(subject) - 1],
                                    removes_ && world_.one_in(3));
    }
    asked.member().change(std::move(change), [](const auto&) {});
  }

  void verify_coordination() {
    // Nobody keeps a session alive any more, so all of them and all that they own must go.
    cluster_.run_until([&] {
      Server* leader = cluster_.leader();
      return leader != nullptr && leader->member().tree().session_count() == 0;
    });
    const datatree::DataTree& tree = cluster_.settle().member().tree();
    const auto present = tree.find("/present");
    require((!present || present->stat.num_children == 0) && !tree.find("/zabd/locks/counter"),
            "ephemeral nodes have outlived their sessions");
    for (const Contender& contender : contenders_) {
      report_.locked_increments += contender.increments();
      report_.fenced_writes += contender.times_fenced();
    }
    Contender::verify(tree, report_.locked_increments);

    cluster_.run_until([&] {
      watcher_.act();
      return watcher_.length() == cluster_.clients.length_seen();
    });
    report_.watched_events = watcher_.events_seen();
    report_.histories_gone = watcher_.histories_gone();
  }

  void use() {
    Clients& clients = cluster_.clients;
    for (auto burst = 1 + world_.below(6); burst > 0; --burst) {
      Server& server = anyone();
      if (!server.running()) continue;
      const auto choice = world_.below(10);
      if (choice < 3) {
        clients.append(server);
      } else if (choice < 6) {
        clients.read(server);
      } else if (choice < 9) {
        clients.scribble(server);
      } else {
        later(outage(), [this, &first = clients.append_with_key(server)] {
          if (Server& next = anyone(); next.running()) cluster_.clients.repeat(first, next);
        });
      }
    }
  }

  /// Recovery is over in a blink, so random timing would seldom hit it: aim at its messages.
  void watch(Server& sender, const quorum::Envelope& sent) {
    using namespace quorum;
    const auto* chunk = std::get_if<SnapshotChunk>(&sent.message);
    const bool begins_snapshot = chunk != nullptr && chunk->first;
    report_.snapshots += begins_snapshot ? 1 : 0;
    report_.truncations += std::holds_alternative<Truncate>(sent.message) ? 1 : 0;
    const bool recovers = std::visit(
        []<class T>(const T&) {
          using Delicate = boost::mp11::mp_list<FollowerInfo, LeaderInfo, AckEpoch, Truncate,
                                                NewLeader, AckNewLeader, UpToDate, TakeOver,
                                                election::VoteReply, Claim, AppendFrom>;
          return boost::mp11::mp_contains<Delicate, T>::value;
        },
        sent.message);
    if (!(recovers || begins_snapshot) || !world_.one_in(trap_odds_)) return;
    Server& victim = world_.one_in(2) ? sender : cluster_.servers()[number(sent.to) - 1];
    later(2 * settings_.server.disk_latency, [this, &victim] { harm(victim); });
  }

  void strike() {
    Server* leader = cluster_.leader();
    Server& victim = leader != nullptr && world_.one_in(2) ? *leader : anyone();
    if (!world_.one_in(25)) return harm(victim);
    for (Server& server : cluster_.servers()) server.cut_power();
  }

  void harm(Server& victim) {
    static constexpr std::array faults{&Chaos::crash,       &Chaos::crash,      &Chaos::fail_disk,
                                       &Chaos::fail_disk,   &Chaos::stall_disk, &Chaos::pause,
                                       &Chaos::isolate,     &Chaos::break_link, &Chaos::break_link,
                                       &Chaos::upset_clock, &Chaos::audit,      &Chaos::ruin_disk,
                                       &Chaos::fill_disk};
    if (victim.running()) (this->*faults.at(world_.below(faults.size())))(victim);
  }

  void crash(Server& victim) { world_.one_in(2) ? victim.kill() : victim.cut_power(); }

  void fail_disk(Server& victim) {
    victim.fail_disk_after(world_.below(12), world_.one_in(2));
    if (std::ranges::find(armed_, &victim) == armed_.end()) armed_.push_back(&victim);
  }

  void stall_disk(Server& victim) {
    world_.trace("{} has its disk stalled", number(victim.id()));
    world_.one_in(4) ? victim.hold_checkpoints() : victim.hold_disk();
    later(outage(), [&victim] { victim.release_disk(); });
  }

  void fill_disk(Server& victim) {
    world_.trace("{} has its disk filled", number(victim.id()));
    victim.set_space({.free = world_.pick<std::uint64_t>({0, 400, 900}), .capacity = 1'000});
    later(outage(), [&victim] { victim.set_space({}); });
  }

  void pause(Server& victim) {
    world_.trace("{} is paused", number(victim.id()));
    victim.pause();
    later(outage(), [&victim] { victim.resume(); });
  }

  void block(const Server& from, const Server& to, Span most) {
    world_.trace("{} cannot send to {}", number(from.id()), number(to.id()));
    cluster_.network.block(from.id(), to.id());
    later(most, [this, &from, &to] { cluster_.network.unblock(from.id(), to.id()); });
  }

  void isolate(Server& victim) {
    const Span most = outage();
    for (const Server* other : cluster_.others(victim)) {
      block(victim, *other, most);
      block(*other, victim, most);
    }
  }

  void break_link(Server& victim) {
    const Server& other = anyone();
    if (&other == &victim) return;
    if (world_.one_in(2)) return cluster_.network.reset(victim.id(), other.id());
    world_.one_in(2) ? block(victim, other, outage()) : block(other, victim, outage());
  }

  void upset_clock(Server& victim) {
    victim.skew_clock(world_.pick({0.7, 1.0, 1.4}));
    const Span jump = world_.pick<Span>({0s, 1s, 6s});
    victim.jump_clocks(jump, world_.pick<Duration>({-1h, 0h, 24h}));
    if (jump == 0s) return;
    for (Contender& contender : contenders_) contender.release_promises();
  }

  void audit(Server& victim) { victim.audit_disk(); }

  /// Only a quorum can give a wiped member its vote back, so one has to be spared.
  void ruin_disk(Server& victim) {
    if (removes_ || victim.settings().join) return;
    const bool spares_quorum = ruined_.size() < (settings_.voters - 1) / 2;
    if (cluster_.oracle.epochs_led() == 0 || !(spares_quorum || ruined_.contains(victim.id()))) {
      return;
    }
    if (!world_.one_in(4) || std::ranges::count(armed_, &victim) > 0) return;
    ruined_.insert(victim.id());
    victim.stop();
    world_.one_in(2) ? wipe(victim) : (void)victim.corrupt_log();
  }

  void wipe(Server& server) {
    server.wipe();
    ++report_.wipes;
  }

  void revive() {
    for (Server& server : cluster_.servers()) {
      if (server.running() || server.farewell() || world_.one_in(3)) continue;
      std::erase(armed_, &server);
      if (world_.one_in(6)) fail_disk(server);
      start(server);
    }
  }

  void start(Server& server) {
    server.start();
    if (!server.refused_to_start()) return;
    wipe(server);
    server.start();
  }

  ClusterSettings settings_;
  Cluster cluster_;
  World& world_;
  Span fault_gap_;
  std::uint64_t trap_odds_;
  /// A run either removes voters or wipes them. Both at once may rightly end all service.
  bool removes_;
  std::array<Contender, 3> contenders_{Contender(cluster_), Contender(cluster_),
                                       Contender(cluster_)};
  ListWatcher watcher_{cluster_};
  bool stormy_ = true;
  /// Servers whose disk may be about to fail.
  std::vector<Server*> armed_;
  std::set<MemberId> ruined_;
  /// Never to be added again with the same data.
  std::set<MemberId> removed_;
  ChaosReport report_;
};

}  // namespace

ChaosReport& ChaosReport::operator+=(const ChaosReport& other) {
  acknowledged_writes += other.acknowledged_writes;
  unknown_outcomes += other.unknown_outcomes;
  epochs += other.epochs;
  truncations += other.truncations;
  snapshots += other.snapshots;
  wipes += other.wipes;
  locked_increments += other.locked_increments;
  fenced_writes += other.fenced_writes;
  watched_events += other.watched_events;
  histories_gone += other.histories_gone;
  reconfigurations += other.reconfigurations;
  fingerprint ^= other.fingerprint;
  return *this;
}

ChaosReport run_chaos(std::uint64_t seed) {
  return Chaos(seed).run();
}

}  // namespace zabd::simulator
