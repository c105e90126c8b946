#include "quorum/broadcast.hpp"

#include <algorithm>

#include "common/codec.hpp"

namespace zabd::quorum {

Broadcast::Broadcast(Context& context, Epoch epoch)
    : context_(context),
      epoch_(epoch),
      tenure_(context.next<Tenure>()),
      pacer_(context),
      reads_(context),
      steward_(context, followers_) {
  context_.broadcast = this;
}

void Broadcast::add(Seat follower, Zxid last) {
  remove(follower);
  followers_.try_emplace(follower, context_, follower.member, last);
}

void Broadcast::remove(Seat follower) {
  followers_.erase(follower);
  reads_.remove_follower(follower);
  if (!handover_ || handover_->heir != follower) return;
  if (handover_->named) ending_ = fmt::format("handing over to member {}", number(follower.member));
  handover_.reset();
}

bool Broadcast::has_sent_history(Seat follower) const {
  const Progress& progress = followers_.at(follower);
  return progress.feed.has_sent(progress.history);
}

bool Broadcast::has_quorum() const {
  return context_.voters().has_quorum([&](Seat voter) {
    const auto follower = followers_.find(voter);
    return voter == context_.self || (follower != followers_.end() && follower->second.counted);
  });
}

std::vector<std::pair<Seat, std::string_view>> Broadcast::failures() const {
  std::vector<std::pair<Seat, std::string_view>> failed;
  for (const auto& [seat, follower] : followers_) {
    const auto failure = follower.feed.failure();
    if (!failure) continue;
    context_.outbox.note(Note::Level::warning, "dismissing member {}: {}", number(seat.member),
                         *failure);
    failed.emplace_back(seat, *failure);
  }
  return failed;
}

void Broadcast::open() {
  opened_at_ = context_.log.committed();
  context_.outbox.note(Note::Level::info, "leading epoch {} from zxid {}", number(epoch_),
                       *opened_at_);
}

void Broadcast::receive(Seat from, Message&& message) {
  const auto found = followers_.find(from);
  if (found == followers_.end()) return;
  Progress& follower = found->second;
  if (const auto* ack = std::get_if<Ack>(&message)) {
    follower.feed.on_ack(*ack);
  } else if (const auto* chunk = std::get_if<AckChunk>(&message)) {
    follower.feed.on_ack(*chunk);
  } else if (const auto* probe = std::get_if<AckProbe>(&message)) {
    reads_.on_ack(from, *probe);
  } else if (follower.serving) {
    serve(from, std::move(message));
  }
}

void Broadcast::serve(Seat asker, Message&& request) {
  if (auto* forward = std::get_if<Forward>(&request)) {
    unproposed_.push_back(std::move(forward->batch));
  } else if (auto* read = std::get_if<ReadIndexRequest>(&request)) {
    reads_.request(asker, std::move(*read));
  } else if (auto* change = std::get_if<ChangeRequest>(&request)) {
    const auto* handover = std::get_if<HandOver>(&change->change);
    if (handover == nullptr) return steward_.request(asker, std::move(*change));
    ChangeReply reply = begin_handover(handover->heir);
    reply.id = change->id;
    context_.answer(asker, std::move(reply));
  }
}

void Broadcast::take_feed_data(FeedData&& data) {
  for (auto& [seat, follower] : followers_) {
    if (follower.feed.id() == data.feed) return follower.feed.on_data(std::move(data));
  }
}

void Broadcast::decree(Batch batch) {
  // The heir must stay level. Whatever the decree was for is the next leader's business.
  if (handover_ && handover_->named) return;
  propose(std::move(batch));
  reads_.cover(context_.log.last());
}

void Broadcast::advance() {
  commit();
  propose_waiting();
  if (is_open() && !handover_) {
    if (auto next = steward_.advance()) {
      ++next->changes;
      propose({.configuration = SharedBytes(codec::encode(*next))});
    }
  }
  for (auto& [seat, follower] : followers_) advance_follower(seat, follower);
  if (!is_open()) return;
  reads_.advance();
  advance_handover();
  if (!ending_ && !has_quorum()) ending_ = "a quorum no longer follows";
}

void Broadcast::propose_waiting() {
  std::size_t waiting_bytes = 0;
  for (const Batch& batch : unproposed_) waiting_bytes += batch.requests.size();
  if (pacer_.holds_back(waiting_bytes)) return;
  for (; !unproposed_.empty() && !handover_ && !context_.congested &&
         context_.log.unflushed_bytes() < context_.settings.unflushed_bytes;
       unproposed_.pop_front()) {
    propose(std::move(unproposed_.front()));
    pacer_.on_proposed();
  }
}

void Broadcast::propose(Batch batch) {
  Log& log = context_.log;
  const std::optional<Zxid> zxid = std::max(log.last(), Zxid{epoch_, 0}).plus(batch.zxids());
  if (!zxid || zxid->counter > context_.settings.last_counter) {
    ending_ = "the epoch has run out of zxids";
  }
  if (ending_) return;
  const Duration elapsed = context_.log_age();
  context_.log_clock += elapsed;
  log.append({log.last(), *zxid, context_.wall, elapsed, std::move(batch)});
}

void Broadcast::commit() {
  const Zxid held = context_.voters().quorum_position([&](Seat voter) {
    if (voter == context_.self) return context_.log.durable();
    const auto found = followers_.find(voter);
    return found != followers_.end() && found->second.counted ? found->second.feed.acked() : Zxid{};
  });
  // A quorum may hold an older entry and a later leader still overwrite it.
  if (held.epoch == epoch_) context_.log.commit_through(held);
}

void Broadcast::advance_follower(Seat seat, Progress& follower) {
  // What was written during a long sync is part of it, or its log would be released just as the
  // follower came to need it. One that never gains on the leader must not pin the log for ever.
  if (!follower.streaming_since && follower.feed.has_sent({}))
    follower.streaming_since = context_.now;
  if (!has_sent_history(seat) && context_.now - follower.streaming_since.value_or(context_.now) <
                                     context_.settings.chase_limit) {
    follower.history = std::max(follower.history, context_.log.committed());
  }
  follower.feed.pump();
  follower.feed.send_commit();
  if (!follower.serving && follower.counted && is_open() && has_sent_history(seat)) {
    context_.outbox.send(seat.member, UpToDate{context_.log.committed()});
    reads_.add_follower(seat);
    follower.serving = true;
  }

  const bool in_time = context_.now - follower.lap_began < context_.settings.peer_timeout;
  if (follower.serving && follower.feed.acked() >= follower.lap_end) {
    follower.keeps_up = in_time;
    follower.lap_end = context_.log.last();
    follower.lap_began = context_.now;
  } else if (!in_time) {
    follower.keeps_up = false;
  }
}

ChangeReply Broadcast::begin_handover(std::optional<MemberId> heir) {
  const auto refuse = [](Refusal::Kind kind, std::string reason) {
    return ChangeReply{.refusal = Refusal{kind, std::move(reason)}};
  };
  if (handover_) {
    if (heir.value_or(handover_->heir.member) == handover_->heir.member) {
      return {.leader = handover_->heir.member};
    }
    return refuse(Refusal::Kind::unsafe, "another handover is under way");
  }
  if (heir == context_.self.member) return {.leader = heir};
  if (heir && context_.log.configuration().find(*heir) == nullptr) {
    return refuse(Refusal::Kind::no_member, fmt::format("there is no member {}", number(*heir)));
  }

  const Followers::value_type* best = nullptr;
  for (const auto& candidate : followers_) {
    const auto& [seat, follower] = candidate;
    const bool fit = follower.serving && context_.voters().contains(seat) &&
                     heir.value_or(seat.member) == seat.member;
    if (fit && (best == nullptr || follower.feed.acked() > best->second.feed.acked())) {
      best = &candidate;
    }
  }
  if (best == nullptr) {
    return refuse(
        Refusal::Kind::unsafe,
        heir ? fmt::format("member {} is not a voter that follows the leader", number(*heir))
             : "no other voter follows the leader");
  }
  handover_ = {best->first, context_.now + context_.settings.handover_timeout};
  return {.leader = best->first.member};
}

void Broadcast::advance_handover() {
  const bool removed = !context_.may_lead();
  if (removed && begin_handover(std::nullopt).refusal) ending_ = "this member no longer has a vote";
  if (!handover_) return;

  const MemberId heir = handover_->heir.member;
  if (context_.now >= handover_->give_up_at) {
    const std::string failure = fmt::format("member {} did not take over in time", number(heir));
    context_.outbox.note(Note::Level::warning, "{}", failure);
    if (removed || handover_->named) ending_ = failure;
    handover_.reset();
    context_.outbox.wake_by(context_.now);
  } else if (!handover_->named &&
             followers_.at(handover_->heir).feed.acked() == context_.log.last()) {
    context_.outbox.send(heir, TakeOver{});
    handover_->named = true;
  }
}

std::optional<Zxid> Broadcast::pinned_after() const {
  std::optional<Zxid> oldest;
  for (const auto& [seat, follower] : followers_) {
    if (has_sent_history(seat)) continue;
    oldest = std::min(oldest.value_or(follower.feed.sent()), follower.feed.sent());
  }
  return oldest;
}

}  // namespace zabd::quorum
