#include "daemon/member/checkpointer.hpp"

#include <utility>

#include "common/codec.hpp"

namespace zabd::member {
namespace {

/// One being written and one ready keep the disk busy; more would only hold memory.
constexpr std::size_t most_unwritten = 2;

}  // namespace

void Checkpointer::consider(datatree::DataTree& tree, const Ledger& ledger, Zxid applied,
                            Instant now) {
  if (log_bytes_ == 0 || unwritten_ == most_unwritten) return;
  const bool demanded = !demands_.empty() && demands_.back().first > cut_;
  if (!demanded && !is_large(tree) && now - cut_at_ < settings_.checkpoint_age) return;
  held_.push_back({applied, codec::encode(ledger), tree.take_changes()});
  ++unwritten_;
  log_bytes_ = requests_ = 0;
  cut_ = applied;
  cut_at_ = moved_at_ = now;
}

void Checkpointer::on_written(Zxid zxid, Instant now) {
  --unwritten_;
  moved_at_ = now;
  for (; !demands_.empty() && (demands_.front().first <= zxid || is_current());
       demands_.pop_front()) {
    demands_.front().second();
  }
}

void Checkpointer::demand(Zxid applied, std::function<void()> on_covered) {
  if (is_current()) return on_covered();
  demands_.emplace_back(applied, std::move(on_covered));
}

std::vector<snapshot::Checkpoint> Checkpointer::take_writable(Zxid durable) {
  std::vector<snapshot::Checkpoint> writable;
  for (; !held_.empty() && held_.front().zxid <= durable; held_.pop_front()) {
    writable.push_back(std::move(held_.front()));
  }
  return writable;
}

bool Checkpointer::is_backlogged(const datatree::DataTree& tree) const {
  return unwritten_ == most_unwritten && is_large(tree);
}

bool Checkpointer::is_large(const datatree::DataTree& tree) const {
  return log_bytes_ >= settings_.checkpoint_log_bytes ||
         (tight_ && log_bytes_ >= settings_.tight_checkpoint_bytes) ||
         requests_ >= settings_.checkpoint_requests ||
         tree.changed_records() >= settings_.checkpoint_records ||
         tree.changed_bytes() >= settings_.checkpoint_bytes;
}

}  // namespace zabd::member
