#include "daemon/http/json_writer.hpp"

#include <array>
#include <utility>

#include <boost/json/serializer.hpp>
#include <fmt/format.h>

namespace zabd::http {
namespace {

/// Far quicker than the serializer is to find that out: whole blocks make the compiler use SIMD.
bool needs_no_escape(std::string_view text) {
  constexpr std::size_t block = 32;
  std::uint8_t found = 0;
  const auto note = [&](unsigned char byte) {
    found |= static_cast<std::uint8_t>(byte < ' ') | static_cast<std::uint8_t>(byte == '"') |
             static_cast<std::uint8_t>(byte == '\\');
  };
  for (; text.size() >= block && found == 0; text.remove_prefix(block)) {
    for (std::size_t i = 0; i < block; ++i) note(text[i]);
  }
  for (const char byte : text.substr(0, block)) note(byte);
  return found == 0;
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  separate();
  out_->push_back('"');
  out_->append(name);
  out_->push_back('"');
  return end_key();
}

JsonWriter& JsonWriter::escaped_key(std::string_view name) {
  value(name);
  return end_key();
}

inline JsonWriter& JsonWriter::end_key() {
  out_->push_back(':');
  if (pretty_) out_->push_back(' ');
  after_key_ = true;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  separate();
  if (needs_no_escape(text)) {
    // With room for what follows, so that a large value is not copied again.
    out_->reserve(out_->size() + text.size() + text.size() / 64);
    out_->append(1, '"').append(text).push_back('"');
    return;
  }
  boost::json::serializer serializer;
  serializer.reset(boost::json::string_view(text));
  std::array<char, 4096> piece;
  while (!serializer.done()) {
    out_->append(piece.data(), serializer.read(piece.data(), piece.size()).size());
  }
}

void JsonWriter::open(char bracket) {
  separate();
  out_->push_back(bracket);
  ++depth_;
  first_item_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!std::exchange(first_item_, false)) break_line();
  out_->push_back(bracket);
  if (depth_ == 0) out_->push_back('\n');
}

void JsonWriter::integer(std::int64_t amount) {
  const fmt::format_int digits(amount);
  literal({digits.data(), digits.size()});
}

void JsonWriter::integer(std::uint64_t amount) {
  const fmt::format_int digits(amount);
  literal({digits.data(), digits.size()});
}

void JsonWriter::literal(std::string_view text) {
  separate();
  out_->append(text);
}

inline void JsonWriter::separate() {
  if (std::exchange(after_key_, false) || depth_ == 0) return;
  if (!std::exchange(first_item_, false)) out_->push_back(',');
  break_line();
}

inline void JsonWriter::break_line() {
  if (pretty_) out_->append("\n").append(2 * depth_, ' ');
}

}  // namespace zabd::http
