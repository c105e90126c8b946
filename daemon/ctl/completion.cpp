#include "daemon/ctl/completion.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/output.hpp"

namespace zabd::ctl {
namespace {

bool names_a_file(const std::string& type) {
  return type == "FILE" || type == "DIR";
}

/// Separated by spaces, or empty if the type lists none.
std::string choices_in(const std::string& type) {
  return type.find('|') == std::string::npos ? "" : absl::StrReplaceAll(type, {{"|", " "}});
}

/// `path` is the names of the commands that lead to `command`, and its own.
void add_bash_case(std::string& script, const CommandSummary& command, const std::string& path) {
  std::string valued;
  std::string files = names_a_file(command.argument_type()) ? " ARGUMENT" : "";
  for (const OptionSummary& option : command.options) {
    if (option.type.empty()) continue;
    const std::string names =
        fmt::format(" --{}{}{}", option.name, option.letter.empty() ? "" : " -", option.letter);
    valued += names;
    if (names_a_file(option.type)) files += names;
  }
  script += fmt::format(
      "    '{}')\n      commands='{}' choices='{}'\n      options='{}'\n      valued='{} ' "
      "files='{} ' ;;\n",
      path, fmt::join(command_words(command), " "), choices_in(command.argument_type()),
      fmt::join(option_words(command), " "), valued, files);
  for (const CommandSummary& inner : command.commands) {
    add_bash_case(script, inner, fmt::format("{} {}", path, inner.name));
  }
}

std::string bash_script(const CommandSummary& program) {
  std::string script = "_zabctl_describe() {\n  case $1 in\n";
  add_bash_case(script, program, program.name);
  return script + R"sh(  esac
}

_zabctl() {
  local path=zabctl commands choices options valued files word awaited=ARGUMENT
  local current=${COMP_WORDS[COMP_CWORD]}
  _zabctl_describe "$path"
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $word == -- ]]; then
      mapfile -t COMPREPLY < <(compgen -c -f -- "$current")
      return
    elif [[ $awaited != ARGUMENT ]]; then
      [[ $word == = ]] || awaited=ARGUMENT
    elif [[ $valued == *" $word "* ]]; then
      awaited=$word
    elif [[ " $commands " == *" $word "* ]]; then
      path+=" $word"
      _zabctl_describe "$path"
    fi
  done
  COMPREPLY=()
  if [[ $awaited == ARGUMENT && $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
  elif [[ $files == *" $awaited "* ]]; then
    compopt -o default 2>/dev/null
    if [[ $awaited == ARGUMENT && -n $current ]]; then
      mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
    fi
  elif [[ $awaited == ARGUMENT ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$commands $choices" -- "$current")
  fi
  return 0
}

complete -F _zabctl zabctl
)sh";
}

std::string zsh_action(const std::string& type) {
  if (names_a_file(type)) return "_files";
  return choices_in(type).empty() ? " " : fmt::format("({})", choices_in(type));
}

std::string zsh_escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{":", "\\:"}, {"[", "\\["}, {"]", "\\]"}});
}

std::string zsh_option(const OptionSummary& option) {
  std::string tail = fmt::format("[{}]", zsh_escaped(option.description));
  if (!option.type.empty()) {
    tail += fmt::format(":{}:{}", zsh_escaped(option.type), zsh_action(option.type));
  }
  std::string names = fmt::format("--{}", option.name);
  if (!option.letter.empty()) names = fmt::format("{{-{},{}}}", option.letter, names);
  return fmt::format("    '*'{}{} \\\n", names, shell_word(tail));
}

void add_zsh_function(std::string& script, const CommandSummary& command, const std::string& name) {
  script +=
      fmt::format("{}() {{\n  local context state state_descr line\n  _arguments -S \\\n", name);
  for (const OptionSummary& option : command.options) script += zsh_option(option);
  if (command.commands.empty()) {
    script += fmt::format("    '*:argument:{}'\n}}\n\n", zsh_action(command.argument_type()));
    return;
  }
  script += "    '1:command:->command' '*::argument:->argument' && return\n  local -a commands=(\n";
  for (const CommandSummary& inner : command.commands) {
    script +=
        fmt::format("    {}\n", shell_word(fmt::format("{}:{}", inner.name, inner.description)));
  }
  script += fmt::format(R"sh(  )
  case $state in
    command) _describe command commands{1} ;;
    argument) (( $+functions[{0}_$words[1]] )) && {0}_$words[1] ;;
  esac
}}

)sh",
                        name, names_a_file(command.argument_type()) ? "; _files" : "");
  for (const CommandSummary& inner : command.commands) {
    add_zsh_function(script, inner, fmt::format("{}_{}", name, inner.name));
  }
}

std::string zsh_script(const CommandSummary& program) {
  std::string script = "#compdef zabctl\n\n";
  add_zsh_function(script, program, "_zabctl");
  return script + R"sh(# It works both from a file on fpath, and sourced.
if [[ $funcstack[1] == _zabctl ]]; then _zabctl "$@"; else compdef _zabctl zabctl; fi
)sh";
}

/// `reached` is the test that the line has come as far as `command`.
void add_fish_lines(std::string& script, const CommandSummary& command,
                    const std::string& reached) {
  std::string test = reached;
  if (!command.commands.empty()) {
    test += fmt::format("; and not __fish_seen_subcommand_from {}",
                        fmt::join(command_words(command), " "));
  }
  const std::string start = fmt::format("complete -c zabctl -n '{}'", test);
  for (const OptionSummary& option : command.options) {
    const char* value = option.type.empty() ? "" : names_a_file(option.type) ? " -r -F" : " -x";
    script += fmt::format("{} -l {}{}{}{} -d {}\n", start, option.name,
                          option.letter.empty() ? "" : " -s ", option.letter, value,
                          shell_word(option.description));
  }
  if (names_a_file(command.argument_type())) script += start + " -F\n";
  if (const std::string choices = choices_in(command.argument_type()); !choices.empty()) {
    script += fmt::format("{} -a '{}'\n", start, choices);
  }
  for (const CommandSummary& inner : command.commands) {
    script += fmt::format("{} -a {} -d {}\n", start, inner.name, shell_word(inner.description));
    add_fish_lines(script, inner,
                   fmt::format("{}; and __fish_seen_subcommand_from {}", reached, inner.name));
  }
}

std::string fish_script(const CommandSummary& program) {
  std::string script = "complete -c zabctl -f\n";
  add_fish_lines(script, program, "true");
  return script;
}

}  // namespace

std::vector<std::string> option_words(const CommandSummary& command) {
  std::vector<std::string> words;
  words.reserve(command.options.size());
  for (const auto& option : command.options) words.push_back(fmt::format("--{}", option.name));
  return words;
}

std::vector<std::string> command_words(const CommandSummary& command) {
  std::vector<std::string> words;
  words.reserve(command.commands.size());
  for (const CommandSummary& inner : command.commands) words.push_back(inner.name);
  return words;
}

std::string completion_script(std::string_view shell, const CommandSummary& program) {
  if (shell == "bash") return bash_script(program);
  if (shell == "zsh") return zsh_script(program);
  if (shell == "fish") return fish_script(program);
  throw bad_input("there is completion for bash, zsh and fish, not for '{}'", shell);
}

}  // namespace zabd::ctl
