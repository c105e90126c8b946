#include "tests/bench/http_connection.hpp"

#include <stdexcept>
#include <utility>

#include <boost/beast/http/error.hpp>
#include <boost/json/parse.hpp>
#include <fmt/core.h>

namespace zabd::bench {

Call for_session(Call call, std::string_view session) {
  constexpr std::string_view word = "SESSION";
  for (std::string* text : {&call.target, &call.body}) {
    const std::size_t place = text->find(word);
    if (place != std::string::npos) text->replace(place, word.size(), session);
  }
  return call;
}

Exchange::Exchange(const Call& call)
    : request(fmt::format("{} {} HTTP/1.1\r\nHost: 127.0.0.1\r\n", call.method, call.target)),
      expected(call.expected) {
  if (!call.body.empty()) request += "Content-Type: application/x-www-form-urlencoded\r\n";
  if (call.method != "GET") request += fmt::format("Content-Length: {}\r\n", call.body.size());
  request.append("\r\n").append(call.body);
}

HttpConnection::HttpConnection(Network& network, std::size_t number) : Link(network) {
  connect(number);
}

void HttpConnection::reconnect(std::size_t number) {
  connect(number);
  failure_.clear();
}

void HttpConnection::ask(const Exchange& exchange, Handler on_reply) {
  if (broken()) return loop().after({}, std::move(on_reply));
  on_reply_ = std::move(on_reply);
  parser_.emplace(body_);
  send(exchange.request);
}

void HttpConnection::follow(const Exchange& exchange, Handler on_more) {
  on_more_ = std::move(on_more);
  ask(exchange, [this] { throw std::runtime_error("a stream ended: " + describe_reply()); });
}

std::string HttpConnection::field(std::string_view name) const {
  return std::string(boost::json::parse(body_).at(name).as_string());
}

bool HttpConnection::says(std::string_view text) const {
  return !broken() && parser_ && parser_->status() / 100 == 2 &&
         body_.find(text) != std::string::npos;
}

void HttpConnection::check(const Exchange& exchange) const {
  if (says(exchange.expected)) return;
  throw std::runtime_error(fmt::format("wrong reply to {}: {}",
                                       exchange.request.substr(0, exchange.request.find(" HTTP/")),
                                       describe_reply()));
}

std::size_t HttpConnection::take(std::string_view bytes) {
  if (!on_reply_) throw std::runtime_error("a reply to no request");
  boost::system::error_code error;
  std::size_t used = 0;
  while (!error && !parser_->is_done() && used < bytes.size()) {
    used += parser_->put(boost::asio::const_buffer(&bytes[used], bytes.size() - used), error);
  }
  if (error && error != boost::beast::http::error::need_more) {
    throw std::runtime_error("a malformed reply: " + error.message());
  }
  if (parser_->is_done()) {
    std::exchange(on_reply_, nullptr)();
  } else if (on_more_ && parser_->is_header_done()) {
    on_more_();
  }
  return used;
}

void HttpConnection::on_broken(std::string_view reason) {
  failure_ = reason;
  if (on_reply_) std::exchange(on_reply_, nullptr)();
}

std::string HttpConnection::describe_reply() const {
  return broken() || !parser_ ? failure_ : fmt::format("{} {:.300}", parser_->status(), body_);
}

}  // namespace zabd::bench
