#include "datatree/editor.hpp"

#include <cstdint>
#include <utility>

#include "datatree/limits.hpp"
#include "datatree/path.hpp"

namespace zabd::datatree {
namespace {

/// A larger value gets new memory, which costs less than saving the old one for undo.
constexpr std::size_t most_overwritten_bytes = 1'024;

Version next_version(Version version) {
  return Version{static_cast<std::int32_t>(static_cast<std::uint32_t>(version) + 1)};
}

}  // namespace

void Editor::begin(Zxid zxid, WallTime time) {
  zxid_ = zxid;
  time_ = time;
  events_.clear();
  event_text_.release();
}

void Editor::commit() {
  undo_log_.clear();
  overwritten_.clear();
  tables_.acls.collect();
}

void Editor::roll_back() {
  for (; !undo_log_.empty(); undo_log_.pop_back()) {
    std::visit([this](auto& step) { undo(step); }, undo_log_.back());
  }
  events_.clear();
  tables_.acls.collect();
}

Slot Editor::create(Slot parent, std::string_view path, Value value, AclId acl,
                    const Traits& traits) {
  const Lineage before = touch_parent(parent, path);
  const Slot slot = nodes_.lowest_vacant();
  Content content(name_of(path), value, acl);
  records_.before_change(slot, content.size());
  nodes_.insert(slot, Node{.czxid = zxid_,
                           .mzxid = zxid_,
                           .ctime = time_,
                           .mtime = time_,
                           .parent = parent,
                           .content = std::move(content)});
  nodes_.set_lineage(parent, {zxid_, before.created + 1});
  undo_log_.emplace_back(Created{slot, before});
  if (traits != plain_traits) set_traits(slot, traits);
  if (traits.ttl) set_deadline(slot, *traits.ttl);
  emit(EventType::created, slot, path);
  return slot;
}

void Editor::set(Slot slot, std::string_view path, Value value) {
  Node& node = nodes_.edit(slot);
  tables_.scans.before(OpenScans::Change::update, slot, path);
  records_.before_change(slot, node.content.name().size() + value.data.size());
  Changed changed{
      slot, node.mzxid, node.mtime, node.version, node.content.null_data(), overwritten_.size()};
  if (node.content.fits(value.data) && value.data.size() <= most_overwritten_bytes) {
    overwritten_.append(node.content.data());
    nodes_.overwrite(slot, value);
  } else {
    changed.old = nodes_.replace(slot, node.content.with(value));
  }
  node.mzxid = zxid_;
  node.mtime = time_;
  node.version = next_version(node.version);
  undo_log_.emplace_back(std::move(changed));
  if (const auto ttl = nodes_.traits(slot).ttl) set_deadline(slot, *ttl);
  emit(EventType::changed, slot, path);
}

void Editor::remove(Slot slot, std::string_view path) {
  const Slot parent = nodes_[slot].parent;
  const Lineage before = touch_parent(parent, path);
  const Lineage own = nodes_.lineage(slot);
  tables_.scans.before(OpenScans::Change::removal, slot, path);
  emit(EventType::deleted, slot, path);
  if (nodes_[slot].content.has_traits()) set_traits(slot, plain_traits);
  records_.before_change(slot, 0);
  undo_log_.emplace_back(Removed{slot, nodes_.extract(slot), own, before});
  nodes_.set_lineage(parent, {zxid_, before.created});
  if (nodes_.traits(parent).container && nodes_.children(parent).empty()) {
    set_deadline(parent, limits::container_grace);
  }
}

void Editor::set_acl(Slot slot, std::string_view path, AclId acl) {
  tables_.scans.before(OpenScans::Change::update, slot, path);
  Traits traits = nodes_.traits(slot);
  traits.aversion = next_version(traits.aversion);
  set_traits(slot, traits);
  nodes_.set_acl(slot, acl);
}

void Editor::set_owner(Slot slot, std::string_view path, SessionId owner, bool anchors_owner) {
  tables_.scans.before(OpenScans::Change::update, slot, path);
  Traits traits = nodes_.traits(slot);
  traits.owner = owner;
  traits.anchors_owner = anchors_owner;
  set_traits(slot, traits);
}

void Editor::set_traits(Slot slot, const Traits& traits) {
  const Content& content = nodes_[slot].content;
  records_.before_change(slot, content.size());
  undo_log_.emplace_back(Retraited{slot, nodes_.traits(slot), content.acl()});
  nodes_.set_traits(slot, traits);
}

Lineage Editor::touch_parent(Slot parent, std::string_view child_path) {
  tables_.scans.before(OpenScans::Change::update, parent, parent_of(child_path));
  records_.before_change(parent, nodes_[parent].content.size());
  return nodes_.lineage(parent);
}

void Editor::set_deadline(Slot slot, Duration from_now) {
  Traits traits = nodes_.traits(slot);
  traits.deadline = tables_.clock + from_now;
  set_traits(slot, traits);
}

void Editor::emit(EventType type, Slot slot, std::string_view path) {
  NodeView& node = events_.emplace_back(Event{type, nodes_.view(slot, keep(path))}).node;
  node.data = type == EventType::deleted ? std::string_view() : keep(node.data);
}

std::string_view Editor::keep(std::string_view text) {
  if (text.empty()) return {};
  auto* copy = static_cast<char*>(event_text_.allocate(text.size(), 1));
  text.copy(copy, text.size());
  return {copy, text.size()};
}

// Scans need not hear of an undo: whatever they saved is right again afterwards.

void Editor::undo(Created& created) {
  records_.before_change(created.slot, 0);
  nodes_.set_lineage(nodes_.extract(created.slot).parent, created.parent_lineage);
}

void Editor::undo(Changed& changed) {
  Node& node = nodes_.edit(changed.slot);
  if (auto* content = std::get_if<Content>(&changed.old)) {
    records_.before_change(changed.slot, content->size());
    nodes_.replace(changed.slot, std::move(*content));
  } else {
    const std::size_t start = std::get<std::size_t>(changed.old);
    const std::string_view data = std::string_view(overwritten_).substr(start);
    records_.before_change(changed.slot, node.content.name().size() + data.size());
    nodes_.overwrite(changed.slot, {data, changed.null_data});
    overwritten_.resize(start);
  }
  node.mzxid = changed.mzxid;
  node.mtime = changed.mtime;
  node.version = changed.version;
}

void Editor::undo(Removed& removed) {
  records_.before_change(removed.slot, removed.node.content.size());
  nodes_.set_lineage(removed.node.parent, removed.parent_lineage);
  nodes_.insert(removed.slot, std::move(removed.node));
  nodes_.set_lineage(removed.slot, removed.lineage);
}

void Editor::undo(Retraited& retraited) {
  nodes_.set_traits(retraited.slot, retraited.traits);
  nodes_.set_acl(retraited.slot, retraited.acl);
}

}  // namespace zabd::datatree
