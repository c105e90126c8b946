#pragma once

// What the connections of both front ends hold between a client and the member.

#include <cstddef>
#include <string>
#include <string_view>

namespace zabd::net {

/// A buffer up to this size is part of what any connection costs.
inline constexpr std::size_t small_buffer_bytes = 4096;

[[nodiscard]] inline std::size_t memory_of(const std::string& buffer) {
  return buffer.capacity() > small_buffer_bytes ? buffer.capacity() : 0;
}

/// Frees the memory of an empty buffer, if it has more than is tolerated.
inline void trim(std::string& buffer, std::size_t tolerated = small_buffer_bytes) {
  if (buffer.empty() && buffer.capacity() > tolerated) buffer.shrink_to_fit();
}

/// Replies gather in one buffer while the transport has the other, and then share one write.
class Outgoing {
 public:
  [[nodiscard]] std::string& gathered() { return gathered_; }
  [[nodiscard]] const std::string& gathered() const { return gathered_; }
  [[nodiscard]] bool is_writing() const { return !sending_.empty(); }
  /// What has been sent of a write is held until all of it has.
  [[nodiscard]] std::size_t held() const { return gathered_.size() + sending_.size(); }
  [[nodiscard]] std::size_t unsent() const { return held() - sent_; }
  [[nodiscard]] std::size_t memory() const { return memory_of(gathered_) + memory_of(sending_); }

  /// The bytes for the transport. Empty if none have gathered, or it has some already.
  [[nodiscard]] std::string_view begin_write() {
    if (is_writing() || gathered_.empty()) return {};
    sending_.swap(gathered_);
    return sending_;
  }

  /// Returns the bytes that are left of the write.
  [[nodiscard]] std::string_view on_written(std::size_t size) {
    sent_ += size;
    if (sent_ == sending_.size()) end_write();
    return std::string_view(sending_).substr(sent_);
  }

  void trim(std::size_t tolerated = small_buffer_bytes) {
    net::trim(gathered_, tolerated);
    net::trim(sending_, tolerated);
  }

  /// Only once the transport is disconnected.
  void discard() {
    gathered_.clear();
    end_write();
    trim(0);
  }

 private:
  void end_write() {
    sending_.clear();
    sent_ = 0;
  }

  std::string gathered_;
  std::string sending_;
  std::size_t sent_ = 0;
};

/// Tells a slow client from one that only trickles, which must not restart a timeout.
class Headway {
 public:
  /// Whether these bytes complete another step.
  [[nodiscard]] bool add(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ < step_bytes) return false;
    bytes_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t step_bytes = std::size_t{16} << 10U;

  std::size_t bytes_ = 0;
};

}  // namespace zabd::net
