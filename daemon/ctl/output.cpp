#include "daemon/ctl/output.hpp"

#include <algorithm>
#include <cstdio>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "daemon/ctl/failure.hpp"

namespace zabd::ctl {

std::string duration_text(Duration span) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(span);
  return seconds == span ? fmt::format("{}s", seconds.count()) : fmt::format("{}ms", span.count());
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_word(const std::string& text) {
  return fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}));
}

std::string json_line(std::string_view json) {
  if (json.ends_with('\n')) json.remove_suffix(1);
  return printable_json(json) + '\n';
}

void print_bytes(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, stdout) != 1) {
    throw system_failure("write to standard output");
  }
}

void print_line(std::string_view text) {
  print_bytes(printable(text) + '\n');
}

void print_json(std::string_view json) {
  print_bytes(json_line(json));
}

void print_table(std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:{}}", row[column], widths[column] + 2);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print_bytes(line + '\n');
  }
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw system_failure("write to standard output");
}

void notify(std::string_view text) {
  std::fputs(fmt::format("zabctl: {}\n", printable(text)).c_str(), stderr);
}

void notify_json(std::string_view json) {
  std::fputs(json_line(json).c_str(), stderr);
}

}  // namespace zabd::ctl
