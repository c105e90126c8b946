#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datatree/node_store.hpp"
#include "datatree/request.hpp"

namespace zabd::datatree {

/// Steps through a listing of the present tree, in TreeOrder. It must not be used once a node has
/// been created or removed.
class Walker {
 public:
  /// Starts at the first node that is not before `from`; see Get. Done at once if `top` is missing.
  Walker(const NodeStore& nodes, std::string_view top, Listing listing, std::string_view from);

  [[nodiscard]] bool done() const { return !slot_; }
  [[nodiscard]] Slot slot() const { return *slot_; }
  [[nodiscard]] std::string_view path() const { return path_; }

  void advance();
  /// Advances past all that is below the current node.
  void skip_subtree();
  /// Advances past the highest ancestor, from `top` down, that the caller may not read.
  void leave_unreadable_ancestors(const Caller& caller);

 private:
  /// The place among the children of one ancestor, whose path has `path_length` bytes.
  struct Level {
    const Children* children;
    Children::Iterator at;
    Children::Iterator end;
    std::size_t path_length = 0;
    /// Steps until the next prefetch. Many walks end after the first.
    std::size_t fetched = 1;
  };

  void seek_path(std::string_view from);
  /// Moves to the first child that is not before `name`, or else to what follows the children.
  void descend(std::string_view name);
  void settle();

  const NodeStore* nodes_;
  Listing listing_;
  std::optional<Slot> slot_;
  std::string path_;
  std::vector<Level> levels_;
};

}  // namespace zabd::datatree
