#include "tests/bench/zookeeper_connection.hpp"

#include <stdexcept>

#include <fmt/core.h>

namespace zabd::bench {

Frame::Frame(Opcode opcode) {
  jute::Writer out(bytes_);
  out.write_long(0);  // The length and the xid.
  out.write_int(static_cast<std::int32_t>(opcode));
  update_length();
}

std::size_t Frame::add(Opcode opcode, std::string_view path, std::string_view value, bool watch,
                       CreateMode mode) {
  constexpr std::int32_t any_version = -1;
  constexpr std::int32_t all_permissions = 31;
  const std::size_t path_position = bytes_.size() + length_bytes;
  jute::Writer out(bytes_);
  out.write_string(path);
  if (opcode == Opcode::create || opcode == Opcode::set_data) out.write_string(value);
  if (opcode == Opcode::remove || opcode == Opcode::set_data) out.write_int(any_version);
  if (opcode == Opcode::get_data || opcode == Opcode::get_children) out.write_bool(watch);
  if (opcode == Opcode::create) {
    out.write_count(1);
    out.write_int(all_permissions);
    out.write_string("world");
    out.write_string("anyone");
    out.write_int(static_cast<std::int32_t>(mode));
  }
  update_length();
  return path_position;
}

void Frame::add_part(Opcode opcode) {
  jute::Writer out(bytes_);
  out.write_int(static_cast<std::int32_t>(opcode));
  out.write_bool(opcode == Opcode::end_of_multi);
  out.write_int(-1);
  update_length();
}

void Frame::update_length() {
  jute::Writer(bytes_).rewrite_count(0, bytes_.size() - length_bytes);
}

Frame frame_for(Opcode opcode, std::string_view path, bool watch) {
  Frame frame(opcode);
  frame.add(opcode, path, {}, watch);
  return frame;
}

jute::Reader Reply::expect_success(std::string_view request) const {
  if (error == 0) return body;
  throw std::runtime_error(fmt::format("wrong reply to {}: error {}", request, error));
}

void ZooKeeperConnection::open(Handler on_open) {
  constexpr std::int32_t timeout_ms = 40'000;
  std::string frame;
  jute::Writer out(frame);
  out.write_long(0);  // The length and the protocol's version.
  out.write_long(0);  // Last zxid seen.
  out.write_int(timeout_ms);
  out.write_long(0);  // A new session.
  out.write_string(std::string(16, '\0'));
  out.write_bool(false);  // Not read-only.
  out.rewrite_count(0, frame.size() - length_bytes);
  on_open_ = std::move(on_open);
  connect(number_);
  send(frame);
}

void ZooKeeperConnection::close(Handler on_closed) {
  ask(Frame(Opcode::close_session), [this, on_closed = std::move(on_closed)](const Reply& reply) {
    reply.expect_success("closeSession");
    disconnect();
    on_closed();
  });
}

void ZooKeeperConnection::ask(const Frame& frame, ReplyHandler on_reply) {
  on_reply_ = std::move(on_reply);
  send(frame.bytes());
}

void ZooKeeperConnection::await_notice(std::string path, Handler on_notice) {
  watched_ = std::move(path);
  on_notice_ = std::move(on_notice);
}

std::size_t ZooKeeperConnection::take(std::string_view bytes) {
  constexpr std::int32_t notice_xid = -1;
  const auto now = Clock::now();
  bool pipelined = false;
  jute::Reader input(bytes);
  while (input.rest().size() >= length_bytes) {
    const auto length = static_cast<std::size_t>(jute::Reader(input).read_int());
    if (input.rest().size() - length_bytes < length) break;
    jute::Reader frame(input.read_string());
    if (on_open_) {
      take_session(frame);
      continue;
    }
    const std::int32_t xid = frame.read_int();
    frame.read_long();  // The zxid.
    const Reply reply{xid, frame.read_int(), frame};
    if (xid == notice_xid) {
      take_notice(frame);
    } else if (on_reply_) {
      std::exchange(on_reply_, nullptr)(reply);
    } else {
      take_pipelined(reply, now);
      pipelined = true;
    }
  }
  if (pipelined) after_batch(now);
  return bytes.size() - input.rest().size();
}

void ZooKeeperConnection::take_session(jute::Reader frame) {
  frame.read_int();  // The protocol's version.
  if (frame.read_int() <= 0) throw std::runtime_error("the server refused a session");
  std::exchange(on_open_, nullptr)();
}

void ZooKeeperConnection::take_notice(jute::Reader body) {
  body.read_long();  // Its type, and the session's state.
  const std::string_view path = body.read_string();
  if (!on_notice_ || path != watched_) {
    throw std::runtime_error(fmt::format("a notification for {}, which is not watched", path));
  }
  std::exchange(on_notice_, nullptr)();
}

void ZooKeeperConnection::take_pipelined(const Reply&, Clock::time_point) {
  throw std::runtime_error("a reply to no request");
}

void ZooKeeperConnection::on_broken(std::string_view reason) {
  throw std::runtime_error(fmt::format("a session's connection broke: {}", reason));
}

}  // namespace zabd::bench
