#pragma once

#include <string>

namespace zabd::config {

/// 256 random bits, in hexadecimal.
[[nodiscard]] std::string new_secret();

}  // namespace zabd::config
