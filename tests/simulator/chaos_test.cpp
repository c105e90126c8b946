// ZABD_SEED is the first seed, ZABD_SEEDS how many to run, and ZABD_TRACE prints every step.

#include "tests/simulator/chaos.hpp"

#include <csignal>
#include <cstdlib>
#include <string>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include "tests/simulator/cluster.hpp"

namespace zabd::simulator {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::uint64_t default_seeds = 50;
#else
constexpr std::uint64_t default_seeds = 400;
#endif

std::string replay_hint;

/// For failures that end the process: a broken assertion, a crash, a sanitizer's finding.
void print_replay_hint() {
  (void)!write(STDERR_FILENO, replay_hint.data(), replay_hint.size());
}

void hint_on_death() {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_set_death_callback(print_replay_hint);
  const auto signals = {SIGABRT};
#else
  const auto signals = {SIGABRT, SIGSEGV};
#endif
  struct sigaction action{};
  action.sa_handler = [](int) { print_replay_hint(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : signals) sigaction(signal, &action, nullptr);
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

TEST(Chaos, NoSeedBreaksAnInvariant) {
  const std::uint64_t first = setting("ZABD_SEED", 1);
  const std::uint64_t seeds = setting("ZABD_SEEDS", default_seeds);
  hint_on_death();
  ChaosReport total;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    replay_hint = fmt::format(
        "\nreplay: ZABD_PROTOCOL={} ZABD_SEED={} ZABD_SEEDS=1 ZABD_TRACE=1 simulator_test "
        "--gtest_filter='*NoSeed*'\n",
        boost::describe::enum_to_string(protocol_under_test(), ""), seed);
    ASSERT_NO_THROW(total += run_chaos(seed)) << replay_hint;
  }
  replay_hint.clear();
  fmt::print(
      "{} seeds: {} acknowledged writes, {} unknown outcomes, {} epochs, {} TRUNCs, {} SNAPs, {} "
      "wiped disks, {} reconfigurations, {} increments under a lock, {} fenced, {} events watched, "
      "{} histories gone\n",
      seeds, total.acknowledged_writes, total.unknown_outcomes, total.epochs, total.truncations,
      total.snapshots, total.wipes, total.reconfigurations, total.locked_increments,
      total.fenced_writes, total.watched_events, total.histories_gone);

  // Faults so harsh or so mild that nothing is exercised would pass too.
  if (seeds < 100) return;
  EXPECT_GT(total.acknowledged_writes, 50 * seeds);
  EXPECT_GT(total.watched_events, 30 * seeds);
  EXPECT_GT(total.locked_increments, 3 * seeds);
  EXPECT_GT(total.reconfigurations, seeds);
  EXPECT_GT(total.epochs, 3 * seeds);
  for (const std::size_t rare : {total.unknown_outcomes, total.truncations, total.snapshots,
                                 total.wipes, total.fenced_writes, total.histories_gone}) {
    EXPECT_GT(rare, seeds / 20);
  }
}

TEST(Chaos, ASeedReplaysExactly) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    EXPECT_EQ(run_chaos(seed).fingerprint, run_chaos(seed).fingerprint) << seed;
  }
}

}  // namespace
}  // namespace zabd::simulator
