#pragma once

// The one binary encoding, for peers and for the disk. Integers and enums are LEB128 (signed ones
// zigzag); bytes and lists start with their length, optionals with a flag, variants with their
// index; a struct is the members that BOOST_DESCRIBE_STRUCT names, in that order.

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include "common/ids.hpp"
#include "common/shared_bytes.hpp"

namespace zabd::codec {

/// The bytes are not an encoding of the type asked for.
class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class T, template <class...> class Template>
concept InstanceOf = boost::mp11::mp_similar<T, Template<std::chrono::seconds>>::value;

template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

template <class T>
concept List = !Text<T> && requires(T list) { list.emplace_back(); };

template <class T>
concept Ticks = requires(T span) { span.count(); };

template <class T>
concept Moment = requires(T moment) { moment.time_since_epoch(); };

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public>;

/// Appends the encoding of `value` to `out`.
template <class T>
void encode(std::string& out, const T& value) {
  if constexpr (std::unsigned_integral<T>) {
    std::uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7U) out.push_back(static_cast<char>(rest | 0x80U));
    out.push_back(static_cast<char>(rest));
  } else if constexpr (std::signed_integral<T>) {
    const auto doubled = static_cast<std::uint64_t>(value) << 1U;
    encode(out, value < 0 ? ~doubled : doubled);
  } else if constexpr (std::is_enum_v<T>) {
    encode(out, number(value));
  } else if constexpr (Text<T>) {
    encode(out, value.size());
    out.append(value);
  } else if constexpr (std::same_as<T, SharedBytes>) {
    encode(out, value.view());
  } else if constexpr (Ticks<T>) {
    encode(out, value.count());
  } else if constexpr (Moment<T>) {
    encode(out, value.time_since_epoch());
  } else if constexpr (List<T>) {
    encode(out, value.size());
    for (const auto& item : value) encode(out, item);
  } else if constexpr (InstanceOf<T, std::optional>) {
    encode(out, value.has_value());
    if (value) encode(out, *value);
  } else if constexpr (InstanceOf<T, std::variant>) {
    encode(out, value.index());
    std::visit([&](const auto& held) { encode(out, held); }, value);
  } else if constexpr (!std::is_empty_v<T>) {
    boost::mp11::mp_for_each<Members<T>>([&](auto member) { encode(out, value.*member.pointer); });
  }
}

template <class T>
[[nodiscard]] std::string encode(const T& value) {
  std::string out;
  encode(out, value);
  return out;
}

/// Takes values off the front of some bytes. A decoded string_view points into those bytes.
/// Throws DecodeError on any input that `encode` cannot have written.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  template <class T>
  [[nodiscard]] T read() {
    T value{};
    read_into(value);
    return value;
  }

  /// Overwrites `value`, reusing the memory that it holds.
  template <class T>
  void read_into(T& value) {
    if constexpr (std::integral<T>) {
      value = read_integer<T>();
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(read_integer<std::underlying_type_t<T>>());
    } else if constexpr (Text<T>) {
      value = read_bytes();
    } else if constexpr (std::same_as<T, SharedBytes>) {
      value = SharedBytes(std::string(read_bytes()));
    } else if constexpr (Ticks<T>) {
      value = T(read<typename T::rep>());
    } else if constexpr (Moment<T>) {
      value = T(read<typename T::duration>());
    } else if constexpr (List<T>) {
      value.clear();
      for (std::size_t left = read_length(); left > 0; --left) read_into(value.emplace_back());
    } else if constexpr (InstanceOf<T, std::optional>) {
      value.reset();
      if (read<bool>()) read_into(value.emplace());
    } else if constexpr (InstanceOf<T, std::variant>) {
      read_alternative(value);
    } else if constexpr (!std::is_empty_v<T>) {
      boost::mp11::mp_for_each<Members<T>>(
          [&](auto member) { this->read_into(value.*member.pointer); });
    }
  }

 private:
  std::uint64_t read_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte >= 0x80) continue;
      // Digests are over bytes, so a value must have only one encoding.
      if (shift > 0 && (byte == 0 || (shift == 63 && byte > 1))) {
        throw DecodeError("a number is padded or out of range");
      }
      return value;
    }
    throw DecodeError("a number is cut short");
  }

  template <std::integral T>
  T read_integer() {
    const std::uint64_t raw = read_varint();
    if constexpr (std::signed_integral<T>) {
      if (raw > std::numeric_limits<std::make_unsigned_t<T>>::max()) {
        throw DecodeError("a number is out of range");
      }
      return static_cast<T>((raw & 1U) != 0 ? ~(raw >> 1U) : raw >> 1U);
    } else {
      if (raw > std::numeric_limits<T>::max()) throw DecodeError("a number is out of range");
      return static_cast<T>(raw);
    }
  }

  std::size_t read_length() {
    const std::uint64_t length = read_varint();
    if (length > rest_.size()) throw DecodeError("a length runs past the end");
    return length;
  }

  std::string_view read_bytes() {
    const std::size_t length = read_length();
    const std::string_view bytes = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return bytes;
  }

  template <class... Alternatives>
  void read_alternative(std::variant<Alternatives...>& value) {
    const std::uint64_t index = read_varint();
    if (index >= sizeof...(Alternatives)) throw DecodeError("a type tag is unknown");
    boost::mp11::mp_with_index<sizeof...(Alternatives)>(
        index, [&](auto known) { this->read_into(value.template emplace<known>()); });
  }

  std::string_view rest_;
};

/// Decodes bytes that hold one value and nothing else, reusing the memory that `value` has.
template <class T>
void decode_into(std::string_view bytes, T& value) {
  Reader reader(bytes);
  reader.read_into(value);
  if (!reader.at_end()) throw DecodeError("bytes are left over");
}

template <class T>
[[nodiscard]] T decode(std::string_view bytes) {
  T value{};
  decode_into(bytes, value);
  return value;
}

}  // namespace zabd::codec
