#include "datatree/node_store.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/check.hpp"
#include "datatree/path.hpp"

namespace zabd::datatree {

std::optional<Slot> NodeStore::find(std::string_view path) const {
  if (!path.starts_with('/')) return std::nullopt;
  const Reach reached = reach(path);
  if (reached.length != path.size()) return std::nullopt;
  return reached.slot;
}

std::optional<Slot> NodeStore::find_child(Slot parent, std::string_view name) const {
  return index_.find(index_hash(name, parent), [&](Slot slot) {
    const Node& node = nodes_[slot];
    return node.parent == parent && node.content.name() == name;
  });
}

NodeStore::Reach NodeStore::reach(std::string_view path) const {
  Reach reached{Slot::root, root_path.size()};
  for (std::size_t offset = 1; offset < path.size(); offset = reached.length + 1) {
    const std::string_view name = name_at(path, offset);
    const std::optional<Slot> child = find_child(reached.slot, name);
    if (!child) break;
    reached = {*child, offset + name.size()};
  }
  return reached;
}

const Children& NodeStore::children(Slot slot) const {
  const FamilyId id = nodes_[slot].family;
  return id == FamilyId::none ? no_children_ : families_[id].children;
}

Stat NodeStore::stat(Slot slot) const {
  const Node& node = nodes_[slot];
  const Lineage past = lineage(slot);
  const Traits& rare = traits(slot);
  const auto num_children = static_cast<std::uint32_t>(children(slot).size());
  return {.czxid = node.czxid,
          .mzxid = node.mzxid,
          .pzxid = past.pzxid,
          .ctime = node.ctime,
          .mtime = node.mtime,
          .version = node.version,
          // One for each creation, and one more for each of those children that is gone.
          .cversion = Version{static_cast<std::int32_t>(2 * past.created - num_children)},
          .aversion = rare.aversion,
          .owner = rare.owner,
          .data_length = static_cast<std::uint32_t>(node.content.data().size()),
          .num_children = num_children};
}

Lineage NodeStore::lineage(Slot slot) const {
  const Node& node = nodes_[slot];
  return node.family == FamilyId::none ? node.first_lineage() : families_[node.family].lineage;
}

void NodeStore::set_lineage(Slot slot, Lineage lineage) {
  if (lineage != this->lineage(slot)) family(slot).lineage = lineage;
}

std::string NodeStore::path_of(Slot slot) const {
  std::vector<std::string_view> names;
  for (; slot != Slot::root; slot = nodes_[slot].parent)
    names.push_back(nodes_[slot].content.name());
  std::string path(root_path);
  for (; !names.empty(); names.pop_back()) append_name(path, names.back());
  return path;
}

NodeView NodeStore::view(Slot slot, std::string_view path) const {
  const Content& content = nodes_[slot].content;
  return {path, content.data(), stat(slot), acl(slot), content.null_data()};
}

void NodeStore::overwrite(Slot slot, Value value) {
  Content& content = nodes_[slot].content;
  content_bytes_ += value.data.size() - content.data().size();
  content.overwrite(value);
}

Content NodeStore::replace(Slot slot, Content content) {
  content_bytes_ += content.size() - nodes_[slot].content.size();
  return std::exchange(nodes_[slot].content, std::move(content));
}

void NodeStore::set_acl(Slot slot, AclId acl) {
  Content& content = nodes_[slot].content;
  acls_.retain(acl);
  acls_.release(content.acl());
  content.set_acl(acl);
}

void NodeStore::set_traits(Slot slot, const Traits& traits) {
  Node& node = nodes_[slot];
  const bool had_traits = node.content.has_traits();
  if (had_traits) by_traits_.erase(slot, node, *traits_[slot]);
  node.content.set_has_traits(traits != plain_traits);
  if (!node.content.has_traits()) {
    if (had_traits) traits_.extract(slot);
    return;
  }
  if (!had_traits) traits_.insert(slot, std::make_unique<Traits>());
  *traits_[slot] = traits;
  by_traits_.insert(slot, node, traits);
  update_timer(slot);
}

void NodeStore::insert(Slot slot, Node node) {
  place(slot, std::move(node));
  link(nodes_[slot].parent, {&slot, 1});
}

Node NodeStore::extract(Slot slot) {
  Node& node = nodes_[slot];
  check(!is_system(slot) && children(slot).empty() && !node.content.has_traits(),
        "only a plain leaf is removed");
  Children& siblings = family(node.parent).children;
  siblings.erase(slot);
  if (siblings.empty()) update_timer(node.parent);
  index_.erase(slot);
  acls_.release(node.content.acl());
  content_bytes_ -= node.content.size();
  if (node.family != FamilyId::none) families_.extract(std::exchange(node.family, FamilyId::none));
  ++generation_;
  return nodes_.extract(slot);
}

void NodeStore::place(Slot slot, Node node) {
  node.hash = index_hash(node.content.name(), node.parent);
  newest_czxid_ = std::max(newest_czxid_, node.czxid);
  acls_.retain(node.content.acl());
  content_bytes_ += node.content.size();
  nodes_.insert(slot, std::move(node));
}

void NodeStore::link(Slot parent, std::span<const Slot> children) {
  Children& siblings = family(parent).children;
  siblings.insert(children);
  if (siblings.size() == children.size()) update_timer(parent);
  for (const Slot child : children) index_.insert(child);
  ++generation_;
}

NodeStore::Family& NodeStore::family(Slot slot) {
  Node& node = nodes_[slot];
  if (node.family == FamilyId::none) {
    node.family = families_.lowest_vacant();
    families_.insert(node.family, Family{node.first_lineage(), no_children_});
  }
  return families_[node.family];
}

void NodeStore::update_timer(Slot slot) {
  if (const auto deadline = traits(slot).deadline) {
    by_traits_.set_timer({*deadline, slot}, children(slot).empty());
  }
}

}  // namespace zabd::datatree
