#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "datatree/acl_table.hpp"
#include "datatree/children.hpp"
#include "datatree/hash_index.hpp"
#include "datatree/node.hpp"
#include "datatree/scan.hpp"
#include "datatree/slab.hpp"
#include "datatree/stat.hpp"
#include "datatree/trait_index.hpp"
#include "datatree/traits.hpp"

namespace zabd::datatree {

/// The nodes in memory, found by name through one hash index and listed through a sorted set per
/// parent. It keeps the TraitIndex and the ACLs' reference counts in step with them, and knows
/// nothing of requests, records or undo.
class NodeStore {
  using Nodes = Children::Nodes;

 public:
  /// How far a path leads: to `slot`, whose path is its first `length` bytes.
  struct Reach {
    Slot slot{};
    std::size_t length = 0;
  };

  /// Without even a root.
  explicit NodeStore(AclTable& acls) : acls_(acls) {}
  NodeStore(const NodeStore&) = delete;
  NodeStore& operator=(const NodeStore&) = delete;

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] std::size_t content_bytes() const { return content_bytes_; }
  [[nodiscard]] bool contains(Slot slot) const { return nodes_.contains(slot); }
  [[nodiscard]] Slot lowest_vacant() const { return nodes_.lowest_vacant(); }
  /// No node was created after this.
  [[nodiscard]] Zxid newest_czxid() const { return newest_czxid_; }
  /// Rises whenever a node comes or goes, which ends the life of iterators into Children.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  [[nodiscard]] const Node& operator[](Slot slot) const { return nodes_[slot]; }
  /// Only for its zxids, times and version.
  [[nodiscard]] Node& edit(Slot slot) { return nodes_[slot]; }

  /// Takes any bytes; only a valid path finds a node.
  [[nodiscard]] std::optional<Slot> find(std::string_view path) const;
  [[nodiscard]] std::optional<Slot> find_child(Slot parent, std::string_view name) const;
  /// `path` must start with a slash.
  [[nodiscard]] Reach reach(std::string_view path) const;

  [[nodiscard]] const Children& children(Slot slot) const;
  [[nodiscard]] Stat stat(Slot slot) const;
  [[nodiscard]] Lineage lineage(Slot slot) const;
  void set_lineage(Slot slot, Lineage lineage);

  [[nodiscard]] std::string path_of(Slot slot) const;
  [[nodiscard]] NodeView view(Slot slot, std::string_view path) const;

  /// The value must fit the node's Content.
  void overwrite(Slot slot, Value value);
  /// Returns the old one, from which `content` may differ only in its value.
  Content replace(Slot slot, Content content);

  [[nodiscard]] const SharedAcl& acl(Slot slot) const { return acls_[nodes_[slot].content.acl()]; }
  void set_acl(Slot slot, AclId acl);
  [[nodiscard]] bool permits(Slot slot, const Caller& caller, Permissions wanted) const {
    return nodes_[slot].content.acl() == AclId::open ||
           datatree::permits(acl(slot), caller, wanted);
  }

  [[nodiscard]] const Traits& traits(Slot slot) const {
    return nodes_[slot].content.has_traits() ? *traits_[slot] : plain_traits;
  }
  void set_traits(Slot slot, const Traits& traits);
  [[nodiscard]] const TraitIndex& by_traits() const { return by_traits_; }

  /// The parent must exist and have no child of this name.
  void insert(Slot slot, Node node);
  /// The node must have neither children nor traits.
  Node extract(Slot slot);

  /// Insert in two steps, for the root and for loading, where a child may precede its parent.
  void place(Slot slot, Node node);
  void link(Slot parent, std::span<const Slot> children);
  void reserve_links() { index_.reserve(size()); }

 private:
  struct Family {
    Lineage lineage;
    Children children;
  };

  struct HashOf {
    std::uint32_t operator()(Slot slot) const { return (*nodes)[slot].hash; }
    const Nodes* nodes;
  };

  Family& family(Slot slot);
  /// A deadline counts only while its node has no children.
  void update_timer(Slot slot);

  AclTable& acls_;
  Nodes nodes_;
  Slab<Slot, std::unique_ptr<Traits>> traits_;
  TraitIndex by_traits_;
  Slab<FamilyId, Family> families_;
  HashIndex<Slot, HashOf> index_{HashOf{&nodes_}};
  const Children no_children_{nodes_};
  Zxid newest_czxid_;
  std::uint64_t generation_ = 0;
  std::size_t content_bytes_ = 0;
};

}  // namespace zabd::datatree
