#include "daemon/config/config.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <system_error>
#include <tuple>

#include <fmt/format.h>

#include "common/check.hpp"
#include "daemon/config/admin_token.hpp"
#include "daemon/config/secret.hpp"
#include "daemon/config/setting.hpp"
#include "daemon/config/typed_text.hpp"
#include "daemon/config/units.hpp"
#include "daemon/config/users.hpp"

namespace zabd::config {
namespace {

using namespace std::literals;

using SecretsPrefix = std::optional<std::filesystem::path>;

constexpr std::size_t max_members = 64;
constexpr std::size_t min_secret_bytes = 16;

constexpr std::array top_keys{"id"sv,
                              "data_dir"sv,
                              "protocol"sv,
                              "secret_file"sv,
                              "listen"sv,
                              "members"sv,
                              "join"sv,
                              "allow_anonymous"sv,
                              "allowed_hosts"sv,
                              "log_level"sv,
                              "peer_timeout"sv,
                              "request_timeout"sv,
                              "retained_log"sv,
                              "max_memory"sv,
                              "max_data"sv,
                              "admin_token_file"sv,
                              "other_secret_file"sv,
                              "tls"sv,
                              "require_authentication"sv,
                              "users_file"sv,
                              "log_format"sv};
constexpr std::array tls_keys{"certificate"sv, "key"sv, "client_ca"sv};
constexpr std::array listen_keys{"http"sv, "zookeeper"sv, "peer"sv};
constexpr std::array member_keys{"id"sv, "address"sv, "role"sv};
constexpr std::array protocols{"zab"sv, "raft"sv};
constexpr std::array roles{"voter"sv, "observer"sv};
constexpr std::array log_formats{"text"sv, "json"sv};
constexpr std::array log_levels{"trace"sv, "debug"sv, "info"sv, "warn"sv, "warning"sv, "error"sv};

const Setting* find(const Settings& settings, std::string_view key) {
  const auto found = settings.find(key);
  return found == settings.end() ? nullptr : &found->second;
}

MemberId read_id(const Setting& setting) {
  const std::string text = setting.text();
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (error != std::errc{} || *end != '\0' || id == 0) {
    setting.reject("write a whole number from 1 to 4294967295");
  }
  return MemberId{id};
}

Address read_address(const Setting& setting) {
  try {
    return Address::parse(setting.text());
  } catch (const std::invalid_argument& error) {
    setting.reject(error.what());
  }
}

Duration read_timeout(const Setting& setting) {
  const std::optional<Duration> timeout = parse_duration(setting.text());
  if (!timeout) setting.reject("write a duration with its unit, such as 500ms or 5s");
  if (*timeout < 50ms || *timeout > 10min) setting.reject("it must be from 50ms to 10m");
  return *timeout;
}

std::size_t read_size(const Setting& setting) {
  const std::optional<std::size_t> size = parse_size(setting.text());
  if (!size) setting.reject("write a size with its unit, such as 128MiB");
  return *size;
}

/// In bytes, and no less than `least` MiB.
std::size_t read_mebibytes(const Setting& setting, std::size_t least) {
  const std::size_t size = read_size(setting);
  if (size >> 20U < least) setting.reject(fmt::format("it must be at least {}MiB", least));
  return size;
}

std::vector<std::string> read_hosts(const Setting& list) {
  std::vector<std::string> hosts;
  for (const Setting& item : list.items()) {
    const std::optional<std::string> host = canonical_host(item.text());
    if (!host) item.reject("write one host name per item, with no scheme, port or wildcard");
    hosts.push_back(*host);
  }
  return hosts;
}

std::string read_secret(const Setting& setting, const SecretsPrefix& prefix) {
  const std::filesystem::path file = setting.path(prefix);
  std::string secret;
  try {
    secret = read_secret_file(file);
  } catch (const TextError& error) {
    setting.fail(fmt::format("cannot read {} {}: {}", setting.name(), file.string(), error.what()));
  }
  if (secret.size() < min_secret_bytes) {
    setting.fail(fmt::format(
        "{} {} is {}: it needs at least {} bytes, such as from `openssl rand -hex 32`",
        setting.name(), file.string(), secret.empty() ? "empty" : "too short", min_secret_bytes));
  }
  return secret;
}

/// Reads the token now, so that --check finds a bad one.
std::filesystem::path read_token_file(const Setting& setting, const SecretsPrefix& prefix) {
  std::filesystem::path file = setting.path(prefix);
  try {
    std::ignore = read_admin_token(file);
  } catch (const ConfigError& error) {
    setting.fail(error.what());
  }
  return file;
}

TlsFiles read_tls(const Setting& setting) {
  const Settings fields = setting.fields(tls_keys);
  const Setting* certificate = find(fields, "certificate");
  const Setting* key = find(fields, "key");
  if (certificate == nullptr || key == nullptr) setting.fail("tls needs a certificate and a key");
  TlsFiles files{.certificate = certificate->path(), .key = key->path(), .client_ca = {}};
  if (const auto* set = find(fields, "client_ca")) files.client_ca = set->path();
  return files;
}

void read_access(const Settings& top, const SecretsPrefix& prefix, Config& config) {
  if (const auto* set = find(top, "tls")) config.tls = read_tls(*set);
  if (const auto* set = find(top, "allow_anonymous")) config.allow_anonymous = set->flag();
  if (const auto* set = find(top, "allowed_hosts")) config.allowed_hosts = read_hosts(*set);
  if (const auto* set = find(top, "admin_token_file")) {
    config.admin_token_file = read_token_file(*set, prefix);
  }
  if (const auto* set = find(top, "require_authentication")) {
    config.require_authentication = set->flag();
    if (config.require_authentication && config.allow_anonymous) {
      set->fail("require_authentication and allow_anonymous contradict each other: remove one");
    }
  }
  if (const auto* set = find(top, "users_file")) {
    const std::filesystem::path file = set->path();
    try {
      config.users = read_users(file);
    } catch (const ConfigError& error) {
      set->fail(error.what());
    }
  }
}

MemberConfig read_member(const Setting& item, const std::vector<MemberConfig>& earlier) {
  const Settings fields = item.fields(member_keys);
  const Setting* id = find(fields, "id");
  const Setting* address = find(fields, "address");
  const Setting* role = find(fields, "role");
  if (id == nullptr) item.fail("this member has no id");
  if (address == nullptr) item.fail("this member has no address");

  MemberConfig member;
  member.id = read_id(*id);
  member.address = read_address(*address);
  member.observer = role != nullptr && role->choice(roles) == "observer";
  if (member.address.is_wildcard()) {
    address->reject("the others cannot dial a wildcard; put it in listen.peer and name the host");
  }
  for (const MemberConfig& other : earlier) {
    if (other.id == member.id) id->reject("another member has this id");
    if (other.address.overlaps(member.address)) {
      address->reject(fmt::format("member {} has the same address", number(other.id)));
    }
  }
  return member;
}

std::vector<MemberConfig> read_members(const Setting& list) {
  std::vector<MemberConfig> members;
  for (const Setting& item : list.items()) {
    if (members.size() == max_members) {
      item.fail(fmt::format("an ensemble has at most {} members", max_members));
    }
    members.push_back(read_member(item, members));
  }
  if (!members.empty() && std::ranges::all_of(members, &MemberConfig::observer)) {
    list.fail("members has no voter: at least one must not be an observer");
  }
  std::ranges::sort(members, {}, &MemberConfig::id);
  return members;
}

void read_ensemble(const Settings& top, const SecretsPrefix& prefix, Config& config) {
  const Setting* id = find(top, "id");
  const Setting* members = find(top, "members");
  if (id != nullptr) config.id = read_id(*id);
  if (members != nullptr) config.members = read_members(*members);
  const Setting* secret_file = find(top, "secret_file");
  if (const Setting* join = find(top, "join")) {
    if (!config.members.empty()) join->fail("join takes the place of members: give only one");
    if (id == nullptr) join->fail("id is missing: set it to the id that this member is added with");
    if (secret_file == nullptr) join->fail("secret_file is required to join an ensemble");
    config.join = read_address(*join);
    if (config.join->is_wildcard()) join->reject("name the host of a member");
    config.secret = read_secret(*secret_file, prefix);
  }
  if (members == nullptr || config.members.empty()) return;

  const bool alone = config.members.size() == 1;
  const bool listed = std::ranges::count(config.members, config.id, &MemberConfig::id) != 0;
  if (id == nullptr && !(alone && listed)) {
    members->fail("id is missing: set it to say which of the members this one is");
  }
  if (!listed) id->reject("no entry of members has this id");
  // With a secret, a member on its own listens for those that will join it.
  if (alone && secret_file == nullptr) return;
  if (secret_file == nullptr) members->fail("secret_file is required with more than one member");
  config.secret = read_secret(*secret_file, prefix);
}

Address read_client_address(const Setting& setting, const Config& config) {
  Address address = read_address(setting);
  if (!address.is_loopback() && !config.require_authentication && !config.allow_anonymous) {
    setting.reject(
        "this is not a loopback address, so anyone who reaches it could read and write; "
        "set require_authentication: true, or allow_anonymous: true to accept that");
  }
  return address;
}

void refuse_clashing_ports(const Settings& top, const Settings& listen, const Config& config) {
  struct Listener {
    std::string_view name;
    Address address;
    /// Null for a default. The defaults do not clash with each other.
    const Setting* setting;
  };
  std::vector<Listener> listeners{
      {"listen.http", config.http, find(listen, "http")},
      {"listen.zookeeper", config.zookeeper, find(listen, "zookeeper")}};
  if (config.peer) {
    listeners.push_back({"listen.peer", *config.peer, find(listen, "peer")});
  } else if (!config.members.empty()) {
    listeners.push_back({"this member's address", config.peer_address(), find(top, "members")});
  }
  for (const Listener& one : listeners) {
    for (const Listener& other : listeners) {
      if (&one != &other && one.setting != nullptr && one.address.overlaps(other.address)) {
        one.setting->fail(fmt::format("{} ({}) and {} ({}) use the same port", one.name,
                                      one.address.text(), other.name, other.address.text()));
      }
    }
  }
}

void read_listeners(const Settings& top, Config& config) {
  const Settings listen =
      top.contains("listen") ? top.at("listen").fields(listen_keys) : Settings{};
  if (const auto* set = find(listen, "http")) config.http = read_client_address(*set, config);
  if (const auto* set = find(listen, "zookeeper")) {
    config.zookeeper = read_client_address(*set, config);
  }
  if (const auto* set = find(listen, "peer")) config.peer = read_address(*set);
  refuse_clashing_ports(top, listen, config);
}

}  // namespace

const Address& Config::peer_address() const {
  if (peer) return *peer;
  const auto self = std::ranges::find(members, id, &MemberConfig::id);
  check(self != members.end(), "a member is in its own list of members");
  return self->address;
}

Config load(const std::filesystem::path& file, const SecretsPrefix& secrets_prefix) {
  const Settings top = Setting::read(file).fields(top_keys);
  Config config;
  config.data_dir = file.parent_path() / config.data_dir;
  if (const auto* set = find(top, "data_dir")) config.data_dir = set->path();
  if (const auto* set = find(top, "protocol")) config.protocol = set->choice(protocols);
  if (const auto* set = find(top, "log_format")) {
    config.log_format = set->choice(log_formats) == "json" ? LogFormat::json : LogFormat::text;
  }
  if (const auto* set = find(top, "log_level")) config.log_level = set->choice(log_levels);
  if (const auto* set = find(top, "peer_timeout")) config.peer_timeout = read_timeout(*set);
  if (const auto* set = find(top, "request_timeout")) config.request_timeout = read_timeout(*set);
  if (const auto* set = find(top, "retained_log")) config.retained_log_bytes = read_size(*set);
  if (const auto* set = find(top, "max_memory")) config.max_memory = read_mebibytes(*set, 256);
  if (const auto* set = find(top, "max_data")) {
    config.max_data = read_mebibytes(*set, 1);
    if (config.max_memory && config.max_data >= config.max_memory) {
      set->fail("max_data must be less than max_memory, since the data is held in memory");
    }
  }
  read_access(top, secrets_prefix, config);
  read_ensemble(top, secrets_prefix, config);
  if (const auto* set = find(top, "other_secret_file")) {
    if (!top.contains("secret_file")) set->fail("other_secret_file needs secret_file beside it");
    config.other_secret = read_secret(*set, secrets_prefix);
  }
  read_listeners(top, config);
  return config;
}

}  // namespace zabd::config
