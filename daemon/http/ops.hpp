#pragma once

// From parameters to the tree's ops, for the node routes and for transactions alike.

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/http/parameters.hpp"
#include "datatree/request.hpp"

namespace zabd::http {

/// The op points into all three.
struct OpInput {
  std::string_view path;
  std::string_view data;
  Parameters& parameters;
};

inline constexpr auto create_parameters =
    std::to_array<std::string_view>({"sequential", "parents", "session", "ttl", "container"});
inline constexpr auto set_parameters =
    std::to_array<std::string_view>({"version", "session", "ttl"});
inline constexpr auto put_parameters =
    std::to_array<std::string_view>({"version", "parents", "session", "ttl"});
inline constexpr auto delete_parameters = std::to_array<std::string_view>({"version", "recursive"});
inline constexpr auto check_parameters = std::to_array<std::string_view>({"version"});
inline constexpr auto get_parameters =
    std::to_array<std::string_view>({"children", "recursive", "limit", "from"});

/// "//" is left for the tree to refuse: an empty shell variable must not turn into the root.
[[nodiscard]] std::string_view without_trailing_slash(std::string_view path);

// Each throws Failure.
/// The same, for a path that the tree will not be asked to judge.
[[nodiscard]] std::string_view valid_node_path(std::string_view path);
[[nodiscard]] std::optional<datatree::Version> version_of(const Parameters& parameters);
/// Gives `request` the `fence` among the parameters, if there is one.
void add_fence(datatree::Request& request, const Parameters& parameters);
[[nodiscard]] datatree::Op create_op(const OpInput& input);
[[nodiscard]] datatree::Op set_op(const OpInput& input);
[[nodiscard]] datatree::Op put_op(const OpInput& input);
[[nodiscard]] datatree::Op delete_op(const OpInput& input);
[[nodiscard]] datatree::Op check_op(const OpInput& input);
[[nodiscard]] datatree::Op get_op(const OpInput& input);

/// The value of `from` that resumes a listing at `position`, a name or a path. It means the same
/// whether a client pastes it into a URL as it is, percent-encodes it or form-encodes it.
[[nodiscard]] std::string cursor_at(std::string_view position);
/// The position that `from` names. Throws Failure.
[[nodiscard]] std::string_view start_of_listing(Parameters& parameters);

}  // namespace zabd::http
