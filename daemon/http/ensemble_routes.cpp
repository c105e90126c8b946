#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include "daemon/http/access.hpp"
#include "daemon/http/json_reader.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/text.hpp"

namespace zabd::http {
namespace {

constexpr std::int64_t greatest_id = std::numeric_limits<std::uint32_t>::max();

void send_members(Call& call, Status status) {
  JsonWriter json = call.json();
  json.begin_object();
  json.key("members").begin_array();
  for (const member::MemberStatus& member : call.backend.service.members()) {
    json.begin_object();
    json.key("id").value(member.id);
    json.key("address").value(member.address.empty() ? std::nullopt
                                                     : std::optional(member.address));
    json.key("role").value(member.role);
    json.key("voter").value(member.voter);
    json.key("connected").value(member.connected);
    json.key("lag").value(member.lag);
    json.end_object();
  }
  json.end_array();
  json.end_object();
  call.send(status, call.backend.service.applied());
}

std::optional<MemberId> member_id(const Parameters& parameters, std::string_view name) {
  const std::optional<std::int64_t> id = parameters.integer(name, 1, greatest_id);
  return id ? std::optional(static_cast<MemberId>(*id)) : std::nullopt;
}

std::string peer_address(std::string_view text) {
  try {
    const config::Address address = config::Address::parse(text);
    if (address.is_wildcard()) throw std::invalid_argument("the others cannot dial a wildcard");
    return address.text();
  } catch (const std::invalid_argument& error) {
    throw bad_request("the address {} will not do: {}", quote(text), error.what());
  }
}

quorum::AddMember addition_in(std::string_view body) {
  const boost::json::value document = parse_json(body);
  if (!document.is_object()) throw bad_request("the body must be a JSON object");
  const Parameters fields = fields_of(document.get_object());
  fields.allow_only(std::to_array<std::string_view>({"id", "address", "role"}));
  const std::optional<MemberId> id = member_id(fields, "id");
  if (!id) throw bad_request("the field 'id' is missing");
  // GET shows a voter as a follower, so that word is taken too.
  const std::string_view role = fields.text("role").value_or("voter");
  if (role != "voter" && role != "follower" && role != "observer") {
    throw fields.invalid("role", "voter or observer");
  }
  return {*id, peer_address(fields.required_text("address")), role == "observer"};
}

void change_ensemble(Call& call, quorum::Change change, Status success) {
  call.backend.service.change(std::move(change),
                              [self = call.shared_from_this(), success](const auto& error) {
                                error ? self->fail(*error) : send_members(*self, success);
                              });
}

void affirm(Call& call, std::string_view quality) {
  JsonWriter json = call.json();
  json.begin_object();
  json.key(quality).value(true);
  json.end_object();
  call.send();
}

}  // namespace

void get_status(Call& call) {
  const member::Service& service = call.backend.service;
  const member::Status status = service.status();
  JsonWriter json = call.json();
  json.begin_object();
  json.key("id").value(status.id);
  json.key("role").value(status.role);
  json.key("leader").value(status.leader);
  json.key("protocol").value(call.backend.config.protocol);
  json.key("epoch").value(status.epoch);
  json.key("zxid").value(service.applied());
  json.key("nodes").value(service.tree().node_count());
  json.key("sessions").value(service.tree().session_count());
  json.key("voter").value(status.voter);
  json.key("ready").value(status.ready);
  json.key("waiting_for").value(status.ready ? std::nullopt : std::optional(status.waiting_for));
  json.key("last_sync").value(status.last_sync);
  json.key("ensemble_version").value(status.ensemble_version);
  json.key("version").value(ZABD_VERSION);
  json.end_object();
  call.send();
}

void get_members(Call& call) {
  send_members(call, Status::ok);
}

void add_member(Call& call) {
  require_admin(call);
  quorum::AddMember addition = addition_in(call.exchange().request.body);
  const bool known = std::ranges::count(call.backend.service.members(), addition.id,
                                        &member::MemberStatus::id) > 0;
  change_ensemble(call, std::move(addition), known ? Status::ok : Status::created);
}

void remove_member(Call& call) {
  require_admin(call);
  Parameters part("part of the path");
  part.add("ID", Parameters::Kind::text, call.names("/v1/members/ID", 1).front());
  change_ensemble(call, quorum::RemoveMember{*member_id(part, "ID")}, Status::ok);
}

void hand_over(Call& call) {
  require_admin(call);
  change_ensemble(call, quorum::HandOver{member_id(call.parameters, "to")}, Status::ok);
}

void get_health(Call& call) {
  affirm(call, "healthy");
}

void get_readiness(Call& call) {
  const member::Status status = call.backend.service.status();
  if (status.ready) return affirm(call, "ready");
  // A probe that learns the truth has not been refused.
  call.send_error(
      Failure(datatree::ErrorCode::no_leader,
              fmt::format("this member is not ready: it waits for {}", status.waiting_for)));
}

}  // namespace zabd::http
