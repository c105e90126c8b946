#include "daemon/ctl/import/properties.hpp"

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

#include "daemon/config/typed_text.hpp"

namespace zabd::ctl::zoo {
namespace {

/// Whether it ends in a backslash that no other escapes.
bool continues(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

/// Takes a run of \u escapes off `text`, as one, since two of them can make one character.
std::string take_code_units(std::string_view& text, std::string_view place) {
  std::u16string units;
  for (; text.starts_with("\\u"); text.remove_prefix(6)) {
    const std::string_view digits = text.substr(2, 4);
    std::uint16_t unit = 0;
    if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr - digits.begin() != 4) {
      throw std::runtime_error(fmt::format("{}: \\u needs four hexadecimal digits", place));
    }
    units.push_back(unit);
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw std::runtime_error(fmt::format("{}: \\u gives only half of a character", place));
  }
}

/// Takes text off the front of `line`, up to the first of `stops` that is not escaped.
std::string take_unescaped(std::string_view& line, std::string_view stops, std::string_view place) {
  constexpr std::string_view names = "tnrf";
  constexpr std::string_view controls = "\t\n\r\f";
  std::string text;
  while (!line.empty() && stops.find(line.front()) == std::string_view::npos) {
    if (line.starts_with("\\u")) {
      text += take_code_units(line, place);
      continue;
    }
    const bool escaped = line.front() == '\\' && line.size() > 1;
    const char letter = line[escaped ? 1 : 0];
    line.remove_prefix(escaped ? 2 : 1);
    const std::size_t control = escaped ? names.find(letter) : std::string_view::npos;
    text.push_back(control == std::string_view::npos ? letter : controls[control]);
  }
  return text;
}

void add_property(Properties& properties, std::string_view line, std::string_view place) {
  const std::string key(config::trimmed(take_unescaped(line, "=: \t\f", place)));
  // It would be taken for a key of no importance.
  if (const auto oddity = config::find_oddity(key)) {
    throw std::runtime_error(fmt::format("{}: the key holds {}", place, *oddity));
  }
  while (!line.empty() && absl::ascii_isspace(line.front())) line.remove_prefix(1);
  if (line.starts_with('=') || line.starts_with(':')) line.remove_prefix(1);
  properties[key] = {std::string(config::trimmed(take_unescaped(line, "", place))),
                     fmt::format("{}: {}", place, key)};
}

void add_jvm_options(Properties& options, const std::string& line, std::string_view place) {
  constexpr std::string_view prefix = "zookeeper.";
  const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t\"'"));
  for (const std::string& word : words) {
    if (word.starts_with('#')) return;
    const std::size_t flag = word.find("-D");
    if (flag == std::string::npos) continue;
    auto [key, value] = std::pair<std::string, std::string>(
        absl::StrSplit(word.substr(flag + 2), absl::MaxSplits('=', 1)));
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
    options[key] = {value, fmt::format("{}: {}", place, key)};
  }
}

}  // namespace

std::vector<std::string> read_lines(const std::filesystem::path& file) {
  std::string text;
  try {
    text = config::read_small_file(file);
  } catch (const config::TextError& error) {
    throw std::runtime_error(fmt::format("{}: cannot read: {}", file.native(), error.what()));
  }
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(
        fmt::format("{}: it is binary or UTF-16; save it as UTF-8 text", file.native()));
  }
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) absl::StripLeadingAsciiWhitespace(&line);
  return lines;
}

std::runtime_error Property::error(std::string_view problem) const {
  const auto oddity = config::find_oddity(value);
  return std::runtime_error(fmt::format("{} is \"{}\": {}{}", origin, value, problem,
                                        oddity ? ". It holds " + *oddity : ""));
}

bool Property::is(std::string_view word) const {
  return absl::EqualsIgnoreCase(value, std::string(word));
}

Properties read_properties(const std::filesystem::path& file) {
  const std::vector<std::string> lines = read_lines(file);
  Properties properties;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string line = lines[i];
    if (line.starts_with('#') || line.starts_with('!')) continue;
    const std::string place = fmt::format("{}:{}", file.native(), i + 1);
    while (continues(line)) {
      line.pop_back();
      if (++i < lines.size()) line += lines[i];
    }
    if (!line.empty()) add_property(properties, line, place);
  }
  return properties;
}

Properties read_jvm_options(const std::filesystem::path& directory) {
  Properties options;
  for (const auto* name : {"environment", "zookeeper-env.sh", "java.env"}) {
    const std::filesystem::path file = directory / name;
    if (!std::filesystem::is_regular_file(file)) continue;
    std::size_t line_number = 0;
    for (const std::string& line : read_lines(file)) {
      add_jvm_options(options, line, fmt::format("{}:{}", file.native(), ++line_number));
    }
  }
  return options;
}

}  // namespace zabd::ctl::zoo
