#include "daemon/http/connection.hpp"

#include <algorithm>
#include <utility>

namespace zabd::http {
namespace {

constexpr std::size_t max_pipelined = 128;
constexpr std::size_t min_read_bytes = 2048;
constexpr std::size_t max_read_bytes = std::size_t{64} << 10U;
/// With this much waiting to be sent, no further reply is produced.
constexpr std::size_t output_high_water = std::size_t{64} << 10U;
/// A request up to this size is never refused.
constexpr std::size_t small_bytes = net::small_buffer_bytes;

}  // namespace

void Connection::wake() {
  if (!advancing_ && !std::exchange(turn_requested_, true)) request_turn();
}

void Connection::on_turn() {
  turn_requested_ = false;
  if (closed_) return;
  set_fresh_bytes(0);
  advance();
}

bool Connection::has_room() const {
  return invited_ ? !pool_.is_backed_up() : pool_.waiting_.empty() && pool_.can_produce();
}

void Connection::on_read(std::size_t size) {
  reading_ = false;
  input_ended_ = size == 0;
  input_was_full_ = unparsed_.size() + size == input_.size();
  unparsed_ = {input_.data(), unparsed_.size() + size};
  if (intake_ == Intake::receiving && headway_.add(size)) stalled_ = {};
  advance();
}

void Connection::on_written(std::size_t size) {
  if (closed_) return;
  const std::string_view rest = outgoing_.on_written(size);
  if (headway_.add(size) || rest.empty()) stalled_ = {};
  if (!rest.empty()) start_write(rest);
  advance();
}

/// Does all that can be done without waiting.
void Connection::advance() {
  if (closed_) return;
  advancing_ = true;
  do {
    interrupt_waits();
    collect_replies();
  } while (!closed_ && start_next_request());
  advancing_ = false;
  if (closed_) return;

  write_more();
  if (intake_ == Intake::stopped && !owes_replies()) {
    if (input_ended_) return close();
    if (!std::exchange(output_ended_, true)) end_output();
  }
  read_more();
  invited_ = false;
  if (fresh_bytes_ > 0) wake();
  count_buffered_bytes();
  pool_.invite_waiting();
  pool_.shed_load();
}

void Connection::interrupt_waits() {
  if (!leaving_ && !input_ended_) return;
  for (const auto& exchange : exchanges_) {
    exchange->interrupt(input_ended_ ? Interruption::client_gone : Interruption::draining);
  }
}

bool Connection::start_next_request() {
  try {
    receive();
  } catch (const Failure& failure) {
    refuse(failure);
    return true;
  }
  if (intake_ != Intake::holding || !may_start()) return false;
  enqueue_incoming();
  pool_.application_.handle(exchanges_.back());
  if (stranger_) stranger_ = !exchanges_.back()->request.admitted;
  return true;
}

void Connection::receive() {
  if (intake_ == Intake::between_requests) {
    // Some clients send a line break after a body.
    unparsed_.remove_prefix(std::min(unparsed_.find_first_not_of("\r\n"), unparsed_.size()));
    if (unparsed_.empty()) {
      if (input_ended_) stop_intake();
      return;
    }
    incoming_ = pool_.take_exchange();
    incoming_->request.client_address = client_.address.host;
    incoming_->request.client_certificate = client_.certificate;
    incoming_screened_ = false;
    parser_.begin(incoming_->request);
    intake_ = Intake::receiving;
    stalled_ = {};
  }
  if (intake_ == Intake::receiving) parse();
}

void Connection::parse() {
  if (!reading_ && !unparsed_.empty()) unparsed_.remove_prefix(parser_.feed(unparsed_));
  if (parser_.done()) {
    intake_ = Intake::holding;
    return;
  }
  if (input_ended_) throw bad_request("malformed HTTP: the request was cut short");
  screen_incoming();
  const Request& request = incoming_->request;
  if (pool_.short_of_memory() &&
      request.head_bytes() + request.body.size() + unparsed_.size() > small_bytes) {
    pool_.pressed_ = true;
    throw Failure(datatree::ErrorCode::overloaded,
                  fmt::format("this member is at its limit of {} bytes buffered for HTTP clients",
                              pool_.limits_.buffered_bytes));
  }
  if (exchanges_.empty() && parser_.take_expectation()) outgoing_.gathered().append(continue_reply);
}

/// Only for a request that is still arriving. A known client's small one is spared the second
/// check.
void Connection::screen_incoming() {
  if (incoming_screened_ || !parser_.has_head()) return;
  if (!stranger_ && incoming_->request.body.size() <= small_bytes) return;
  pool_.application_.screen(incoming_->request);
  incoming_screened_ = true;
  stranger_ = false;
}

bool Connection::is_congested() const {
  return outgoing_.gathered().size() >= output_high_water;
}

bool Connection::may_start() const {
  if (is_congested()) return false;
  if (exchanges_.empty()) return true;
  return exchanges_.size() < max_pipelined && !pool_.short_of_memory() &&
         pool_.application_.may_overlap(exchanges_.back()->request, incoming_->request);
}

void Connection::enqueue_incoming() {
  if (leaving_) incoming_->request.keep_alive = false;
  intake_ = incoming_->request.keep_alive ? Intake::between_requests : Intake::stopped;
  incoming_->connection_ = this;
  exchanges_.push_back(std::move(incoming_));
}

/// There is no telling where the next request would begin, so this is the last.
void Connection::refuse(const Failure& failure) {
  incoming_->request.keep_alive = false;
  incoming_->request.body.clear();
  net::trim(incoming_->request.body);
  enqueue_incoming();
  pool_.application_.refuse(exchanges_.back(), failure);
}

void Connection::stop_intake() {
  intake_ = Intake::stopped;
  incoming_.reset();
}

/// Reads on while requests are being answered, and so notices a client that leaves.
void Connection::read_more() {
  if (reading_ || input_ended_ || (intake_ == Intake::holding && !unparsed_.empty())) return;
  if (intake_ == Intake::stopped) unparsed_ = {};
  const std::size_t kept = unparsed_.size();
  if (unparsed_.data() != input_.data()) std::copy_n(unparsed_.begin(), kept, input_.data());
  const std::size_t space =
      input_was_full_ && !pool_.short_of_memory() ? max_read_bytes : min_read_bytes;
  input_.resize(kept + space);
  if (input_.size() <= small_bytes && input_.capacity() > small_bytes) input_.shrink_to_fit();
  unparsed_ = {input_.data(), kept};
  reading_ = true;
  start_read(std::span(input_).subspan(kept));
}

void Connection::collect_replies() {
  while (!exchanges_.empty() && !is_congested()) {
    Exchange& oldest = *exchanges_.front();
    if (oldest.produce_ && (!oldest.needs_room_ || has_room())) {
      stop_awaiting_room();
      std::exchange(oldest.produce_, nullptr)();
    }
    if (oldest.progress_ == Exchange::Progress::aborted) return close();
    if (oldest.progress_ == Exchange::Progress::pending || !collect(oldest)) return;
    const bool last = !oldest.request.keep_alive;
    retire_oldest();
    if (last) {
      stop_intake();
      while (!exchanges_.empty()) retire_oldest();
    }
  }
}

/// Moves what there is of a reply to the output. True if that was the end of it.
bool Connection::collect(Exchange& exchange) {
  if (const std::size_t bytes = exchange.reply.body.size(); bytes > Exchange::large_bytes) {
    invited_ = false;
    set_fresh_bytes(fresh_bytes_ + bytes);
  }
  return exchange.pour_into(outgoing_.gathered());
}

void Connection::retire_oldest() {
  std::shared_ptr<Exchange> exchange = std::move(exchanges_.front());
  exchanges_.pop_front();
  exchange->detach();
  pool_.recycle(std::move(exchange));
}

void Connection::write_more() {
  if (writing()) return;
  if (const std::string_view bytes = outgoing_.begin_write(); !bytes.empty()) {
    return start_write(bytes);
  }
  if (!exchanges_.empty() && exchanges_.front()->produce_) {
    if (!exchanges_.front()->needs_room_ || has_room()) return wake();
    await_room();
  }
  outgoing_.trim();
}

void Connection::await_room() {
  if (!awaits_room_) awaits_room_ = pool_.waiting_.insert(pool_.waiting_.end(), this);
}

void Connection::stop_awaiting_room() {
  if (awaits_room_) pool_.waiting_.erase(*std::exchange(awaits_room_, std::nullopt));
}

void Connection::set_fresh_bytes(std::size_t bytes) {
  pool_.fresh_bytes_ += bytes - std::exchange(fresh_bytes_, bytes);
}

void Connection::turn_away(const Failure& failure) {
  leaving_ = true;
  incoming_ = std::make_shared<Exchange>();
  refuse(failure);
}

void Connection::sweep() {
  if (!writing() && !exchanges_.empty()) {
    stalled_ = {};
    return;
  }
  const Limits& limits = pool_.limits_;
  std::chrono::seconds timeout = limits.stall_timeout;
  if (intake_ == Intake::between_requests && !writing()) {
    timeout = limits.idle_timeout;
  } else if (leaving_ || pool_.pressed_) {
    timeout = limits.hurried_timeout;
  }
  if (stranger_) timeout = std::min(timeout, limits.stranger_timeout);
  stalled_ += ConnectionPool::sweep_interval;
  if (stalled_ > timeout) close();
}

void Connection::close_if_revoked() {
  const auto revoked = [&](const auto& exchange) {
    return exchange->progress_ != Exchange::Progress::finished &&
           pool_.application_.revoked(exchange->request);
  };
  if (std::ranges::any_of(exchanges_, revoked)) close();
}

void Connection::drain() {
  leaving_ = true;
  if (!exchanges_.empty()) {
    exchanges_.back()->request.keep_alive = false;
    stop_intake();
  } else if (intake_ == Intake::between_requests) {
    if (!writing()) return close();
    stop_intake();
  }
  wake();
}

void Connection::count_buffered_bytes() {
  const std::size_t outgoing = outgoing_.memory();
  pool_.outgoing_bytes_ += outgoing - std::exchange(outgoing_bytes_, outgoing);
  std::size_t bytes = net::memory_of(input_) + outgoing;
  if (incoming_) bytes += incoming_->weight();
  for (const auto& exchange : exchanges_) bytes += exchange->weight();
  pool_.buffered_bytes_ += bytes - std::exchange(buffered_bytes_, bytes);
}

/// From here on the pool may be gone, so nothing touches it.
void Connection::close() {
  if (std::exchange(closed_, true)) return;
  disconnect(owes_replies());
  while (!exchanges_.empty()) retire_oldest();
  // The transport lets go of the connection only in a later round.
  incoming_.reset();
  outgoing_.discard();
  pool_.buffered_bytes_ -= buffered_bytes_;
  pool_.outgoing_bytes_ -= outgoing_bytes_;
  set_fresh_bytes(0);
  stop_awaiting_room();
  pool_.invite_waiting();
  pool_.remove(place_);
}

}  // namespace zabd::http
