#include "tests/support/lone_member.hpp"

#include <cstddef>
#include <string>
#include <utility>

#include <spdlog/spdlog.h>

#include "common/codec.hpp"
#include "daemon/config/config.hpp"
#include "daemon/security/gate.hpp"
#include "datatree/validation.hpp"
#include "tests/support/scratch.hpp"

namespace zabd::testing {
namespace {

/// Small enough for an input to outrun.
constexpr std::size_t short_history_bytes = 4'096;

/// What no input can change, and so is made once.
struct Surroundings {
  explicit Surroundings(bool requires_authentication) {
    spdlog::set_level(spdlog::level::off);
    config.data_dir = scratch.path();
    config.admin_token_file = scratch.path() / "token";
    config.require_authentication = requires_authentication;
    config.users = {datatree::digest_id("ann:secret")};
    write_file(*config.admin_token_file, sample_admin_token);
    gate.emplace(config);
  }

  Scratch scratch;
  config::Config config;
  std::optional<security::Gate> gate;
};

Facilities facilities_of(LoneMember& member, metrics::Meters& meters, LoneSettings settings) {
  static Surroundings open(false);
  static Surroundings closed(true);
  Surroundings& chosen = settings.requires_authentication ? closed : open;
  return {chosen.config, member, member, *chosen.gate, meters, settings.memory};
}

struct StalledStream final : SnapshotStream {
  void next(std::function<void(Part)>) override {}
};

}  // namespace

LoneMember::LoneMember(LoneSettings settings)
    : facilities_(facilities_of(*this, meters_, settings)),
      watches_(short_history_bytes, applied_) {}

bool LoneMember::take_turn() {
  const std::deque<std::function<void()>> due = std::exchange(jobs_, {});
  for (const auto& job : due) job();
  return !due.empty();
}

void LoneMember::let_pass(Duration elapsed) {
  jobs_.emplace_back(
      [this, elapsed] { apply(codec::encode(datatree::Request{{datatree::Expire{}}}), elapsed); });
}

std::optional<datatree::Error> LoneMember::write(const datatree::Request& request,
                                                 WriteHandler handler) {
  if (auto error = datatree::validate_bounds(request)) return error;
  if (is_full && !tree_.remembers(request)) {
    return datatree::Error{datatree::ErrorCode::no_space, "the member is full"};
  }
  jobs_.emplace_back([this, bytes = codec::encode(request), handler = std::move(handler)] {
    const datatree::Outcome* outcome = &apply(bytes);
    while (!outcome->error && !outcome->continuation.empty()) {
      outcome = &apply(std::string(outcome->continuation));
    }
    handler(*outcome);
  });
  return std::nullopt;
}

void LoneMember::await_fresh(DoneHandler handler) {
  jobs_.emplace_back([handler = std::move(handler)] { handler(std::nullopt); });
}

void LoneMember::keep_alive(const datatree::SessionHandle& session, DoneHandler handler) {
  jobs_.emplace_back([this, session, handler = std::move(handler)] {
    if (tree_.find_session(session)) return handler(std::nullopt);
    handler(datatree::Error{datatree::ErrorCode::no_session, "the session is unknown"});
  });
}

member::Status LoneMember::status() const {
  return {MemberId{1}, quorum::Role::leader, MemberId{1}, applied_.epoch, true, true};
}

std::vector<member::MemberStatus> LoneMember::members() const {
  return {{MemberId{1}, "localhost:2888", quorum::Role::leader, true, true, 0}};
}

std::unique_ptr<SnapshotStream> LoneMember::open() {
  return std::make_unique<StalledStream>();
}

const datatree::Outcome& LoneMember::apply(std::string_view request, Duration elapsed) {
  ++applied_.counter;
  const datatree::Outcome& outcome = tree_.apply(request, {applied_, {}, elapsed});
  watches_.publish(applied_, tree_.effects());
  return outcome;
}

}  // namespace zabd::testing
