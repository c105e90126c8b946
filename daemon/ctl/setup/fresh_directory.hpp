#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace zabd::ctl {

/// Who may read a file, whatever the umask.
enum class Readers : std::uint8_t { owner, everyone };

/// A directory that is written whole or not at all. Its entries are made in a directory
/// "unfinished" inside it, and appear only with publish. Without that, the destructor leaves
/// everything as it was found. Every call may throw std::runtime_error.
class FreshDirectory {
 public:
  /// `root` must be missing or empty. `option` is the one with which the user names another.
  FreshDirectory(const std::filesystem::path& root, std::string_view option);
  FreshDirectory(const FreshDirectory&) = delete;
  FreshDirectory& operator=(const FreshDirectory&) = delete;
  ~FreshDirectory();

  /// Absolute.
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  /// Where the entries are until they are published.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  /// Writes a new file durably, at a path within the draft, and makes its directory if need be.
  void write(const std::filesystem::path& name, std::string_view bytes, Readers readers) const;
  /// Moves all that is in the draft up into the root, durably.
  void publish() const;

 private:
  std::filesystem::path root_;
  std::filesystem::path draft_;
  /// The nearest to `root_` that existed before.
  std::filesystem::path existing_;
};

}  // namespace zabd::ctl
