#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zabd::config {

struct Address {
  /// A name or an IP literal, without brackets.
  std::string host;
  std::uint16_t port = 0;
  friend bool operator==(const Address&, const Address&) = default;

  /// Reads what `text()` writes. Throws std::invalid_argument, whose message names the fault.
  [[nodiscard]] static Address parse(std::string_view text);
  /// As users write it: HOST:PORT, or [HOST]:PORT for IPv6.
  [[nodiscard]] std::string text() const;

  /// Judged by the text alone: what any other name resolves to can change.
  [[nodiscard]] bool is_loopback() const;
  /// Stands for every interface.
  [[nodiscard]] bool is_wildcard() const;
  /// One machine cannot listen on both.
  [[nodiscard]] bool overlaps(const Address& other) const;
};

/// Of a host as Address holds it.
[[nodiscard]] inline bool is_ipv6(std::string_view host) {
  return host.find(':') != std::string_view::npos;
}

/// The one spelling of a host name or IP literal. Empty if `text` is neither.
[[nodiscard]] std::optional<std::string> canonical_host(std::string_view text);

}  // namespace zabd::config
