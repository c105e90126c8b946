#include "datatree/executor.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include <fmt/core.h>

#include "common/codec.hpp"
#include "datatree/clock.hpp"
#include "datatree/errors.hpp"
#include "datatree/limits.hpp"
#include "datatree/locks.hpp"
#include "datatree/ops.hpp"
#include "datatree/retries.hpp"
#include "datatree/validation.hpp"

namespace zabd::datatree {
namespace {

std::size_t work_of_copying(const OpResult& result) {
  std::size_t bytes = result.node.data.size();
  for (const NodeCopy& node : result.nodes) bytes += node.data.size();
  return result.children.size() + result.nodes.size() + bytes / bytes_per_work;
}

/// Keeps the memory of the first result, which is all that most requests need. Were the others
/// kept too, each could come to hold a large value.
void blank(Outcome& outcome, Zxid zxid) {
  outcome.zxid = zxid;
  outcome.error.reset();
  outcome.continuation.clear();
  outcome.results.resize(1);
  OpResult& result = outcome.results.front();
  result.node.path.clear();
  result.node.data.clear();
  result.node.stat = {};
  result.created = false;
  result.children.clear();
  result.nodes.clear();
  result.next.reset();
  result.session.reset();
  result.claim.reset();
}

Failure check_attachment(const SessionTable& sessions, const Attachment& attachment) {
  if (!sessions.find(attachment.session)) return no_session(attachment.session);
  if (sessions.attached(attachment.session) == attachment.since) return std::nullopt;
  return Error{
      ErrorCode::session_moved,
      fmt::format("session {:#x} has moved to another connection", number(attachment.session))};
}

const Prune* prune_of(const Request& request) {
  return request.ops.empty() ? nullptr : std::get_if<Prune>(&request.ops.front());
}

}  // namespace

const Outcome& Executor::apply(std::string_view request, const Stamp& stamp) {
  // Time passes for failures too, or a table full of keys could refuse requests for ever.
  tables_.clock = add_elapsed(tables_.clock, stamp.elapsed);
  tables_.keys.sweep(tables_.clock);
  const WallTime time = std::max(tables_.time, stamp.time);
  editor_.begin(stamp.zxid, time);
  effects_.settled_claims.clear();
  effects_.used_sessions.clear();
  effects_.ended_sessions.clear();
  blank(outcome_, stamp.zxid);

  outcome_.error = decode(request);
  if (outcome_.error) return outcome_;
  outcome_.error = admit();
  if (!outcome_.error) {
    Transaction txn{tables_, editor_, effects_, request_, stamp.zxid};
    request_.idempotency ? execute_once(txn, time) : execute(txn, time);
  }
  note_used_sessions();
  return outcome_;
}

Failure Executor::decode(std::string_view bytes) {
  if (request_.ops.size() > limits::transaction_ops) request_ = {};
  try {
    codec::decode_into(bytes, request_);
  } catch (const codec::DecodeError& error) {
    return Error{ErrorCode::bad_request, fmt::format("the request is malformed: {}", error.what())};
  }
  return std::nullopt;
}

Failure Executor::admit() const {
  if (request_.attachment) {
    if (auto error = check_attachment(tables_.sessions, *request_.attachment)) return error;
  }
  if (auto error = validate_bounds(request_)) return error;
  const std::optional<Fence>& fence = request_.fence;
  if (fence && claim_state(tables_, fence->lock, fence->token) != ClaimState::held) {
    return fenced(fence->lock, fence->token);
  }
  return std::nullopt;
}

void Executor::execute(Transaction& txn, WallTime time) {
  outcome_.results.resize(request_.ops.size());
  for (std::uint32_t index = 0; index < request_.ops.size() && !outcome_.error; ++index) {
    ++work_done_;
    Failure failure = std::visit(
        [&](const auto& op) { return run(txn, op, outcome_.results[index]); }, request_.ops[index]);
    if (!failure && !txn.within_limits()) failure = txn.limit_error();
    if (failure) {
      failure->index = index;
      outcome_.error = std::move(failure);
    }
  }
  work_done_ += std::max(txn.nodes_touched, txn.slice_work) +
                (txn.result_bytes + txn.event_bytes) / bytes_per_work;
  if (outcome_.error) return editor_.roll_back();
  editor_.commit();
  tables_.time = time;
  if (!txn.continuation.empty()) outcome_.continuation = std::move(txn.continuation);
}

void Executor::execute_once(Transaction& txn, WallTime time) {
  const std::string key = scoped_key(request_);
  const Idempotency idempotency{key, request_.idempotency->fingerprint};
  if (tables_.keys.replay(idempotency, tables_.clock, outcome_)) {
    for (const OpResult& result : outcome_.results) work_done_ += work_of_copying(result);
    const Retry retry = outcome_.error ? Retry::answered : review_retry(txn, outcome_);
    if (retry == Retry::answered) return;
    if (retry == Retry::asks_again) {
      std::get<Acquire>(request_.ops.front()).owner = outcome_.results.front().session->handle;
    }
    blank(outcome_, txn.zxid);
    if (retry == Retry::asks_again) return execute(txn, time);
  }
  // A delete that has begun was admitted with its first slice, and is a success with its last.
  const Prune* prune = prune_of(request_);
  if (prune == nullptr || !prune->resumes) outcome_.error = tables_.keys.check_room();
  if (!outcome_.error) execute(txn, time);
  if (!outcome_.error && (prune == nullptr || outcome_.continuation.empty())) {
    tables_.keys.remember(idempotency, tables_.clock, outcome_);
  }
}

void Executor::note_used_sessions() {
  std::vector<SessionId>& used = effects_.used_sessions;
  const auto note = [&](SessionId id) {
    if (used.empty() || used.back() != id) used.push_back(id);
  };
  if (request_.attachment && tables_.sessions.find(request_.attachment->session)) {
    note(request_.attachment->session);
  }
  for (const Op& op : request_.ops) {
    const SessionHandle* session = session_named(op);
    if (session != nullptr && tables_.sessions.is_live(*session)) note(session->id);
  }
  if (!outcome_.error && !outcome_.results.empty() && outcome_.results.front().session) {
    note(outcome_.results.front().session->handle.id);
  }
}

}  // namespace zabd::datatree
