#include "datatree/history.hpp"

#include <algorithm>
#include <utility>

namespace zabd::datatree {
namespace {

/// History is forgotten a block at a time, and a watch reads at most one in a call.
constexpr std::size_t blocks_per_history = 256;
constexpr std::size_t bytes_per_event = sizeof(Event) + sizeof(Zxid);

std::string_view copy_into(std::string& text, std::string_view bytes) {
  return std::string_view(text.append(bytes)).substr(text.size() - bytes.size());
}

}  // namespace

void History::append(Zxid zxid, std::span<const Event> events) {
  std::size_t text_bytes = 0;
  for (const Event& event : events) text_bytes += event.node.path.size() + event.node.data.size();
  if (blocks_.empty() || blocks_.back().weight >= limit_ / blocks_per_history ||
      blocks_.back().text.size() + text_bytes > blocks_.back().text.capacity()) {
    open_block(text_bytes);
  }

  Block& block = blocks_.back();
  for (const Event& event : events) {
    NodeView& node = block.events.emplace_back(event).node;
    node.path = copy_into(block.text, node.path);
    node.data = copy_into(block.text, node.data);
    block.zxids.push_back(zxid);
  }
  const std::size_t weight = text_bytes + events.size() * bytes_per_event;
  block.weight += weight;
  weight_ += weight;
}

void History::open_block(std::size_t text_bytes) {
  const std::size_t usual_bytes = limit_ / blocks_per_history;
  // Growing by doubling would leave up to half of each block's memory unused.
  const std::size_t usual_events = blocks_.empty() ? 0 : blocks_.back().events.size();
  Block block;
  for (; !blocks_.empty() && weight_ + text_bytes > limit_; blocks_.pop_front()) {
    start_ = blocks_.front().zxids.back();
    weight_ -= blocks_.front().weight;
    if (blocks_.front().weight <= 2 * usual_bytes) block = std::move(blocks_.front());
  }
  block.text.clear();
  block.zxids.clear();
  block.events.clear();
  block.weight = 0;
  block.events.reserve(std::min(usual_events + usual_events / 16, usual_bytes / bytes_per_event));
  block.text.reserve(std::max(text_bytes, usual_bytes / 2));
  blocks_.push_back(std::move(block));
}

History::Run History::after(Zxid zxid) const {
  const auto block = std::ranges::upper_bound(blocks_, zxid, {},
                                              [](const Block& held) { return held.zxids.back(); });
  if (block == blocks_.end()) return {};
  const auto first = std::ranges::upper_bound(block->zxids, zxid) - block->zxids.begin();
  return {std::span(block->zxids).subspan(first), std::span(block->events).subspan(first)};
}

}  // namespace zabd::datatree
