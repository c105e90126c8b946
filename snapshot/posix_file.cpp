#include "snapshot/posix_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zabd::snapshot {

void throw_errno(std::string_view path, std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  throw StorageError(path, fmt::format("cannot {}: {}", action, reason));
}

PosixFile::PosixFile(std::string path, int flags)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) throw_errno(path_, "open");
}

PosixFile::~PosixFile() {
  ::close(descriptor_);
}

std::uint64_t PosixFile::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throw_errno(path_, "read the size");
  return status.st_size;
}

std::size_t PosixFile::read(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        ::pread(descriptor_, &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (count < 0) throw_errno(path_, "read");
    if (count == 0) break;
    done += count;
  }
  return done;
}

void PosixFile::write(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw_errno(path_, "write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void PosixFile::truncate(std::uint64_t size) {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw_errno(path_, "truncate");
}

void PosixFile::sync() {
  if (::fdatasync(descriptor_) == 0) return;
  // Linux keeps the pages that it failed to write, marked clean. Evict them, or the next start
  // would read them back and take them for durable.
  const int error = errno;
  ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  errno = error;
  throw_errno(path_, "flush");
}

void PosixFile::uncache(std::uint64_t offset, std::uint64_t size) {
  ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size),
                  POSIX_FADV_DONTNEED);
}

void PosixFile::sync_names() {
  if (::fsync(descriptor_) != 0) throw_errno(path_, "flush");
}

bool PosixFile::try_lock() {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_errno(path_, "lock");
  return false;
}

}  // namespace zabd::snapshot
