#include "daemon/http/ops.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include <absl/strings/ascii.h>

#include "daemon/http/session_handle.hpp"
#include "daemon/http/text.hpp"
#include "datatree/limits.hpp"
#include "datatree/validation.hpp"

namespace zabd::http {
namespace {

using datatree::Listing;

constexpr std::int64_t any_version = -1;
/// Marks a cursor in base64. Neither a name nor a path can begin so.
constexpr std::string_view encoded_cursor = "./";

datatree::Lifetime lifetime_of(const Parameters& parameters) {
  const bool container = parameters.flag("container");
  if (parameters.has("session") && parameters.has("ttl"))
    throw parameters.conflict("session", "ttl");
  for (const std::string_view name : {"session", "ttl"}) {
    if (container && parameters.has(name)) throw parameters.conflict("container", name);
  }
  return {.session = session_of(parameters),
          .ttl = parameters.duration("ttl", Duration{1}, datatree::limits::longest_delay),
          .container = container};
}

Listing listing_of(const Parameters& parameters) {
  const bool children = parameters.flag("children");
  const bool recursive = parameters.flag("recursive");
  if (children && recursive) throw parameters.conflict("children", "recursive");
  if (children) return Listing::children;
  if (recursive) return Listing::subtree;
  for (const std::string_view name : {"limit", "from"}) {
    if (parameters.has(name)) throw bad_request("'{}' needs 'children' or 'recursive'", name);
  }
  return Listing::none;
}

}  // namespace

std::string_view start_of_listing(Parameters& parameters) {
  const std::string_view from = parameters.text("from").value_or("");
  if (!from.starts_with(encoded_cursor)) return from;
  std::optional<std::string> position = from_base64(from.substr(encoded_cursor.size()));
  if (!position) throw parameters.invalid("from", "a name, a path or the 'next' of a listing");
  return parameters.keep(std::move(*position));
}

std::string_view without_trailing_slash(std::string_view path) {
  if (path.size() > 2 && path.ends_with('/')) path.remove_suffix(1);
  return path;
}

std::optional<datatree::Version> version_of(const Parameters& parameters) {
  using Range = std::numeric_limits<std::int32_t>;
  const auto version = parameters.integer("version", Range::min(), Range::max());
  if (!version || *version == any_version) return std::nullopt;
  return static_cast<datatree::Version>(*version);
}

std::string_view valid_node_path(std::string_view path) {
  path = without_trailing_slash(path);
  if (const auto error = datatree::validate_path(path)) throw Failure(error->code, error->message);
  return path;
}

void add_fence(datatree::Request& request, const Parameters& parameters) {
  const auto text = parameters.text("fence");
  if (!text) return;
  const std::size_t colon = text->rfind(':');
  std::uint64_t token = 0;
  const auto [end, error] = std::from_chars(text->begin() + (colon + 1), text->end(), token);
  if (colon == 0 || colon == std::string_view::npos || error != std::errc{} || end != text->end()) {
    throw parameters.invalid("fence", "NAME:TOKEN, a lock and the token of its grant");
  }
  const datatree::Fence fence{text->substr(0, colon), Zxid::unpack(token)};
  if (request.fence && (request.fence->lock != fence.lock || request.fence->token != fence.token)) {
    throw bad_request("a transaction can have only one fence");
  }
  request.fence = fence;
}

datatree::Op create_op(const OpInput& input) {
  const bool sequential = input.parameters.flag("sequential");
  return datatree::Create{.path = sequential ? input.path : without_trailing_slash(input.path),
                          .data = input.data,
                          .sequential = sequential,
                          .parents = input.parameters.flag("parents", true),
                          .lifetime = lifetime_of(input.parameters)};
}

datatree::Op set_op(const OpInput& input) {
  return datatree::Set{.path = without_trailing_slash(input.path),
                       .data = input.data,
                       .version = version_of(input.parameters),
                       .lifetime = lifetime_of(input.parameters)};
}

datatree::Op put_op(const OpInput& input) {
  const bool parents = input.parameters.flag("parents", true);
  if (input.parameters.has("version")) return set_op(input);
  return datatree::Put{.path = without_trailing_slash(input.path),
                       .data = input.data,
                       .parents = parents,
                       .lifetime = lifetime_of(input.parameters)};
}

datatree::Op delete_op(const OpInput& input) {
  return datatree::Delete{.path = without_trailing_slash(input.path),
                          .version = version_of(input.parameters),
                          .recursive = input.parameters.flag("recursive")};
}

datatree::Op check_op(const OpInput& input) {
  return datatree::Check{.path = without_trailing_slash(input.path),
                         .version = version_of(input.parameters)};
}

datatree::Op get_op(const OpInput& input) {
  return datatree::Get{
      .path = without_trailing_slash(input.path),
      .listing = listing_of(input.parameters),
      .from = start_of_listing(input.parameters),
      .limit = input.parameters.integer("limit", 1, std::numeric_limits<std::uint32_t>::max())};
}

std::string cursor_at(std::string_view position) {
  const auto safe_in_a_query = [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("-._~/+:@,").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(position, safe_in_a_query)) return std::string(position);
  return std::string(encoded_cursor).append(to_url_base64(position));
}

}  // namespace zabd::http
