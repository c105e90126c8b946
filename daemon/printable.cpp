#include "daemon/printable.hpp"

#include <algorithm>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace zabd {
namespace {

namespace utf = boost::locale::utf;

enum class Escapes : bool { text, json };

bool acts_on_terminal(utf::code_point character) {
  return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
         (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

std::string escape_for(utf::code_point character, Escapes style) {
  if (style == Escapes::json || character > 0x7F) return fmt::format("\\u{:04x}", character);
  if (character == '\n') return "\\n";
  if (character == '\r') return "\\r";
  if (character == '\t') return "\\t";
  return fmt::format("\\x{:02x}", character);
}

std::string escaped(std::string_view bytes, Escapes style) {
  std::string text;
  text.reserve(bytes.size() + 1);
  while (!bytes.empty()) {
    const auto plain =
        std::ranges::find_if(bytes, [](char byte) { return byte < ' ' || byte > '~'; }) -
        bytes.begin();
    text.append(bytes.substr(0, plain));
    bytes.remove_prefix(plain);
    if (bytes.empty()) break;
    const auto* end = bytes.begin();
    const utf::code_point character = utf::utf_traits<char>::decode(end, bytes.end());
    if (character == utf::illegal || character == utf::incomplete) {
      end = bytes.begin() + 1;
      text += style == Escapes::json
                  ? "\\ufffd"
                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    } else if (acts_on_terminal(character)) {
      text += escape_for(character, style);
    } else {
      text.append(bytes.begin(), end);
    }
    bytes = {end, bytes.end()};
  }
  return text;
}

}  // namespace

std::string printable(std::string_view bytes) {
  return escaped(bytes, Escapes::text);
}

std::string printable_json(std::string_view json) {
  return escaped(json, Escapes::json);
}

}  // namespace zabd
