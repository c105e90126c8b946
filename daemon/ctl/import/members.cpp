#include "daemon/ctl/import/members.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace zabd::ctl::zoo {
namespace {

using config::Address;

/// One of ZooKeeper's servers, and what is known of its addresses so far.
struct Server {
  config::MemberConfig member;
  std::optional<Address> client;
  /// The one whose zoo.cfg this is.
  bool local = false;
};

Address address_in(const Property& property, const std::string& text) {
  try {
    return Address::parse(text);
  } catch (const std::invalid_argument& error) {
    throw property.error(error.what());
  }
}

std::vector<std::string> split_trimmed(const std::string& text, char separator) {
  std::vector<std::string> parts = absl::StrSplit(text, separator);
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

/// HOST:PEER_PORT[:ELECTION_PORT[:ROLE]]
void read_peer_part(const Property& line, const std::string& text, config::MemberConfig& member) {
  const std::size_t host_end = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  const std::vector<std::string> fields =
      split_trimmed(host_end == std::string::npos ? "" : text.substr(host_end + 1), ':');
  const std::string role = fields.size() > 2 ? absl::AsciiStrToLower(fields[2]) : "participant";
  if (fields[0].empty() || fields.size() > 3 || (role != "participant" && role != "observer")) {
    throw line.error("write HOST:PORT:PORT[:participant|observer][;[HOST:]PORT]");
  }
  member.address = address_in(line, fmt::format("{}:{}", text.substr(0, host_end), fields[0]));
  member.observer = role == "observer";
}

Server read_server(const std::string& key, const Property& line, importer::Findings& findings) {
  std::uint32_t id = 0;
  if (!absl::SimpleAtoi(key.substr(key.find('.') + 1), &id) ||
      id == std::numeric_limits<std::uint32_t>::max()) {
    throw line.error("the server's id must be a number from 0 to 4294967294");
  }
  Server server{.member = {.id = MemberId{id}}};
  const std::vector<std::string> parts = split_trimmed(line.value, ';');
  const std::vector<std::string> routes = split_trimmed(parts[0], '|');
  for (const std::string& route : routes) {
    config::MemberConfig other;
    read_peer_part(line, route, &route == &routes.front() ? server.member : other);
    server.member.observer = server.member.observer || other.observer;
  }
  if (routes.size() > 1) {
    findings.notes.push_back(fmt::format("Of {}'s addresses, only the first is used.", key));
  }
  if (parts.size() > 1 && !parts[1].empty()) {
    const bool has_host = parts[1].find(':') != std::string::npos;
    server.client = address_in(line, has_host ? parts[1] : "0.0.0.0:" + parts[1]);
  }
  if (parts.size() > 2 && !parts[2].empty()) {
    findings.obstacles.push_back(
        {key, "its secure port goes; set tls in each zabd.yaml afterwards"});
  }
  return server;
}

std::vector<Server> read_servers(Settings& settings, importer::Findings& findings) {
  const Properties lines = settings.take_all("server.");
  std::vector<Server> servers;
  for (const auto& [key, line] : lines) {
    const Server server = read_server(key, line, findings);
    if (lines.size() > 1 && server.member.address.is_wildcard()) {
      throw line.error("the other members cannot dial this; name the host in a copy of the file");
    }
    for (const Server& other : servers) {
      if (other.member.id == server.member.id || other.member.address == server.member.address) {
        throw line.error("another server has the same id or address");
      }
    }
    servers.push_back(server);
  }
  if (servers.empty()) servers.push_back({.member = {.id = MemberId{1}}});
  std::ranges::sort(servers, {}, [](const Server& server) { return server.member.id; });
  return servers;
}

/// A copy of a data directory may lack the file.
std::optional<MemberId> read_myid(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return std::nullopt;
  const Property line{read_lines(file).front(), fmt::format("{}:1: the id", file.native())};
  std::uint32_t id = 0;
  if (!absl::SimpleAtoi(line.value, &id)) throw line.error("write the server's number alone");
  return MemberId{id};
}

void mark_local(std::vector<Server>& servers, const std::filesystem::path& myid) {
  const auto local = servers.size() == 1 ? servers.front().member.id : read_myid(myid);
  for (Server& server : servers) server.local = server.member.id == local;
}

void avoid_id_zero(std::vector<Server>& servers, importer::Findings& findings) {
  if (servers.front().member.id != MemberId{0}) return;
  for (Server& server : servers) server.member.id = successor(server.member.id);
  findings.notes.emplace_back("zabd has no member 0, so each id is one above its server's.");
}

std::optional<Address> read_client_port(Settings& settings) {
  const std::optional<Property> host = settings.take("clientPortAddress");
  const std::optional<Property> port = settings.take("clientPort");
  if (!port) return std::nullopt;
  Address address = address_in(*port, "0.0.0.0:" + port->value);
  if (!host) return address;
  const char* format = host->value.starts_with('[') ? "{}:{}" : "[{}]:{}";
  return address_in(*host, fmt::format(fmt::runtime(format), host->value, address.port));
}

/// The ports that members on one machine must not share.
class PortBook {
 public:
  void reserve(const Server& server, std::uint16_t port) {
    taken_.emplace_back(machine_of(server), port);
  }

  /// Reserves the first free one of `port`, `port` + `step` and so on.
  std::uint16_t reserve_from(const Server& server, std::uint16_t port, std::uint16_t step) {
    while (port == 0 || std::ranges::count(taken_, std::pair(machine_of(server), port)) > 0) {
      port = static_cast<std::uint16_t>(port + step);
    }
    reserve(server, port);
    return port;
  }

 private:
  static std::string machine_of(const Server& server) {
    return server.member.address.is_loopback() ? "localhost" : server.member.address.host;
  }

  std::vector<std::pair<std::string, std::uint16_t>> taken_;
};

/// zoo.cfg gives the local server's client address. The others are taken to be like it.
void infer_client_addresses(std::vector<Server>& servers, const std::optional<Address>& given,
                            PortBook& ports, importer::Findings& findings) {
  for (Server& server : servers) {
    if (server.local && !server.client) server.client = given;
    if (server.client) ports.reserve(server, server.client->port);
  }
  for (Server& server : servers) {
    if (server.client) continue;
    Address address = given.value_or(config::Config{}.zookeeper);
    if (!address.is_wildcard() && !address.is_loopback()) address.host = server.member.address.host;
    address.port = ports.reserve_from(server, address.port, 1);
    server.client = address;
    if (address == given) continue;
    findings.notes.push_back(
        fmt::format("zoo.cfg has no client address for member {}: check that {} is right.",
                    number(server.member.id), address.text()));
  }
}

void note_exposure(const std::vector<config::Config>& members, importer::Findings& findings) {
  if (std::ranges::none_of(members, &config::Config::allow_anonymous)) return;
  findings.notes.emplace_back(
      "ZooKeeper's client port was open to the network, so zabd's is too, with allow_anonymous: "
      "true. Whoever reaches it can do all that the ACLs allow.");
}

}  // namespace

std::vector<config::Config> plan_members(Settings& settings, const std::filesystem::path& myid,
                                         importer::Findings& findings) {
  std::vector<Server> servers = read_servers(settings, findings);
  mark_local(servers, myid);
  avoid_id_zero(servers, findings);
  // The role in a server's line overrules this, in ZooKeeper too.
  settings.take("peerType");
  const std::optional<Property> all_ips = settings.take("quorumListenOnAllIPs");

  PortBook ports;
  std::vector<config::MemberConfig> ensemble;
  for (const Server& server : servers) {
    ports.reserve(server, server.member.address.port);
    if (servers.size() > 1) ensemble.push_back(server.member);
  }
  if (!ensemble.empty() && std::ranges::all_of(ensemble, &config::MemberConfig::observer)) {
    throw std::runtime_error(
        fmt::format("{}: every server is an observer", settings.file().native()));
  }
  infer_client_addresses(servers, read_client_port(settings), ports, findings);

  std::vector<config::Config> members;
  for (const Server& server : servers) {
    // To Java, either wildcard stands for both families. Not every host has IPv6, though.
    const std::string everywhere = config::is_ipv6(server.member.address.host) ? "::" : "0.0.0.0";
    config::Config& member = members.emplace_back();
    member.id = server.member.id;
    member.members = ensemble;
    member.zookeeper = *server.client;
    if (member.zookeeper.host == "0.0.0.0") member.zookeeper.host = everywhere;
    member.allow_anonymous = !member.zookeeper.is_loopback();
    member.http.port = ports.reserve_from(server, member.http.port, 100);
    if (!ensemble.empty() && all_ips && all_ips->is("true")) {
      member.peer = {everywhere, server.member.address.port};
    }
  }
  note_exposure(members, findings);
  return members;
}

}  // namespace zabd::ctl::zoo
