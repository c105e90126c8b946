#include "daemon/member/read_queue.hpp"

#include <utility>

#include "common/codec.hpp"

namespace zabd::member {
namespace {

/// Keeps a request far below the largest frame. Later groups go with the next.
constexpr std::size_t most_rider_bytes = std::size_t{1} << 20U;

}  // namespace

void ReadQueue::add(Service::DoneHandler handler, const datatree::SessionHandle& keep_alive) {
  add(std::move(handler));
  codec::encode(arrivals_.rider, keep_alive);
}

void ReadQueue::admit(Instant now) {
  if (arrivals_.handlers.empty()) return;
  arrivals_.arrived = now;
  groups_.push_back(std::exchange(arrivals_, {}));
}

void ReadQueue::dispatch(quorum::Context& context, quorum::Tenure tenure) {
  if (std::exchange(tenure_, tenure) != tenure) {
    // An index from an earlier leader may name a decree that will never commit.
    for (Group& group : groups_) group.index.reset();
    awaiting_answer_ = false;
  }
  if (!can_dispatch()) return;
  quorum::ReadIndexRequest request{last_request_ = successor(last_request_)};
  for (Group& group : groups_) {
    if (group.index || request.rider.size() >= most_rider_bytes) continue;
    group.request = request.id;
    request.rider += group.rider;
  }
  awaiting_answer_ = true;
  context.ask_leader(std::move(request));
}

void ReadQueue::on_index(const quorum::ReadIndex& index) {
  if (index.id != last_request_) return;
  awaiting_answer_ = false;
  for (Group& group : groups_) {
    if (group.request == index.id) group.index = index.zxid;
  }
}

void ReadQueue::release(Zxid applied, const Patience& patience) {
  for (; !groups_.empty(); groups_.pop_front()) {
    const Group& group = groups_.front();
    std::optional<datatree::Error> error;
    if (!group.index || *group.index > applied) {
      if (!patience.is_spent(group.arrived)) return;
      error = patience.no_leader();
    }
    for (const Service::DoneHandler& handler : group.handlers) handler(error);
  }
}

}  // namespace zabd::member
