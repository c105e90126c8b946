#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/ctl/client/client.hpp"
#include "daemon/ctl/client/json.hpp"
#include "daemon/ctl/commands/commands.hpp"
#include "daemon/ctl/output.hpp"

namespace zabd::ctl {
namespace {

constexpr Duration member_poll_interval{100};
constexpr Duration progress_interval{1'000};

/// Asking twice is harmless, so a change whose answer was lost is settled by asking again.
Reply change_ensemble(const Context& context, std::string_view method, const Target& target,
                      std::string_view body = {}) {
  if (!context.client.is_admin()) {
    throw Failure("unauthenticated",
                  "this needs --token-file with the admin token of one of the endpoints: "
                  "admin.token in its data directory, or its admin_token_file");
  }
  return Client(context.client).write(method, target, body);
}

std::optional<json::value> member_in(const Reply& listing, std::uint32_t id) {
  const json::value document = parse_reply(listing.body);
  for (const json::value& member : document.at("members").as_array()) {
    if (number_at(member, "id") == id) return member;
  }
  return std::nullopt;
}

/// What the member has yet to do, or nothing once it has the role that was asked for.
std::optional<std::string> next_step(const json::value& member,
                                     const MemberChangeOptions& options) {
  if (!member.at("connected").as_bool()) return "to start and connect";
  const bool votes = member.at("voter").as_bool();
  if (options.observer ? !votes && member.at("role") == "observer" : votes) return std::nullopt;
  if (member.at("role") == "looking" || member.at("lag") != 0) {
    return fmt::format("to catch up ({} behind)", counted(number_at(member, "lag"), "transaction"));
  }
  return fmt::format("to {} (it must be reachable at {})",
                     options.observer ? "observe" : "be made a voter", text_at(member, "address"));
}

/// Follows a member from the reply that added it until it has its role.
class Arrival {
 public:
  Arrival(const Context& context, const MemberChangeOptions& options, Reply added)
      : context_(context), options_(options), listing_(std::move(added)) {}

  json::value await() {
    const Moment deadline =
        BootClock::now() + (context_.timeout_given ? context_.client.timeout : forever);
    for (;; refresh()) {
      const std::optional<json::value> member = member_in(listing_, options_.id);
      if (!member) {
        throw Failure("no_member",
                      fmt::format("member {} was added, but has been removed again", options_.id));
      }
      const std::optional<std::string> step = next_step(*member, options_);
      if (!step || options_.no_wait) return *member;
      if (BootClock::now() >= deadline) {
        throw Failure("not_caught_up",
                      fmt::format("member {} is added, but has yet {}; that goes on without zabctl",
                                  options_.id, *step));
      }
      tell(outage_.value_or(fmt::format("waiting for member {} {}", options_.id, *step)));
    }
  }

 private:
  void refresh() {
    pause_for(member_poll_interval, {});
    try {
      Reply listing = client_.get(Target("/v1/members"));
      // After a failover, the one that answers may not have come as far as the change.
      if (listing.zxid >= listing_.zxid) listing_ = std::move(listing);
      outage_.reset();
    } catch (const Failure& failure) {
      if (failure.code() == "unauthenticated") client_ = Client(context_.client);
      outage_ = fmt::format("waiting for news of member {}: {}", options_.id, failure.what());
    }
  }

  void tell(std::string progress) {
    if (context_.json || progress == told_ || BootClock::now() < quiet_until_) return;
    notify(progress);
    told_ = std::move(progress);
    quiet_until_ = BootClock::now() + progress_interval;
  }

  const Context& context_;
  const MemberChangeOptions& options_;
  /// Only one endpoint may know the token, so it is left out unless the members ask for it.
  Client client_{context_.client.without_authorization()};
  Reply listing_;
  std::optional<std::string> outage_;
  std::string told_;
  Moment quiet_until_;
};

void report_outcome(const Context& context, const json::value& result, std::string_view words) {
  context.json ? print_json(serialized(result)) : print_line(words);
}

}  // namespace

void list_members(const Context& context, const MemberListOptions& options) {
  const json::value listing = parse_reply(
      Client(context.client).call({.target = Target("/v1/members"), .local = options.local}).body);
  if (context.json) return print_json(serialized(listing));
  std::vector<std::vector<std::string>> rows = {{"ID", "ROLE", "VOTER", "ADDRESS", "LAG"}};
  for (const json::value& member : listing.at("members").as_array()) {
    rows.push_back({cell_at(member, "id"),
                    member.at("connected").as_bool() ? cell_at(member, "role") : "unreachable",
                    member.at("voter").as_bool() ? "yes" : "no", cell_at(member, "address"),
                    cell_at(member, "lag")});
  }
  print_table(std::move(rows));
}

void add_member(const Context& context, const MemberChangeOptions& options) {
  const std::string body =
      serialized(json::object{{"id", options.id},
                              {"address", options.address},
                              {"role", options.observer ? "observer" : "voter"}});
  Reply added = change_ensemble(context, "POST", Target("/v1/members"), body);
  const json::value member = Arrival(context, options, std::move(added)).await();
  const std::optional<std::string> step = next_step(member, options);
  report_outcome(
      context, member,
      step ? fmt::format("member {} is added, and has yet {}", options.id, *step)
           : fmt::format("member {} is {} at {}", options.id,
                         options.observer ? "an observer" : "a voter", text_at(member, "address")));
}

void remove_member(const Context& context, const MemberChangeOptions& options) {
  try {
    change_ensemble(context, "DELETE", Target(fmt::format("/v1/members/{}", options.id)));
  } catch (const Failure& failure) {
    if (failure.code() != "no_member" || !failure.follows_lost_attempt) throw;
  }
  report_outcome(context, json::object{{"removed", options.id}},
                 fmt::format("member {} is removed", options.id));
}

void show_or_move_leader(const Context& context, const LeaderOptions& options) {
  json::value leader;
  if (options.heir) {
    change_ensemble(context, "POST", Target("/v1/leader").set("to", *options.heir));
    leader = *options.heir;
  } else {
    leader = parse_reply(Client(context.client).get(Target("/v1/status")).body).at("leader");
    if (leader.is_null()) throw Failure("unavailable", "the ensemble has just lost its leader");
  }
  report_outcome(context, json::object{{"leader", leader}}, serialized(leader));
}

}  // namespace zabd::ctl
