#pragma once

// HTTP/1.1 as bytes.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/http/exchange.hpp"

namespace zabd::http {

/// For the request line and headers: room for two paths with every byte percent-encoded.
inline constexpr std::size_t max_head_bytes = std::size_t{64} << 10U;

/// Reads one request after another from bytes that come in any pieces.
class RequestParser {
 public:
  explicit RequestParser(const Application& application);
  ~RequestParser();

  /// Begins the next request. `request` must be empty.
  void begin(Request& request);
  /// Returns how many bytes it took; offer the rest again. Throws Failure.
  [[nodiscard]] std::size_t feed(std::string_view bytes);
  [[nodiscard]] bool has_head() const;
  [[nodiscard]] bool done() const;
  /// True at most once for a request: its client waits for "100 Continue" to send the body.
  [[nodiscard]] bool take_expectation();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

inline constexpr std::string_view continue_reply = "HTTP/1.1 100 Continue\r\n\r\n";

/// Without a `length` the body is chunked or, for HTTP/1.0, ends with the connection.
void append_head(std::string& out, const Request& request, const Reply& reply,
                 std::optional<std::size_t> length);
/// An empty chunk ends the body.
void append_chunk(std::string& out, std::string_view bytes);

}  // namespace zabd::http
