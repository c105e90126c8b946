#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <absl/container/btree_set.h>

#include "datatree/node.hpp"
#include "datatree/slab.hpp"

namespace zabd::datatree {

/// One parent's children in the order of their names. A name is two cache misses away, so each
/// child carries a number that settles nearly every comparison without it.
class Children {
 public:
  using Nodes = Slab<Slot, Node>;

#pragma pack(push, 4)
  struct Child {
    /// A lower one means an earlier name; equal ones mean nothing.
    std::uint64_t lead = 0;
    Slot slot{};
  };
#pragma pack(pop)

 private:
  struct Named {
    std::uint64_t lead;
    std::string_view name;
  };

  struct ByName {
    using is_transparent = void;
    /// Unlike a binary search, it lets the cache misses in one B-tree node overlap.
    using absl_btree_prefer_linear_node_search = std::true_type;  // NOLINT(*-identifier-naming)
    [[nodiscard]] std::string_view name(const Child& child) const {
      return (*nodes)[child.slot].content.name();
    }
    [[nodiscard]] static std::string_view name(const Named& named) { return named.name; }
    bool operator()(const auto& a, const auto& b) const {
      return a.lead != b.lead ? a.lead < b.lead : name(a) < name(b);
    }
    const Nodes* nodes;
  };

  using Sorted = absl::btree_set<Child, ByName>;

 public:
  using Iterator = Sorted::const_iterator;

  Children() = default;
  explicit Children(const Nodes& nodes) : sorted_(ByName{&nodes}) {}

  [[nodiscard]] bool empty() const { return sorted_.empty(); }
  [[nodiscard]] std::size_t size() const { return sorted_.size(); }
  [[nodiscard]] Iterator begin() const { return sorted_.begin(); }
  [[nodiscard]] Iterator end() const { return sorted_.end(); }
  /// The first whose name is not before `name`.
  [[nodiscard]] Iterator lower_bound(std::string_view name) const {
    return sorted_.lower_bound(Named{lead_of(name), name});
  }

  /// Has the names of the next few fetched into the cache, all at once rather than one by one.
  /// Returns how many.
  std::size_t prefetch(Iterator from) const;

  /// Quickest for many at once. Of those with the same name, all but one are left out.
  void insert(std::span<const Slot> slots);
  void erase(Slot slot);

 private:
  [[nodiscard]] std::string_view name_of(Slot slot) const {
    return sorted_.key_comp().name(Child{.slot = slot});
  }
  [[nodiscard]] std::uint64_t lead_of(std::string_view name) const;
  [[nodiscard]] Child child_of(Slot slot) const { return {lead_of(name_of(slot)), slot}; }

  Sorted sorted_;
  /// The start of the name of the child that came first. Leads are measured from it.
  std::string anchor_;
};

}  // namespace zabd::datatree
