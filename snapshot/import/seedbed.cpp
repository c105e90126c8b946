#include "snapshot/import/seedbed.hpp"

#include <chrono>
#include <cstdint>
#include <random>

namespace zabd::importer {
namespace {

snapshot::Owner owner_of(const Destination& destination) {
  std::random_device entropy;
  return {destination.member, destination.protocol,
          DirectoryId{std::uniform_int_distribution<std::uint64_t>()(entropy)},
          std::chrono::floor<Duration>(std::chrono::system_clock::now())};
}

}  // namespace

Seedbed::Seedbed(const Destination& destination)
    : disk_(destination.directory), storage_(disk_, {}, owner_of(destination), recovered_) {}

void Seedbed::finish(std::string_view promises) {
  storage_.begin_log_at_checkpoint();
  storage_.store_promises(promises);
}

}  // namespace zabd::importer
