// The ops on nodes: ZooKeeper's tests in ZooKeeper's order, and then the edits.

#include <cstdint>
#include <string>

#include <fmt/core.h>

#include "common/codec.hpp"
#include "datatree/acl_rules.hpp"
#include "datatree/errors.hpp"
#include "datatree/limits.hpp"
#include "datatree/ops.hpp"
#include "datatree/path.hpp"
#include "datatree/validation.hpp"
#include "datatree/walker.hpp"

namespace zabd::datatree {
namespace {

/// For ops that put a path's syntax before its absence. A path that finds a node is valid.
Error invalid_or_missing(std::string_view path) {
  return validate_path(path).value_or(no_node(path));
}

/// All the syntax that creates and deletes test before they look for the parent.
Failure check_outline(std::string_view path) {
  constexpr std::size_t none = std::string_view::npos;
  if (path.find('/') != none && path.find('\0') == none) return std::nullopt;
  return validate_path(path);
}

Failure check_version(std::string_view path, std::string_view aspect, Version actual,
                      std::optional<Version> expected) {
  if (!expected || *expected == actual) return std::nullopt;
  return Error{ErrorCode::bad_version, fmt::format("{} is at {} {}, not {}", printable(path),
                                                   aspect, number(actual), number(*expected))};
}

Failure check_lifetime(const Transaction& txn, const Lifetime& lifetime) {
  if (auto error = validate_lifetime(lifetime)) return error;
  return lifetime.session ? txn.require_live(*lifetime.session) : std::nullopt;
}

/// Whether a node that exists can be written with this lifetime.
Failure check_new_lifetime(const Transaction& txn, Slot slot, const Set& op) {
  const Traits& traits = txn.nodes.traits(slot);
  if (op.lifetime.session && op.lifetime.session->id != traits.owner) {
    return Error{ErrorCode::node_exists,
                 fmt::format("{} exists and does not belong to this session", printable(op.path))};
  }
  if (op.lifetime.ttl && (traits.ephemeral() || is_system(slot))) {
    return Error{ErrorCode::bad_request,
                 fmt::format("{} is {} node and cannot have a TTL", printable(op.path),
                             is_system(slot) ? "a system" : "an ephemeral")};
  }
  if (op.lifetime.container) {
    return Error{ErrorCode::bad_request, "only a new node can be made a container"};
  }
  return std::nullopt;
}

Failure intern_acl(Transaction& txn, const Acl& given, AclId& id) {
  Acl stored;
  if (auto error = resolve_acl(given, txn.request.caller, stored)) return error;
  txn.result_bytes += acl_bytes(stored);
  id = txn.tables.acls.intern(stored);
  return std::nullopt;
}

/// Create, once its arguments have passed. Without an ACL the new nodes inherit one.
Failure create_node(Transaction& txn, const Create& op, std::optional<AclId> given_acl,
                    OpResult& result) {
  const NodeStore& nodes = txn.nodes;
  const std::string_view parent_path = parent_of(op.path);
  if (!op.path.starts_with('/')) return op.parents ? validate_path(op.path) : no_node(parent_path);
  const NodeStore::Reach reached = nodes.reach(parent_path);
  const std::string_view reached_path = parent_path.substr(0, reached.length);
  const bool has_parent = reached_path == parent_path;
  if (!has_parent && !op.parents) return no_node(parent_path);
  if (auto error = txn.require(Permissions::create, reached.slot, reached_path)) return error;

  std::string numbered;
  std::string_view path = op.path;
  if (op.sequential) {
    const std::uint32_t created = has_parent ? nodes.lineage(reached.slot).created : 0;
    path = numbered = fmt::format("{}{:010}", op.path, static_cast<std::int32_t>(created));
  }
  if (auto error = validate_path(path)) return error;
  if (path == root_path || (has_parent && nodes.find_child(reached.slot, name_of(path)))) {
    return node_exists(path);
  }
  if (nodes.traits(reached.slot).ephemeral()) {
    return Error{ErrorCode::ephemeral_parent,
                 fmt::format("{} is ephemeral and cannot have children", printable(reached_path))};
  }

  const AclId acl = given_acl.value_or(nodes[reached.slot].content.acl());
  const Traits traits{.owner = op.lifetime.session.value_or(SessionHandle{}).id,
                      .container = op.lifetime.container,
                      .ttl = op.lifetime.ttl};
  const Slot parent = txn.create_missing(reached, parent_path, acl);
  txn.describe(txn.editor.create(parent, path, {op.data, op.null_data}, acl, traits), path, result);
  txn.touch(path);
  result.created = true;
  return std::nullopt;
}

Failure set_node(Transaction& txn, Slot slot, const Set& op, OpResult& result) {
  if (auto error = check_lifetime(txn, op.lifetime)) return error;
  if (auto error = validate_unreserved(op.path)) return error;
  if (auto error = txn.require(Permissions::write, slot, op.path)) return error;
  if (auto error = check_new_lifetime(txn, slot, op)) return error;
  if (auto error = check_version(op.path, "version", txn.nodes[slot].version, op.version))
    return error;
  if (op.lifetime.ttl) {
    txn.editor.set_traits(slot,
                          {.aversion = txn.nodes.traits(slot).aversion, .ttl = op.lifetime.ttl});
  }
  txn.editor.set(slot, op.path, {op.data, op.null_data});
  txn.describe(slot, op.path, result);
  return std::nullopt;
}

/// The tests of a delete, up to the version. A system node is only emptied, so its own ACL counts.
Failure check_removal(const Transaction& txn, std::optional<Slot> slot, const Delete& op) {
  if (auto error = check_outline(op.path)) return error;
  if (auto error = validate_unreserved(op.path)) return error;
  const bool stays = slot && is_system(*slot);
  if (stays && !op.recursive) return undeletable(op.path);
  const std::string_view guard_path = stays ? op.path : parent_of(op.path);
  const std::optional<Slot> guard = txn.nodes.find(guard_path);
  if (!guard) return no_node(op.path);
  if (auto error = txn.require(Permissions::remove, *guard, guard_path)) return error;
  if (!slot) return no_node(op.path);
  return check_version(op.path, "version", txn.nodes[*slot].version, op.version);
}

/// The last child that a recursive delete removes, or has yet to empty.
std::optional<Slot> last_doomed_child(const NodeStore& nodes, Slot parent) {
  const Children& children = nodes.children(parent);
  for (auto at = children.end(); at != children.begin();) {
    const Slot child = (--at)->slot;
    if (parent == Slot::root && nodes[child].content.name() == name_of(reserved_path)) continue;
    if (!is_system(child) || last_doomed_child(nodes, child)) return child;
  }
  return std::nullopt;
}

enum class Removal : std::uint8_t { finished, stopped, refused };

/// Removes `top` and all below it, leaves first, for as long as `may_go_on` allows each node.
/// The system nodes and the reserved subtree stay.
Removal remove_subtree(Transaction& txn, Slot top, std::string_view top_path, auto may_go_on) {
  const NodeStore& nodes = txn.nodes;
  std::string path(top_path);
  for (Slot slot = top;;) {
    while (const std::optional<Slot> child = last_doomed_child(nodes, slot)) {
      slot = *child;
      append_name(path, nodes[slot].content.name());
    }
    const Slot parent = nodes[slot].parent;
    if (!is_system(slot)) {
      if (!nodes.permits(parent, txn.request.caller, Permissions::remove)) return Removal::refused;
      if (!may_go_on(slot, path)) return Removal::stopped;
      txn.editor.remove(slot, path);
      txn.touch(path);
    }
    if (slot == top) return Removal::finished;
    path.resize(parent_of(path).size());
    slot = parent;
  }
}

/// It does not say which node, whose name the caller may have no right to know.
Error protected_below(std::string_view top) {
  return {ErrorCode::no_auth,
          fmt::format("an ACL within {} does not give the caller the delete permission",
                      printable(top))};
}

void list(Transaction& txn, const Get& op, OpResult& result) {
  const NodeStore& nodes = txn.nodes;
  const bool names = op.listing == Listing::children;
  Walker walker(nodes, op.path, op.listing, op.from);
  walker.leave_unreadable_ancestors(txn.request.caller);
  for (std::uint32_t count = 0; !walker.done() && txn.within_limits(); ++txn.nodes_touched) {
    if (!names && !nodes.permits(walker.slot(), txn.request.caller, Permissions::read)) {
      walker.skip_subtree();
      continue;
    }
    const Content& content = nodes[walker.slot()].content;
    const std::string_view label = names ? content.name() : walker.path();
    txn.result_bytes += label.size();
    if (count++ == op.limit) {
      result.next = label;
      return;
    }
    if (names) {
      result.children.emplace_back(label);
    } else {
      result.nodes.push_back(
          {std::string(label), std::string(content.data()), nodes.stat(walker.slot())});
      txn.result_bytes += content.data().size();
    }
    walker.advance();
  }
}

}  // namespace

Failure run(Transaction& txn, const Create& op, OpResult& result) {
  if (auto error = check_lifetime(txn, op.lifetime)) return error;
  if (auto error = check_outline(op.path)) return error;
  std::optional<AclId> acl;
  if (op.acl) {
    if (auto error = intern_acl(txn, *op.acl, acl.emplace())) return error;
  }
  if (auto error = validate_unreserved(op.path, op.sequential)) return error;
  return create_node(txn, op, acl, result);
}

Failure run(Transaction& txn, const Set& op, OpResult& result) {
  if (const std::optional<Slot> slot = txn.nodes.find(op.path))
    return set_node(txn, *slot, op, result);
  if (auto error = check_lifetime(txn, op.lifetime)) return error;
  if (auto error = validate_path(op.path)) return error;
  return validate_unreserved(op.path).value_or(no_node(op.path));
}

Failure run(Transaction& txn, const Put& op, OpResult& result) {
  if (const std::optional<Slot> slot = txn.nodes.find(op.path)) {
    return set_node(txn, *slot, {.path = op.path, .data = op.data, .lifetime = op.lifetime},
                    result);
  }
  const Create create{
      .path = op.path, .data = op.data, .parents = op.parents, .lifetime = op.lifetime};
  return run(txn, create, result);
}

Failure run(Transaction& txn, const Delete& op, OpResult& result) {
  const std::optional<Slot> slot = txn.nodes.find(op.path);
  if (auto error = check_removal(txn, slot, op)) return error;
  if (!op.recursive && !txn.nodes.children(*slot).empty()) {
    return Error{ErrorCode::not_empty, fmt::format("{} has children", printable(op.path))};
  }
  txn.describe(*slot, op.path, result);
  // It stops only beyond the limits, which fails the transaction.
  const Removal removal = remove_subtree(
      txn, *slot, op.path, [&](Slot, std::string_view) { return txn.within_limits(); });
  if (removal == Removal::refused) return protected_below(op.path);
  return std::nullopt;
}

Failure run(Transaction& txn, const Prune& op, OpResult& result) {
  const std::optional<Slot> slot = txn.nodes.find(op.path);
  if (op.resumes && (!slot || txn.nodes[*slot].czxid != *op.resumes)) {
    result.node.path = op.path;
    return std::nullopt;
  }
  if (auto error = check_removal(txn, slot, {op.path, op.version, true})) return error;
  txn.describe(*slot, op.path, result);
  const Removal removal =
      remove_subtree(txn, *slot, op.path, [&](Slot doomed, std::string_view path) {
        txn.add_slice_work(doomed, path);
        return txn.slice_work <= limits::prune_slice_nodes;
      });
  if (removal == Removal::refused) return protected_below(op.path);
  if (removal == Removal::stopped) {
    Request rest = txn.request;
    rest.ops.front() = Prune{.path = op.path, .resumes = result.node.stat.czxid};
    txn.continuation = codec::encode(rest);
  }
  return std::nullopt;
}

Failure run(Transaction& txn, const Check& op, OpResult& result) {
  const std::optional<Slot> slot = txn.nodes.find(op.path);
  if (!slot) return invalid_or_missing(op.path);
  if (auto error = txn.require(Permissions::read, *slot, op.path)) return error;
  txn.describe(*slot, op.path, result);
  return check_version(op.path, "version", txn.nodes[*slot].version, op.version);
}

Failure run(Transaction& txn, const Get& op, OpResult& result) {
  const std::optional<Slot> slot = txn.nodes.find(op.path);
  if (!slot) return no_node(op.path);
  if (auto error = txn.require(Permissions::read, *slot, op.path)) return error;
  txn.describe(*slot, op.path, result);
  result.node.data = txn.nodes[*slot].content.data();
  txn.result_bytes += result.node.data.size();
  if (op.listing != Listing::none) list(txn, op, result);
  return std::nullopt;
}

Failure run(Transaction& txn, const SetAcl& op, OpResult& result) {
  if (auto error = validate_path(op.path)) return error;
  AclId acl{};
  if (auto error = intern_acl(txn, op.acl, acl)) return error;
  if (auto error = validate_unreserved(op.path); error && !txn.request.caller.admin) return error;
  const std::optional<Slot> slot = txn.nodes.find(op.path);
  if (!slot) return no_node(op.path);
  if (auto error = txn.require(Permissions::admin, *slot, op.path)) return error;
  const Version actual = txn.nodes.traits(*slot).aversion;
  if (auto error = check_version(op.path, "ACL version", actual, op.version)) return error;
  txn.editor.set_acl(*slot, op.path, acl);
  txn.describe(*slot, op.path, result);
  return std::nullopt;
}

Failure run(Transaction& txn, const Announce& op, OpResult& result) {
  if (txn.nodes[Slot::config].content.data() != op.members) {
    txn.editor.set(Slot::config, config_path, {op.members});
  }
  txn.describe(Slot::config, config_path, result);
  return std::nullopt;
}

}  // namespace zabd::datatree
