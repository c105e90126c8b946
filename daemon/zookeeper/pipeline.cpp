#include "daemon/zookeeper/pipeline.hpp"

#include <chrono>
#include <limits>
#include <utility>

#include <boost/describe/enum_to_string.hpp>

#include "daemon/net/buffers.hpp"

namespace zabd::zookeeper {
namespace {

/// What a request and its reply take beyond their paths and values.
constexpr std::size_t request_overhead_bytes = 128;
constexpr std::size_t watches_released_per_turn = 2'048;

std::size_t if_large(std::size_t bytes) {
  return bytes > limits::small_bytes ? bytes : 0;
}

void free_memory(std::string& bytes) {
  std::string().swap(bytes);
}

}  // namespace

Pipeline::Pipeline(Commons& commons, Link& link, const Session& session, Identities& identities)
    : commons_(commons),
      service_(commons.service),
      meters_(commons.meters.zookeeper),
      link_(link),
      session_(session),
      identities_(identities),
      watches_(service_, commons.watches, identities_,
               [this](Zxid zxid, Notice notice, auto path) { notify(zxid, notice, path); }),
      reads_(service_, session.handle(), identities_, watches_) {}

void Pipeline::begin_turn(Instant now) {
  now_ = now;
  budget_ = limits::nodes_per_turn;
  advance();
}

bool Pipeline::has_room() const {
  if (link_.is_full()) return false;
  return queue_.empty() ||
         (queue_.size() < limits::queued_requests &&
          bodies_.size() + discarded_ - queue_.front().offset < limits::queued_bytes &&
          !commons_.queued.is_spent());
}

void Pipeline::take(Header header, std::string_view body, Instant arrived) {
  if (header.op == OpCode::ping) {
    // A client that noted a later zxid would not ask for the notifications that are withheld.
    const Zxid zxid = long_read_ ? long_read_->zxid() : service_.applied();
    Reply(link_.output(), Xid::ping, zxid).finish();
    link_.count_reply(header, zxid, arrived, now_);
  } else if ((header.op == OpCode::get_data || header.op == OpCode::exists) && queue_.empty() &&
             !commons_.unsent.is_spent()) {
    reads_.answer(header, body, link_.output(), budget_);
    count_reply(header, service_.applied(), arrived, meters_.read_latency);
  } else {
    queue_.push_back({header, arrived, discarded_ + bodies_.size(), body.size()});
    bodies_.append(body);
    advance();
  }
}

void Pipeline::advance() {
  do {
    while (!stopped_ && started_ < queue_.size() && start(queue_[started_])) {
      window_ += queue_[started_++].weight;
    }
  } while (answer_head());
}

bool Pipeline::start(Entry& entry) {
  if (window_ + link_.unsent() >= limits::window_bytes) return false;
  if (is_write(entry.header.op)) return start_write(entry);
  const std::optional<std::size_t> bytes = reads_.expected_bytes(entry.header.op, body_of(entry));
  const bool large = bytes ? *bytes > limits::small_bytes : entry.header.op == OpCode::multi_read;
  if (large && !commons_.unsent.admits(link_)) return false;
  entry.promised = if_large(bytes.value_or(0));
  promised_ += entry.promised;
  entry.weight =
      bytes ? *bytes + large_write_bytes_ + request_overhead_bytes : limits::window_bytes;
  return true;
}

bool Pipeline::start_write(Entry& entry) {
  entry.weight = entry.size + identities_.bytes() + request_overhead_bytes;
  const bool modest = writes_in_flight_ == 0 && entry.weight <= limits::small_bytes;
  if (!modest && !commons_.writing.admits(link_)) return false;

  datatree::Request request{.caller = identities_.caller(), .attachment = session_.attachment()};
  entry.form = translate_write(entry.header.op, body_of(entry), session_.handle(), request);
  std::optional<datatree::Error> error = submit(request);
  if (const std::optional<Code> code = error ? code_of(error->code) : std::nullopt) {
    count_refusal(*error);
    refuse({error->index.value_or(0), *code}, entry.form, request);
    error = submit(request);
  }
  if (error) {
    wait_or_hang_up(*error);
    return false;
  }
  ++writes_in_flight_;
  large_write_bytes_ += if_large(entry.size);
  commons_.writing.adjust(0, entry.weight);
  return true;
}

std::optional<datatree::Error> Pipeline::submit(const datatree::Request& request) {
  auto error =
      service_.write(request, link_.expect([this](const auto& outcome) { on_written(outcome); }));
  if (error) link_.expect_one_less();
  return error;
}

/// The protocol has no way to say "later". Each write that ends may have made room.
void Pipeline::wait_or_hang_up(const datatree::Error& error) {
  if (error.code == datatree::ErrorCode::overloaded && commons_.writing.used() > 0) {
    return commons_.writing.await_change(link_);
  }
  count_refusal(error);
  link_.hang_up();
}

void Pipeline::on_written(const datatree::Outcome& outcome) {
  if (outcome.error) count_refusal(*outcome.error);
  if (stopped_) return;
  if (outcome.error && !code_of(outcome.error->code)) return link_.hang_up();
  const Entry& head = queue_.front();
  --writes_in_flight_;
  large_write_bytes_ -= if_large(head.size);
  commons_.writing.adjust(head.weight, 0);

  now_ = std::chrono::steady_clock::now();
  answer_write(Reply(link_.output(), head.header.xid, service_.applied()), head.form, outcome);
  retire_head(service_.applied());
  while (answer_head()) {
  }
}

/// False if the head has to wait.
bool Pipeline::answer_head() {
  if (stopped_ || started_ == 0 || syncing_ || is_write(queue_.front().header.op)) return false;
  const bool at_once = writes_in_flight_ > 0;
  if (long_read_) return continue_long_read(at_once);
  if (!at_once && link_.is_full()) return false;
  if (!at_once && budget_ <= 0) {
    link_.wake();
    return false;
  }
  const Entry& head = queue_.front();
  if (head.header.op == OpCode::sync) {
    begin_sync();
    return false;
  }
  Reads::Result result = reads_.answer(head.header, body_of(head), link_.output(), budget_);
  long_read_ = std::move(result.rest);
  if (!long_read_) retire_head(service_.applied());
  if (result.last) link_.hang_up();
  if (at_once) drop_if_backlogged();
  return true;
}

bool Pipeline::continue_long_read(bool at_once) {
  Budget unlimited = std::numeric_limits<Budget>::max();
  const LongRead::Progress progress = long_read_->step(at_once ? unlimited : budget_);
  if (progress != LongRead::Progress::finished) {
    if (progress == LongRead::Progress::broken) link_.hang_up();
    link_.wake();
    return false;
  }
  const std::unique_ptr<LongRead> read = std::move(long_read_);
  std::string& output = link_.output();
  if (output.empty() && read->frames().size() > output.capacity()) output.swap(read->frames());
  output.append(read->frames()).append(later_notifications_);
  free_memory(later_notifications_);
  retire_head(read->zxid());
  return true;
}

void Pipeline::begin_sync() {
  syncing_ = true;
  service_.await_fresh(link_.expect([this](const auto& error) { on_synced(error); }));
}

void Pipeline::on_synced(const std::optional<datatree::Error>& error) {
  syncing_ = false;
  if (error) count_refusal(*error);
  if (stopped_ || error) return link_.hang_up();
  const Entry& head = queue_.front();
  Reply reply(link_.output(), head.header.xid, service_.applied());
  try {
    reply.body().write_buffer(jute::Reader(body_of(head)).read_buffer());
    reply.finish();
  } catch (const jute::DecodeError&) {
    reply.finish(Code::malformed);
  }
  now_ = std::chrono::steady_clock::now();
  retire_head(service_.applied());
}

void Pipeline::retire_head(Zxid zxid) {
  const Entry& head = queue_.front();
  count_reply(head.header, zxid, head.arrived,
              is_write(head.header.op) ? meters_.write_latency : meters_.read_latency);
  window_ -= head.weight;
  promised_ -= head.promised;
  --started_;
  // Moving the rest only when it is the smaller part keeps the cost per byte constant.
  const std::size_t used = head.offset + head.size - discarded_;
  if (used >= bodies_.size() - used) {
    bodies_.erase(0, used);
    discarded_ += used;
  }
  net::trim(bodies_, limits::unsent_bytes);
  queue_.pop_front();
}

void Pipeline::count_reply(Header header, Zxid zxid, Instant arrived, Histogram& latency) {
  link_.count_reply(header, zxid, arrived, now_);
  latency.observe(now_ - arrived);
}

void Pipeline::count_refusal(const datatree::Error& error) {
  meters_.count_error(boost::describe::enum_to_string(error.code, ""));
}

void Pipeline::notify(Zxid zxid, Notice notice, std::string_view path) {
  if (stopped_) return;
  write_notification(long_read_ ? later_notifications_ : link_.output(), zxid, notice, path);
  link_.count_notification();
  drop_if_backlogged();
  link_.wake();
}

void Pipeline::drop_if_backlogged() {
  const std::size_t backlog = link_.unsent() + later_notifications_.size();
  if (backlog > limits::backlog_bytes) link_.hang_up();
  // One transaction can fill the buffers of every client before any has a turn.
  if (backlog > limits::small_bytes) link_.on_output_grown();
}

bool Pipeline::release() {
  for (; started_ > 0; --started_) {
    const Entry& entry = queue_[started_ - 1];
    if (is_write(entry.header.op)) commons_.writing.adjust(entry.weight, 0);
  }
  queue_.clear();
  promised_ = 0;
  long_read_.reset();
  free_memory(bodies_);
  free_memory(later_notifications_);
  watches_.remove_some(watches_released_per_turn);
  return watches_.empty();
}

std::size_t Pipeline::withheld_bytes() const {
  return promised_ + (long_read_ ? long_read_->frames().size() + later_notifications_.size() : 0);
}

std::size_t Pipeline::memory_bytes() const {
  return net::memory_of(bodies_) + queue_.size() * sizeof(Entry) + later_notifications_.size() +
         (long_read_ ? long_read_->memory_bytes() : 0);
}

void Pipeline::trim() {
  net::trim(bodies_);
}

bool Pipeline::is_closing_session() const {
  return started_ > 0 && queue_[started_ - 1].header.op == OpCode::close_session;
}

std::string_view Pipeline::body_of(const Entry& entry) const {
  return std::string_view(bodies_).substr(entry.offset - discarded_, entry.size);
}

}  // namespace zabd::zookeeper
