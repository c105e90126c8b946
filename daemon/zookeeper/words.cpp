#include "daemon/zookeeper/words.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/chrono.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "daemon/metrics/resources.hpp"
#include "datatree/path.hpp"

namespace zabd::zookeeper {
namespace {

constexpr std::array<std::string_view, 6> statistics_words{"srvr", "stat", "mntr",
                                                           "conf", "cons", "wchs"};
/// ZooKeeper's others, which it also refuses by default.
constexpr std::array<std::string_view, 9> refused_words{"crst", "dirs", "dump", "gtmk", "hash",
                                                        "srst", "stmk", "wchc", "wchp"};

bool is_among(const auto& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

/// Clients choose features by the number, and go-zookeeper insists on a date in this form.
std::string version_line() {
  struct stat program{};
  stat("/proc/self/exe", &program);
  return fmt::format("3.9.5-zabd, built on {:%m/%d/%Y %H:%M} UTC", fmt::gmtime(program.st_mtime));
}

Duration::rep whole_ms(Traffic::Latency span) {
  return std::chrono::floor<Duration>(span).count();
}

double exact_ms(Traffic::Latency span) {
  return std::chrono::duration<double, std::milli>(span).count();
}

Duration::rep wall_ms(Instant time) {
  const auto wall = std::chrono::system_clock::now() - (std::chrono::steady_clock::now() - time);
  return whole_ms(wall.time_since_epoch());
}

std::string client_line(const ClientReport& client, std::string_view details) {
  return fmt::format(" /{}[1](queued={},recved={},sent={}{})\n", client.address.text(),
                     client.outstanding, client.traffic.received, client.traffic.sent, details);
}

std::string session_details(const ClientReport& client) {
  const Link::LastReply& last = client.last_reply;
  return fmt::format(
      ",sid={:#x},lop={},est={},to={},lcxid={:#x},lzxid={:#x},lresp={},llat={},minlat={},avglat={},"
      "maxlat={}",
      number(client.session), boost::describe::enum_to_string(last.header.op, "unknown"),
      wall_ms(client.accepted), client.timeout.count(), static_cast<std::uint32_t>(last.header.xid),
      last.zxid.packed(), wall_ms(last.time), whole_ms(last.latency),
      whole_ms(client.traffic.shortest()), whole_ms(client.traffic.average()),
      whole_ms(client.traffic.most));
}

std::string list_clients(const Census& census) {
  std::string text = "Clients:\n";
  for (const ClientReport& client : census.clients) text += client_line(client, {});
  return text + '\n';
}

std::string list_sessions(const Census& census) {
  std::string text;
  for (const ClientReport& client : census.clients) {
    if (client.session != datatree::SessionId{})
      text += client_line(client, session_details(client));
  }
  return text + '\n';
}

std::string count_watches(const Census& census) {
  return fmt::format("{} connections watching {} paths\nTotal watches:{}\n",
                     std::ranges::count_if(census.clients, &ClientReport::has_watches),
                     census.watched_paths, census.watches);
}

std::string metric(std::string_view name, const auto& value) {
  return fmt::format("zk_{}\t{}\n", name, value);
}

}  // namespace

Words::Words(const config::Config& config, const member::Service& service)
    : config_(config),
      service_(service),
      version_(version_line()),
      started_(std::chrono::steady_clock::now()) {}

std::string Words::answer(std::string_view word, const std::function<Census()>& take_census) const {
  if (word == "ruok") return "imok";
  if (word == "envi") return environment();
  if (word == "isro") return service_.status().ready ? "rw" : "null";
  if (is_among(refused_words, word)) {
    return fmt::format("{} is not executed because it is not in the whitelist.\n", word);
  }
  if (!is_among(statistics_words, word)) return {};
  if (!service_.status().ready)
    return "This ZooKeeper instance is not currently serving requests\n";
  if (word == "conf") return configuration();

  const Census census = take_census();
  if (word == "mntr") return metrics(census);
  if (word == "cons") return list_sessions(census);
  if (word == "wchs") return count_watches(census);
  return fmt::format("Zookeeper version: {}\n{}{}", version_,
                     word == "stat" ? list_clients(census) : "", summary(census));
}

std::string_view Words::mode() const {
  if (service_.members().size() <= 1) return "standalone";
  return boost::describe::enum_to_string(service_.status().role, "");
}

std::string Words::summary(const Census& census) const {
  const Traffic& traffic = census.traffic;
  return fmt::format(
      "Latency min/avg/max: {}/{:.4f}/{}\nReceived: {}\nSent: {}\nConnections: {}\n"
      "Outstanding: {}\nZxid: {:#x}\nMode: {}\nNode count: {}\n",
      whole_ms(traffic.shortest()), exact_ms(traffic.average()), whole_ms(traffic.most),
      traffic.received, traffic.sent, census.clients.size(), census.outstanding,
      service_.applied().packed(), mode(), service_.tree().node_count());
}

std::string Words::metrics(const Census& census) const {
  const Traffic& traffic = census.traffic;
  const datatree::DataTree& tree = service_.tree();
  std::string text = metric("version", version_);
  text += metric("server_state", mode());
  text += metric("avg_latency", fmt::format("{:.4f}", exact_ms(traffic.average())));
  text += metric("min_latency", whole_ms(traffic.shortest()));
  text += metric("max_latency", whole_ms(traffic.most));
  text += metric("packets_received", traffic.received);
  text += metric("packets_sent", traffic.sent);
  text += metric("num_alive_connections", census.clients.size());
  text += metric("outstanding_requests", census.outstanding);
  text += metric("znode_count", tree.node_count());
  text += metric("watch_count", census.watches);
  text += metric("ephemerals_count", tree.ephemeral_count());
  text += metric("global_sessions", tree.session_count());
  text += metric("approximate_data_size", tree.content_bytes());
  text += metric("open_file_descriptor_count", descriptors_.latest());
  text += metric("max_file_descriptor_count", metrics::most_descriptors());
  text += metric("uptime", whole_ms(std::chrono::steady_clock::now() - started_));
  return service_.members().size() > 1 ? text + ensemble_metrics() : text;
}

std::string Words::ensemble_metrics() const {
  const member::Status own = service_.status();
  const std::vector<member::MemberStatus> members = service_.members();
  std::string text =
      metric("quorum_size", std::ranges::count_if(members, &member::MemberStatus::voter));
  if (own.role != quorum::Role::leader) {
    const bool follows = own.role == quorum::Role::follower;
    return text + metric("peer_state", follows ? "following - broadcast" : "observing - broadcast");
  }
  const auto connected = [&](quorum::Role role) {
    return std::ranges::count_if(members, [&](const member::MemberStatus& member) {
      return member.connected && member.role == role;
    });
  };
  const auto followers = connected(quorum::Role::follower);
  const auto observers = connected(quorum::Role::observer);
  text += metric("peer_state", "leading - broadcast");
  text += metric("learners", followers + observers);
  text += metric("followers", followers);
  text += metric("synced_followers", followers);
  return text + metric("synced_observers", observers);
}

std::string Words::environment() const {
  utsname system{};
  uname(&system);
  return fmt::format(
      "Environment:\nzookeeper.version={}\nzabd.version={}\nhost.name={}\nos.name={}\nos.arch={}\n"
      "os.version={}\n",
      version_, ZABD_VERSION, system.nodename, system.sysname, system.machine, system.release);
}

std::string Words::configuration() const {
  const int port = config_.zookeeper.port;
  std::string text = fmt::format(
      "clientPort={0}\nsecureClientPort={1}\ndataDir={2}\ndataLogDir={2}\nmaxClientCnxns=0\n"
      "minSessionTimeout={3}\nmaxSessionTimeout={4}\nserverId={5}\n",
      config_.tls ? -1 : port, config_.tls ? port : -1, config_.data_dir.string(),
      limits::shortest_session.count(), limits::longest_session.count(), number(config_.id));
  if (service_.members().size() <= 1) return text;
  return text + fmt::format("peerType={}\nmembership: \n{}", service_.status().voter ? 0 : 1,
                            service_.tree().find(datatree::config_path)->data);
}

}  // namespace zabd::zookeeper
