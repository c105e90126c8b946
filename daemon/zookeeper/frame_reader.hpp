#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/jute.hpp"
#include "daemon/net/buffers.hpp"
#include "daemon/zookeeper/protocol.hpp"

namespace zabd::zookeeper {

/// Cuts a client's bytes into frames. Its memory follows the bytes that have come, not the length
/// that a frame claims.
class FrameReader {
 public:
  /// The buffer doubles from this size while reads fill it.
  static constexpr std::size_t least_bytes = 1'024;

  /// Where the next read goes. It ends the life of the frames that were taken. With `frugal`, an
  /// empty buffer goes back to its least size.
  [[nodiscard]] std::span<char> make_space(bool frugal);
  void on_read(std::size_t size);

  /// The length that the next frame claims, once that much has arrived.
  [[nodiscard]] std::optional<std::size_t> next_length() const {
    if (unparsed_.size() < length_bytes) return std::nullopt;
    return static_cast<std::uint32_t>(jute::Reader(unparsed_).read_int());
  }
  /// The same four bytes, as letters.
  [[nodiscard]] std::string_view next_word() const { return unparsed_.substr(0, length_bytes); }
  [[nodiscard]] bool has_frame() const {
    return unparsed_.size() >= length_bytes + next_length().value_or(0);
  }
  /// Only if has_frame.
  [[nodiscard]] std::string_view take_frame() {
    const std::string_view frame = unparsed_.substr(length_bytes, next_length().value_or(0));
    unparsed_.remove_prefix(length_bytes + frame.size());
    return frame;
  }
  /// Only between reads.
  void discard() { unparsed_ = {}; }

  [[nodiscard]] std::size_t memory() const { return net::memory_of(buffer_); }

 private:
  std::string buffer_;
  /// The part of `buffer_` that has arrived and is not yet taken.
  std::string_view unparsed_;
  bool was_filled_ = false;
};

}  // namespace zabd::zookeeper
