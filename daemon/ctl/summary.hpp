#pragma once

// The command line as plain data, from which completion and the man page are made.

#include <string>
#include <vector>

namespace zabd::ctl {

/// A `type` of FILE or DIR completes as a file's name, and one such as a|b as those words.
struct OptionSummary {
  /// Both without their dashes.
  std::string name;
  std::string letter;
  /// Empty for a flag.
  std::string type;
  std::string description;
  /// It is one of those that most commands have.
  bool common = false;
};

struct CommandSummary {
  std::string name;
  std::string description;
  /// What follows its name, such as "[OPTIONS] PATH".
  std::string usage;
  /// The end of its help: paragraphs, in which an indented line is shown as it is.
  std::string details;
  std::vector<OptionSummary> options;
  std::vector<OptionSummary> arguments;
  std::vector<CommandSummary> commands;

  /// Of its last positional argument.
  [[nodiscard]] std::string argument_type() const {
    return arguments.empty() ? "" : arguments.back().type;
  }
};

}  // namespace zabd::ctl
