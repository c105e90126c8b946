#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/time.hpp"
#include "daemon/printable.hpp"

namespace zabd::ctl {

/// As a user would type it: 250ms or 10s.
[[nodiscard]] std::string duration_text(Duration span);
/// "1 node", "2 nodes".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);
/// Quoted for bash and zsh; for fish too, unless it has a backslash before a quote.
[[nodiscard]] std::string shell_word(const std::string& text);
/// What print_json prints.
[[nodiscard]] std::string json_line(std::string_view json);

/// Writes to standard output, as is. Throws Failure if that cannot be written.
void print_bytes(std::string_view bytes);
/// Makes `text` printable and ends the line.
void print_line(std::string_view text);
/// Prints JSON that is already serialised on one line, with its control characters escaped.
void print_json(std::string_view json);
/// Aligns the columns. Every cell is made printable.
void print_table(std::vector<std::vector<std::string>> rows);
void flush_output();

/// Tells the user something, on standard error.
void notify(std::string_view text);
/// As print_json, on standard error.
void notify_json(std::string_view json);

}  // namespace zabd::ctl
