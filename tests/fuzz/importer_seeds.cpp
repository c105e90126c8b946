#include <algorithm>
#include <cstdint>
#include <string>

#include "daemon/zookeeper/protocol.hpp"
#include "snapshot/import/source_tree.hpp"
#include "tests/fuzz/importer_pieces.hpp"
#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/jute_record.hpp"

namespace zabd::fuzz {
namespace {

using testing::jute_record;
constexpr std::int64_t first_epoch = std::int64_t{1} << 32U;
constexpr std::int64_t source_session = 77;

std::string file_piece(std::string_view name, std::string_view start = {}) {
  const auto index = std::ranges::find(import_files, name) - import_files.begin();
  return make_piece(number(ImportStep::file),
                    std::string(1, static_cast<char>(index)).append(start));
}

std::string stored_node(std::string_view path, std::int64_t acl, std::int64_t owner = 0) {
  const std::int64_t zxid = first_epoch + 1;
  return jute_record(path, "data", acl, zxid, zxid, 5L, 6L, 1, 2, 3, owner, zxid);
}

std::string snapshot_pieces(std::string_view name) {
  constexpr std::uint8_t section = number(ImportStep::section);
  const std::string acls =
      jute_record(1, 1L, 3, 31, "digest", "ann:hash", 1, "ip", "10.0.0.0/8", 1, "sasl", "bob");
  const std::string nodes =
      stored_node("", -1) + stored_node("/a", 1) + stored_node("/a/e", -1, source_session) +
      stored_node("/c", -1, importer::Owner::container().field()) +
      stored_node("/t", -1, importer::Owner::expiring(900).field()) +
      stored_node("/zookeeper", -1) + stored_node("/zookeeper/quota", -1) +
      stored_node("/zookeeper/quota/zookeeper_limits", -1) + stored_node("/zabd", -1);
  return file_piece(name, jute_record(std::string("ZKSN"), 2, 0L)) +
         make_piece(section, jute_record(1, source_session, 4'000, acls, nodes, "/")) +
         make_piece(section, jute_record(first_epoch + 2, 2, 99L)) +
         make_piece(section, jute_record(first_epoch + 2));
}

std::string log_pieces(std::string_view name, std::int64_t zxid) {
  using enum zookeeper::OpCode;
  const std::string set = jute_record("/b", "new", 1);
  std::string pieces = file_piece(name, jute_record(std::string("ZKLG"), 2, 0L));
  for (const std::string& transaction :
       {jute_record(connect, 4'000),
        jute_record(create, "/b", "data", testing::open_jute_acl, false, 3),
        jute_record(create2, "/b/e", -1, testing::open_jute_acl, true, 1),
        jute_record(create_container, "/b/c", "", testing::open_jute_acl, 2),
        jute_record(create_ttl, "/b/t", "", testing::open_jute_acl, 3, 900L),
        jute_record(multi, 1, set_data, std::string_view(set)),
        jute_record(set_acl, "/b", 1, 1, "x509", "CN=bob", 1), jute_record(error, -101),
        jute_record(remove, "/b/c"), jute_record(close_session, 1, "/b/e", 2, 99L)}) {
    pieces += make_piece(number(ImportStep::record),
                         jute_record(source_session, 1, zxid++, 7L, transaction));
  }
  return pieces;
}

}  // namespace

Inputs importer_seeds() {
  return {log_pieces("version-2/log.1", 1) + file_piece("version-2/log.1", std::string(16, '\0')),
          snapshot_pieces("version-2/snapshot.100000002") +
              log_pieces("version-2/log.100000003", first_epoch + 3) +
              file_piece("version-2/currentEpoch", "1\n"),
          snapshot_pieces("version-2/snapshot.100000002.snappy") +
              make_piece(number(ImportStep::snappy)),
          file_piece("zoo.cfg",
                     "# comment\r\ntickTime : 2000\nclientPort=21\\\n 81\n"
                     "clientPortAddress \\u003a\\:1\nssl.keyStore.location=k\n") +
              file_piece("java.env", "JVMFLAGS=\"-Dzookeeper.skipACL=yes\"\n"),
          file_piece("zoo.cfg",
                     "clientPort=2181\nquorumListenOnAllIPs=true\nserver.0=a:2888:3888\n"
                     "server.1=b:2888:3888|c:2888:3888;2182\n"
                     "server.2=[fd00::1]:2888:3888:observer;0.0.0.0:2183\n") +
              file_piece("myid", "0\n"),
          file_piece("zoo.cfg", "dynamicConfigFile=zoo.cfg.dynamic\n") +
              file_piece("zoo.cfg.dynamic",
                         "server.1=localhost:1:2;3\nserver.2=localhost:4:5;6\nversion=1\n")};
}

}  // namespace zabd::fuzz
