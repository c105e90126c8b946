#include "snapshot/seedbed.hpp"

#include <utility>

namespace zabd::snapshot {

Seedbed::Seedbed(const Destination& destination)
    : disk_(destination.directory),
      storage_(disk_, {}, present_owner(destination.member, destination.protocol), recovered_) {}

void Seedbed::add(std::string_view records) {
  if (gathered_.append(records).size() < part_bytes) return;
  await_writing();
  std::swap(gathered_, being_written_);
  gathered_.clear();
  writing_ = std::async(std::launch::async, [this] { storage_.write_records(being_written_); });
}

void Seedbed::finish(Checkpoint rest, std::string_view promises) {
  await_writing();
  rest.changes.records.insert(0, gathered_);
  storage_.write_checkpoint(rest);
  storage_.begin_log_at_checkpoint();
  storage_.store_promises(promises);
}

void Seedbed::await_writing() {
  if (writing_.valid()) writing_.get();
}

}  // namespace zabd::snapshot
