#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace zabd::testing {

enum class SocketState : std::uint8_t { open, closed, reset };

/// Either front end's connection, with strings in place of a socket and the test as its client.
template <class Connection>
class Wired final : public Connection {
 public:
  using Connection::Connection;

  /// All that the client has sent, and got.
  std::string sent;
  std::string received;
  /// The client has sent its last byte.
  bool leaving = false;
  SocketState state = SocketState::open;

  /// Whether the server has yet to end its side.
  [[nodiscard]] bool is_open() const { return state == SocketState::open && !server_is_done_; }

  /// Completes one thing that the connection has asked for. False if there was nothing.
  bool pump() { return take_turn() || !take().empty() || deliver(); }

  void send(std::string_view bytes) {
    sent += bytes;
    while (deliver()) {
    }
  }

  void leave() {
    leaving = true;
    send({});
  }

  void take_turns() {
    while (take_turn()) {
    }
  }

  /// Takes the write under way, or only so much of it.
  std::string take(std::size_t most = std::string::npos) {
    std::string bytes(std::exchange(offered_, {}).substr(0, most));
    received += bytes;
    if (!bytes.empty()) this->on_written(bytes.size());
    return bytes;
  }

  /// Takes all that the server has to say, as the writes that carried it.
  std::vector<std::string> receive() {
    std::vector<std::string> writes;
    for (take_turns(); !offered_.empty(); take_turns()) writes.push_back(take());
    return writes;
  }

 private:
  bool take_turn() {
    if (!std::exchange(turn_due_, false)) return false;
    this->on_turn();
    return true;
  }

  bool deliver() {
    if (space_.empty() || (delivered_ == sent.size() && !leaving)) return false;
    const std::size_t size = sent.copy(space_.data(), space_.size(), delivered_);
    space_ = {};
    delivered_ += size;
    this->on_read(size);
    return true;
  }

  void start_read(std::span<char> space) override { space_ = space; }
  void start_write(std::string_view bytes) override { offered_ = bytes; }
  void request_turn() override { turn_due_ = true; }
  void end_output() override { server_is_done_ = true; }
  void disconnect(bool reset) override {
    state = reset ? SocketState::reset : SocketState::closed;
    space_ = {};
    offered_ = {};
  }

  std::span<char> space_;
  std::string_view offered_;
  std::size_t delivered_ = 0;
  bool turn_due_ = false;
  bool server_is_done_ = false;
};

}  // namespace zabd::testing
