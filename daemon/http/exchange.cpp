#include "daemon/http/exchange.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "daemon/http/connection.hpp"
#include "daemon/http/text.hpp"
#include "daemon/http/wire.hpp"
#include "daemon/net/buffers.hpp"

namespace zabd::http {
namespace {

/// About what a request under way takes beyond its text.
constexpr std::size_t exchange_overhead = 1024;
/// A route keeps decoded copies of the target.
constexpr std::size_t target_copies = 4;

}  // namespace

void Headers::add(std::string_view name, std::string_view value) {
  text_.append(name).append(value);
  fields_.push_back({name.size(), value.size()});
}

void Headers::clear() {
  text_.clear();
  fields_.clear();
}

void Headers::for_each(std::string_view name, const auto& visit) const {
  std::string_view rest = text_;
  for (const auto [name_size, value_size] : fields_) {
    if (name_size == name.size() && equal_ignoring_case(rest.substr(0, name_size), name)) {
      visit(rest.substr(name_size, value_size));
    }
    rest.remove_prefix(name_size + value_size);
  }
}

std::optional<std::string_view> Headers::find(std::string_view name) const {
  std::optional<std::string_view> found;
  for_each(name, [&](std::string_view value) {
    if (found) throw bad_request("the header {} is repeated", name);
    found = value;
  });
  return found;
}

bool Headers::mentions(std::string_view name, std::string_view word) const {
  bool found = false;
  for_each(name, [&](std::string_view value) {
    found = found ||
            !std::ranges::search(value, word, {}, absl::ascii_tolower, absl::ascii_tolower).empty();
  });
  return found;
}

void Reply::add_header(std::string_view name, std::string_view value) {
  header_lines.append(name).append(": ").append(value).append("\r\n");
}

void Exchange::finish() {
  report(Progress::finished);
}

void Exchange::flush() {
  report(Progress::streaming);
}

void Exchange::abort() {
  report(Progress::aborted);
}

void Exchange::when_writable(std::function<void()> produce) {
  if (connection_ == nullptr) return;
  produce_ = std::move(produce);
  needs_room_ = false;
  connection_->wake();
}

bool Exchange::has_room() const {
  return connection_ != nullptr && connection_->has_room();
}

void Exchange::when_roomy(std::function<void()> produce) {
  when_writable(std::move(produce));
  needs_room_ = true;
}

void Exchange::hold(std::size_t bytes) {
  held_bytes_ = bytes;
  if (connection_ != nullptr) connection_->wake();
}

void Exchange::on_interruption(std::function<void(Interruption)> handler) {
  if (interruption_) return handler(*interruption_);
  on_interruption_ = std::move(handler);
}

void Exchange::interrupt(Interruption cause) {
  if (!interruption_) interruption_ = cause;
  if (on_interruption_) std::exchange(on_interruption_, nullptr)(cause);
}

void Exchange::report(Progress progress) {
  progress_ = progress;
  if (progress != Progress::streaming) needs_room_ = false;
  if (connection_ != nullptr) connection_->wake();
}

bool Exchange::pour_into(std::string& output) {
  std::string& body = reply.body;
  const bool finished = progress_ == Progress::finished;
  const bool whole = finished && !head_sent_;
  if (!std::exchange(head_sent_, true)) {
    if (!whole && request.http10) request.keep_alive = false;
    append_head(output, request, reply, whole ? std::optional(body.size()) : std::nullopt);
    if (request.method == std::string_view("HEAD")) return true;
  }
  if (whole || request.http10) {
    output.append(body);
  } else {
    if (!body.empty()) append_chunk(output, body);
    if (finished) append_chunk(output, {});
  }
  body.clear();
  net::trim(body, large_bytes);
  return finished;
}

std::size_t Exchange::weight() const {
  return exchange_overhead + request.head_bytes() + target_copies * request.target.size() +
         request.body.size() + reply.body.size() + held_bytes_;
}

void Exchange::detach() {
  connection_ = nullptr;
  produce_ = nullptr;
  interrupt(Interruption::client_gone);
}

void Exchange::clear() {
  request.method.clear();
  request.target.clear();
  request.headers.clear();
  request.admitted = false;
  reply.header_lines.clear();
  for (std::string* body : {&request.body, &reply.body}) {
    body->clear();
    net::trim(*body);
  }
  progress_ = Progress::pending;
  head_sent_ = false;
  held_bytes_ = 0;
  interruption_.reset();
}

}  // namespace zabd::http
