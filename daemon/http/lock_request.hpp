#pragma once

#include "daemon/http/call.hpp"
#include "datatree/request.hpp"

namespace zabd::http {

/// Submits `acquire`, whose name must last as long as the call, and answers once the tree has
/// granted the claim or dropped it.
void request_lock(Call& call, const datatree::Acquire& acquire);

/// The NAME of a call to /v1/locks/NAME.
[[nodiscard]] inline std::string_view lock_name(Call& call) {
  return call.names("/v1/locks/NAME", 1).front();
}

}  // namespace zabd::http
