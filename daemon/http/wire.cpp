#include "daemon/http/wire.hpp"

#include <cstdint>
#include <iterator>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include "common/ids.hpp"
#include "daemon/http/text.hpp"

namespace zabd::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;

Failure head_too_large() {
  return {datatree::ErrorCode::too_large,
          fmt::format("the request line and headers exceed the limit of {} bytes", max_head_bytes)};
}

Failure malformed(const error_code& error) {
  if (error == beast::http::error::header_limit) return head_too_large();
  if (error == beast::http::error::bad_version) {
    return bad_request(
        "malformed HTTP: the first line must be METHOD TARGET HTTP/1.1 (or 1.0) and end in CRLF; "
        "write a space in the target as %20");
  }
  return bad_request("malformed HTTP: {}", error.message());
}

/// Copies each part into a Request, which reuses its memory, where Beast's messages allocate.
class Filler final : public beast::http::basic_parser<true> {
 public:
  Filler(const Application& application, Request& request)
      : application_(application), request_(request) {
    eager(true);
    header_limit(max_head_bytes);
    body_limit(boost::none);
  }

  bool take_expectation() { return is_header_done() && std::exchange(expects_continue_, false); }

 private:
  void on_request_impl(beast::http::verb, beast::string_view method, beast::string_view target,
                       int version, error_code&) override {
    request_.method.append(method.data(), method.size());
    request_.target.append(target.data(), target.size());
    request_.http10 = version == 10;
  }

  void on_field_impl(beast::http::field field, beast::string_view name, beast::string_view value,
                     error_code&) override {
    if (is_header_done()) return;  // A trailer must not pass for a header.
    // Beast would take any other coding to mean no body, and read the body as the next request.
    if (field == beast::http::field::transfer_encoding && !equal_ignoring_case(value, "chunked")) {
      throw bad_request("Transfer-Encoding {} is not supported, only chunked", quote(value));
    }
    if (field == beast::http::field::expect) {
      expects_continue_ = !request_.http10 && equal_ignoring_case(value, "100-continue");
    }
    request_.headers.add(name, value);
    // Beast's own limit starts afresh with each piece of input.
    if (request_.head_bytes() > max_head_bytes) throw head_too_large();
  }

  void on_header_impl(error_code&) override {
    request_.keep_alive = keep_alive();
    if (is_done()) return;
    body_limit_ = application_.body_limit(request_);
    expect_body_bytes(content_length().value_or(0));
  }

  void on_chunk_header_impl(std::uint64_t size, beast::string_view, error_code&) override {
    expect_body_bytes(size);
  }

  std::size_t on_body_impl(beast::string_view bytes, error_code&) override {
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, beast::string_view bytes,
                                 error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int, beast::string_view, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  void expect_body_bytes(std::uint64_t size) const {
    if (size <= body_limit_ - request_.body.size()) return;
    throw Failure(datatree::ErrorCode::too_large,
                  fmt::format("the body exceeds the limit of {} bytes", body_limit_));
  }

  const Application& application_;
  Request& request_;
  std::size_t body_limit_ = 0;
  bool expects_continue_ = false;
};

void append_number(std::string& out, std::size_t value) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

}  // namespace

struct RequestParser::State {
  const Application& application;
  std::optional<Filler> filler;
};

RequestParser::RequestParser(const Application& application) : state_(new State{application, {}}) {}

RequestParser::~RequestParser() = default;

void RequestParser::begin(Request& request) {
  state_->filler.emplace(state_->application, request);
}

std::size_t RequestParser::feed(std::string_view bytes) {
  // Beast asserts that it is not offered a bare "0" line twice. No chunked body ends in less.
  constexpr std::string_view shortest_ending = "0\r\n\r\n";
  if (has_head() && state_->filler->chunked() && bytes.size() < shortest_ending.size()) return 0;
  error_code error;
  const std::size_t taken =
      state_->filler->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
  if (error && error != beast::http::error::need_more) throw malformed(error);
  // Beast does not limit chunk headers and trailers.
  if (!done() && bytes.size() - taken > max_head_bytes) throw head_too_large();
  return taken;
}

bool RequestParser::has_head() const {
  return state_->filler->is_header_done();
}

bool RequestParser::done() const {
  return state_->filler->is_done();
}

bool RequestParser::take_expectation() {
  return state_->filler->take_expectation();
}

void append_head(std::string& out, const Request& request, const Reply& reply,
                 std::optional<std::size_t> length) {
  const auto reason = obsolete_reason(static_cast<beast::http::status>(reply.status));
  out.append("HTTP/1.1 ");
  append_number(out, number(reply.status));
  out.push_back(' ');
  out.append(reason.data(), reason.size()).append("\r\n").append(reply.header_lines);
  if (!request.keep_alive) {
    out.append("Connection: close\r\n");
  } else if (request.http10) {
    out.append("Connection: keep-alive\r\n");
  }
  if (length) {
    out.append("Content-Length: ");
    append_number(out, *length);
    out.append("\r\n\r\n");
  } else {
    out.append(request.http10 ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n");
  }
}

void append_chunk(std::string& out, std::string_view bytes) {
  fmt::format_to(std::back_inserter(out), "{:x}\r\n", bytes.size());
  out.append(bytes).append("\r\n");
}

}  // namespace zabd::http
