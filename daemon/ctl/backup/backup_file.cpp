#include "daemon/ctl/backup/backup_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/ctl/backup/local_member.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/stop_signals.hpp"
#include "snapshot/posix_file.hpp"

namespace zabd::ctl {
namespace {

constexpr Duration meter_interval{100};
constexpr std::size_t backup_write_back_bytes = std::size_t{2} << 20U;
constexpr std::size_t backup_read_bytes = std::size_t{1} << 20U;

void feed_from(const Descriptor& input, const std::string& name, std::string_view activity,
               snapshot::BackupParser& parser) {
  struct stat status{};
  if (input.get() < 0 || fstat(input.get(), &status) != 0) throw system_failure("read " + name);
  if (isatty(input.get()) != 0) throw bad_input("{} is a terminal, not a backup", name);
  ByteMeter meter(activity, status.st_size);
  std::string buffer(backup_read_bytes, '\0');
  for (;;) {
    throw_if_stopped();
    const ssize_t count = read(input.get(), buffer.data(), buffer.size());
    if (count == 0) return;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw system_failure("read " + name);
    parser.feed(std::string_view(buffer).substr(0, count));
    meter.add(count);
  }
}

}  // namespace

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1'000) return fmt::format("{} bytes", bytes);
  if (bytes < 1'000'000) return fmt::format("{:.1f} kB", static_cast<double>(bytes) / 1e3);
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

ByteMeter::ByteMeter(std::string_view activity, std::uint64_t total)
    : activity_(activity), total_(total), visible_(isatty(STDERR_FILENO) != 0) {}

ByteMeter::~ByteMeter() {
  if (visible_ && done_ > 0) std::fputs("\r\x1b[K", stderr);
}

void ByteMeter::add(std::size_t bytes) {
  done_ += bytes;
  if (!visible_ || BootClock::now() - shown_at_ < meter_interval) return;
  shown_at_ = BootClock::now();
  fmt::print(stderr, "\r{}: {}{}\x1b[K", activity_, size_text(done_),
             total_ == 0 ? "" : " of " + size_text(total_));
}

snapshot::Backup read_backup(const std::string& file, std::string_view activity,
                             snapshot::BackupParser::ChunkHandler on_chunk) {
  const std::string name(input_name(file));
  snapshot::BackupParser parser(snapshot::BackupParser::Depth::tree, std::move(on_chunk));
  try {
    feed_from(open_input(file), name, activity, parser);
    snapshot::Backup backup = parser.finish();
    std::ignore = read_ledger(backup.label.ledger);
    return backup;
  } catch (const snapshot::BackupError& error) {
    throw Failure("bad_backup", fmt::format("{}: {}", name, error.what()));
  }
}

BackupOutput::BackupOutput(const std::string& file) {
  namespace fs = std::filesystem;
  if (file == standard_stream) {
    if (isatty(STDOUT_FILENO) != 0) throw bad_input("a backup is binary; name a file, or redirect");
    descriptor_ = Descriptor(dup(STDOUT_FILENO));
    return;
  }
  // Renaming would replace a device or a pipe, not write to it.
  if (!fs::path(file).has_filename() || (fs::exists(file) && !fs::is_regular_file(file))) {
    throw bad_input("'{}' is not a regular file; name one, or - for standard output", file);
  }
  target_ = fs::weakly_canonical(fs::absolute(file));
  temporary_ = directory() / ".zabd-backup-XXXXXX";
  descriptor_ = Descriptor(mkostemp(temporary_.data(), O_CLOEXEC));
  if (descriptor_.get() < 0) throw system_failure("write to " + directory().native());
}

BackupOutput::~BackupOutput() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void BackupOutput::write(std::string_view bytes) {
  parser_.feed(bytes);
  meter_.add(bytes.size());
  while (!bytes.empty()) {
    throw_if_stopped();
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw system_failure("write the backup");
    begun_ = true;
    bytes.remove_prefix(count);
    unsent_ += count;
  }
  if (target_.empty() || unsent_ < backup_write_back_bytes) return;
  // The disk then works during the download, which leaves little for the flush at its end.
  sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  unsent_ = 0;
}

snapshot::Backup BackupOutput::commit() {
  snapshot::Backup backup = parser_.finish();
  if (target_.empty()) return backup;
  if (fsync(descriptor_.get()) != 0) throw system_failure("flush the backup");
  throw_if_stopped();
  std::filesystem::rename(temporary_, target_);
  temporary_.clear();
  snapshot::PosixFile(directory(), O_DIRECTORY).sync_names();
  return backup;
}

std::filesystem::path BackupOutput::directory() const {
  return target_.empty() ? std::filesystem::temp_directory_path() : target_.parent_path();
}

}  // namespace zabd::ctl
