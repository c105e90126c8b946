#include "daemon/ctl/import/settings.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fnmatch.h>

#include "datatree/path.hpp"

namespace zabd::ctl::zoo {
namespace {

namespace fs = std::filesystem;

struct Safeguard {
  /// A shell pattern for keys.
  const char* keys;
  std::string_view loss;
  /// The value, if any, with which it asks for nothing that zabd does not do.
  std::string_view idle;
};

constexpr std::string_view peer_loss =
    "zabd's members use TLS keyed by a shared secret, in place of certificates and SASL";
constexpr std::string_view tls_loss =
    "TLS for clients is not carried over; set tls in each zabd.yaml afterwards";
constexpr std::string_view sasl_loss = "zabd has no SASL";
constexpr std::string_view anonymous_loss = "zabd would admit clients that have not authenticated";
constexpr std::string_view super_loss = "zabd has no super user among ZooKeeper clients";
constexpr std::string_view scheme_loss =
    "zabd has only the standard world, digest, ip and x509 schemes";
constexpr std::string_view quorum_loss = "zabd's quorum is a plain majority of the voters";

/// The first match counts.
constexpr auto safeguards = std::to_array<Safeguard>({
    {"sslQuorum*", peer_loss, "false"},
    {"ssl.quorum.*", peer_loss},
    {"portUnification", peer_loss, "false"},
    {"quorum.auth.*", peer_loss, "false"},
    {"secureClientPort*", tls_loss},
    {"client.portUnification", tls_loss, "false"},
    {"client.certReload", tls_loss, "false"},
    {"ssl.*", tls_loss},
    {"fips-mode", tls_loss, "false"},
    {"sessionRequireClientSASLAuth", anonymous_loss, "false"},
    {"requireClientAuthScheme", anonymous_loss},
    {"enforce.auth.*", anonymous_loss, "false"},
    {"allowSaslFailedClients", sasl_loss, "true"},
    {"jaasLoginRenew", sasl_loss},
    {"java.security.auth.login.config", sasl_loss},
    {"kerberos.*", sasl_loss},
    {"sasl.*", sasl_loss},
    {"*superDigest", super_loss},
    {"*superUser*", super_loss},
    {"*superPassword", super_loss},
    {"DigestAuthenticationProvider.enabled", scheme_loss, "true"},
    {"DigestAuthenticationProvider.digestAlg", scheme_loss, "SHA1"},
    {"*AuthenticationProvider.*", scheme_loss},
    {"authProvider.*", scheme_loss},
    {"ensembleAuthName", scheme_loss},
    {"skipACL", "zabd always enforces ACLs, which may lock clients out", "no"},
    {"audit.*", "zabd keeps no audit log", "false"},
    {"group.*", quorum_loss},
    {"weight.*", quorum_loss, "1"},
    {"oraclePath", quorum_loss},
});

/// Null unless the property is a security setting that is in force.
const Safeguard* safeguard_of(const std::string& key, const Property& property) {
  const auto matches = [&](const Safeguard& safeguard) {
    const std::string prefixed = fmt::format("zookeeper.{}", safeguard.keys);
    return fnmatch(safeguard.keys, key.c_str(), FNM_CASEFOLD) == 0 ||
           fnmatch(prefixed.c_str(), key.c_str(), FNM_CASEFOLD) == 0;
  };
  const auto* found = std::ranges::find_if(safeguards, matches);
  if (found == safeguards.end()) return nullptr;
  return !found->idle.empty() && property.is(found->idle) ? nullptr : found;
}

/// ZooKeeper takes a relative path from wherever it was started, which only its operator knows.
/// The likely places are here, beside zoo.cfg, and above the conf directory.
std::set<fs::path> places_of(const fs::path& path, const fs::path& zoo_cfg) {
  const fs::path conf = fs::absolute(zoo_cfg).parent_path();
  std::set<fs::path> places;
  for (const fs::path& base : {fs::current_path(), conf, conf / ".."}) {
    if (fs::exists(base / path)) places.insert(fs::canonical(base / path));
  }
  return places;
}

}  // namespace

Settings::Settings(fs::path file) : file_(std::move(file)), properties_(read_properties(file_)) {
  if (const auto name = take("dynamicConfigFile")) read_dynamic_file(*name);
}

void Settings::read_dynamic_file(const Property& name) {
  std::set<fs::path> places = places_of(name.value, file_);
  // A copy of another host's conf directory still names the file by its old path.
  const fs::path beside = file_.parent_path() / fs::path(name.value).filename();
  if (places.size() != 1 && fs::exists(beside)) places = {beside};
  if (places.size() != 1) throw name.error("cannot find this file; put it beside zoo.cfg");

  Properties dynamic = read_properties(*places.begin());
  dynamic.erase("version");
  std::erase_if(properties_, [](const auto& entry) { return entry.first.starts_with("server."); });
  dynamic.merge(properties_);
  properties_ = std::move(dynamic);
}

std::optional<Property> Settings::take(std::string_view key) {
  auto entry = properties_.extract(std::string(key));
  if (!entry || entry.mapped().value.empty()) return std::nullopt;
  return std::move(entry.mapped());
}

Properties Settings::take_all(std::string_view prefix) {
  Properties taken;
  auto at = properties_.lower_bound(prefix);
  while (at != properties_.end() && at->first.starts_with(prefix)) {
    taken.insert(properties_.extract(at++));
  }
  return taken;
}

std::optional<fs::path> Settings::take_directory(std::string_view key, std::string_view option) {
  const std::optional<Property> property = take(key);
  if (!property) return std::nullopt;
  const std::set<fs::path> places = places_of(property->value, file_);
  if (places.size() == 1) return *places.begin();
  throw property->error(fmt::format(
      "{}; give the directory with {}",
      places.empty() ? "it does not exist here" : "this relative path fits several places",
      option));
}

void Settings::account_for_the_rest(importer::Findings& findings) const {
  const auto add_if_safeguard = [&](const std::string& key, const Property& property) {
    const Safeguard* safeguard = safeguard_of(key, property);
    if (safeguard == nullptr) return false;
    findings.obstacles.push_back({datatree::printable(key), std::string(safeguard->loss)});
    return true;
  };
  std::vector<std::string> ignored;
  for (const auto& [key, property] : properties_) {
    if (!add_if_safeguard(key, property)) ignored.push_back(datatree::printable(key));
  }
  for (const auto& [key, option] : read_jvm_options(file_.parent_path())) {
    add_if_safeguard(key, option);
  }
  if (!ignored.empty()) {
    findings.notes.push_back(
        fmt::format("These keys are not carried over: {}.", fmt::join(ignored, ", ")));
  }
  findings.notes.emplace_back(
      "JVM options in a service unit or a container's environment were not seen: check them for "
      "security settings.");
}

}  // namespace zabd::ctl::zoo
