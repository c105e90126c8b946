#pragma once

#include <cstddef>
#include <optional>

#include "datatree/acl.hpp"
#include "datatree/outcome.hpp"

namespace zabd::datatree {

[[nodiscard]] Acl world_acl(Permissions permissions);

/// What counts against limits::acl_bytes.
[[nodiscard]] std::size_t acl_bytes(const Acl& acl);

/// Judges a list as ZooKeeper does, and fills `stored` with what a node keeps of it: no repeated
/// entries, and the caller's identities in place of `auth`.
[[nodiscard]] std::optional<Error> resolve_acl(const Acl& given, const Caller& caller, Acl& stored);

}  // namespace zabd::datatree
