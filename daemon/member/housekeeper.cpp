#include "daemon/member/housekeeper.hpp"

#include <algorithm>
#include <utility>

#include "common/codec.hpp"
#include "datatree/path.hpp"
#include "quorum/broadcast.hpp"

namespace zabd::member {
namespace {

/// Keeps one Expire small and quick to apply.
constexpr std::size_t sessions_per_decree = 1'000;

/// In ZooKeeper's form, but without client addresses: Curator would switch to them, and they need
/// not be the ones that it can reach. It refuses an election port that equals the peer port, hence
/// 0.
std::string announcement(const quorum::Configuration& configuration) {
  std::string text;
  for (const auto& member : configuration.members) {
    if (member.address.empty()) continue;
    text += fmt::format("server.{}={}:0:{}\n", number(member.id), member.address,
                        member.duty == quorum::Duty::voter ? "participant" : "observer");
  }
  return text.empty() ? text : fmt::format("{}version={:x}", text, configuration.changes);
}

}  // namespace

Housekeeper::Housekeeper(const Settings& settings, Service& member, quorum::Context& context,
                         quorum::Tenure tenure)
    : settings_(settings), member_(member), context_(context), tenure_(tenure) {
  member_.tree().for_each_session([this](const datatree::SessionInfo& session) { renew(session); });
}

void Housekeeper::note(const datatree::Effects& effects) {
  for (const datatree::SessionId id : effects.used_sessions) {
    if (const auto session = member_.tree().find_session(id)) renew(*session);
  }
  for (const datatree::SessionId id : effects.ended_sessions) deadlines_.erase(id);
}

void Housekeeper::renew(std::string_view handles) {
  for (codec::Reader reader(handles); !reader.at_end();) {
    const auto handle = reader.read<datatree::SessionHandle>();
    if (const auto session = member_.tree().find_session(handle)) renew(*session);
  }
}

void Housekeeper::renew(const datatree::SessionInfo& session) {
  deadlines_.set(session.handle.id, context_.now + session.ttl);
}

void Housekeeper::advance(Duration clock) {
  confirm_if_overdue();
  if (member_.applied() < last_decree_) return;

  const std::uint64_t revision = context_.log.configuration_revision();
  if (std::exchange(announced_, revision) != revision) {
    const std::string text = announcement(
        context_.log.applied_configuration().with_addresses_of(context_.settings.file));
    if (member_.tree().find(datatree::config_path)->data != text) {
      return decree(datatree::Announce{text});
    }
  }
  datatree::Expire expire{deadlines_.take_due(confirmation_->as_of, sessions_per_decree)};
  if (!expire.sessions.empty() || tree_has_work(clock)) decree(std::move(expire));
}

void Housekeeper::confirm_if_overdue() {
  const Instant earliest = deadlines_.earliest(context_.now);
  if (earliest > context_.now) return context_.outbox.wake_by(earliest);
  if (earliest <= confirmation_->as_of || std::exchange(confirmation_->pending, true)) return;
  member_.await_fresh(
      [confirmation = confirmation_, asked = context_.now, &context = context_](const auto& error) {
        confirmation->pending = false;
        if (!error) confirmation->as_of = asked;
        context.outbox.wake_by(context.now);
      });
}

bool Housekeeper::tree_has_work(Duration clock) {
  const std::optional<Duration> due = member_.tree().next_due();
  if (!due) return false;
  const Duration wait = std::min(*due - clock, settings_.clock_record_interval);
  if (context_.log_age() >= wait) return true;
  context_.outbox.wake_by(context_.log_clock + wait);
  return false;
}

void Housekeeper::decree(datatree::Op op) {
  const std::string request = codec::encode(datatree::Request{{std::move(op)}});
  context_.broadcast->decree({.count = 1, .requests = SharedBytes(codec::encode(request))});
  if (std::exchange(last_decree_, context_.log.last()) != context_.log.last()) {
    context_.outbox.wake_by(context_.now);
  }
}

}  // namespace zabd::member
