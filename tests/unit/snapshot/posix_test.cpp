// Storage on a real directory, with LevelDB.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <leveldb/db.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "snapshot/durable_env.hpp"
#include "snapshot/posix_disk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/simulated_disk.hpp"
#include "tests/unit/snapshot/member.hpp"

namespace zabd::snapshot {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class RealDirectory : public ::testing::Test {
 protected:
  static std::string open_error(const fs::path& path) {
    return error_of([&] {
      PosixDisk disk(path);
      Member(disk).start();
    });
  }

  zabd::testing::Scratch scratch;
  fs::path root = scratch.path();
};

TEST_F(RealDirectory, IsCreatedWithItsParentsForItsOwnerAlone) {
  EXPECT_EQ(open_error(root / "new parent/data/"), "");
  EXPECT_EQ(fs::status(root / "new parent/data").permissions(), fs::perms::owner_all);
}

TEST_F(RealDirectory, IsLockedAgainstASecondDaemon) {
  {
    const PosixDisk first(root);
    EXPECT_EQ(open_error(root), root.string() + ": the data directory is in use by another zabd");
  }
  EXPECT_EQ(open_error(root), "");
}

TEST_F(RealDirectory, ThatIsAFileIsRefused) {
  const PosixFile file(root / "file", O_CREAT);
  for (const fs::path& path : {root / "file", root / "file/data"}) {
    EXPECT_THAT(open_error(path), AllOf(StartsWith(path), HasSubstr("Not a directory")));
  }
}

TEST_F(RealDirectory, ThatIsNotWritableIsRefused) {
  fs::permissions(root, static_cast<fs::perms>(0555));
  // Root may write anywhere, so act as nobody. For other users these calls change nothing.
  ::setfsuid(65534);
  const std::string existing = open_error(root);
  const std::string missing = open_error(root / "data");
  ::setfsuid(::geteuid());
  EXPECT_THAT(existing, HasSubstr("cannot write to the data directory: Permission denied"));
  EXPECT_THAT(missing, HasSubstr("cannot create the data directory: Permission denied"));
}

TEST_F(RealDirectory, OfAnotherProgramIsLeftAloneButAFreshFileSystemIsTaken) {
  fs::create_directory(root / "lost+found");
  fs::create_directory(root / "version-2");
  EXPECT_THAT(open_error(root), HasSubstr("nor a zabd data directory (it holds \"version-2\")"));
  EXPECT_THAT(PosixDisk(root).list(), ElementsAre("lost+found", "version-2"));
  fs::remove(root / "version-2");
  EXPECT_EQ(open_error(root), "");
}

TEST_F(RealDirectory, HoldsFullSizedSegmentsThroughTruncationAndRestart) {
  PosixDisk disk(root);
  Member member(disk, {});
  member.start();
  for (int batch = 0; batch < 90; ++batch) member.write(1, 20, 10'000);
  EXPECT_EQ(member.stream_log(100'000), member.model.history);
  member.truncate_after(at(1, 1013));
  member.write(2, 3);
  member.checkpoint(at(1, 20));
  member.start();
  member.expect_recovered();
  EXPECT_EQ(member.stream_log(100'000), member.model.history);
}

TEST_F(RealDirectory, TakesCheckpointsFromASecondThreadWhileASnapshotArrives) {
  zabd::testing::SimulatedDisk leader_disk(1);
  Member leader(leader_disk);
  leader.start();
  leader.write(2, 9);
  leader.checkpoint(at(2, 9));

  PosixDisk disk(root);
  Member member(disk);
  member.start();
  member.write(1, 200);
  std::vector<Checkpoint> cuts;
  for (std::uint32_t counter = 1; counter <= 200; ++counter) {
    cuts.push_back(member.cut(at(1, counter)));
  }
  {
    const std::jthread writer([&] {
      for (const Checkpoint& cut : cuts) member.storage->write_checkpoint(cut);
    });
    member.snap_from(leader);
    member.write(3, 2);
  }
  member.start();
  member.expect_recovered();
  leader.snap_from(member);
}

// LevelDB 193, LevelDB 251
class RealDatabase : public RealDirectory {
 protected:
  /// Three checkpoints, each of which is one batch in LevelDB's write-ahead file.
  RealDatabase() {
    member.start();
    member.write_each(1, 1);
    member.checkpoint(at(1, 1));
    second_batch = fs::file_size(file_ending(".log"));
    member.write_each(1, 2);
    member.checkpoint(at(1, 3));
    third_batch = fs::file_size(file_ending(".log"));
    member.write_each(2, 40);
    member.checkpoint(at(2, 40));
  }

  [[nodiscard]] fs::path file_ending(const std::string& extension) const {
    for (const auto& file : fs::directory_iterator(root / "state-0000000001")) {
      if (file.path().extension() == extension) return file.path();
    }
    return {};
  }

  void zero(const std::string& extension, std::uint64_t offset, std::size_t bytes) {
    member.stop();
    PosixFile(file_ending(extension), O_WRONLY).write(offset, std::string(bytes, '\0'));
  }

  std::string start_error() {
    return error_of([&] { member.start(); });
  }

  PosixDisk disk{root};
  Member member{disk};
  std::uint64_t second_batch = 0;
  std::uint64_t third_batch = 0;
};

TEST_F(RealDatabase, ATornLastCheckpointIsReplayedFromTheLog) {
  zero(".log", third_batch + 600, 512);
  member.model.checkpoint = at(1, 3);
  member.start();
  member.expect_recovered();
}

TEST_F(RealDatabase, SilentlyLostCheckpointsAreReplayedFromTheLog) {
  zero(".log", second_batch, 512);
  member.model.checkpoint = at(1, 1);
  member.start();
  member.expect_recovered();
}

TEST_F(RealDatabase, ALostCheckpointIsRefusedOnceItsLogIsReleased) {
  member.storage->release_through(at(2, 40));
  zero(".log", third_batch, 512);
  EXPECT_THAT(start_error(), HasSubstr("the checkpoint at 1:3 does not join the log"));
}

TEST_F(RealDatabase, ADamagedTableIsRefusedAndNeverRepaired) {
  member.start();
  zero(".ldb", 20, 20);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(start_error(),
                AllOf(HasSubstr("state-0000000001: "), HasSubstr("regains its vote")));
  }
}

// Without paranoid checks, a compaction would copy the damage under new checksums.
TEST_F(RealDatabase, ALenientOpenLeavesADamagedTableAsItIs) {
  member.start();
  zero(".ldb", 20, 20);
  const fs::path table = file_ending(".ldb");
  const std::string damaged = zabd::testing::read_file(table);

  PosixDisk directory(table.parent_path());
  DurableEnv env(directory, *leveldb::Env::Default());
  env.forbid_compactions();
  leveldb::Options options;
  options.env = &env;
  ASSERT_TRUE(leveldb::Env::Default()->NewLogger(root / "diary", &options.info_log).ok());
  const std::unique_ptr<leveldb::Logger> diary(options.info_log);
  leveldb::DB* opened = nullptr;
  ASSERT_TRUE(leveldb::DB::Open(options, directory.path_of(""), &opened).ok());
  std::unique_ptr<leveldb::DB>(opened)->CompactRange(nullptr, nullptr);

  ASSERT_TRUE(fs::exists(table));
  EXPECT_EQ(zabd::testing::read_file(table), damaged);
}

TEST_F(RealDatabase, ACutManifestIsRefusedBeforeAnyTableIsRemoved) {
  member.start();
  member.stop();
  for (const auto& file : fs::directory_iterator(root / "state-0000000001")) {
    if (file.path().filename().native().starts_with("MANIFEST") && file.file_size() > 0) {
      fs::resize_file(file.path(), file.file_size() - 1);
    }
  }
  EXPECT_THAT(start_error(), AllOf(HasSubstr("is cut short"), HasSubstr("regains its vote")));
  EXPECT_TRUE(fs::exists(file_ending(".ldb")));
}

TEST_F(RealDatabase, ASegmentThatGoesMissingUnderTheMemberIsReportedWithAdvice) {
  fs::remove(root / "log-0000000001");
  EXPECT_THAT(error_of([&] { std::ignore = member.stream_log(); }),
              AllOf(HasSubstr("log-0000000001: is missing"), HasSubstr("regains its vote")));
}

}  // namespace
}  // namespace zabd::snapshot
