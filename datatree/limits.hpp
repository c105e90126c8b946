#pragma once

// Apply enforces these, so they are part of the protocol: every member must use the same ones.

#include <chrono>
#include <cstddef>

#include "common/time.hpp"

namespace zabd::datatree::limits {

/// The most that ZooKeeper's clients can read back with their default buffer.
inline constexpr std::size_t value_bytes = 1'047'552;
inline constexpr std::size_t path_bytes = 8'192;
inline constexpr std::size_t transaction_ops = 10'000;
/// Paths and values of one transaction, and likewise of its results.
inline constexpr std::size_t transaction_bytes = std::size_t{8} << 20U;
/// Nodes that one transaction may create, delete or list.
inline constexpr std::size_t transaction_nodes = 20'000;
/// Nodes that one slice of a Prune deletes; fewer if their values are large.
inline constexpr std::size_t prune_slice_nodes = 1'000;
/// The paths of those that it creates or deletes, which its events repeat.
inline constexpr std::size_t transaction_event_bytes = std::size_t{32} << 20U;
/// Nodes that one request removes for ended sessions, and likewise for deadlines.
inline constexpr std::size_t reap_slice_nodes = 1'000;
/// Of one ACL's entries, once `auth` is expanded.
inline constexpr std::size_t acl_bytes = 16'384;
inline constexpr std::size_t sessions = 1'000'000;
inline constexpr Duration shortest_session_ttl = std::chrono::seconds(1);
inline constexpr Duration longest_session_ttl = std::chrono::hours(24);
/// Of a node's TTL, as in ZooKeeper, and of a wait for a lock.
inline constexpr Duration longest_delay{(Duration::rep{1} << 40U) - 1};
/// How long a container outlives its last child.
inline constexpr Duration container_grace = std::chrono::seconds(1);
/// Holders and waiters of one lock, all of whom one release may have to grant.
inline constexpr std::size_t lock_claims = 50'000;
/// A replay hands out the session's secret, so the key that opened it must be as hard to guess.
inline constexpr std::size_t shortest_opening_key = 22;
/// Of a key, and likewise of its fingerprint.
inline constexpr std::size_t idempotency_key_bytes = 255;
/// No new key is taken once this many are remembered, or they and their outcomes fill these bytes.
inline constexpr std::size_t idempotency_keys = std::size_t{1} << 20U;
inline constexpr std::size_t idempotency_bytes = std::size_t{256} << 20U;
inline constexpr Duration idempotency_window = std::chrono::minutes(10);

}  // namespace zabd::datatree::limits
