#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/ids.hpp"
#include "common/jute.hpp"

namespace zabd::testing {

/// Encodes the fields as ZooKeeper does. A std::string stands for fields that are encoded already.
template <class... Fields>
[[nodiscard]] std::string jute_record(const Fields&... fields) {
  std::string bytes;
  jute::Writer out(bytes);
  const auto add = [&]<class Field>(const Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      bytes += field;
    } else if constexpr (std::is_same_v<Field, bool>) {
      out.write_bool(field);
    } else if constexpr (std::is_enum_v<Field>) {
      out.write_int(number(field));
    } else if constexpr (std::is_same_v<Field, std::int32_t>) {
      out.write_int(field);
    } else if constexpr (std::is_integral_v<Field>) {
      out.write_long(static_cast<std::int64_t>(field));
    } else {
      out.write_string(field);
    }
  };
  (add(fields), ...);
  return bytes;
}

inline const std::string open_jute_acl = jute_record(1, 31, "world", "anyone");

}  // namespace zabd::testing
