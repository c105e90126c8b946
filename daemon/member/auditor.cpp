#include "daemon/member/auditor.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace zabd::member {
namespace {

/// A digest costs as much as a checkpoint's cut.
constexpr Duration audit_interval{5'000};
constexpr Duration rest_before_audit{1'000};
/// For peers that are behind.
constexpr std::size_t audits_kept = 16;

}  // namespace

void Auditor::note_applied(const datatree::DataTree& tree, Zxid applied, Instant now) {
  const std::optional<Duration> before = std::exchange(clock_, tree.clock());
  if (before && *before / audit_interval != *clock_ / audit_interval) take(tree, applied);
  applied_at_ = now;
}

void Auditor::note_rest(const datatree::DataTree& tree, Zxid applied, Instant now) {
  if (applied != latest().zxid && now - applied_at_ >= rest_before_audit) take(tree, applied);
}

void Auditor::take(const datatree::DataTree& tree, Zxid applied) {
  if (own_.size() == audits_kept) own_.pop_front();
  own_.push_back({applied, number(tree.digest())});
}

std::optional<quorum::Farewell> Auditor::compare(quorum::Replication& replication) {
  quorum::Context& context = replication.context();
  for (const auto& [id, link] : context.links) {
    const quorum::Heartbeat* word = replication.heartbeat_of(link.seat);
    if (word == nullptr) continue;
    const quorum::Fingerprint theirs = word->vitals.fingerprint;
    const auto own = std::ranges::find(own_, theirs.zxid, &quorum::Fingerprint::zxid);
    if (own == own_.end() || *own == theirs) continue;

    const bool outvoted = context.voters().has_quorum([&](Seat voter) {
      const quorum::Heartbeat* other = replication.heartbeat_of(voter);
      return other != nullptr && other->vitals.fingerprint == theirs;
    });
    if (outvoted) {
      return quorum::Farewell{
          quorum::Farewell::Cause::diverged,
          fmt::format("this member's tree differs from a quorum's at zxid {}; to heal it, move its "
                      "data directory away and start it again",
                      theirs.zxid)};
    }
    if (!std::exchange(reported_, true)) {
      context.outbox.note(quorum::Note::Level::error,
                          "member {} and this one have different trees at zxid {}", number(id),
                          theirs.zxid);
    }
  }
  return std::nullopt;
}

}  // namespace zabd::member
