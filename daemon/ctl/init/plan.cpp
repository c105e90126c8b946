#include "daemon/ctl/init/plan.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>
#include <span>
#include <utility>

#include <absl/strings/ascii.h>

#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/input.hpp"
#include "daemon/ctl/output.hpp"

namespace zabd::ctl {
namespace {

constexpr std::uint16_t usual_peer_port = 2888;

std::string read_listen_host(std::string_view word) {
  std::string_view bare = trimmed(word);
  if (bare.starts_with('[') && bare.ends_with(']')) bare = bare.substr(1, bare.size() - 2);
  if (bare.ends_with('.')) bare.remove_suffix(1);
  const std::optional<std::string> host = config::canonical_host(bare);
  if (!host || host->starts_with('-') || host->starts_with('.') ||
      host->find("..") != std::string::npos) {
    throw bad_input(
        "bad host '{}': write a name in ASCII or an IP address, with no scheme, user or port",
        word);
  }
  return *host;
}

bool is_local(const std::string& host) {
  return config::Address{host}.is_loopback();
}

std::string machine_of(const std::string& host) {
  return is_local(host) ? "localhost" : host;
}

/// Even the peers' port is on every interface: Debian resolves a host's own name to loopback.
std::string usual_listen_host(const std::string& host) {
  if (is_local(host)) return host;
  return config::is_ipv6(host) ? "::" : "0.0.0.0";
}

/// Hands out one kind of port.
struct PortRule {
  std::string_view option;
  std::span<const std::uint16_t> given;
  std::uint16_t usual;
  /// From one member to the next on the same machine.
  std::size_t step;
};

class PortPlan {
 public:
  explicit PortPlan(std::span<const std::string> hosts) : hosts_(hosts) {}

  std::uint16_t assign(std::size_t member, const PortRule& rule) {
    if (rule.given.size() > 1 && rule.given.size() != hosts_.size()) {
      throw bad_input("{} takes one port, or one for each member: {} for {}", rule.option,
                      counted(rule.given.size(), "port"), counted(hosts_.size(), "member"));
    }
    const std::string machine = machine_of(hosts_[member]);
    const std::size_t earlier = std::ranges::count(hosts_.first(member), machine, machine_of);
    const std::size_t first = rule.given.empty() ? rule.usual : rule.given.front();
    const std::size_t port =
        rule.given.size() > 1 ? rule.given[member] : first + (earlier * rule.step);
    if (port == 0 || port > std::numeric_limits<std::uint16_t>::max()) {
      throw bad_input("{} gives member {} port {}, which is not from 1 to 65535", rule.option,
                      member + 1, port);
    }
    if (!taken_.emplace(hosts_[member], port).second) {
      throw bad_input("port {} is used twice on {}; choose another with {}", port, hosts_[member],
                      rule.option);
    }
    return static_cast<std::uint16_t>(port);
  }

 private:
  std::span<const std::string> hosts_;
  std::set<std::pair<std::string, std::size_t>> taken_;
};

/// A host's own name, unless another directory of the output has that.
void name_directories(std::vector<PlannedMember>& members) {
  std::set<std::string> taken{"ca", "client", "unfinished"};
  for (PlannedMember& member : members) {
    const std::string suffix = fmt::format("-{}", number(member.config.id));
    const bool repeated = std::ranges::count(members, member.host, &PlannedMember::host) > 1;
    member.name = repeated ? member.host + suffix : member.host;
    while (!taken.insert(member.name).second) member.name += suffix;
  }
}

std::filesystem::path data_dir_for(const PlannedMember& member, const InitOptions& options) {
  if (!options.data_dir) return "data";
  const std::filesystem::path& base = *options.data_dir;
  if (base.empty()) throw bad_input("--data-dir is empty");
  return member.shares_machine ? base / member.name : base;
}

}  // namespace

std::vector<std::string> read_hosts(const std::vector<std::string>& words) {
  std::vector<std::string> hosts;
  for (const std::string& word : words) {
    if (config::Address{hosts.emplace_back(read_listen_host(word))}.is_wildcard()) {
      throw bad_input("bad host '{}': nobody can dial a wildcard, so name the host", word);
    }
  }
  return hosts;
}

std::vector<PlannedMember> plan_ensemble(const InitOptions& options) {
  const std::vector<std::string> hosts = read_hosts(options.hosts);
  if (std::ranges::any_of(hosts, is_local) && !std::ranges::all_of(hosts, is_local)) {
    throw bad_input("the other hosts cannot reach a member on loopback; name its host");
  }
  const std::string protocol = absl::AsciiStrToLower(options.protocol);
  if (protocol != "zab" && protocol != "raft") {
    throw bad_input("--protocol is zab or raft, not '{}'", options.protocol);
  }
  const config::Config usual;
  const PortRule http{"--http-port", options.http_ports, usual.http.port, 100};
  const PortRule zookeeper{"--zookeeper-port", options.zookeeper_ports, usual.zookeeper.port, 100};
  const PortRule peer{"--peer-port", options.peer_ports, usual_peer_port, 1};

  PortPlan ports(hosts);
  std::vector<PlannedMember> members;
  std::vector<config::MemberConfig> ensemble;
  for (const std::string& host : hosts) {
    const std::size_t index = members.size();
    const std::string listen =
        options.listen ? read_listen_host(*options.listen) : usual_listen_host(host);
    PlannedMember& member = members.emplace_back();
    member.host = host;
    member.shares_machine = std::ranges::count(hosts, machine_of(host), machine_of) > 1;
    config::Config& config = member.config;
    config.id = MemberId{static_cast<std::uint32_t>(index + 1)};
    config.protocol = protocol;
    config.allowed_hosts = read_hosts(options.names);
    config.http = {listen, ports.assign(index, http)};
    config.zookeeper = {listen, ports.assign(index, zookeeper)};
    config.peer = {listen, ports.assign(index, peer)};
    ensemble.push_back({config.id, {host, config.peer->port}});
  }
  name_directories(members);
  for (PlannedMember& member : members) {
    member.config.members = ensemble;
    member.config.data_dir = data_dir_for(member, options);
  }
  return members;
}

}  // namespace zabd::ctl
