#include <algorithm>
#include <exception>
#include <future>
#include <map>
#include <optional>
#include <vector>

#include "daemon/ctl/client/client.hpp"
#include "daemon/ctl/client/json.hpp"
#include "daemon/ctl/commands/commands.hpp"
#include "daemon/ctl/output.hpp"

namespace zabd::ctl {
namespace {

/// What the member at one endpoint says, or why it said nothing.
struct Report {
  std::string endpoint;
  json::value status;
  json::value members;
  std::string fault;
  /// The fault lies in TLS.
  bool mismatch = false;
  /// Set if it turned the request down.
  std::optional<Failure> refusal;

  /// The leader of the latest epoch knows most about the others.
  [[nodiscard]] auto authority() const {
    return std::tuple(status.at("ready").as_bool(), number_at(status, "epoch"),
                      status.at("role") == "leader");
  }
};

Report ask_for_report(const ClientSettings& settings) {
  Report report{.endpoint = settings.endpoints.front().text()};
  try {
    Client client(settings);
    const auto fetch = [&](const char* route) {
      return parse_reply(client.call({.target = Target(route), .local = true, .once = true}).body);
    };
    report.status = fetch("/v1/status");
    report.members = fetch("/v1/members").at("members");
  } catch (const Failure& failure) {
    // One member's bad certificate, or its having another admin token, must not hide the others.
    report.mismatch = failure.code() == "tls_mismatch";
    if (failure.exit_code() == ExitCode::refused && !report.mismatch) report.refusal = failure;
    // Its own advice is for a command that no endpoint would serve.
    report.fault = failure.code() == "unauthenticated"
                       ? fmt::format("{} refuses these credentials", report.endpoint)
                       : failure.what();
  }
  return report;
}

std::vector<Report> ask_everyone(const ClientSettings& settings) {
  std::vector<std::future<Report>> pending;
  pending.reserve(settings.endpoints.size());
  for (const Endpoint& endpoint : settings.endpoints) {
    pending.push_back(std::async(std::launch::async, ask_for_report, settings.only(endpoint)));
  }
  std::vector<Report> reports;
  reports.reserve(pending.size());
  for (auto& report : pending) reports.push_back(report.get());
  return reports;
}

/// Each member as the best informed one sees it, overlaid with what it says of itself.
json::array members_in(const std::vector<Report>& reports) {
  if (reports.empty()) return {};
  std::map<std::uint64_t, json::object> members;
  const Report& best = *std::ranges::max_element(reports, {}, &Report::authority);
  for (const json::value& seen : best.members.as_array()) {
    json::object& member = members[number_at(seen, "id")] = seen.as_object();
    member["endpoint"] = nullptr;
    const bool connected = seen.at("connected").as_bool();
    member["state"] = connected ? "connected" : "unreachable";
    if (!connected) member["role"] = nullptr;
  }
  for (const Report& report : reports) {
    json::object& member = members[number_at(report.status, "id")];
    for (const auto& field : report.status.as_object()) member[field.key()] = field.value();
    member["endpoint"] = report.endpoint;
    member["state"] = report.status.at("ready").as_bool() ? "ready" : "waiting";
  }
  json::array list;
  for (auto& [id, member] : members) list.push_back(std::move(member));
  return list;
}

void print_members(const json::array& members) {
  const std::vector<std::string> fields = {"id",   "role", "state", "endpoint", "address",
                                           "zxid", "lag",  "nodes", "sessions", "version"};
  std::vector<std::vector<std::string>> rows = {
      {"ID", "ROLE", "STATE", "ENDPOINT", "PEER", "ZXID", "LAG", "NODES", "SESSIONS", "VERSION"}};
  for (const json::value& member : members) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string& field : fields) row.push_back(cell_at(member, field));
  }
  print_table(std::move(rows));
  flush_output();
  for (const json::value& member : members) {
    if (member.at("state") != "waiting") continue;
    notify(fmt::format("member {} is not ready: it waits for {}", cell_at(member, "id"),
                       cell_at(member, "waiting_for")));
  }
}

}  // namespace

void show_status(const Context& context, const StatusOptions& /*options*/) {
  std::vector<Report> reports = ask_everyone(context.client);
  const bool mismatch = std::ranges::all_of(reports, &Report::mismatch);
  json::array silent;
  std::optional<Failure> refusal;
  for (const Report& report : reports) {
    if (report.fault.empty()) continue;
    if (!refusal) refusal = report.refusal;
    silent.push_back(json::object{{"endpoint", report.endpoint}, {"message", report.fault}});
  }
  std::erase_if(reports, [](const Report& report) { return !report.fault.empty(); });
  if (refusal && reports.empty()) throw Failure(*refusal);
  const json::array members = members_in(reports);
  const bool quorum = std::ranges::any_of(
      members, [](const json::value& member) { return member.at("state") == "ready"; });

  if (context.json) {
    print_json(serialized(
        json::object{{"quorum", quorum}, {"members", members}, {"unreachable", silent}}));
  } else {
    if (!members.empty()) print_members(members);
    for (const json::value& endpoint : silent) notify(text_at(endpoint, "message"));
  }
  if (mismatch) throw Failure("tls_mismatch", "no member could be asked");
  // Those that refused may well have one.
  if (!quorum && refusal) throw Failure(*refusal);
  if (!quorum) {
    throw Failure("unavailable", members.empty() ? "no member answers" : "no member has a quorum");
  }
}

void wait_for_quorum(const Context& context, const WaitOptions& options) {
  const Duration limit = context.timeout_given ? context.client.timeout : forever;
  const Moment deadline = BootClock::now() + limit;
  std::vector<ClientSettings> awaited = {context.client};
  if (options.all) {
    awaited.clear();
    for (const auto& endpoint : context.client.endpoints) {
      awaited.push_back(context.client.only(endpoint));
    }
  }
  for (Duration left = limit; const ClientSettings& settings : awaited) {
    Client(settings.with_timeout(left)).get(Target("/readyz"));
    left = std::max(deadline - BootClock::now(), shortest_timeout);
  }
  if (context.json) print_json(R"({"ready":true})");
}

}  // namespace zabd::ctl
