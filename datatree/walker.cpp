#include "datatree/walker.hpp"

#include "datatree/path.hpp"

namespace zabd::datatree {

Walker::Walker(const NodeStore& nodes, std::string_view top, Listing listing, std::string_view from)
    : nodes_(&nodes), listing_(listing), path_(top) {
  if (listing != Listing::none) slot_ = nodes.find(top);
  if (done()) return;
  if (listing == Listing::children) {
    descend(from);
  } else if (TreeOrder{}(top, from)) {
    seek_path(from);
  }
}

void Walker::advance() {
  if (listing_ == Listing::subtree && !nodes_->children(slot()).empty()) {
    descend({});
  } else {
    skip_subtree();
  }
}

void Walker::skip_subtree() {
  if (!levels_.empty()) ++levels_.back().at;
  settle();
}

void Walker::leave_unreadable_ancestors(const Caller& caller) {
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const Slot ancestor = (*nodes_)[levels_[depth].at->slot].parent;
    if (!nodes_->permits(ancestor, caller, Permissions::read)) {
      levels_.resize(depth);
      return skip_subtree();
    }
  }
}

void Walker::seek_path(std::string_view from) {
  if (!is_within(from, path_)) {
    slot_.reset();
    return;
  }
  for (std::size_t offset = child_offset(path_); offset <= from.size();) {
    const std::string_view name = name_at(from, offset);
    const bool exists = nodes_->find_child(slot(), name).has_value();
    descend(name);
    if (!exists) return;
    offset += name.size() + 1;
  }
}

void Walker::descend(std::string_view name) {
  const Children& children = nodes_->children(slot());
  const auto first = name.empty() ? children.begin() : children.lower_bound(name);
  levels_.push_back({&children, first, children.end(), path_.size()});
  settle();
}

void Walker::settle() {
  while (!levels_.empty() && levels_.back().at == levels_.back().end) {
    levels_.pop_back();
    if (!levels_.empty()) ++levels_.back().at;
  }
  if (levels_.empty()) {
    slot_.reset();
    return;
  }
  Level& level = levels_.back();
  if (level.fetched == 0) level.fetched = level.children->prefetch(level.at);
  --level.fetched;
  slot_ = level.at->slot;
  path_.resize(level.path_length);
  append_name(path_, (*nodes_)[slot()].content.name());
}

}  // namespace zabd::datatree
