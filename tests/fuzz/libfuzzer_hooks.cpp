// zabd_fuzz --target=NAME [--cpu-seconds=N] [--write-seeds=DIRECTORY] [libFuzzer's arguments]

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace zabd::fuzz {
namespace {

const Target* chosen_target = nullptr;
std::optional<std::clock_t> cpu_budget;

/// libFuzzer passes over what starts with two dashes.
std::optional<std::string_view> option_value(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) return argument.substr(prefix.size());
  }
  return std::nullopt;
}

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(const int* count, char*** values) {
  const std::span arguments(*values, *count);
  const std::string_view name = option_value(arguments, "--target=").value_or("");
  chosen_target = std::ranges::find(targets, name, &Target::name);
  if (chosen_target == targets.end()) {
    fmt::print(stderr, "give --target=NAME, with one of these names:\n");
    for (const Target& target : targets) fmt::print(stderr, "  {}\n", target.name);
    std::exit(2);
  }
  if (const auto seconds = option_value(arguments, "--cpu-seconds=")) {
    cpu_budget = std::stol(std::string(*seconds)) * CLOCKS_PER_SEC;
  }
  if (const auto directory = option_value(arguments, "--write-seeds=")) {
    std::size_t written = 0;
    for (const std::string& seed : chosen_target->seeds()) {
      testing::write_file(std::filesystem::path(*directory) / fmt::format("seed-{}", ++written),
                          seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // libFuzzer's own limit is on wall time, which says little on a busy machine. This signal makes
  // it finish with success.
  if (cpu_budget && std::clock() >= *cpu_budget) std::raise(SIGUSR1);
  chosen_target->run(as_text(data, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* input, std::size_t input_size,
                                                 const std::uint8_t* donor, std::size_t donor_size,
                                                 std::uint8_t* out, std::size_t room,
                                                 unsigned seed) {
  return splice_pieces(as_text(input, input_size), as_text(donor, donor_size), seed)
      .copy(reinterpret_cast<char*>(out), room);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace zabd::fuzz
