#include "daemon/http/failure.hpp"

#include <boost/describe/enum_to_string.hpp>

#include "common/check.hpp"

namespace zabd::http {
namespace {

Status status_of(datatree::ErrorCode code) {
  using enum datatree::ErrorCode;
  switch (code) {
    case bad_request:
    case bad_path:
    case invalid_acl:
      return Status::bad_request;
    case no_auth:
      return Status::forbidden;
    case no_node:
    case no_session:
    case no_member:
      return Status::not_found;
    case node_exists:
    case not_empty:
    case bad_version:
    case ephemeral_parent:
    case lock_held:
    case fenced:
    case session_moved:
    case unsafe_change:
      return Status::conflict;
    case history_gone:
      return Status::gone;
    case key_reused:
      return Status::unprocessable;
    case too_large:
      return Status::too_large;
    case overloaded:
      return Status::too_many_requests;
    case no_space:
      return Status::insufficient_storage;
    case no_leader:
      return Status::unavailable;
    case outcome_unknown:
      return Status::gateway_timeout;
  }
  fail_check("every error code has a status");
}

std::string_view name_of_code(datatree::ErrorCode code) {
  // ZooKeeper's clients tell these two apart; here the message does.
  if (code == datatree::ErrorCode::invalid_acl) code = datatree::ErrorCode::bad_request;
  return boost::describe::enum_to_string(code, "");
}

}  // namespace

Failure::Failure(datatree::ErrorCode error_code, const std::string& message)
    : Failure(status_of(error_code), name_of_code(error_code), message) {}

Failure member_stopping() {
  return {datatree::ErrorCode::no_leader, "this member is stopping; try another"};
}

}  // namespace zabd::http
