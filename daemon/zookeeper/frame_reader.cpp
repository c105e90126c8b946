#include "daemon/zookeeper/frame_reader.hpp"

#include <algorithm>

#include "daemon/zookeeper/limits.hpp"

namespace zabd::zookeeper {
namespace {

/// The buffer grows beyond this only for a larger frame.
constexpr std::size_t most_input_bytes = 64 * limits::kibibyte;

}  // namespace

std::span<char> FrameReader::make_space(bool frugal) {
  const std::size_t kept = unparsed_.size();
  std::size_t wanted = was_filled_ ? 2 * buffer_.size() : buffer_.size();
  if (kept == 0 && frugal) wanted = 0;
  const std::size_t most = std::max(most_input_bytes, length_bytes + next_length().value_or(0));
  if (unparsed_.data() != buffer_.data()) std::copy_n(unparsed_.begin(), kept, buffer_.data());
  buffer_.resize(std::clamp(wanted, least_bytes, most));
  if (buffer_.capacity() > 2 * buffer_.size()) buffer_.shrink_to_fit();
  unparsed_ = {buffer_.data(), kept};
  return std::span(buffer_).subspan(kept);
}

void FrameReader::on_read(std::size_t size) {
  unparsed_ = {buffer_.data(), unparsed_.size() + size};
  was_filled_ = unparsed_.size() == buffer_.size();
}

}  // namespace zabd::zookeeper
