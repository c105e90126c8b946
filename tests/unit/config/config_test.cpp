#include "daemon/config/config.hpp"

#include <array>
#include <cstdlib>
#include <fstream>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "daemon/config/admin_token.hpp"
#include "daemon/config/spelling.hpp"
#include "daemon/config/units.hpp"

namespace zabd::config {
namespace {

namespace fs = std::filesystem;
using namespace std::literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view good_secret = "0123456789abcdef";

/// Lines 1 to 4 of an ensemble's file, which ends in the list of members.
std::string ensemble(std::string_view rest = R"(  - {id: 2, address: "b:2888"})") {
  return fmt::format("id: 1\nsecret_file: secret\nmembers:\n  - {{id: 1, address: 'a:2888'}}\n{}\n",
                     rest);
}

class Loading : public testing::Test {
 protected:
  Loading() {
    std::string pattern = fs::temp_directory_path() / "zabd-config-XXXXXX";
    directory = mkdtemp(pattern.data());
    write("secret", good_secret);
  }
  ~Loading() override { fs::remove_all(directory); }

  fs::path write(std::string_view name, std::string_view text) const {
    std::ofstream(directory / name, std::ios::binary) << text;
    return directory / name;
  }

  [[nodiscard]] Config parse(std::string_view text) const { return load(write("zabd.yaml", text)); }

  static std::string error_of(const fs::path& file) {
    try {
      std::ignore = load(file);
      return "accepted";
    } catch (const ConfigError& error) {
      return error.what();
    }
  }

  void expect_refused(std::string_view text, int line, const std::string& cause) const {
    const fs::path file = write("zabd.yaml", text);
    EXPECT_THAT(error_of(file), AllOf(StartsWith(fmt::format("{}:{}: ", file.string(), line)),
                                      HasSubstr(cause), Not(HasSubstr("\n"))))
        << text;
  }

  [[nodiscard]] Config defaults() const { return {.data_dir = directory / "zabd-data"}; }

  fs::path directory;
};

TEST_F(Loading, ReadsEveryKey) {
  const Config config = parse(R"(
id: 7
data_dir: state/seven
protocol: zab
secret_file: secret
listen: {http: "0.0.0.0:80", zookeeper: "[0:0::1]:81", peer: "[::]:82"}
members:
  - {id: 9, address: 10.0.0.9:2888, role: observer}
  - id: 7
    address: Seven.Example.org:2888
    role: voter
allow_anonymous: true
allowed_hosts: [Zabd.example.org, lb]
log_level: debug
peer_timeout: 2s
request_timeout: 1m
retained_log: 0
)");
  EXPECT_EQ(config.id, MemberId{7});
  EXPECT_EQ(config.data_dir, directory / "state/seven");
  EXPECT_EQ(config.secret, good_secret);
  EXPECT_EQ(config.http.text(), "0.0.0.0:80");
  EXPECT_EQ(config.zookeeper.text(), "[::1]:81");
  EXPECT_EQ(config.peer_address().text(), "[::]:82");
  EXPECT_THAT(config.members,
              ElementsAre(MemberConfig{MemberId{7}, {"seven.example.org", 2888}, false},
                          MemberConfig{MemberId{9}, {"10.0.0.9", 2888}, true}));
  EXPECT_TRUE(config.allow_anonymous);
  EXPECT_THAT(config.allowed_hosts, ElementsAre("zabd.example.org", "lb"));
  EXPECT_EQ(config.log_level, "debug");
  EXPECT_EQ(config.peer_timeout, 2s);
  EXPECT_EQ(config.request_timeout, 1min);
  EXPECT_EQ(config.retained_log_bytes, 0U);
}

TEST_F(Loading, AFileThatSetsNothingGivesTheDefaults) {
  for (const auto text : {""sv, "\n"sv, "\xEF\xBB\xBF"sv, "# nothing\n"sv, "---\n"sv, "{}"sv,
                          "listen:\nmembers:\nallowed_hosts:\n"sv, "members: []"sv}) {
    EXPECT_EQ(parse(text), defaults()) << text;
  }
}

TEST_F(Loading, TakesFilesAsPeopleTypeAndSaveThem) {
  const Config clean = parse("id: 2\ndata_dir: /srv/données 日本\nallow_anonymous: true\n");
  EXPECT_EQ(clean.data_dir, "/srv/données 日本");
  for (const char* text : {
           "\xEF\xBB\xBFid: 2\r\ndata_dir: /srv/données 日本\r\nallow_anonymous: true\r\n",
           "# old\u00A0Mac\rid: 2\rdata_dir: /srv/données 日本\rallow_anonymous: true\r",
           "id: 2  \ndata_dir:   /srv/données 日本 \t\n\nallow_anonymous: yes # für alle",
           "---\nid: '2'\ndata_dir: \"/srv/données 日本\"\nallow_anonymous: \"True\"\n...\n",
           R"({"id": " 02", "data_dir": "/srv/données 日本", "allow_anonymous": true})",
       }) {
    EXPECT_EQ(parse(text), clean) << text;
  }
  EXPECT_EQ(parse("\xFF\xFE{\0d\0a\0t\0a\0_\0d\0i\0r\0:\0 \0/\0\r\1}\0"sv).data_dir, "/č");
  EXPECT_EQ(parse("log_level: DEBUG").log_level, "debug");
  EXPECT_THAT(parse("allowed_hosts: lb").allowed_hosts, ElementsAre("lb"));
}

TEST_F(Loading, EverySampleLoads) {
  std::map<std::string, Config> samples;
  for (const auto& entry : fs::directory_iterator(ZABD_SAMPLES)) {
    if (entry.path().extension() != ".yaml") continue;
    const fs::path copy = directory / entry.path().filename();
    fs::copy_file(entry.path(), copy);
    samples[copy.filename()] = load(copy);
  }
  EXPECT_EQ(samples.at("zabd.yaml"), defaults());
  EXPECT_EQ(samples.at("ensemble.yaml").peer_address().text(), "zab1.example.org:2888");
}

TEST_F(Loading, RefusesWhatIsNotOneYamlMapping) {
  expect_refused("id: 1\n---\nid: 2\n", 2, "second YAML document");
  expect_refused("\r\nid:\u00A01\r\n", 2, "no-break space");
  expect_refused("{id: 1},\n", 1, "second YAML document");
  expect_refused("id: 1\n  data_dir: x\n", 2, "check the indentation");
  expect_refused("listen:\n\thttp: localhost:80\n", 2, "tab");
  expect_refused("listen:\n  http: [::1]:80\n", 2, "quote an IPv6 address");
  expect_refused("tickTime=2000\ndataDir=/var/lib/zookeeper\n", 1, R"("key: value")");
  expect_refused("listen: 127.0.0.1:80", 1, "http, zookeeper, peer");
  expect_refused("members:\n  id: 1\n", 1, "members must be a list");
  expect_refused("max_memory: 512MiB\nmax_data: 8GiB\n", 2, "less than max_memory");
  expect_refused("data_dir: [a, b]", 1, "single value");
  expect_refused("data_dir:\n\n\nid: 1", 1, "data_dir has no value");
}

TEST_F(Loading, RefusesAFileThatCannotBeRead) {
  EXPECT_THAT(error_of(directory / "absent"), HasSubstr("absent: cannot read the file: No such"));
  EXPECT_THAT(error_of(directory), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of(write("big", std::string(1 << 20, '#'))), HasSubstr("File too large"));
}

TEST_F(Loading, RefusesUnknownAndRepeatedKeys) {
  expect_refused("id: 1\ndataDir: x", 2, R"(unknown key "dataDir"; did you mean "data_dir"?)");
  expect_refused("listen:\n  htpp: x", 2, R"("listen.htpp"; did you mean "http"?)");
  expect_refused(ensemble("  - {id: 2, adress: 'b:1'}"), 5, R"(did you mean "address"?)");
  expect_refused("colour: red", 1, "expected one of: id, data_dir");
  expect_refused(R"("a\nb": 1)", 1, R"(unknown key "a\nb")");
  expect_refused("id: 1\njoin: a:2888", 2, "secret_file is required to join");
  expect_refused("join: a:2888", 1, "id is missing");
  expect_refused("members: [{id: 1, address: 'a:1'}]\njoin: a:2888", 2, "give only one");
  expect_refused("id: 1\nlog_level: info\nid: 1", 3, "id is already set on line 1");
  expect_refused(ensemble("  - {id: 2, id: 3, address: 'b:1'}"), 5, "already set");
}

TEST_F(Loading, RefusesBadValues) {
  for (const char* id : {"0", "-1", "1.5", "one", "4294967296", "0x1"}) {
    expect_refused(fmt::format("id: {}", id), 1, "whole number");
  }
  expect_refused("protocol: paxos", 1, "raft");
  expect_refused("protocol: paxos", 1, "expected one of");
  expect_refused("log_level: debgu", 1, R"(did you mean "debug"?)");
  expect_refused("allow_anonymous: maybe", 1, "true or false");
  expect_refused("allowed_hosts:\n  - lb\n  - lb:80", 3, "no scheme, port or wildcard");
  expect_refused("data_dir: ~/zabd", 1, "~ is not expanded");
  expect_refused(R"(data_dir: "a\0b")", 1, "control character");
  expect_refused("peer_timeout: 500", 1, "with its unit");
  expect_refused("peer_timeout: -1s", 1, "with its unit");
  expect_refused("peer_timeout: 1ms", 1, "from 50ms to 10m");
  expect_refused("request_timeout: 0", 1, "from 50ms to 10m");
  expect_refused("request_timeout: 24h", 1, "from 50ms to 10m");
  expect_refused("retained_log: 128", 1, "with its unit");
}

TEST_F(Loading, RefusesBadAddresses) {
  const auto refused = [&](std::string_view address, const std::string& cause) {
    expect_refused(fmt::format("listen:\n  peer: '{}'", address), 2, cause);
  };
  for (const char* address : {"a:0", "a:65536", "a:-1", "a:http", "a:", "a:80/"}) {
    refused(address, "from 1 to 65535");
  }
  for (const char* address : {"2180", ":2180", "a", "[::1]"}) refused(address, "host and port");
  for (const char* address : {"0:80", "127.1:80", "10.0.0.256:80", "a b:80", "*:80", "[::g]:80"}) {
    refused(address, "neither a name nor an IP address");
  }
  refused("::1:80", "[HOST]:PORT");
  refused("a:2888:3888", "one port");
  refused("http://a:80", "not a URL");
}

TEST_F(Loading, RefusesAnEnsembleThatCannotWork) {
  expect_refused(ensemble("  - {id: 1, address: 'b:2888'}"), 5, "another member has this id");
  expect_refused(ensemble("  - {id: 2, address: 'A:2888'}"), 5, "member 1 has the same address");
  expect_refused(
      ensemble("  - {id: 2, address: 'localhost:9'}\n  - {id: 3, address: '127.0.0.1:9'}"), 6,
      "member 2 has the same address");
  expect_refused(ensemble("  - {id: 2, address: '0.0.0.0:9'}"), 5, "wildcard");
  expect_refused(ensemble("  - {id: 2, address: '[0::0]:9'}"), 5, "wildcard");
  expect_refused(ensemble("  - {id: 2}"), 5, "no address");
  expect_refused(ensemble("  - {address: 'b:9'}"), 5, "no id");
  expect_refused(ensemble("  - {id: 2, address: 'b:9', role: leader}"), 5, "voter, observer");
  expect_refused("id: 3\nmembers: [{id: 1, address: 'a:9'}]", 1, "no entry of members has this id");
  expect_refused("members: [{id: 1, address: 'a:9', role: observer}]", 1, "no voter");
  expect_refused("members: [{id: 1, address: 'a:9'}, {id: 2, address: 'b:9'}]", 1, "id is missing");
}

TEST_F(Loading, AllowsSixtyFourMembersAndNoMore) {
  std::string others;
  for (int id = 2; id <= 64; ++id) others += fmt::format("  - {{id: {0}, address: 'b:{0}'}}\n", id);
  EXPECT_EQ(parse(ensemble(others)).members.size(), 64U);
  expect_refused(ensemble(others + "  - {id: 65, address: 'b:65'}"), 68, "at most 64 members");
}

TEST_F(Loading, RefusesClashingPorts) {
  expect_refused("listen:\n  http: localhost:2181", 2, "listen.zookeeper (127.0.0.1:2181)");
  expect_refused("listen:\n  peer: 0.0.0.0:2180", 2, "listen.http (127.0.0.1:2180)");
  expect_refused("\nmembers: [{id: 1, address: '127.0.0.1:2180'}]", 2, "use the same port");
  EXPECT_EQ(parse("listen: {http: '127.0.0.2:2181'}").http.port, 2181);
}

TEST_F(Loading, ServesBeyondLoopbackOnlyWhenToldTo) {
  for (const char* key : {"http", "zookeeper"}) {
    const auto listen = [&](const char* host) {
      return fmt::format("listen:\n  {}: '{}:80'\n", key, host);
    };
    for (const char* host :
         {"0.0.0.0", "[::]", "10.0.0.1", "a", "127.example.org", "localhost.a"}) {
      expect_refused(listen(host), 2, "allow_anonymous: true");
      expect_refused(listen(host) + "allow_anonymous: false", 2, "allow_anonymous: true");
      EXPECT_NO_THROW(std::ignore = parse(listen(host) + "allow_anonymous: true"));
    }
    for (const char* host : {"127.0.0.1", "127.8.9.10", "[::1]", "localhost", "LocalHost"}) {
      EXPECT_NO_THROW(std::ignore = parse(listen(host)));
    }
  }
}

TEST_F(Loading, TheSecretIsTheSameHoweverItWasSaved) {
  for (const char* saved : {"first line\nsecond line", "first line\nsecond line\n",
                            "\xEF\xBB\xBF"
                            "first line\r\nsecond line\r\n",
                            "\n \tfirst line\nsecond line  \n\n"}) {
    write("secret", saved);
    EXPECT_EQ(parse(ensemble()).secret, "first line\nsecond line");
  }
}

TEST_F(Loading, AnEnsembleNeedsARealSecret) {
  expect_refused("id: 1\nmembers: [{id: 1, address: 'a:9'}, {id: 2, address: 'b:9'}]", 2,
                 "secret_file is required");
  write("secret", " \r\n");
  expect_refused(ensemble(), 2, "is empty");
  write("secret", "fifteen letters\n");
  expect_refused(ensemble(), 2, "is too short");
  EXPECT_THAT(error_of(directory / "zabd.yaml"), Not(HasSubstr("fifteen")));
  fs::remove(directory / "secret");
  expect_refused(ensemble(), 2, "No such file");
  // A member on its own needs none, but one that it names is for those that will join.
  EXPECT_EQ(parse("members: [{id: 1, address: 'a:9'}]").secret, "");
  expect_refused(ensemble(""), 2, "No such file");
}

TEST_F(Loading, TheAdminTokenIsTheSameHoweverItWasSaved) {
  write("token", "\xEF\xBB\xBF 0123456789abcdef\r\n");
  EXPECT_EQ(admin_token(parse("admin_token_file: token")), "0123456789abcdef");
}

TEST_F(Loading, AnAdminTokenMustBeFitForAHeaderAndHardToGuess) {
  expect_refused("admin_token_file: token", 1, "No such file");
  for (const char* saved : {"", "fifteen-letters", "0123456789abcdef\n0123456789abcdef"}) {
    write("token", saved);
    expect_refused("admin_token_file: token", 1, "one word of at least 16");
  }
}

TEST(Units, Durations) {
  EXPECT_EQ(parse_duration("500ms"), 500ms);
  EXPECT_EQ(parse_duration("10s"), 10s);
  EXPECT_EQ(parse_duration("10 s"), 10s);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(parse_duration("5m"), 5min);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1us"), 1ms);
  EXPECT_EQ(parse_duration("0"), 0ms);
  for (const auto bad : {""sv, "5"sv, "s"sv, "-1s"sv, "1 0s"sv, "1,5s"sv, "inf"sv, "5 apples"sv,
                         "99999999999999999999h"sv, "9999999h"sv, "1s\0"sv}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
  }
}

TEST(Units, Sizes) {
  EXPECT_EQ(parse_size("0"), 0U);
  EXPECT_EQ(parse_size("512B"), 512U);
  EXPECT_EQ(parse_size("128MiB"), 128U << 20U);
  EXPECT_EQ(parse_size("128 mib"), 128U << 20U);
  EXPECT_EQ(parse_size("64K"), 64U << 10U);
  EXPECT_EQ(parse_size("1.5GiB"), 3U << 29U);
  EXPECT_EQ(parse_size("2MB"), 2'000'000U);
  for (const char* bad : {"", "128", "MiB", "-1MiB", "1,5GiB", "nanB", "infB", "9999999999TiB"}) {
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
  }
}

TEST(Spelling, SuggestsOnlyWhatIsClose) {
  constexpr std::array known{"id"sv, "limit"sv, "listen"sv, "secret_file"sv, "version"sv};
  EXPECT_EQ(nearest("ID", known), "id");
  EXPECT_EQ(nearest("limti", known), "limit");
  EXPECT_EQ(nearest("listens", known), "listen");
  EXPECT_EQ(nearest("secret", known), "secret_file");
  EXPECT_EQ(nearest("verison", known), "version");
  for (const char* far : {"", "x", "colour"}) EXPECT_EQ(nearest(far, known), std::nullopt) << far;
}

}  // namespace
}  // namespace zabd::config
