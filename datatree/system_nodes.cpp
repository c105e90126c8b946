#include "datatree/system_nodes.hpp"

#include <array>
#include <string_view>

#include "common/codec.hpp"
#include "datatree/acl_rules.hpp"
#include "datatree/path.hpp"

namespace zabd::datatree {
namespace {

struct SystemNode {
  std::string_view path;
  Slot slot{};
  Slot parent{};
};

constexpr std::array system_nodes{SystemNode{root_path, Slot::root, Slot::root},
                                  SystemNode{zookeeper_path, Slot::zookeeper, Slot::root},
                                  SystemNode{quota_path, Slot::quota, Slot::zookeeper},
                                  SystemNode{config_path, Slot::config, Slot::zookeeper}};

}  // namespace

void add_system_nodes(Tables& tables) {
  // No parent counts these as created, which makes its cversion negative.
  for (const auto& [path, slot, parent] : system_nodes) {
    tables.records.before_change(slot, name_of(path).size());
    tables.nodes.place(slot,
                       {.parent = parent, .content = Content(name_of(path), {}, AclId::open)});
    if (slot != Slot::root) tables.nodes.link(parent, {&slot, 1});
  }
  tables.nodes.set_acl(Slot::config, tables.acls.intern(world_acl(Permissions::read)));
  tables.nodes.set_traits(Slot::config, {.aversion = Version{-1}});
}

void verify_system_nodes(const NodeStore& nodes) {
  for (const SystemNode& node : system_nodes) {
    if (nodes.find(node.path) != node.slot) throw codec::DecodeError("a system node is missing");
  }
}

}  // namespace zabd::datatree
