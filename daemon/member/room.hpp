#pragma once

// What a member does as disks fill up. It is no part of apply, so members may judge differently.

#include <optional>

#include "datatree/data_tree.hpp"
#include "quorum/replication.hpp"
#include "snapshot/disk.hpp"

namespace zabd::member {

/// A voter that is short of space, if no quorum can do without such a one. A minority that is short
/// holds nobody up: it goes on until it has to leave the quorum.
[[nodiscard]] std::optional<MemberId> cramped_voter(const quorum::Replication& replication,
                                                    snapshot::Space own);

/// While there is one, refuses a request that adds data.
[[nodiscard]] std::optional<datatree::Error> refuse_growth(const datatree::Request& request,
                                                           const datatree::DataTree& tree,
                                                           MemberId cramped);

}  // namespace zabd::member
