#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/facilities.hpp"

namespace zabd::http {

/// Keeps a page on another site from reaching this member through a user's browser, either
/// directly (Origin) or by pointing a name of its own at this address (Host).
class OriginGuard {
 public:
  explicit OriginGuard(const Facilities& facilities);

  /// Takes the two headers. Throws Failure.
  void check(std::optional<std::string_view> host, std::optional<std::string_view> origin) const;

 private:
  [[nodiscard]] bool allows(std::string_view name) const;

  std::vector<std::string> names_;
  const member::Service& service_;
  const security::Gate& gate_;
};

}  // namespace zabd::http
