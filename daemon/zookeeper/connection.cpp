#include "daemon/zookeeper/connection.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

namespace zabd::zookeeper {
namespace {

constexpr std::size_t header_bytes = 8;

/// For a client without a session to send its handshake, or to take what it is owed.
constexpr Duration stall_timeout = std::chrono::seconds(10);
/// For a client to take any of its replies or send more of a large request, while others wait for
/// the memory that it holds; or to log in, while others wait for its place.
constexpr Duration hurried_timeout = std::chrono::seconds(2);
/// For a client to close its side after ours.
constexpr Duration parting_timeout = std::chrono::seconds(1);

}  // namespace

Connection::Connection(ConnectionPool& pool, security::Client client)
    : pool_(pool),
      client_(std::move(client)),
      accepted_(std::chrono::steady_clock::now()),
      identities_(pool.commons_, client_),
      session_(pool.commons_, *this),
      pipeline_(pool.commons_, *this, session_, identities_) {}

void Connection::wake() {
  if (!std::exchange(turn_requested_, true)) request_turn();
}

void Connection::on_turn() {
  turn_requested_ = false;
  advance(std::chrono::steady_clock::now());
}

void Connection::on_read(std::size_t size) {
  reading_ = false;
  input_ended_ = size == 0;
  if (reserved_input_ > 0 && upload_.add(size)) stuck_ = {};
  input_.on_read(size);
  input_was_idle_ = silent_ > limits::sweep_interval && size < FrameReader::least_bytes;
  arrived_ = std::chrono::steady_clock::now();
  if (phase_ == Phase::serving && size > 0) note_life();
  advance(arrived_);
}

void Connection::on_written(std::size_t size) {
  if (phase_ == Phase::closed) return;
  // While we do not listen, a client shows life by reading. At other times that proves nothing:
  // the system takes notifications for a client that is long gone.
  if (backed_up_ || phase_ > Phase::serving) note_life();
  if (holds_replies()) stuck_ = {};
  if (const std::string_view rest = outgoing_.on_written(size); !rest.empty()) start_write(rest);
  outgoing_.trim(limits::window_bytes);
  advance(std::chrono::steady_clock::now());
}

/// Does all that can be done without waiting, and then sends once.
void Connection::advance(Instant now) {
  if (phase_ == Phase::greeting) take_greeting(now);
  if (has_session()) pipeline_.begin_turn(now);
  check_login();
  take_requests();
  if (phase_ == Phase::finishing && pipeline_.outstanding() == 0) hang_up();
  if (phase_ >= Phase::ending) clean_up();
  if (phase_ == Phase::closed) return;

  if (const std::string_view bytes = outgoing_.begin_write(); !bytes.empty()) start_write(bytes);
  if (phase_ == Phase::ending && unsent() == 0) {
    if (input_ended_) return close();
    if (!std::exchange(output_ended_, true)) end_output();
  }
  read_more();
  if (pool_.commons_.short_of_memory()) trim_buffers();
  count_buffered_bytes();
  pool_.shed_load();
}

void Connection::take_greeting(Instant now) {
  if (input_.next_length() > limits::handshake_bytes) {
    // Any four letters, an HTTP method's included, make a length far beyond the limit.
    output() = pool_.answer_word(input_.next_word(), !identities_.objection());
    return hang_up();
  }
  if (!input_.has_frame()) {
    if (input_ended_) hang_up();
    return;
  }
  if (!find_place()) return;
  phase_ = Phase::attaching;
  try {
    session_.shake_hands(take_frame(), now);
  } catch (const jute::DecodeError&) {
    hang_up();
  }
}

void Connection::take_requests() {
  backed_up_ = false;
  while (phase_ == Phase::serving) {
    const std::optional<std::size_t> length = input_.next_length();
    const bool stranger = session_.on_probation();
    if (length > (stranger ? limits::identity_bytes : limits::frame_bytes)) {
      pool_.commons_.meters.zookeeper.count(metrics::Refusal::too_large);
      return finish();
    }
    if (length && *length < header_bytes) return finish();
    if (!input_.has_frame()) {
      return input_ended_ ? finish() : await_frame(length.value_or(0));
    }
    backed_up_ = !pipeline_.has_room() || (stranger && pipeline_.outstanding() > 0);
    if (backed_up_) return;
    jute::Reader frame(take_frame());
    const Header header{Xid{frame.read_int()}, OpCode{frame.read_int()}};
    if (stranger) {
      take_from_stranger(header, frame.rest());
    } else {
      pipeline_.take(header, frame.rest(), arrived_);
    }
    if (header.op == OpCode::close_session) finish();
  }
}

// Were only the bytes that have come counted, a crowd could spend all on frames that none finishes.
void Connection::await_frame(std::size_t length) {
  if (length <= limits::small_bytes || reserved_input_ > 0) return;
  backed_up_ = !pool_.commons_.queued.admits(*this);
  if (!backed_up_) reserved_input_ = length;
}

bool Connection::find_place() {
  if (!identities_.objection()) return true;
  if (!pool_.commons_.strangers.admits(*this)) return false;
  pool_.commons_.strangers.adjust(0, 1);
  stranger_for_ = Duration::zero();
  session_.set_probation(true);
  return true;
}

void Connection::take_from_stranger(Header header, std::string_view body) {
  constexpr std::array harmless{OpCode::auth, OpCode::sasl, OpCode::ping, OpCode::close_session};
  if (std::ranges::find(harmless, header.op) != harmless.end()) {
    pipeline_.take(header, body, arrived_);
    return check_login();
  }
  pool_.commons_.refuse(client_, metrics::Refusal::unauthenticated, *identities_.objection());
  Reply(output(), header.xid, pool_.commons_.service.applied()).finish(Code::no_auth);
}

void Connection::check_login() {
  if (!session_.on_probation() || phase_ != Phase::serving || identities_.objection()) return;
  session_.set_probation(false);
  leave_place();
}

void Connection::leave_place() {
  if (std::exchange(stranger_for_, std::nullopt)) pool_.commons_.strangers.adjust(1, 0);
}

/// The session stays, for the client to resume with credentials that hold.
void Connection::hang_up_if_revoked() {
  if (phase_ == Phase::greeting || phase_ >= Phase::ending || session_.on_probation()) return;
  if (const std::optional<std::string> objection = identities_.objection()) {
    pool_.commons_.refuse(client_, metrics::Refusal::unauthenticated, *objection);
    hang_up();
  }
}

std::string_view Connection::take_frame() {
  reserved_input_ = 0;
  ++traffic_.received;
  return input_.take_frame();
}

void Connection::read_more() {
  if (reading_ || input_ended_ || backed_up_ || phase_ == Phase::attaching) return;
  // A whole greeting waits for a place, and cannot be taken from under a read.
  if (phase_ == Phase::greeting && input_.has_frame()) return;
  if (phase_ > Phase::serving) {
    input_.discard();
    reserved_input_ = 0;
  }
  reading_ = true;
  start_read(input_.make_space(input_was_idle_ || pool_.commons_.short_of_memory()));
}

void Connection::count_buffered_bytes() {
  const bool open = phase_ != Phase::closed;
  const std::size_t unsent = open ? outgoing_.held() + pipeline_.withheld_bytes() : 0;
  const std::size_t queued = open ? reserved_input_ + pipeline_.queued_bytes() : 0;
  pool_.commons_.unsent.adjust(std::exchange(counted_unsent_, unsent), unsent);
  pool_.commons_.queued.adjust(std::exchange(counted_queued_, queued), queued);
  const std::size_t memory = open ? input_.memory() + outgoing_.memory() +
                                        pipeline_.memory_bytes() + identities_.memory_bytes()
                                  : 0;
  pool_.commons_.buffered_bytes += memory - std::exchange(counted_memory_, memory);
}

void Connection::trim_buffers() {
  outgoing_.trim();
  pipeline_.trim();
}

void Connection::on_output_grown() {
  count_buffered_bytes();
  pool_.shed_load();
}

void Connection::on_attached() {
  phase_ = Phase::serving;
  silent_ = {};
  pool_.attach(session_.handle().id, *this);
}

void Connection::on_session_lost() {
  if (!pipeline_.is_closing_session()) hang_up();
}

void Connection::note_life() {
  silent_ = {};
  session_.note_life();
}

void Connection::sweep() {
  if (phase_ == Phase::closed) return;
  const bool waits_for_us = backed_up_ || phase_ == Phase::attaching || phase_ == Phase::finishing;
  if (waits_for_us && !is_full()) note_life();
  if (silent_ > Duration::zero()) {
    trim_buffers();
    count_buffered_bytes();
  }
  session_.tick();
  silent_ += limits::sweep_interval;
  if (silent_ > patience()) return close();
  hurry_if_stuck();
  if (stranger_for_ && has_session()) hurry_stranger();
}

void Connection::hurry_if_stuck() {
  const bool holds_memory = holds_replies() || (reserved_input_ > 0 && !backed_up_);
  stuck_ = holds_memory ? stuck_ + limits::sweep_interval : Duration::zero();
  const Commons& commons = pool_.commons_;
  const bool in_the_way = (holds_replies() && commons.unsent.is_spent()) ||
                          (counted_queued_ > 0 && commons.queued.is_spent());
  if (stuck_ <= hurried_timeout || !in_the_way) return;
  pool_.commons_.refuse(client_, metrics::Refusal::overloaded,
                        "it stalled while others waited for the memory that it held");
  close();
}

void Connection::hurry_stranger() {
  *stranger_for_ += limits::sweep_interval;
  const bool crowded = pool_.commons_.strangers.is_spent();
  if (*stranger_for_ <= (crowded ? hurried_timeout : limits::login_timeout)) return;
  pool_.commons_.refuse(client_, metrics::Refusal::unauthenticated, "it did not log in in time");
  hang_up();
}

Duration Connection::patience() const {
  if (output_ended_) return parting_timeout;
  return has_session() ? session_.timeout() : stall_timeout;
}

void Connection::finish() {
  if (phase_ < Phase::serving) return hang_up();
  if (phase_ == Phase::serving) phase_ = Phase::finishing;
}

void Connection::hang_up() {
  if (phase_ >= Phase::ending) return;
  leave_session();
  phase_ = Phase::ending;
  silent_ = {};
  wake();
}

void Connection::leave_session() {
  if (has_session()) pool_.detach(session_.handle().id, *this);
  pipeline_.stop();
  session_.leave();
}

void Connection::close() {
  if (phase_ == Phase::closed) return;
  leave_session();
  phase_ = Phase::closed;
  disconnect(unsent() > 0);
  outgoing_.discard();
  count_buffered_bytes();
  pool_.on_closed();
  wake();
}

/// Runs only at the top of a turn, where nothing refers to what it frees.
void Connection::clean_up() {
  if (!pipeline_.release()) return wake();
  // By then its session is gone, so strangers that come and go cannot pile them up.
  if (expected_ == 0) leave_place();
  if (phase_ == Phase::closed && expected_ == 0 && place_) {
    pool_.remove(*std::exchange(place_, std::nullopt));
  }
}

ClientReport Connection::report() const {
  return {.address = client_.address,
          .accepted = accepted_,
          .session = has_session() ? session_.handle().id : datatree::SessionId{},
          .timeout = session_.timeout(),
          .outstanding = pipeline_.outstanding(),
          .has_watches = pipeline_.has_watches(),
          .traffic = traffic_,
          .last_reply = last_reply_};
}

}  // namespace zabd::zookeeper
