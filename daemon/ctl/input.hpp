#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "daemon/config/typed_text.hpp"
#include "daemon/ctl/descriptor.hpp"

namespace zabd::ctl {

/// As a file name: standard input or output.
inline constexpr std::string_view standard_stream = "-";

/// Negative, with errno set, if the file cannot be opened.
[[nodiscard]] Descriptor open_input(std::string_view file);

/// Every byte of a file. Throws Failure if it cannot be read or holds more than `limit`.
[[nodiscard]] std::string read_bytes(std::string_view file,
                                     std::size_t limit = std::numeric_limits<std::size_t>::max());

/// As read_bytes, but decoded as its byte order mark says, and without that.
[[nodiscard]] std::string read_text(std::string_view file,
                                    std::size_t limit = std::numeric_limits<std::size_t>::max());

/// The token or password, called `noun` in messages, that is all that a file holds.
[[nodiscard]] std::string read_credential(std::string_view file, std::string_view noun);

/// What a message calls the file.
[[nodiscard]] std::string_view input_name(std::string_view file);

using config::trimmed;

}  // namespace zabd::ctl
