#include "daemon/ctl/setup/fresh_directory.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "snapshot/layout.hpp"
#include "snapshot/posix_file.hpp"

namespace zabd::ctl {
namespace {

namespace fs = std::filesystem;

void sync_directory(const fs::path& path) {
  snapshot::PosixFile(path, O_DIRECTORY).sync_names();
}

bool is_unused(const fs::path& directory) {
  return std::all_of(
      fs::directory_iterator(directory), fs::directory_iterator(),
      [](const fs::path& entry) { return snapshot::is_furniture(entry.filename().native()); });
}

/// From `path` up to, but not including, its ancestor `keep`.
void remove_empty_directories(fs::path path, const fs::path& keep) {
  for (; path != keep; path = path.parent_path()) ::rmdir(path.c_str());
}

}  // namespace

FreshDirectory::FreshDirectory(const fs::path& root, std::string_view option)
    : root_(fs::weakly_canonical(fs::current_path() / root)),
      draft_(root_ / "unfinished"),
      existing_(root_) {
  if (root.empty()) throw std::runtime_error(fmt::format("{} is empty", option));
  while (!fs::exists(existing_)) existing_ = existing_.parent_path();
  if (existing_ == root_ && !(fs::is_directory(root_) && is_unused(root_))) {
    throw std::runtime_error(
        fmt::format("{} is not an empty directory; give {} a new one", root.native(), option));
  }
  std::error_code error;
  if (!fs::create_directories(draft_, error)) {
    remove_empty_directories(root_, existing_);
    throw std::runtime_error(fmt::format("cannot write to {}: {}", root.native(),
                                         error ? error.message() : "another zabctl is using it"));
  }
}

FreshDirectory::~FreshDirectory() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  remove_empty_directories(root_, existing_);
}

void FreshDirectory::write(const fs::path& name, std::string_view bytes, Readers readers) const {
  using enum fs::perms;
  const fs::path path = draft_ / name;
  fs::create_directories(path.parent_path());
  snapshot::PosixFile file(path, O_WRONLY | O_CREAT | O_EXCL);
  if (readers == Readers::everyone) {
    fs::permissions(path, group_read | others_read, fs::perm_options::add);
  }
  file.write(0, bytes);
  file.sync();
}

void FreshDirectory::publish() const {
  const std::vector<fs::path> entries{fs::directory_iterator(draft_), fs::directory_iterator()};
  for (const fs::path& entry : entries) {
    if (fs::is_directory(entry)) sync_directory(entry);
    fs::rename(entry, root_ / entry.filename());
  }
  fs::remove(draft_);
  for (fs::path path = root_; path != existing_; path = path.parent_path()) sync_directory(path);
  sync_directory(existing_);
}

}  // namespace zabd::ctl
