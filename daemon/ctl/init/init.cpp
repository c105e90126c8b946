#include "daemon/ctl/init/init.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "daemon/config/secret.hpp"
#include "daemon/ctl/client/json.hpp"
#include "daemon/ctl/init/authority.hpp"
#include "daemon/ctl/init/credentials.hpp"
#include "daemon/ctl/init/plan.hpp"
#include "daemon/ctl/output.hpp"
#include "daemon/ctl/setup/member_files.hpp"
#include "daemon/security/gate.hpp"
#include "datatree/acl.hpp"

namespace zabd::ctl {
namespace {

constexpr const char* first_user = "operator";

/// What the members and their first client share.
struct Foundation {
  Authority authority;
  std::string secret = config::new_secret();
  std::string admin_token = config::new_secret();
  std::string password = new_password();
  /// For ZABD_ENDPOINTS.
  std::string endpoints;
};

/// As one word for a POSIX shell, which no command takes for an option.
std::string shell_path(const std::filesystem::path& path) {
  const std::string text = path.native().starts_with('-') ? ("." / path).native() : path.native();
  const bool plain = std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view("/._-").find(letter) != std::string_view::npos;
  });
  return plain ? text : shell_word(text);
}

std::string endpoint_of(const PlannedMember& member) {
  return Endpoint{{member.host, member.config.http.port}, true}.text();
}

std::string endpoints_of(std::span<const PlannedMember> members) {
  std::vector<std::string> endpoints(members.size());
  std::ranges::transform(members, endpoints.begin(), endpoint_of);
  return fmt::format("{}", fmt::join(endpoints, ","));
}

void write_secured_member(const FreshDirectory& output, const PlannedMember& member,
                          const Foundation& foundation) {
  const std::filesystem::path directory = member.name;
  config::Config config = member.config;
  config.secret = foundation.secret;
  config.users = {datatree::digest_id(fmt::format("{}:{}", first_user, foundation.password))};
  config.admin_token_file = "admin.token";
  config.tls = config::TlsFiles{"member.crt", "member.key", "ca.crt"};
  config.require_authentication = true;

  std::vector<std::string> hosts = config.allowed_hosts;
  hosts.insert(hosts.begin(), member.host);
  write_member_certificate(output, directory, foundation.authority, std::move(hosts));
  output.write(directory / "admin.token", foundation.admin_token + '\n', Readers::owner);
  output.write(directory / "quorum.env",
               fmt::format("# How zabd-quorum.service reaches the ensemble.\n"
                           "ZABD_ENDPOINTS={}\nZABD_CA_FILE=ca.crt\n",
                           foundation.endpoints),
               Readers::everyone);
  security::Gate::check(write_member(output, directory, config));
}

std::string client_environment(const std::filesystem::path& directory, std::string_view endpoints) {
  return fmt::format(R"sh(# Source this file, and zabctl reaches the ensemble as its administrator.
# If this directory moves, bash finds it; for another shell, change the next line.
ZABD_CLIENT_DIR={}
if [ -n "${{BASH_SOURCE-}}" ]; then ZABD_CLIENT_DIR=$(dirname "$(realpath -- "$BASH_SOURCE")"); fi

export ZABD_ENDPOINTS='{}'
export ZABD_CA_FILE="$ZABD_CLIENT_DIR/ca.crt"
export ZABD_CERT_FILE="$ZABD_CLIENT_DIR/client.crt"
export ZABD_KEY_FILE="$ZABD_CLIENT_DIR/client.key"
# The token passes every ACL. Without it, zabctl acts as the user.
export ZABD_TOKEN_FILE="$ZABD_CLIENT_DIR/admin.token"
export ZABD_USER="{}:$(cat "$ZABD_CLIENT_DIR/password")"
)sh",
                     shell_path(directory), endpoints, first_user);
}

void write_first_client(const FreshDirectory& output, const Foundation& foundation) {
  write_client_certificate(output, "client", foundation.authority, first_user);
  output.write("client/password", foundation.password + '\n', Readers::owner);
  output.write("client/admin.token", foundation.admin_token + '\n', Readers::owner);
  output.write("client/env", client_environment(output.root() / "client", foundation.endpoints),
               Readers::everyone);
  std::filesystem::permissions(output.draft() / "client", std::filesystem::perms::owner_all);
}

void write_authority(const FreshDirectory& output, const Authority& authority) {
  const KeyPair own = authority.own();
  output.write("ca/ca.crt", own.certificate, Readers::everyone);
  output.write("ca/ca.key", own.key, Readers::owner);
  std::filesystem::permissions(output.draft() / "ca", std::filesystem::perms::owner_all);
}

/// The commands that put a member in place and start it.
void print_start(const PlannedMember& member, const std::filesystem::path& output) {
  const std::string directory = shell_path(output / member.name);
  const std::string home = member.shares_machine ? "/etc/zabd/" + member.name : "/etc/zabd";
  const auto install_from = [&](const std::string& source) {
    return fmt::format("{}sudo cp {}/* {}/ && sudo systemctl enable --now {}",
                       member.shares_machine ? fmt::format("sudo mkdir -p {} && ", home) : "",
                       source, home, member.shares_machine ? "zabd@" + member.name : "zabd");
  };
  if (config::Address{member.host}.is_loopback()) {
    return print_line(fmt::format("  {}", install_from(directory)));
  }

  const std::string copy = fmt::format("zabd-member-{}", number(member.config.id));
  const std::string destination =
      config::is_ipv6(member.host) ? fmt::format("'[{}]'", member.host) : member.host;
  print_line(fmt::format("  scp -r {} {}:{}", directory, destination, copy));
  print_line(fmt::format("  ssh -t {} '{} && rm -r {}'", member.host, install_from(copy), copy));
}

void print_next_steps(std::span<const PlannedMember> members, const std::filesystem::path& output) {
  print_line(fmt::format("Wrote {} to {}, with TLS on and authentication required.",
                         counted(members.size(), "member"), output.native()));
  print_bytes("\nInstall and start each member, on a host that has zabd's package:\n");
  for (const PlannedMember& member : members) print_start(member, output);
  print_bytes("Or, without systemd, run each as:\n");
  print_line(
      fmt::format("  zabd --config {}", shell_path(output / members.front().name / "zabd.yaml")));
  print_bytes(members.size() > 1 ? "\nThe ensemble forms once all have started:\n" : "\nThen:\n");
  print_line(fmt::format("  . {}", shell_path(output / "client" / "env")));
  print_bytes("  zabctl wait --all && zabctl status\n\n");
  print_line(
      fmt::format("Keep {} private: only zabctl certificate needs it.", (output / "ca").native()));
}

void print_as_json(std::span<const PlannedMember> members, const std::filesystem::path& root) {
  json::array list;
  for (const PlannedMember& member : members) {
    list.push_back(json::object{
        {"id", number(member.config.id)},
        {"host", member.host},
        {"directory", (root / member.name).native()},
        {"endpoint", endpoint_of(member)},
        {"zookeeper", config::Address{member.host, member.config.zookeeper.port}.text()}});
  }
  print_json(serialized(json::object{{"directory", root.native()}, {"members", std::move(list)}}));
}

}  // namespace

void init_ensemble(const Context& context, const InitOptions& options) {
  const std::vector<PlannedMember> members = plan_ensemble(options);
  const bool existed = std::filesystem::exists(options.output);
  const FreshDirectory output(options.output, "--output");
  if (!existed) std::filesystem::permissions(output.root(), std::filesystem::perms::owner_all);

  const Foundation foundation{.endpoints = endpoints_of(members)};
  for (const PlannedMember& member : members) write_secured_member(output, member, foundation);
  write_first_client(output, foundation);
  write_authority(output, foundation.authority);
  output.publish();

  if (context.json) return print_as_json(members, output.root());
  print_next_steps(members, options.output);
  if (members.size() % 2 == 0) {
    notify(fmt::format("{} members survive no more failures than {} would", members.size(),
                       members.size() - 1));
  }
}

}  // namespace zabd::ctl
