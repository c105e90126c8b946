#include "daemon/member/room.hpp"

#include <algorithm>
#include <string_view>
#include <variant>

#include "common/overloaded.hpp"

namespace zabd::member {
namespace {

/// Sessions do not count: ZooKeeper's clients need one in order to delete.
bool adds_data(const datatree::Op& op, const datatree::DataTree& tree) {
  using namespace datatree;
  const auto grows = [&](std::string_view path, std::string_view data, bool if_missing) {
    const std::optional<NodeView> node = tree.find(path);
    return node ? data.size() > node->data.size() : if_missing;
  };
  return std::visit(
      Overloaded{[](const Create&) { return true; }, [](const SetAcl&) { return true; },
                 [](const Acquire&) { return true; }, [](const Register&) { return true; },
                 [&](const Set& set) { return grows(set.path, set.data, false); },
                 [&](const Put& put) { return grows(put.path, put.data, true); },
                 [](const auto&) { return false; }},
      op);
}

}  // namespace

std::optional<MemberId> cramped_voter(const quorum::Replication& replication, snapshot::Space own) {
  const quorum::Context& context = replication.context();
  std::optional<MemberId> cramped;
  const bool quorum_has_room = context.voters().has_quorum([&](Seat voter) {
    const quorum::Heartbeat* word = replication.heartbeat_of(voter);
    if (voter != context.self && word == nullptr) return false;
    const bool is_short = word != nullptr ? word->vitals.short_of_space : own.is_short();
    if (is_short) cramped = voter.member;
    return !is_short;
  });
  return quorum_has_room ? std::nullopt : cramped;
}

std::optional<datatree::Error> refuse_growth(const datatree::Request& request,
                                             const datatree::DataTree& tree, MemberId cramped) {
  if (std::ranges::none_of(request.ops, [&](const auto& op) { return adds_data(op, tree); })) {
    return std::nullopt;
  }
  return datatree::Error{
      datatree::ErrorCode::no_space,
      fmt::format("the disk of member {} is nearly full: adding data needs {} MiB free, or "
                  "half of a smaller disk; reads and deletes still work",
                  number(cramped), snapshot::Space::most_reserved >> 20U)};
}

}  // namespace zabd::member
