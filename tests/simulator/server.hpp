#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/member/member.hpp"
#include "tests/simulator/network.hpp"
#include "tests/simulator/oracle.hpp"
#include "tests/simulator/world.hpp"
#include "tests/support/simulated_disk.hpp"

namespace zabd::simulator {

struct ServerSettings {
  member::Settings member;
  snapshot::StorageSettings storage{.segment_bytes = 4'096, .retained_bytes = 1U << 20U};
  Span disk_latency = 1ms;
  /// Whom a member without a list of members dials.
  std::optional<MemberId> join;
};

/// For Server::hold_disk.
template <class Job>
bool is(const quorum::DiskJob& job) {
  return std::holds_alternative<Job>(job);
}

/// One machine: the shipped Member and Storage on a simulated disk, with its own clocks.
/// It stands where the daemon's Runtime does.
class Server {
 public:
  Server(World& world, Network& network, Oracle& oracle, MemberId id, ServerSettings settings);
  ~Server();

  /// A disk fault that is armed may end the process again before it has recovered.
  void start();
  /// The page cache survives, and peers see the sockets close.
  void kill();
  /// What was not flushed survives at random, and peers see only silence.
  void cut_power();
  /// As on SIGTERM.
  void stop();
  /// Replaces the disk of a server that is down.
  void wipe();
  /// Damages the log of a server that is down. False if there is nothing to damage.
  bool corrupt_log();
  void pause() { paused_ = true; }
  void resume();

  /// Jobs that `blocks` accepts wait, and all behind them, until release_disk.
  void hold_disk(std::function<bool(const quorum::DiskJob&)> blocks = [](auto&) { return true; });
  void hold_checkpoints() { checkpoints_held_ = true; }
  void release_disk();
  /// After this many more operations the disk fails, and the process or the machine goes down.
  void fail_disk_after(std::uint64_t operations, bool loses_power);
  /// Checks that losing all unflushed data now would break no promise.
  void audit_disk();
  void set_space(snapshot::Space space) { disk_->set_space(space); }
  void skew_clock(double rate);
  void jump_clocks(Span steady, Duration wall);

  [[nodiscard]] MemberId id() const { return id_; }
  [[nodiscard]] bool running() const { return process_ != nullptr; }
  [[nodiscard]] bool disk_is_held() const;
  /// Set if the last start found the log damaged.
  [[nodiscard]] bool refused_to_start() const { return refused_; }
  /// Set once it has learnt that it has no more part in the ensemble, and has stopped for that.
  [[nodiscard]] const std::optional<quorum::Farewell>& farewell() const { return farewell_; }
  /// As in its configuration file, so most changes take effect at the next start.
  [[nodiscard]] ServerSettings& settings() { return settings_; }
  [[nodiscard]] Seat seat() const { return seat_; }
  /// Changes whenever the process ends.
  [[nodiscard]] std::uint64_t life() const { return life_; }
  [[nodiscard]] std::size_t snapshots_installed() const { return snapshots_installed_; }
  [[nodiscard]] member::Member& member();
  [[nodiscard]] member::Status status() { return member().status(); }
  [[nodiscard]] const quorum::Log& log() { return member().replication().log; }
  [[nodiscard]] const Oracle::Durable& durable() const { return oracle_.disk(seat_); }

  /// Sees each message that this server sends.
  std::function<void(const quorum::Envelope&)> on_send;
  std::function<void()> after_turn;

 private:
  struct Process;

  [[nodiscard]] Instant steady_clock() const;
  [[nodiscard]] WallTime wall_clock() const;
  [[nodiscard]] snapshot::Owner owner();
  /// Runs `event` later, unless the process has ended by then.
  void after(Span delay, std::function<void()> event);
  void accept(member::Input input);
  void request_turn();
  void turn();
  void carry_out(member::Output output);
  void drive_disks();
  void run_log_jobs();
  void run_checkpoint();
  void on_disk_error(const snapshot::StorageError& error);
  void end_process(bool loses_power);

  World& world_;
  Network& network_;
  Oracle& oracle_;
  MemberId id_;
  ServerSettings settings_;
  Seat seat_;

  std::unique_ptr<testing::SimulatedDisk> disk_;
  std::unique_ptr<Process> process_;
  std::uint64_t life_ = 0;
  std::size_t snapshots_installed_ = 0;
  bool paused_ = false;
  std::function<bool(const quorum::DiskJob&)> disk_blocks_;
  /// While a disk fault is armed: whether it takes the power with it.
  std::optional<bool> fault_loses_power_;
  bool corrupted_ = false;
  bool refused_ = false;
  bool checkpoints_held_ = false;
  std::optional<quorum::Farewell> farewell_;

  double clock_rate_ = 1;
  Span steady_offset_;
  Duration wall_offset_ = std::chrono::hours(500'000);
};

}  // namespace zabd::simulator
