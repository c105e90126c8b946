#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include "common/ids.hpp"
#include "datatree/lock.hpp"
#include "datatree/session.hpp"
#include "datatree/stat.hpp"

namespace zabd::datatree {

/// Why a request failed. The names are the codes that HTTP clients see.
BOOST_DEFINE_FIXED_ENUM_CLASS(ErrorCode, std::uint8_t, bad_request, bad_path, no_auth, no_node,
                              node_exists, not_empty, bad_version, key_reused, too_large,
                              overloaded, no_leader, outcome_unknown, no_session, ephemeral_parent,
                              lock_held, fenced, history_gone, invalid_acl, session_moved,
                              no_member, unsafe_change, no_space)

struct Error {
  ErrorCode code{};
  /// Names the cause, for a person. Always valid UTF-8.
  std::string message;
  /// The position of the op at fault, if one is.
  std::optional<std::uint32_t> index;
};

struct NodeCopy {
  std::string path;
  std::string data;
  Stat stat;
};
BOOST_DESCRIBE_STRUCT(NodeCopy, (), (path, data, stat))

struct OpResult {
  /// The node after the op, or just before its deletion. Only Get fills `data`.
  NodeCopy node;
  bool created = false;
  /// Get's listing: names for Listing::children; for Listing::subtree, nodes, parents first.
  std::vector<std::string> children;
  std::vector<NodeCopy> nodes;
  /// Where the listing goes on, if its limit cut it short.
  std::optional<std::string> next;
  /// The session of OpenSession, ResumeSession, Acquire and Register.
  std::optional<SessionInfo> session;
  /// For Acquire, Leave and Release.
  std::optional<Claim> claim;
};
BOOST_DESCRIBE_STRUCT(OpResult, (), (node, created, children, nodes, next, session, claim))

struct Outcome {
  /// The request's own zxid; for a retry under an idempotency key, that of the first success.
  Zxid zxid;
  /// If set, nothing changed (outcome_unknown aside) and `results` means nothing.
  std::optional<Error> error;
  /// One for each op.
  std::vector<OpResult> results;
  /// If not empty the work is unfinished, and this encoded request does the next slice.
  std::string continuation;
};

}  // namespace zabd::datatree
