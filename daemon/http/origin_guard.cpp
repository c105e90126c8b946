#include "daemon/http/origin_guard.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <arpa/inet.h>
#include <unistd.h>

#include "daemon/http/failure.hpp"
#include "daemon/http/text.hpp"
#include "daemon/security/certificates.hpp"
#include "daemon/security/gate.hpp"

namespace zabd::http {
namespace {

struct Authority {
  std::string_view name;
  std::string_view port;
};

Authority split(std::string_view text, std::string_view default_port) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) return {text, default_port};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

bool same_name(std::string_view a, std::string_view b) {
  const auto without_root = [](std::string_view name) {
    return name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
  };
  return equal_ignoring_case(without_root(a), without_root(b));
}

bool is_ip_literal(std::string_view name) {
  const bool bracketed = name.starts_with('[') && name.ends_with(']');
  // An IPv6 address may be followed by % and its zone.
  if (bracketed) name = name.substr(1, name.find_first_of("%]") - 1);
  in6_addr address{};
  return inet_pton(bracketed ? AF_INET6 : AF_INET, std::string(name).c_str(), &address) == 1;
}

bool same_site(std::string_view origin, std::string_view host) {
  const bool secure = origin.starts_with("https://");
  if (!secure && !origin.starts_with("http://")) return false;
  const std::string_view default_port = secure ? "443" : "80";
  const Authority page = split(origin.substr(origin.find("//") + 2), default_port);
  const Authority server = split(host, default_port);
  return same_name(page.name, server.name) && page.port == server.port;
}

Failure forbidden(const std::string& message) {
  return {Status::forbidden, "forbidden_origin", message};
}

}  // namespace

OriginGuard::OriginGuard(const Facilities& facilities)
    : names_(facilities.config.allowed_hosts),
      service_(facilities.service),
      gate_(facilities.gate) {
  const config::Config& config = facilities.config;
  names_.emplace_back("localhost");
  names_.push_back(config.http.host);
  for (const config::MemberConfig& member : config.members) names_.push_back(member.address.host);
  std::array<char, HOST_NAME_MAX + 1> machine{};
  if (gethostname(machine.data(), machine.size()) == 0) names_.emplace_back(machine.data());
}

void OriginGuard::check(std::optional<std::string_view> host,
                        std::optional<std::string_view> origin) const {
  if (host && !host->empty() && !allows(split(*host, {}).name)) {
    throw forbidden(fmt::format(
        "the Host {} is not a name of this member; if it should be, add it to allowed_hosts",
        quote(*host)));
  }
  if (origin && gate_.certificates() && !origin->starts_with("https://")) {
    throw forbidden(fmt::format("the Origin {} is not https, as this member is", quote(*origin)));
  }
  if (origin && !(host && same_site(*origin, *host))) {
    throw forbidden(fmt::format(
        "the Origin {} does not name the same host and port as the Host header", quote(*origin)));
  }
}

bool OriginGuard::allows(std::string_view name) const {
  return is_ip_literal(name) ||
         std::ranges::any_of(names_, [&](const auto& known) { return same_name(known, name); }) ||
         (gate_.certificates() && gate_.certificates()->covers(name)) ||
         std::ranges::any_of(service_.members(), [&](const member::MemberStatus& member) {
           return same_name(split(member.address, {}).name, name);
         });
}

}  // namespace zabd::http
