#pragma once

#include <vector>

#include "datatree/node_store.hpp"

namespace zabd::datatree {

/// Links the placed nodes `slots`, which are all but the root, to their parents.
/// Throws codec::DecodeError unless they form one tree with paths that are unique and not too long.
void link_tree(NodeStore& nodes, std::vector<Slot> slots);

}  // namespace zabd::datatree
