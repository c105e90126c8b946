#include "daemon/ctl/manual.hpp"

#include <vector>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

namespace zabd::ctl {
namespace {

/// Shows as it is, and can be pasted into a shell.
std::string roff(const std::string& text) {
  const std::string escaped = absl::StrReplaceAll(
      text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}});
  return fmt::format("{}{}", escaped.starts_with('.') ? "\\&" : "", escaped);
}

std::string roff_option(const OptionSummary& option) {
  return fmt::format(".TP\n{}\\fB\\-\\-{}\\fR{}\n{}\n",
                     option.letter.empty() ? "" : fmt::format(R"(\fB\-{}\fR, )", option.letter),
                     roff(option.name),
                     option.type.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(option.type)),
                     roff(option.description));
}

std::string roff_details(const std::string& details) {
  std::string page = ".PP\n";
  bool verbatim = false;
  const std::vector<std::string> lines = absl::StrSplit(details, '\n');
  for (const std::string& line : lines) {
    const bool indented = line.starts_with(' ');
    if (indented != verbatim) page += indented ? ".EX\n" : ".EE\n";
    verbatim = indented;
    page += fmt::format("{}\n", line.empty() ? ".PP" : roff(line));
  }
  return verbatim ? page + ".EE\n" : page;
}

void add_manual_entry(std::string& page, const CommandSummary& command, const std::string& path) {
  page +=
      fmt::format(".SS {} {}\n{}.\n", roff(path), roff(command.usage), roff(command.description));
  for (const OptionSummary& argument : command.arguments) {
    page += fmt::format(".TP\n.I {}\n{}\n", roff(argument.name), roff(argument.description));
  }
  for (const OptionSummary& option : command.options) {
    if (!option.common && option.name != "help") page += roff_option(option);
  }
  page += roff_details(command.details);
  for (const CommandSummary& inner : command.commands) {
    add_manual_entry(page, inner, fmt::format("{} {}", path, inner.name));
  }
}

}  // namespace

std::string man_page(const CommandSummary& program, std::string_view version) {
  std::string page =
      fmt::format(R"(.TH ZABCTL 1 "" "zabd {0}" "User Commands"
.nh
.ad l
.SH NAME
{1} \- {2}
.SH SYNOPSIS
.B {1}
{3}
.SH OPTIONS
They go before or after the name of a command, and override the environment variables named here.
)",
                  version, program.name, roff(program.description), roff(program.usage));
  for (const OptionSummary& option : program.options) page += roff_option(option);
  page += fmt::format(".SH USAGE\n{}.SH COMMANDS\n", roff_details(program.details));
  for (const CommandSummary& command : program.commands) {
    add_manual_entry(page, command, fmt::format("{} {}", program.name, command.name));
  }
  return page + ".SH SEE ALSO\n.BR zabd (8)\n";
}

}  // namespace zabd::ctl
