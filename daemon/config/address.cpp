#include "daemon/config/address.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <fmt/core.h>

namespace zabd::config {
namespace {

bool is_ipv4(const std::string& host) {
  in_addr ignored{};
  return inet_pton(AF_INET, host.c_str(), &ignored) == 1;
}

bool is_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_';
  });
}

std::optional<std::string> canonical_ipv6(std::string_view text) {
  const std::string literal(text.substr(0, text.find('%')));
  const std::string_view zone = text.substr(literal.size());
  if (!zone.empty() && !is_name(zone.substr(1))) return std::nullopt;
  in6_addr bytes{};
  if (inet_pton(AF_INET6, literal.c_str(), &bytes) != 1) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return std::string(inet_ntop(AF_INET6, &bytes, buffer.data(), buffer.size())).append(zone);
}

std::uint16_t parse_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  if (error != std::errc{} || end != text.end() || port == 0) {
    throw std::invalid_argument("the port must be a number from 1 to 65535");
  }
  return port;
}

bool covers(const Address& wide, const Address& narrow) {
  const bool ipv6 = is_ipv6(narrow.host);
  if (wide.host == "localhost") return narrow.host == "127.0.0.1" || narrow.host == "::1";
  return wide.host == "::" || (wide.host == "0.0.0.0" && !ipv6);
}

}  // namespace

std::optional<std::string> canonical_host(std::string_view text) {
  if (is_ipv6(text)) return canonical_ipv6(text);
  if (!is_name(text)) return std::nullopt;
  std::string host = absl::AsciiStrToLower(std::string(text));
  // The resolver would take "0" for the wildcard and "10.0.0.010" for 10.0.0.8.
  in_addr ignored{};
  const bool numeric = inet_aton(host.c_str(), &ignored) != 0 ||
                       host.find_first_not_of("0123456789.") == std::string::npos;
  if (numeric && !is_ipv4(host)) return std::nullopt;
  return host;
}

Address Address::parse(std::string_view text) {
  if (text.find("://") != std::string_view::npos) {
    throw std::invalid_argument("write HOST:PORT, not a URL");
  }
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0 || text.ends_with(']')) {
    throw std::invalid_argument("write both host and port, as HOST:PORT");
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (is_ipv6(host)) {
    throw std::invalid_argument(R"(write HOST:PORT with one port, or "[HOST]:PORT" for IPv6)");
  }
  const std::optional<std::string> canonical = canonical_host(host);
  if (!canonical) throw std::invalid_argument("the host is neither a name nor an IP address");
  return {*canonical, parse_port(text.substr(colon + 1))};
}

std::string Address::text() const {
  return is_ipv6(host) ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

bool Address::is_loopback() const {
  return host == "localhost" || host == "::1" || (is_ipv4(host) && host.starts_with("127."));
}

bool Address::is_wildcard() const {
  return host == "0.0.0.0" || host == "::";
}

bool Address::overlaps(const Address& other) const {
  return port == other.port && (host == other.host || covers(*this, other) || covers(other, *this));
}

}  // namespace zabd::config
