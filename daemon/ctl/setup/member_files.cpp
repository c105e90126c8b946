#include "daemon/ctl/setup/member_files.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

namespace zabd::ctl {
namespace {

std::string yaml_path(const std::filesystem::path& path) {
  YAML::Emitter text;
  text << path.native();
  return text.c_str();
}

std::string identity_section(const config::Config& member) {
  return fmt::format(
      "# Relative paths start from this file's directory. Check it with: zabd --config FILE "
      "--check\n\n"
      "id: {}\n"
      "# One in /etc/zabd stands for the same in /var/lib/zabd.\n"
      "data_dir: {}\n"
      "# zab or raft: the same on every member, and fixed once there is data.\nprotocol: {}\n",
      number(member.id), yaml_path(member.data_dir), member.protocol);
}

/// An Address holds nothing that would need escaping.
std::string ensemble_section(const config::Config& member) {
  if (member.members.empty()) return "";
  std::string yaml =
      "\n# The ensemble as it forms. Change it later with zabctl member.\nmembers:\n";
  for (const config::MemberConfig& peer : member.members) {
    yaml += fmt::format("  - {{id: {}, address: \"{}\"{}}}\n", number(peer.id), peer.address.text(),
                        peer.observer ? ", role: observer" : "");
  }
  if (member.secret.empty()) return yaml;
  return yaml + "# The key of the links between members: the same on all.\nsecret_file: secret\n";
}

std::string listen_section(const config::Config& member) {
  std::string yaml = fmt::format("\nlisten:\n  http: \"{}\"\n  zookeeper: \"{}\"\n",
                                 member.http.text(), member.zookeeper.text());
  if (member.peer) yaml += fmt::format("  peer: \"{}\"\n", member.peer->text());
  if (member.allowed_hosts.empty()) return yaml;
  return yaml + fmt::format(
                    "# Further names by which HTTP clients call this member.\n"
                    "allowed_hosts: [\"{}\"]\n",
                    fmt::join(member.allowed_hosts, "\", \""));
}

std::string tls_section(const config::TlsFiles& tls) {
  std::string yaml =
      fmt::format("\n# Both client ports speak only TLS.\ntls:\n  certificate: {}\n  key: {}\n",
                  yaml_path(tls.certificate), yaml_path(tls.key));
  if (!tls.client_ca) return yaml;
  return yaml +
         fmt::format("  # A certificate from this CA authenticates a client.\n  client_ca: {}\n",
                     yaml_path(*tls.client_ca));
}

std::string access_section(const config::Config& member) {
  std::string yaml;
  if (member.allow_anonymous) {
    yaml +=
        "# Whoever reaches a client port can do all that the ACLs allow.\n"
        "allow_anonymous: true\n";
  }
  if (member.require_authentication) {
    yaml +=
        "# A client needs a listed user's password, a certificate or the admin token.\n"
        "require_authentication: true\n";
  }
  if (!member.users.empty()) yaml += "users_file: users\n";
  if (member.admin_token_file) {
    yaml += fmt::format(
        "# It passes every ACL, and allows backups and changes to the ensemble.\n"
        "admin_token_file: {}\n",
        yaml_path(*member.admin_token_file));
  }
  return yaml.empty() ? yaml : yaml.insert(0, 1, '\n');
}

}  // namespace

config::Config write_member(const FreshDirectory& output, const std::filesystem::path& directory,
                            const config::Config& member) {
  if (!member.secret.empty()) {
    output.write(directory / "secret", member.secret + '\n', Readers::owner);
  }
  if (!member.users.empty()) {
    output.write(directory / "users",
                 fmt::format("# zabctl user NAME prints a further line. zabd re-reads this file "
                             "on SIGHUP.\n{}\n",
                             fmt::join(member.users, "\n")),
                 Readers::owner);
  }
  output.write(directory / "zabd.yaml",
               identity_section(member) + ensemble_section(member) + listen_section(member) +
                   (member.tls ? tls_section(*member.tls) : "") + access_section(member),
               Readers::everyone);
  return config::load(output.draft() / directory / "zabd.yaml");
}

}  // namespace zabd::ctl
