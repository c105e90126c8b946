// What requests do: Stats, paths, errors, transactions, limits and deletes in slices.

#include <chrono>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/codec.hpp"
#include "datatree/limits.hpp"
#include "datatree/validation.hpp"
#include "tests/unit/datatree/harness.hpp"

namespace zabd::datatree {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;

struct Tree : testing::Test, Harness {};

std::string deep_path(std::size_t levels) {
  std::string path;
  for (std::size_t level = 0; level < levels; ++level) path += "/a";
  return path;
}

TEST_F(Tree, StatsFollowCreateSetAndDelete) {
  must(Create{"/a", "one"});
  const Stamp born = stamp;
  Stat expected{.czxid = born.zxid,
                .mzxid = born.zxid,
                .pzxid = born.zxid,
                .ctime = born.time,
                .mtime = born.time,
                .data_length = 3};
  EXPECT_EQ(stat("/a"), expected);

  wait(5ms);
  const OpResult set = must(Set{"/a", "one"});
  expected.mzxid = stamp.zxid;
  expected.mtime = born.time + 5ms;
  expected.version = Version{1};
  EXPECT_EQ(set.node.stat, expected);

  must(Create{"/a/b"});
  must(Delete{"/a/b"});
  expected.pzxid = stamp.zxid;
  expected.cversion = Version{2};
  EXPECT_EQ(must(Delete{"/a"}).node.stat, expected);
  EXPECT_EQ(must(Create{"/a"}).node.stat.cversion, Version{0});
}

TEST_F(Tree, TimeNeverRunsBackwardsEvenAfterARestart) {
  const WallTime first = must(Create{"/a"}).node.stat.ctime;
  restart();
  stamp.time -= 1h;
  EXPECT_EQ(must(Create{"/b"}).node.stat.ctime, first);
}

TEST_F(Tree, TheSuffixCountsChildrenEverCreated) {
  const Create next{.path = "/q/job-", .sequential = true, .parents = true};
  EXPECT_EQ(must(next).node.path, "/q/job-0000000000");
  must(Create{"/q/plain"});
  must(Delete{"/q/plain"});
  EXPECT_EQ(must(next).node.path, "/q/job-0000000002");
  EXPECT_EQ(stat("/q").cversion, Version{4});
  EXPECT_EQ(must(Create{.path = "/q/", .sequential = true}).node.path, "/q/0000000003");
  EXPECT_EQ(must(Create{.path = "/", .sequential = true}).node.path, "/0000000001");
}

TEST(Paths, FollowZooKeepersRules) {
  for (const auto path : {"/"sv, "/a b"sv, "/..."sv, "/.a/b."sv, "/GMT+1"sv, "/\u00A0\uD7FF"sv,
                          "/\uF900\uFFEF"sv, "/~"sv}) {
    EXPECT_EQ(verdict(validate_path(path)), "ok") << path;
  }
  for (const auto path :
       {""sv, "a"sv, "/a/"sv, "//"sv, "/a//b"sv, "/."sv, "/a/../b"sv, "/a\0b"sv, "/\x1F"sv,
        "/\x7F"sv, "/\u009F"sv, "/\uE000"sv, "/\uF8FF"sv, "/\uFFF0"sv, "/\U0001F600"sv, "/\xC3"sv,
        "/\xC3/a"sv, "/\xC0\xAF"sv, "/\xED\xA0\x80"sv}) {
    EXPECT_EQ(verdict(validate_path(path)), "bad_path") << path;
  }
}

TEST(Validation, JudgesASequentialPathWithItsSuffix) {
  const auto sequential = [](std::string_view path) {
    return verdict(validate({.ops = {Create{.path = path, .sequential = true}}}));
  };
  EXPECT_EQ(sequential("/q/"), "ok");
  EXPECT_EQ(sequential("/q/."), "ok");
  EXPECT_EQ(sequential("/zabd"), "ok");
  EXPECT_EQ(sequential("/zabd/"), "no_auth at 0");
  EXPECT_EQ(sequential("/q//"), "bad_path at 0");
  EXPECT_EQ(sequential(deep_path(limits::path_bytes / 2 - 5)), "ok");
  EXPECT_EQ(sequential(deep_path(limits::path_bytes / 2 - 4)), "too_large at 0");
}

TEST(Validation, NamesTheOpAtFault) {
  EXPECT_EQ(verdict(validate({.ops = {Get{"/a"}, Get{"/a/"}}})), "bad_path at 1");
  EXPECT_EQ(verdict(validate({.ops = {Get{"/a", Listing::subtree, "b"}}})), "bad_path at 0");
  EXPECT_EQ(verdict(validate({.ops = {Get{"/a"}, Prune{"/a"}}})), "bad_request at 1");
  EXPECT_EQ(verdict(validate({.ops = {Get{"/a", Listing{3}}}})), "bad_request at 0");
}

TEST_F(Tree, ErrorsComeInZooKeepersOrder) {
  must(Create{.path = "/a/b", .parents = true});
  EXPECT_EQ(verdict(apply(Create{"/missing/\x01"})), "no_node at 0");
  EXPECT_EQ(verdict(apply(Create{"/missing/\0"sv})), "bad_path at 0");
  EXPECT_EQ(verdict(apply(Create{"/a/\x01"})), "bad_path at 0");
  EXPECT_EQ(verdict(apply(Create{.path = "/x/../y", .parents = true})), "bad_path at 0");
  EXPECT_EQ(verdict(apply(Create{"/"})), "node_exists at 0");
  EXPECT_EQ(verdict(apply(Set{"/missing/\x01"})), "bad_path at 0");
  EXPECT_EQ(verdict(apply(Check{"/a/"})), "bad_path at 0");
  EXPECT_EQ(verdict(apply(Get{"/a/"})), "no_node at 0");
  EXPECT_EQ(verdict(apply(Delete{"/a", Version{7}})), "bad_version at 0");
  EXPECT_EQ(verdict(apply(Delete{"/a", Version{0}})), "not_empty at 0");
  EXPECT_EQ(verdict(apply(Delete{"/"})), "bad_path at 0");
  EXPECT_EQ(tree->node_count(), system_node_count + 2);
}

TEST_F(Tree, MessagesNameTheCauseInCleanText) {
  must(Create{"/é"});
  EXPECT_EQ(apply(Set{"/é", "", Version{3}}).error->message, "/é is at version 0, not 3");
  EXPECT_EQ(apply(Create{"/x/y"}).error->message, "/x does not exist");
  EXPECT_EQ(apply(Create{"/a\n\xFF"}).error->message,
            "/a%0A%FF is not a valid path: it has the forbidden character U+000A");
}

TEST_F(Tree, TheReservedSubtreeIsReadOnly) {
  EXPECT_EQ(verdict(apply(Create{"/zabd"})), "no_auth at 0");
  EXPECT_EQ(verdict(apply(Put{.path = "/zabd/x", .parents = true})), "no_auth at 0");
  EXPECT_EQ(verdict(apply(Prune{"/zabd"})), "no_auth at 0");
  EXPECT_EQ(verdict(apply(Get{"/zabd"})), "no_node at 0");
  EXPECT_EQ(verdict(apply(Create{"/zabdx"})), "ok");
}

TEST_F(Tree, ARecursiveDeleteOfTheRootKeepsItAndTheReservedSubtree) {
  for (const auto path : {"/a/b"sv, "/zookeeper/quota/a/b"sv, "/zookeeper/z"sv, "/zz/zabd"sv}) {
    must(Create{.path = path, .parents = true});
  }
  must(Register{"web", "1", "", open()});
  must(Delete{.path = "/", .recursive = true});
  EXPECT_THAT(
      paths(must(Get{"/", Listing::subtree}).nodes),
      ElementsAre("/", "/zabd", "/zabd/services", "/zabd/services/web", "/zabd/services/web/1",
                  "/zookeeper", "/zookeeper/config", "/zookeeper/quota"));
}

TEST_F(Tree, TheSystemNodesAreAFreshZooKeepersAndStay) {
  EXPECT_EQ(stat("/"), (Stat{.cversion = Version{-1}, .num_children = 1}));
  EXPECT_EQ(stat("/zookeeper"), (Stat{.cversion = Version{-2}, .num_children = 2}));
  for (const auto path : {"/zookeeper"sv, "/zookeeper/quota"sv, "/zookeeper/config"sv}) {
    EXPECT_EQ(verdict(apply(Delete{path})), "bad_path at 0");
    EXPECT_NE(verdict(apply(Put{.path = path, .lifetime = {.ttl = 1s}})), "ok");
  }
  EXPECT_EQ(verdict(apply(Set{"/zookeeper/config"})), "no_auth at 0");
  must(Announce{"server.1=a"});
  EXPECT_THAT(events(), ElementsAre("changed /zookeeper/config"));
  EXPECT_EQ(must(Get{"/zookeeper/config"}).node.data, "server.1=a");
}

TEST_F(Tree, AFaultOfALaterOpDoesNotHideThatOfAnEarlierOne) {
  for (const Op& later : std::vector<Op>{Create{"no-slash"}, Delete{"/"}, Create{"/zabd/x"},
                                         Create{.path = "/a", .acl = Acl{}},
                                         Create{.path = "/a", .lifetime = {.ttl = 0s}}}) {
    EXPECT_EQ(verdict(apply(Request{{Check{"/missing"}, later}})), "no_node at 0");
    EXPECT_EQ(apply(Request{{Check{"/"}, later}}).error.value().index, 1U);
  }
  EXPECT_EQ(verdict(apply(Request{{Check{"/"}, OpenSession{{}, 5s}}})), "bad_request at 1");
}

TEST_F(Tree, NullDataIsNotEmptyData) {
  must(Create{.path = "/a", .null_data = true});
  apply(Request{{Set{"/a"}, Check{"/missing"}}});
  restart();
  EXPECT_TRUE(tree->find("/a")->null_data);
  must(Set{"/a"});
  EXPECT_FALSE(tree->find("/a")->null_data);
}

TEST_F(Tree, EventsKeepEachStepOfATransaction) {
  const std::string large(100'000, 'x');
  apply(Request{{Put{"/a/b", "1", true}, Set{"/a/b", large}, Delete{"/a", {}, true}}});
  ASSERT_THAT(events(), ElementsAre("created /a", "created /a/b", "changed /a/b", "deleted /a/b",
                                    "deleted /a"));
  const std::vector<Event>& all = tree->effects().events;
  EXPECT_EQ(all[1].node.data, "1");
  EXPECT_TRUE(all[2].node.data == large);
  EXPECT_EQ(all[3].node.data, "");
  EXPECT_EQ(all[3].node.stat, all[2].node.stat);
}

TEST_F(Tree, EachOpOfATransactionSeesTheEarlierOnes) {
  const Outcome& outcome = apply(Request{
      .ops = {Create{"/a", "1"}, Set{"/a", "2", Version{0}}, Get{"/a"}, Delete{"/a", Version{1}}}});
  ASSERT_EQ(verdict(outcome), "ok");
  EXPECT_EQ(outcome.results.at(2).node.data, "2");
  EXPECT_FALSE(exists("/a"));
  EXPECT_EQ(verdict(apply(Request{})), "ok");
}

TEST_F(Tree, AFailedTransactionLeavesNoTrace) {
  must(Create{.path = "/a/b/c", .data = "old", .parents = true});
  const Digest before = tree->digest();
  const std::string large(500, 'x');
  stamp.time += 1s;
  EXPECT_EQ(
      verdict(apply(Request{.ops = {Create{.path = "/a/", .sequential = true}, Set{"/a/b/c", "new"},
                                    Set{"/a/b/c", large}, Delete{.path = "/a", .recursive = true},
                                    Create{"/a"}, Check{"/a/b"}}})),
      "no_node at 5");
  EXPECT_EQ(tree->digest(), before);
  EXPECT_EQ(data("/a/b/c"), "old");
  EXPECT_EQ(must(Create{.path = "/a/", .sequential = true}).node.path, "/a/0000000001");
}

TEST_F(Tree, ListingsArePagedDepthFirst) {
  for (const auto path : {"/t/a/x"sv, "/t/a!"sv, "/t/b"sv, "/u"sv}) {
    must(Create{.path = path, .parents = true});
  }
  const OpResult first = must(Get{.path = "/t", .listing = Listing::subtree, .limit = 3});
  EXPECT_THAT(paths(first.nodes), ElementsAre("/t", "/t/a", "/t/a/x"));
  const OpResult rest = must(Get{"/t", Listing::subtree, first.next.value(), 2});
  EXPECT_THAT(paths(rest.nodes), ElementsAre("/t/a!", "/t/b"));
  EXPECT_FALSE(rest.next);
  EXPECT_THAT(must(Get{"/t", Listing::children, "a "}).children, ElementsAre("a!", "b"));
}

TEST_F(Tree, SizeLimitsAreExactAndNamed) {
  const auto refusal = [&](const Request& request) {
    const Error error = apply(request).error.value();
    EXPECT_EQ(error.code, ErrorCode::too_large);
    return error.message;
  };
  const std::string largest(limits::value_bytes, 'x');
  must(Put{"/a", largest});
  EXPECT_THAT(refusal({.ops = {Put{"/a", largest + 'x'}}}), HasSubstr("1047552"));

  Request request;
  request.ops.assign(9, Put{"/a", largest});
  EXPECT_THAT(refusal(request), HasSubstr("8388608"));
  request.ops.assign(9, Get{"/a"});
  EXPECT_THAT(refusal(request), HasSubstr("8388608"));
  request.ops.assign(limits::transaction_ops + 1, Check{"/a"});
  EXPECT_THAT(refusal(request), HasSubstr("10000"));
  request.ops.pop_back();
  EXPECT_EQ(verdict(apply(request)), "ok");
}

TEST_F(Tree, ATransactionTouchesABoundedNumberOfNodes) {
  fill("/big", limits::transaction_nodes);
  const Digest before = tree->digest();
  const Delete all{.path = "/big", .recursive = true};
  EXPECT_EQ(verdict(apply(all)), "too_large at 0");
  EXPECT_EQ(verdict(apply(Get{"/big", Listing::subtree})), "too_large at 0");
  EXPECT_EQ(tree->digest(), before);
  must(Delete{"/big/0000000007"});
  must(all);
  EXPECT_EQ(tree->node_count(), system_node_count);
}

TEST_F(Tree, TheDeepestPathWorksThroughout) {
  constexpr std::size_t levels = limits::path_bytes / 2;
  const std::string path = deep_path(levels);
  must(Create{.path = path, .data = "deep", .parents = true});
  EXPECT_EQ(verdict(apply(Create{path + 'a'})), "too_large at 0");
  const std::string other = std::string("/b").append(path, 2);
  EXPECT_EQ(verdict(apply(Request{{Delete{"/a", {}, true}, Put{other, "", true}}})),
            "too_large at 1");
  restart();
  const auto scan = tree->scan("/a", Listing::subtree, "");
  must(Delete{.path = "/a", .recursive = true});
  const std::vector<NodeCopy> nodes = read(*scan);
  ASSERT_EQ(nodes.size(), levels);
  EXPECT_EQ(nodes.back().path, path);
  EXPECT_EQ(nodes.back().data, "deep");
}

TEST_F(Tree, APruneGoesInSlicesAndChecksTheVersionOnce) {
  fill("/big/inner", 2 * limits::prune_slice_nodes);
  EXPECT_EQ(verdict(apply(Prune{"/big", Version{1}})), "bad_version at 0");
  const std::uint64_t work = tree->work_done();
  const std::string second = apply(Prune{"/big", Version{0}}).continuation;
  EXPECT_EQ(stat("/big/inner").num_children, limits::prune_slice_nodes);
  EXPECT_GE(tree->work_done() - work, limits::prune_slice_nodes);
  must(Set{"/big", "changed"});
  const std::string third = apply_bytes(second).continuation;
  const Outcome& last = apply_bytes(third);
  EXPECT_EQ(verdict(last), "ok");
  EXPECT_EQ(last.continuation, "");
  EXPECT_EQ(tree->node_count(), system_node_count);
}

TEST_F(Tree, ALaterSliceSparesANodeThatWasMadeAnew) {
  fill("/big", limits::prune_slice_nodes + 1);
  const std::string rest = apply(Prune{"/big"}).continuation;
  must(Delete{.path = "/big", .recursive = true});
  EXPECT_EQ(verdict(apply_bytes(rest)), "ok");
  must(Create{"/big"});
  EXPECT_EQ(verdict(apply_bytes(rest)), "ok");
  EXPECT_TRUE(exists("/big"));
}

TEST_F(Tree, LargeValuesMakeSlicesShorter) {
  fill("/big", 5, std::string(limits::value_bytes, 'x'));
  const std::string rest = apply(Prune{"/"}).continuation;
  EXPECT_TRUE(exists("/big"));
  EXPECT_EQ(apply_bytes(rest).continuation, "");
  EXPECT_EQ(tree->node_count(), system_node_count);
}

TEST_F(Tree, MalformedBytesAreABadRequest) {
  const std::string whole = codec::encode(Request{.ops = {Put{"/a", "value"}}});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(verdict(apply_bytes(whole.substr(0, size))), "bad_request");
  }
  EXPECT_EQ(verdict(apply_bytes(whole + 'x')), "bad_request");
  EXPECT_FALSE(exists("/a"));
}

}  // namespace
}  // namespace zabd::datatree
