#include "datatree/retries.hpp"

#include <set>
#include <string_view>
#include <variant>

#include "common/codec.hpp"
#include "common/overloaded.hpp"
#include "datatree/errors.hpp"
#include "datatree/locks.hpp"
#include "datatree/path.hpp"

namespace zabd::datatree {
namespace {

/// Starts each key in the table. A stored format.
enum class KeyScope : std::uint8_t { client, admin, withdrawal };

std::string withdrawal_key(Zxid token) {
  return codec::encode(KeyScope::withdrawal).append(codec::encode(token));
}

/// For a claim that is gone.
bool was_never_granted(const Tables& tables, std::string_view name, Zxid token) {
  if (const std::optional<Slot> leftover = find_claim(tables.nodes, name, token)) {
    return !tables.nodes.traits(*leftover).ticket->held;
  }
  return tables.keys.knows(withdrawal_key(token), tables.clock);
}

/// A node that is gone protects nothing.
Failure require_if_present(const Transaction& txn, Permissions wanted, std::string_view path) {
  const std::optional<Slot> slot = txn.nodes.find(path);
  return slot ? txn.require(wanted, *slot, path) : std::nullopt;
}

Failure recheck_read(const Transaction& txn, const OpResult& result) {
  for (const NodeCopy& node : result.nodes) {
    if (auto error = require_if_present(txn, Permissions::read, node.path)) return error;
  }
  return require_if_present(txn, Permissions::read, result.node.path);
}

Failure recheck_acls(const Transaction& txn, const Op& op, const OpResult& result) {
  const std::string_view path = result.node.path;
  const auto on_node = [&](Permissions wanted) { return require_if_present(txn, wanted, path); };
  const auto on_parent = [&](Permissions wanted) {
    return txn.require_nearest(wanted, parent_of(path));
  };
  // A system node is only emptied, so its own ACL counts.
  const auto on_removal = [&] {
    const std::optional<Slot> slot = txn.nodes.find(path);
    return slot && is_system(*slot) ? on_node(Permissions::remove) : on_parent(Permissions::remove);
  };
  return std::visit(Overloaded{
                        [&](const Create&) { return on_parent(Permissions::create); },
                        [&](const Set&) { return on_node(Permissions::write); },
                        [&](const Put&) {
                          return result.created ? on_parent(Permissions::create)
                                                : on_node(Permissions::write);
                        },
                        [&](const Delete&) { return on_removal(); },
                        [&](const Prune&) { return on_removal(); },
                        [&](const Check&) { return recheck_read(txn, result); },
                        [&](const Get&) { return recheck_read(txn, result); },
                        [&](const SetAcl&) { return on_node(Permissions::admin); },
                        [&](const Acquire&) { return on_parent(Permissions::create); },
                        [&](const Register&) { return on_parent(Permissions::create); },
                        [&](const Deregister&) { return on_parent(Permissions::remove); },
                        [](const auto&) { return Failure(); },
                    },
                    op);
}

Failure recheck(const Transaction& txn, const Op& op, const OpResult& result) {
  // These two may have ended the session themselves.
  if (std::holds_alternative<CloseSession>(op) || std::holds_alternative<Release>(op)) {
    return std::nullopt;
  }
  if (const SessionHandle* session = result.session ? &result.session->handle : session_named(op)) {
    if (auto error = txn.require_live(*session)) return error;
  }
  if (auto error = recheck_acls(txn, op, result)) return error;
  const auto* acquire = std::get_if<Acquire>(&op);
  if (acquire != nullptr && result.claim && result.claim->state == ClaimState::gone) {
    return fenced(acquire->name, result.claim->token);
  }
  return std::nullopt;
}

}  // namespace

std::string scoped_key(const Request& request) {
  const Caller& caller = request.caller;
  const std::set<std::string_view> identities(caller.identities.begin(), caller.identities.end());
  std::string key = codec::encode(caller.admin ? KeyScope::admin : KeyScope::client);
  codec::encode(key, request.idempotency->key);
  for (const std::string_view identity : identities) codec::encode(key, identity);
  return key;
}

void note_withdrawal(Tables& tables, Zxid token) {
  // It is newer than any key of that claim, and so outlives them all.
  tables.keys.remember({withdrawal_key(token)}, tables.clock, {});
}

Retry review_retry(const Transaction& txn, Outcome& outcome) {
  const auto& ops = txn.request.ops;
  for (std::uint32_t index = 0; index < ops.size() && index < outcome.results.size(); ++index) {
    OpResult& result = outcome.results[index];
    const auto* acquire = std::get_if<Acquire>(&ops[index]);
    if (acquire != nullptr && result.claim && result.session) {
      Claim& claim = *result.claim;
      claim.state = claim_state(txn.tables, acquire->name, claim.token);
      if (claim.state == ClaimState::waiting) return Retry::asks_again;
      if (claim.state == ClaimState::gone &&
          was_never_granted(txn.tables, acquire->name, claim.token)) {
        return Retry::runs_anew;
      }
    }
    outcome.error = recheck(txn, ops[index], result);
    if (outcome.error) {
      outcome.error->index = index;
      break;
    }
  }
  return Retry::answered;
}

const SessionHandle* session_named(const Op& op) {
  return std::visit(
      [](const auto& held) -> const SessionHandle* {
        if constexpr (requires { held.lifetime; }) {
          return held.lifetime.session ? &*held.lifetime.session : nullptr;
        } else if constexpr (requires { held.session; }) {
          return &held.session;
        } else if constexpr (requires { held.owner; }) {
          return std::get_if<SessionHandle>(&held.owner);
        } else if constexpr (requires { held.whose; }) {
          return std::get_if<SessionHandle>(&held.whose);
        } else {
          return nullptr;
        }
      },
      op);
}

}  // namespace zabd::datatree
