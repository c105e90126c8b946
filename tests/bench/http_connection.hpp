#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/describe/class.hpp>

#include "tests/bench/link.hpp"

namespace zabd::bench {

/// A request, and some text that the right reply contains.
struct Call {
  std::string method;
  std::string target;
  std::string body;
  std::string expected;
};
BOOST_DESCRIBE_STRUCT(Call, (), (method, target, body, expected))

/// Puts `session` in place of the word SESSION in the target or the body.
[[nodiscard]] Call for_session(Call call, std::string_view session);

/// A call made ready before the clock starts.
struct Exchange {
  explicit Exchange(const Call& call);

  std::string request;
  std::string expected;
};

/// Keeps only the status and the body, where Beast's own parser would allocate for every header.
class ReplyParser final : public boost::beast::http::basic_parser<false> {
 public:
  explicit ReplyParser(std::string& body) : body_(body) {
    body_.clear();
    eager(true);
    body_limit(boost::none);
  }

  [[nodiscard]] int status() const { return status_; }

 private:
  using Text = boost::beast::string_view;
  using Error = boost::system::error_code;

  void on_response_impl(int status, Text, int, Error&) override { status_ = status; }
  std::size_t on_body_impl(Text part, Error&) override {
    body_.append(part.data(), part.size());
    return part.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text part, Error& error) override {
    return on_body_impl(part, error);
  }
  void on_request_impl(boost::beast::http::verb, Text, Text, int, Error&) override {}
  void on_field_impl(boost::beast::http::field, Text, Text, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  std::string& body_;
  int status_ = 0;
};

/// One request at a time.
class HttpConnection final : Link {
 public:
  HttpConnection(Network& network, std::size_t number);

  /// As Link::connect.
  void reconnect(std::size_t number);
  /// Calls back once the reply is whole or the connection is broken.
  void ask(const Exchange& exchange, Handler on_reply);
  /// For a reply that never ends: calls back whenever more has come, and throws if it does end.
  void follow(const Exchange& exchange, Handler on_more);

  [[nodiscard]] bool broken() const { return !failure_.empty(); }
  /// A string at the top level of the reply's JSON.
  [[nodiscard]] std::string field(std::string_view name) const;
  /// Whether the status is 2xx and the body so far contains `text`.
  [[nodiscard]] bool says(std::string_view text) const;
  /// Drops what a stream has said so far, so that `says` need not search it again.
  void forget_body() { body_.clear(); }
  /// Throws unless it says what `exchange` expects.
  void check(const Exchange& exchange) const;

 private:
  std::size_t take(std::string_view bytes) override;
  void on_broken(std::string_view reason) override;
  [[nodiscard]] std::string describe_reply() const;

  std::string body_;
  std::optional<ReplyParser> parser_;
  std::string failure_;
  Handler on_reply_;
  Handler on_more_;
};

}  // namespace zabd::bench
