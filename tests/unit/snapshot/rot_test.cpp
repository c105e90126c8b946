// Sweeps with LevelDB itself: damage to each file, found at a start or while the member runs.

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "snapshot/layout.hpp"
#include "snapshot/posix_disk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/unit/snapshot/level_disk.hpp"
#include "tests/unit/snapshot/member.hpp"

namespace zabd::snapshot {
namespace {

using ::testing::EndsWith;
using zabd::testing::SimulatedDisk;

/// Each file's contents, by its path within the data directory.
using Image = std::map<std::filesystem::path, std::string>;

struct Harm {
  const char* name;
  void (*apply)(std::string& bytes, std::size_t offset);
};

void fill(std::string& bytes, std::size_t offset, std::size_t count, char value) {
  std::fill_n(&bytes[offset], std::min(count, bytes.size() - offset), value);
}

constexpr Harm harms[] = {
    {"flipped",
     [](std::string& bytes, std::size_t offset) {
       bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << offset % 8));
     }},
    {"zeroed", [](std::string& bytes, std::size_t offset) { fill(bytes, offset, 512, '\0'); }},
    {"smeared", [](std::string& bytes, std::size_t offset) { fill(bytes, offset, 6, '\xff'); }},
    {"cut", [](std::string& bytes, std::size_t offset) { bytes.resize(offset); }},
};

/// A member that was shut down cleanly. It has tables on two levels, two checkpoints in
/// LevelDB's write-ahead file, and a log that reaches back only to the first of those.
class Rot : public ::testing::Test {
 protected:
  using Filter = std::function<bool(const std::filesystem::path&)>;
  using Check = std::function<void(const std::filesystem::path&, const std::string& bytes)>;

  Rot() {
    Member member(sound);
    member.start();
    member.promise("a promise");
    member.write_each(1, 8);
    member.checkpoint(at(1, 8));
    member.start();
    member.write_each(1, 2);
    sound.set_space(tight_space);
    member.checkpoint(at(1, 10));
    sound.set_space({});
    member.write_each(1, 4);
    member.checkpoint(at(1, 14));
    member.start();
    member.write_each(2, 22);
    member.checkpoint(at(2, 20));
    member.checkpoint(at(2, 22));
    member.storage->release_through(at(2, 22));
    member.write_each(3, 3);
    member.storage->seal();
    model = member.model;
    log = member.stream_log();
  }

  ~Rot() override {
    EXPECT_GT(noticed, 0);
    RecordProperty("noticed", noticed);
    RecordProperty("harmless", harmless);
  }

  static Image image_of(SimulatedDisk& disk) {
    Image image;
    for (const std::string& name : disk.list()) {
      if (!generation_of(name)) {
        image[name] = contents(disk, name);
        continue;
      }
      const std::unique_ptr<Disk> directory = disk.open_directory(name, Open::existing);
      for (const std::string& file : directory->list()) {
        image[std::filesystem::path(name) / file] = contents(*directory, file);
      }
    }
    return image;
  }

  static void put(SimulatedDisk& disk, const std::filesystem::path& path,
                  const std::string& bytes) {
    if (!path.has_parent_path()) return overwrite(disk, path, bytes);
    overwrite(*disk.open_directory(path.parent_path(), Open::existing), path.filename(), bytes);
  }

  /// Each harm, at that many places of each file and at as many of its last 64 bytes.
  static void sweep(const Image& image, const Filter& filter, std::size_t places,
                    const Check& check) {
    for (const auto& [path, intact] : image) {
      if (!filter(path)) continue;
      for (std::size_t offset = 0; offset < intact.size() && !HasFailure();) {
        for (const Harm& harm : harms) {
          SCOPED_TRACE(fmt::format("{} {} at {}", path.native(), harm.name, offset));
          std::string bytes = intact;
          harm.apply(bytes, offset);
          if (bytes != intact) check(path, bytes);
        }
        const std::size_t tail = intact.size() - std::min(intact.size(), std::size_t{64});
        offset =
            offset < tail ? std::min(tail, offset + 1 + tail / places) : offset + 1 + 64 / places;
      }
    }
  }

  /// Runs `action`, which may only fail with advice. True if it succeeds.
  bool passes(const std::function<void()>& action) {
    const std::string error = error_of(action);
    ++(error.empty() ? harmless : noticed);
    if (!error.empty()) {
      EXPECT_THAT(error, EndsWith("regains its vote"));
    }
    return error.empty();
  }

  void expect_refused_or_whole(Disk& disk) {
    Member member(disk);
    if (!passes([&] { member.start(); })) {
      // A service manager tries again, and must not find that the first try has hidden the damage.
      EXPECT_THAT(error_of([&] { member.start(); }), EndsWith("regains its vote"));
      return;
    }
    // From an older checkpoint, the log leads to the same tree.
    member.model = model;
    member.model.checkpoint = std::min(model.checkpoint, member.recovered.state.zxid);
    member.expect_recovered();
    EXPECT_EQ(member.stream_log(), log);
  }

  /// Damages files of that kind under a running member, and then lets `use` meet the damage.
  void sweep_running(const Filter& filter, const std::function<void(LevelDisk&, Member&)>& use) {
    LevelDisk started(contents_of_sound());
    Member first(started);
    first.start();
    sweep(image_of(started), filter, is_thorough() ? 500 : 12, [&](auto& path, auto& bytes) {
      LevelDisk disk(contents_of_sound());
      Member member(disk);
      member.model = model;
      member.start();
      put(disk, path, bytes);
      use(disk, member);
    });
  }

  [[nodiscard]] const SimulatedDisk& contents_of_sound() const { return sound; }
  static bool is_table(const std::filesystem::path& path) { return path.extension() == ".ldb"; }
  static bool is_segment(const std::filesystem::path& path) { return !!segment_id(path.native()); }
  static bool is_level_file(const std::filesystem::path& path) { return path.has_parent_path(); }

  LevelDisk sound{SimulatedDisk(1)};
  Model model;
  std::vector<Entry> log;
  int noticed = 0;
  int harmless = 0;
};

TEST_F(Rot, InAnyOfLevelDbsFilesIsRefusedOrHarmless) {
  sweep(image_of(sound), is_level_file, is_thorough() ? 100'000 : 70, [&](auto& path, auto& bytes) {
    LevelDisk disk(contents_of_sound());
    put(disk, path, bytes);
    expect_refused_or_whole(disk);
  });
}

TEST_F(Rot, InAnyFileOfARealDirectoryIsRefusedOrHarmless) {
  const auto start_from = [&](const Image& image) {
    const zabd::testing::Scratch scratch;
    for (const auto& [path, bytes] : image) {
      std::filesystem::create_directories((scratch.path() / path).parent_path());
      PosixFile(scratch.path() / path, O_WRONLY | O_CREAT).write(0, bytes);
    }
    PosixDisk disk(scratch.path());
    expect_refused_or_whole(disk);
  };
  Image image = image_of(sound);
  image[std::filesystem::path(name_of(Generation{1})) / "LOCK"] = "x";
  start_from(image);
  ASSERT_EQ(harmless, 1);

  const Filter any = [](auto&) { return true; };
  sweep(image, any, is_thorough() ? 20 : 2, [&](auto& path, auto& bytes) {
    Image damaged = image;
    damaged[path] = bytes;
    start_from(damaged);
  });
  for (const auto& [path, bytes] : image) {
    SCOPED_TRACE(path.native() + " missing");
    Image damaged = image;
    damaged.erase(path);
    start_from(damaged);
  }
}

// A backup is the same stream of chunks.
TEST_F(Rot, ThatASnapMeetsStopsTheSenderAndNeverReachesTheReceiver) {
  sweep_running(is_table, [&](LevelDisk&, Member& leader) {
    SimulatedDisk disk(1);
    Member follower(disk);
    follower.start();
    follower.write(1, 2);
    const Model before = follower.model;
    if (!passes([&] { follower.snap_from(leader); })) follower.model = before;
    follower.start();
    follower.expect_recovered();
  });
}

TEST_F(Rot, ThatADiffMeetsIsNotSentOn) {
  sweep_running(is_segment, [&](LevelDisk&, Member& leader) {
    passes([&] { EXPECT_EQ(leader.stream_log(), log); });
  });
}

TEST_F(Rot, ThatACompactionMeetsStopsTheNextCheckpointAndIsNotWrittenOver) {
  sweep_running(is_table, [&](LevelDisk& disk, Member& member) {
    member.write(3, 2);
    disk.set_space(tight_space);
    const bool went_on = passes([&] {
      member.checkpoint(at(3, 5));
      member.checkpoint(at(3, 5));
    });
    EXPECT_GT(disk.background_jobs(), 1);
    const std::string error = error_of([&] { member.start(); });
    if (went_on) {
      ASSERT_EQ(error, "");
      member.expect_recovered();
    } else {
      EXPECT_THAT(error, EndsWith("regains its vote"));
    }
  });
}

}  // namespace
}  // namespace zabd::snapshot
