#include <cstdint>
#include <initializer_list>
#include <string>

#include "daemon/zookeeper/protocol.hpp"
#include "tests/fuzz/client_script.hpp"
#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/sample_history.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/jute_record.hpp"

namespace zabd::fuzz {
namespace {

using testing::jute_record;
using zookeeper::OpCode;

std::string handshake(const datatree::SessionHandle& session = {}) {
  return jute_record(0, 0L, 4'000, number(session.id), 16, session.secret.high, session.secret.low,
                     false);
}

/// A handshake and then the requests, each with an xid put before it.
std::string conversation(std::uint8_t tag, const std::string& greeting,
                         std::initializer_list<std::string> requests) {
  std::string pieces = make_piece(tag, greeting);
  std::int32_t xid = 0;
  for (const std::string& request : requests)
    pieces += make_piece(tag, jute_record(++xid, request));
  return pieces;
}

std::string part_head(OpCode op) {
  return jute_record(op, op == OpCode::error, -1);
}

}  // namespace

Inputs zookeeper_seeds() {
  using enum OpCode;
  const auto node = [](std::string_view path, std::int32_t mode) {
    return jute_record(path, "data", testing::open_jute_acl, mode);
  };
  const std::string make_a = jute_record(create, node("/a", 0));
  const std::string login = jute_record(auth, 0, "digest", "ann:secret");
  const std::string one_path = jute_record(1, "/a");
  const std::string writes = conversation(
      client_tag::pipelined, handshake(),
      {make_a, jute_record(create2, node("/a/e", 3)), jute_record(set_data, "/a", -1, 0),
       jute_record(get_children2, "/a", false), jute_record(create_container, node("/c", 4)),
       jute_record(create_ttl, node("/t", 5), 900L), jute_record(remove, "/c", -1),
       jute_record(get_ephemerals, "/a"), jute_record(close_session)});
  const std::string watches =
      conversation(1, handshake(sample_session),
                   {jute_record(exists, "/a", true), jute_record(get_children, "/", true),
                    jute_record(get_data, "/", true), jute_record(add_watch, "/a", 1),
                    jute_record(check_watches, "/a", 3), jute_record(remove_watches, "/", 2)});
  Inputs seeds{
      writes, watches + writes,
      conversation(client_tag::pause, handshake(),
                   {make_a, jute_record(set_watches, 0L, one_path, one_path, one_path),
                    jute_record(set_watches2, 0L, 0, 0, 0, one_path, one_path), jute_record(ping),
                    jute_record(sync, "/"), jute_record(count_descendants, "/")}),
      conversation(0, handshake(),
                   {jute_record(multi, part_head(create), node("/a", 0), part_head(check), "/a", 0,
                                part_head(set_data), "/a", "new", 0, part_head(remove), "/a", 1,
                                part_head(error)),
                    jute_record(multi_read, part_head(get_data), "/", false,
                                part_head(get_children), "/", false, part_head(error))}),
      conversation(client_tag::guarded, handshake(),
                   {make_a, login, make_a,
                    jute_record(set_acl, "/a", 2, 31, "auth", "", 1, "ip", "10.0.0.0/8", -1),
                    jute_record(get_acl, "/a"), jute_record(who_am_i), jute_record(sasl, ""),
                    jute_record(reconfig)})};
  for (const char* word : {"stat", "cons", "mntr", "conf", "envi", "wchs", "ruok"}) {
    seeds.push_back(watches + make_piece(client_tag::unframed, word));
  }
  return seeds;
}

}  // namespace zabd::fuzz
