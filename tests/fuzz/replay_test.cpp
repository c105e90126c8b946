// The fuzz targets without libFuzzer. A broken promise aborts, and every run is the same.

#include <array>
#include <cstddef>
#include <filesystem>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace zabd::fuzz {
namespace {

std::string mutate(const Inputs& seeds, std::mt19937& random) {
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  std::string input = pick(seeds);
  if (random() % 2 == 0) {
    const std::string donor = pick(seeds);
    input = splice_pieces(input, donor, static_cast<unsigned>(random()));
  }
  for (auto edits = random() % 3; edits > 0 && !input.empty(); --edits) {
    char& byte = input[random() % input.size()];
    byte = pick(std::array{'\0', '\1', '\xFF', '/', static_cast<char>(byte + 1),
                           static_cast<char>(byte - 1), static_cast<char>(random())});
  }
  return input;
}

class Fuzz : public ::testing::TestWithParam<std::size_t> {
 protected:
  const Target& target = targets.at(GetParam());
};

TEST_P(Fuzz, EverySeedIsAccepted) {
  const Inputs seeds = target.seeds();
  for (std::size_t i = 0; i < seeds.size(); ++i) EXPECT_TRUE(target.run(seeds[i])) << "seed " << i;
}

TEST_P(Fuzz, MutatedSeedsBreakNoPromise) {
  constexpr int mutants = 250;
  const Inputs seeds = target.seeds();
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < mutants; ++i) accepted += target.run(mutate(seeds, random)) ? 1 : 0;
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, mutants);
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, ::testing::Range(std::size_t{0}, targets.size()),
                         [](const auto& test) { return std::string(targets.at(test.param).name); });

TEST(FuzzFindings, BreakNoPromiseAnyMore) {
  std::size_t replayed = 0;
  for (const Target& target : targets) {
    for (const auto& file : std::filesystem::directory_iterator(ZABD_FINDINGS)) {
      if (file.path().extension().native().substr(1) != target.name) continue;
      target.run(testing::read_file(file.path()));
      ++replayed;
    }
  }
  EXPECT_EQ(replayed, std::distance(std::filesystem::directory_iterator(ZABD_FINDINGS), {}));
}

}  // namespace
}  // namespace zabd::fuzz
