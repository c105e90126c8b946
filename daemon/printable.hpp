#pragma once

#include <string>
#include <string_view>

namespace zabd {

/// Any bytes as one line that a terminal shows and does not act on: control characters, changes of
/// writing direction and whatever is not UTF-8 become escapes such as \n, \x1b and \u202e.
[[nodiscard]] std::string printable(std::string_view bytes);
/// The same for JSON that is serialised on one line, with JSON's own escapes.
[[nodiscard]] std::string printable_json(std::string_view json);

}  // namespace zabd
