// Each piece is a request on a connection of its own; see client_script.hpp. The connections stay
// open to the end, so that later requests wake those that wait.

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <vector>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "common/check.hpp"
#include "daemon/http/connection.hpp"
#include "daemon/http/router.hpp"
#include "daemon/http/session_handle.hpp"
#include "tests/fuzz/client_script.hpp"
#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/sample_history.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/lone_member.hpp"
#include "tests/support/manual_scheduler.hpp"
#include "tests/support/wired.hpp"

namespace zabd::fuzz {
namespace {

using HttpClient = testing::Wired<http::Connection>;

constexpr std::string_view blank_line = "\r\n\r\n";

std::string with_content_length(std::string_view request) {
  const std::size_t head = std::min(request.find(blank_line), request.size());
  const std::string_view body = request.substr(std::min(head + blank_line.size(), request.size()));
  return fmt::format("{}\r\nContent-Length: {}{}{}", request.substr(0, head), body.size(),
                     blank_line, body);
}

/// Of the first reply. Returns false for an error.
bool check_reply(std::string_view reply) {
  if (reply.empty()) return true;
  const std::size_t head_size = reply.find(blank_line);
  check(reply.starts_with("HTTP/1.") && head_size != std::string_view::npos, "a reply has a head");
  const std::string_view head = reply.substr(0, head_size);
  check(std::ranges::count(head, '\r') == std::ranges::count(head, '\n'),
        "a client's text breaks no header line");
  const std::string_view status = head.substr(head.find(' ') + 1, 3);
  check(status != "500", "bad input is the client's error");

  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  const std::string_view body = reply.substr(head_size + blank_line.size());
  const bool is_whole = has(fmt::format("Content-Length: {}\r\n", body.size())) ||
                        head.ends_with(fmt::format("Content-Length: {}", body.size()));
  if (is_whole && has("Content-Type: application/json")) {
    boost::json::error_code error;
    boost::json::parse(body, error);
    check(!error, "a JSON reply is valid, UTF-8 included");
  }
  return status < "400";
}

class HttpScene {
 public:
  explicit HttpScene(testing::LoneMember& member) : member_(member) {}

  void play(Piece piece) {
    const auto client = std::make_shared<HttpClient>(pool_, security::Client{{"10.0.0.7", 1}});
    clients_.push_back(client);
    pool_.admit(client);
    const bool framed = (piece.tag & client_tag::unframed) == 0;
    client->sent = framed ? with_content_length(piece.bytes) : std::string(piece.bytes);
    client->leaving = (piece.tag & client_tag::last) != 0;
    pump();
    if ((piece.tag & client_tag::pipelined) == 0) settle();
    if ((piece.tag & client_tag::pause) == 0) return;
    pool_.sweep();
    scheduler_.ring_all();
    member_.let_pass(http::ConnectionPool::sweep_interval);
  }

  /// Returns whether no request was refused.
  bool finish() {
    settle();
    bool accepted = true;
    for (const auto& client : clients_) {
      accepted = check_reply(client->received) && accepted;
      client->leaving = true;
    }
    settle();
    return accepted;
  }

 private:
  void pump() {
    while (scheduler_.run_jobs() ||
           std::ranges::any_of(clients_, [](const auto& client) { return client->pump(); })) {
    }
  }

  void settle() {
    for (pump(); member_.take_turn();) pump();
  }

  testing::LoneMember& member_;
  testing::ManualScheduler scheduler_;
  http::Router router_{member_.facilities(), scheduler_};
  http::ConnectionPool pool_{router_, {}, member_.facilities().meters.http.connections};
  std::vector<std::shared_ptr<HttpClient>> clients_;
};

struct SampleRequest {
  std::string line;
  std::string body;
  std::string header = "Host: localhost";
};

std::string requests_of(std::uint8_t tag, std::initializer_list<SampleRequest> requests) {
  std::string pieces;
  for (const auto& [line, body, header] : requests) {
    pieces += make_piece(tag, fmt::format("{} HTTP/1.1\r\n{}{}{}", line, header, blank_line, body));
  }
  return pieces;
}

}  // namespace

bool fuzz_http(std::string_view input) {
  return play_script<HttpScene>(input);
}

Inputs http_seeds() {
  const std::string session = http::handle_text(sample_session);
  const std::string admin = fmt::format("Authorization: Bearer {}", testing::sample_admin_token);
  const std::string ann = "Authorization: Basic YW5uOnNlY3JldA==";
  return {
      requests_of(0, {{"GET /v1/watch/a?recursive", "", "Accept: text/event-stream"},
                      {"PUT /v1/nodes/a/%C3%A9?parents&ttl=1m30s", "\xFF\"", "Idempotency-Key: k"},
                      {"POST /v1/nodes/a/s?sequential&session=" + session, "x"},
                      {"GET /v1/nodes/a?children&limit=1&from=s&pretty"},
                      {"GET /v1/nodes/?recursive&consistency=local"},
                      {"GET /v1/nodes/a?raw&after=4294967300&wait=5s"},
                      {"DELETE /v1/nodes/a?recursive&version=0"}}),
      requests_of(0, {{"POST /v1/txn",
                       R"({"ops":[{"op":"create","path":"/a","container":true},)"
                       R"({"op":"put","path":"/a/\u00e9","data_base64":"AP8=","ttl":"5s"},)"
                       R"({"op":"set","path":"/a","data":"x","version":"0"},)"
                       R"({"op":"check","path":"/a"},{"op":"get","path":"/","children":true},)"
                       R"({"op":"delete","path":"/a","recursive":true}]})"}}),
      requests_of(0, {{"POST /v1/locks/x?session=" + session, "note"},
                      {"PUT /v1/nodes/a?fence=x:4294967298"},
                      {"POST /v1/locks/x?ttl=5s&wait=9s&limit=2"},
                      {"GET /v1/locks/x?waiters"},
                      {"GET /v1/locks?limit=1"},
                      {"DELETE /v1/locks/x?session=" + session}}),
      requests_of(0, {{"PUT /v1/services/w/1?session=" + session,
                       R"({"address":"10.0.0.7","port":80,"tags":["t"],"meta":{"k":"v"}})"},
                      {"GET /v1/services/w?tag=t"},
                      {"GET /v1/services?format=prometheus"},
                      {"DELETE /v1/services/w/1"}}),
      requests_of(client_tag::pause,
                  {{"POST /v1/sessions?ttl=10s"},
                   {"PUT /v1/sessions/" + session},
                   {"GET /v1/watch/"},
                   {"DELETE /v1/sessions/" + session},
                   {"GET /v1/status", "", "Host: [::1]:1\r\nOrigin: http://[::1]:1"},
                   {"HEAD /ui/"}}),
      requests_of(client_tag::guarded,
                  {{"PUT /v1/acls/?version=0",
                    R"({"acl":[{"scheme":"auth","perms":["all"]},)"
                    R"({"scheme":"ip","id":"10.0.0.0/8","perms":["read"]}]})",
                    ann},
                   {"GET /v1/acls/", "", ann},
                   {"POST /v1/members", R"({"id":4,"address":"d:2888","role":"observer"})", admin},
                   {"DELETE /v1/members/4", "", admin},
                   {"POST /v1/leader?to=1", "", admin}}),
      requests_of(0, {{"GET /v1/members"}, {"GET /readyz"}, {"GET /v1/backup", "", admin}}),
      requests_of(client_tag::unframed,
                  {{"PUT /v1/nodes/a", "1\r\nx\r\n0\r\n\r\nGET /v1/nodes/a HTTP/1.0\r\n\r\n",
                    "Transfer-Encoding: chunked\r\nExpect: 100-continue"}})};
}

}  // namespace zabd::fuzz
