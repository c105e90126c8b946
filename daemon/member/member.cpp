#include "daemon/member/member.hpp"

#include <algorithm>
#include <utility>

#include "common/codec.hpp"
#include "common/overloaded.hpp"
#include "datatree/validation.hpp"
#include "quorum/broadcast.hpp"

namespace zabd::member {
namespace {

constexpr Duration full_warning_interval = std::chrono::minutes(1);

/// A new data directory holds no bytes for its promises and its ledger.
template <class T>
T decode_or_new(std::string_view bytes) {
  return bytes.empty() ? T{} : codec::decode<T>(bytes);
}

}  // namespace

Member::Member(Settings settings, snapshot::Recovered recovered, Instant now,
               std::function<void()> wake)
    : settings_(std::move(settings)),
      wake_(std::move(wake)),
      replication_(
          settings_.quorum,
          {recovered.origin.seat, decode_or_new<quorum::Promises>(recovered.promises),
           recovered.state.zxid, decode_or_new<Ledger>(recovered.state.ledger).configuration,
           std::move(recovered.entries)},
          now),
      context_(replication_.context()),
      watches_(settings_.history_bytes, recovered.state.zxid),
      patience_(settings_.request_timeout, now),
      writes_(settings_, recovered.origin),
      checkpointer_(settings_, now),
      disk_busy_at_(now) {
  adopt(std::move(recovered.state));
}

std::optional<datatree::Error> Member::write(const datatree::Request& request,
                                             WriteHandler handler) {
  if (auto error = datatree::validate_bounds(request)) return error;
  if (writes_.is_full()) {
    return datatree::Error{datatree::ErrorCode::overloaded,
                           fmt::format("this member has reached its limit of {} MiB of writes that "
                                       "wait for a quorum",
                                       settings_.pending_write_bytes >> 20U)};
  }
  if (auto error = room_.refuse(request, *tree_, writes_.growth())) return error;
  encoded_request_.clear();
  codec::encode(encoded_request_, request);
  writes_.add(encoded_request_, {std::move(handler)}, datatree::cost_of(request));
  wake_();
  return std::nullopt;
}

void Member::await_fresh(DoneHandler handler) {
  reads_.add(std::move(handler));
  wake_();
}

void Member::await_checkpoint(DoneHandler handler) {
  await_fresh([this, handler = std::move(handler)](const std::optional<datatree::Error>& error) {
    if (error) return handler(error);
    checkpointer_.demand(applied_, [handler] { handler(std::nullopt); });
    wake_();
  });
}

void Member::keep_alive(const datatree::SessionHandle& session, DoneHandler handler) {
  // The read index covers any expiry that the leader had proposed before it saw the handle, so a
  // session that is still there by then was renewed in time.
  reads_.add(
      [this, session, handler = std::move(handler)](const std::optional<datatree::Error>& error) {
        if (error) return handler(error);
        if (tree_->find_session(session)) return handler(std::nullopt);
        handler(datatree::Error{datatree::ErrorCode::no_session,
                                "the session is unknown or has expired"});
      },
      session);
  wake_();
}

void Member::change(quorum::Change change, DoneHandler handler) {
  changes_.add(std::move(change), std::move(handler));
  wake_();
}

Output Member::turn(Instant now, WallTime wall, std::span<Input> inputs) {
  Output output;
  replication_.begin_turn(now, wall);
  for (Input& input : inputs) take(input, output);

  reads_.admit(now);
  dispatch();
  replication_.advance();
  if (!replication_.is_outdated()) apply_committed();
  keep_house();

  const quorum::Standing standing = replication_.standing();
  patience_.observe(now, standing);
  const Epoch epoch = context_.promises.current_epoch;
  if (standing.waiting_for.empty() && std::exchange(led_epoch_, epoch) != epoch) ++elections_;
  take_answers();
  reads_.release(applied_, patience_);
  writes_.expire(patience_);
  changes_.release(standing, applied_, patience_);
  if (patience_.is_cut_off()) watches_.cut_off();
  if (standing.tenure &&
      (standing.tenure != tenure_ || writes_.can_dispatch() || reads_.can_dispatch())) {
    context_.outbox.wake_by(now);
  }

  output.checkpoints = checkpointer_.take_writable(context_.log.durable());
  seal_when_idle();
  auditor_.note_rest(*tree_, applied_, now);
  std::optional<quorum::Farewell> divergence = auditor_.compare(replication_);
  const quorum::Vitals vitals{ledger_.transactions, auditor_.latest(), space_.is_short(),
                              settings_.max_data};
  survey_room(vitals);
  static_cast<quorum::Actions&>(output) = replication_.end_turn(vitals);
  if (divergence && !std::exchange(diverged_, true)) output.farewell = std::move(divergence);
  return output;
}

void Member::take(Input& input, Output& output) {
  std::visit(Overloaded{
                 [&](LinkUp& link) { replication_.link_up(link.peer, link.dialled); },
                 [&](LinkDown& link) { replication_.link_down(link.peer); },
                 [&](Heard& link) { replication_.heard(link.peer); },
                 [&](Received& mail) { replication_.receive(mail.from, std::move(mail.message)); },
                 [&](DiskReport& report) {
                   replication_.disk_progress(report.jobs, std::move(report.reads));
                   if (report.space) note_space(*report.space);
                   if (!report.installed) return;
                   context_.log_clock = context_.now;
                   tree_->break_scans();
                   output.retired_tree = std::move(tree_);
                   adopt(std::move(*report.installed));
                   context_.log.restart_at(applied_, ledger_.configuration);
                   watches_.restart_at(applied_);
                 },
                 [&](CheckpointWritten& written) {
                   checkpointer_.on_written(written.zxid, context_.now);
                   release_log(written.zxid);
                 },
             },
             input);
}

void Member::adopt(snapshot::LoadedState state) {
  tree_ = std::move(state.tree);
  ledger_ = decode_or_new<Ledger>(state.ledger);
  applied_ = state.zxid;
  writes_.skip_to(ledger_.filter);
}

void Member::take_answers() {
  for (quorum::Message& answer : context_.answers) {
    if (const auto* index = std::get_if<quorum::ReadIndex>(&answer)) {
      reads_.on_index(*index);
    } else {
      changes_.on_reply(std::get<quorum::ChangeReply>(std::move(answer)));
    }
  }
  context_.answers.clear();
}

void Member::dispatch() {
  take_answers();
  tenure_ = replication_.standing().tenure;
  if (!tenure_) return;
  writes_.dispatch(context_, *tenure_);
  reads_.dispatch(context_, *tenure_);
  changes_.dispatch(context_, *tenure_);
}

void Member::apply_committed() {
  quorum::Log& log = context_.log;
  const std::uint64_t work_before = tree_->work_done();
  std::size_t bytes = 0;
  const auto has_time = [&] {
    return tree_->work_done() - work_before + bytes / datatree::bytes_per_work <
           settings_.apply_slice;
  };
  for (; log.next_to_apply() != nullptr && has_time(); log.mark_applied()) {
    const Entry& entry = *log.next_to_apply();
    apply(entry);
    bytes += entry.weight();
    checkpointer_.note_applied(entry);
    auditor_.note_applied(*tree_, applied_, context_.now);
  }
  checkpointer_.consider(*tree_, ledger_, applied_, context_.now);

  const bool unfinished = log.next_to_apply() != nullptr;
  const bool congested = unfinished || checkpointer_.is_backlogged(*tree_);
  const bool relieved = std::exchange(context_.congested, congested) && !congested;
  context_.disk_trouble.reset();
  if (checkpointer_.is_stalled(*tree_, context_.now)) {
    context_.disk_trouble = quorum::DiskTrouble::checkpoints_stalled;
  }
  if (space_.is_exhausted()) context_.disk_trouble = quorum::DiskTrouble::full;
  if (unfinished || relieved) context_.outbox.wake_by(context_.now);
}

void Member::apply(const Entry& entry) {
  if (ledger_.admit(entry)) {
    std::vector<WriteQueue::Waiter> waiters = writes_.claim(entry.batch, context_.now);
    ledger_.apply(entry, *tree_, [&](std::uint32_t i, Zxid zxid, const datatree::Outcome& outcome) {
      applied_ = zxid;
      if (housekeeper_) housekeeper_->note(tree_->effects());
      watches_.publish(applied_, tree_->effects());
      if (!waiters.empty()) answer(waiters[i], outcome);
    });
  }
  applied_ = entry.zxid;
}

void Member::keep_house() {
  const std::vector<std::string> riders = std::exchange(context_.riders, {});
  const quorum::Standing standing = replication_.standing();
  if (standing.role != quorum::Role::leader || !standing.waiting_for.empty()) {
    return housekeeper_.reset();
  }
  // A new one gives every session a fresh TTL, which covers the riders that came before it.
  if (!housekeeper_ || housekeeper_->tenure() != standing.tenure) {
    housekeeper_.emplace(settings_, *this, context_, *standing.tenure);
  }
  for (const std::string& rider : riders) housekeeper_->renew(rider);
  housekeeper_->advance(tree_->clock() + ledger_.untold);
}

void Member::answer(WriteQueue::Waiter& waiter, const datatree::Outcome& outcome) {
  if (outcome.error && waiter.begun) {
    datatree::Outcome partial = outcome;
    partial.error->message += "; part of the work had been done by then";
    return waiter.handler(partial);
  }
  if (outcome.error || outcome.continuation.empty()) return waiter.handler(outcome);
  writes_.add(outcome.continuation, {std::move(waiter.handler), true}, {.open_ended = true});
}

void Member::release_log(Zxid checkpoint) {
  const std::optional<Zxid> pinned =
      context_.broadcast != nullptr ? context_.broadcast->pinned_after() : std::nullopt;
  context_.outbox.issue(quorum::ReleaseLog{std::min(checkpoint, pinned.value_or(checkpoint))});
}

void Member::note_space(snapshot::Space space) {
  checkpointer_.note_space(space);
  if (std::exchange(space_, space).is_short() == space.is_short()) return;
  using enum quorum::Note::Level;
  context_.outbox.note(space.is_short() ? warning : info, "the disk {}: {} MiB are free",
                       space.is_short() ? "is nearly full" : "has room again", space.free >> 20U);
}

void Member::survey_room(const quorum::Vitals& own) {
  // The tree's own clock stands still while every write is refused.
  const Duration clock = tree_->clock() + ledger_.untold + context_.log_age();
  room_ = Room(replication_, own, tree_->footprint(clock));
  if (!room_.is_full() || context_.now < next_full_warning_) return;
  next_full_warning_ = context_.now + full_warning_interval;
  context_.outbox.note(quorum::Note::Level::warning,
                       "the data has reached max_data, at {} MiB: writes that add data are refused",
                       room_.used() >> 20U);
}

void Member::seal_when_idle() {
  quorum::Outbox& outbox = context_.outbox;
  const bool is_sealed = outbox.last_issued() == sealed_;
  if (!context_.disk_at_rest()) {
    disk_busy_at_ = context_.now;
  } else if (context_.now - disk_busy_at_ >=
             (is_sealed ? settings_.reseal_after : settings_.seal_after)) {
    sealed_ = outbox.issue(quorum::SealLog{});
    disk_busy_at_ = context_.now;
  }
}

}  // namespace zabd::member
