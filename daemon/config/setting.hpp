#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yaml-cpp/yaml.h>

namespace zabd::config {

class Setting;
using Settings = std::map<std::string, Setting, std::less<>>;

/// A value in a YAML file, which knows its name and line. Asked for a shape that it does not have,
/// it throws a ConfigError that reads "FILE:LINE: cause".
class Setting {
 public:
  /// The file's one document.
  [[nodiscard]] static Setting read(const std::filesystem::path& file);

  /// The entries of a mapping. Refuses a key that is repeated or not among `known`.
  [[nodiscard]] Settings fields(std::span<const std::string_view> known) const;
  /// The items of a list. A lone value counts as a list of one.
  [[nodiscard]] std::vector<Setting> items() const;
  /// Never empty.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool flag() const;
  /// The one of `options` that is written, in either case.
  [[nodiscard]] std::string choice(std::span<const std::string_view> options) const;
  /// A relative one is added to `prefix`, or else resolved against the directory of the file.
  [[nodiscard]] std::filesystem::path path(
      const std::optional<std::filesystem::path>& prefix = {}) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[noreturn]] void fail(std::string_view cause) const;
  /// Fails with the setting's name and value, then `problem`.
  [[noreturn]] void reject(std::string_view problem) const;

 private:
  Setting(std::filesystem::path file, int line, std::string name, const YAML::Node& node);

  std::filesystem::path file_;
  int line_;
  std::string name_;
  YAML::Node node_;
};

}  // namespace zabd::config
