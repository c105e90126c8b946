#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "daemon/ctl/init/authority.hpp"
#include "daemon/ctl/setup/fresh_directory.hpp"

namespace zabd::ctl {

[[nodiscard]] std::string new_password();

/// Writes ca.crt, member.crt and member.key. The certificate is for `hosts` and for loopback.
void write_member_certificate(const FreshDirectory& output, const std::filesystem::path& directory,
                              const Authority& authority, std::vector<std::string> hosts,
                              Authority::Lifetime lifetime = {});

/// Writes ca.crt, client.crt and client.key and, for ZooKeeper's Java client, client.pem and
/// zookeeper.properties.
void write_client_certificate(const FreshDirectory& output, const std::filesystem::path& directory,
                              const Authority& authority, const std::string& name,
                              Authority::Lifetime lifetime = {});

}  // namespace zabd::ctl
