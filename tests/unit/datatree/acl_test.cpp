// ACLs: what they may hold, whom they name, and where they are enforced.

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "datatree/limits.hpp"
#include "tests/unit/datatree/harness.hpp"

namespace zabd::datatree {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::IsEmpty;

struct Acls : testing::Test, Harness {
  static Acl anyone(Permissions permissions) { return {{permissions, "world", "anyone"}}; }

  std::string as(const Caller& caller, const Op& op) {
    return verdict(apply({.ops = {op}, .caller = caller}));
  }
  void protect(std::string_view path, const Acl& acl) {
    ASSERT_EQ(as(admin, SetAcl{path, acl}), "ok");
  }

  const Caller admin{.admin = true};
  const Caller ann{"10.1.2.3", {"ann:hash"}};
  const Acl only_ann{{Permissions::all, "digest", "ann:hash"}};
};

TEST_F(Acls, ADigestIsZooKeepers) {
  EXPECT_EQ(digest_id("super:test"), "super:D/InIHSb7yEEbrWz8b9l71RjZJU=");
}

TEST_F(Acls, AnIpEntryNamesAPrefixOfItsOwnFamily) {
  const auto names = [](const char* id, std::string_view address) {
    const auto acl = std::make_shared<const Acl>(Acl{{Permissions::read, "ip", id}});
    return permits(acl, {address}, Permissions::read);
  };
  EXPECT_TRUE(names("10.1.2.3", "10.1.2.3"));
  EXPECT_FALSE(names("10.1.2.3", "10.1.2.4"));
  EXPECT_TRUE(names("10.1.0.0/17", "10.1.127.1"));
  EXPECT_FALSE(names("10.1.0.0/17", "10.1.128.1"));
  EXPECT_TRUE(names("fd00::/8", "fd12::1"));
  EXPECT_FALSE(names("::/0", "10.1.2.3"));
  EXPECT_FALSE(names("0.0.0.0/0", ""));
}

TEST_F(Acls, AListIsJudgedBeforeTheParentIsSought) {
  for (const AclEntry& entry : Acl{{{}, "world", "me"},
                                   {{}, "digest", "ann"},
                                   {{}, "digest", "a:b:c"},
                                   {{}, "digest", "ann:"},
                                   {{}, "ip", "10.1.2"},
                                   {{}, "ip", "10.1.2.3/33"},
                                   {{}, "ip", "10.1.2.3/"},
                                   {{}, "auth", ""},
                                   {{}, "super", ""}}) {
    EXPECT_EQ(verdict(apply(Create{.path = "/x/y", .acl = Acl{entry}})), "invalid_acl at 0")
        << entry.id;
  }
  const Acl huge{{{}, "digest", std::string(limits::acl_bytes, 'a').append(":b")}};
  EXPECT_EQ(verdict(apply(SetAcl{"/", huge})), "too_large at 0");
}

TEST_F(Acls, AuthBecomesTheCallersDigestsWhichOnlyAnAdminSees) {
  const AclEntry readers = anyone(Permissions::read).front();
  EXPECT_EQ(as(ann, Create{.path = "/a", .acl = Acl{readers, {Permissions::all, "auth"}, readers}}),
            "ok");
  restart();
  const SharedAcl acl = tree->find("/a")->acl;
  EXPECT_THAT(visible_entries(acl, ann), ElementsAre(readers, only_ann.front()));
  EXPECT_EQ(visible_entries(acl, {}).at(1).id, "ann:x");
}

TEST_F(Acls, EachOpNeedsItsOwnPermission) {
  const std::vector<std::pair<Permissions, Op>> needs{
      {Permissions::read, Get{"/a"}},        {Permissions::read, Check{"/a"}},
      {Permissions::write, Set{"/a"}},       {Permissions::write, Put{"/a"}},
      {Permissions::create, Create{"/a/b"}}, {Permissions::create, Put{"/a/c/d", "", true}},
      {Permissions::remove, Delete{"/a/b"}}, {Permissions::admin, SetAcl{"/a", only_ann}}};
  must(Create{"/a"});
  for (const auto& [needed, op] : needs) {
    protect("/a", anyone(static_cast<Permissions>(number(Permissions::all) - number(needed))));
    EXPECT_EQ(as({}, op), "no_auth at 0") << op.index();
    protect("/a", anyone(needed));
    EXPECT_EQ(as({}, op), "ok") << op.index();
  }
}

TEST_F(Acls, PermissionComesBeforeAllThatItWouldReveal) {
  must(Create{.path = "/a", .acl = only_ann});
  EXPECT_EQ(as(ann, Put{"/a/b/c", "", true}), "ok");
  EXPECT_EQ(*tree->find("/a/b/c")->acl, only_ann);
  for (const Op& op :
       std::vector<Op>{Create{"/a/b"}, Create{"/a/\x01"}, Delete{"/a/missing"},
                       Delete{"/a/b", Version{7}}, Set{"/a", "", Version{7}},
                       Check{"/a", Version{7}}, SetAcl{"/a", only_ann, Version{7}}}) {
    EXPECT_EQ(as({}, op), "no_auth at 0") << op.index();
  }
}

TEST_F(Acls, SetAclChangesOnlyTheAversion) {
  Stat expected = must(Create{"/a"}).node.stat;
  expected.aversion = Version{1};
  EXPECT_EQ(must(SetAcl{"/a", only_ann, Version{0}}).node.stat, expected);
  EXPECT_THAT(events(), IsEmpty());
  EXPECT_EQ(as(ann, SetAcl{"/a", only_ann, Version{0}}), "bad_version at 0");
  must(Delete{"/a"});
  EXPECT_EQ(*tree->effects().events.at(0).node.acl, only_ann);
}

TEST_F(Acls, AnAclIsStoredOnceAndOnlyWhileInUse) {
  checkpoint();
  const std::size_t bare = records.size();
  for (const auto path : {"/a"sv, "/b"sv}) must(Create{.path = path, .acl = only_ann});
  restart();
  EXPECT_EQ(records.size(), bare + 3);
  must(Delete{"/a"});
  protect("/b", anyone(Permissions::all));
  EXPECT_EQ(tree->find("/b")->acl, nullptr);
  checkpoint();
  EXPECT_EQ(records.size(), bare + 1);
}

TEST_F(Acls, ARecursiveDeleteNeedsEveryParent) {
  for (const auto path : {"/t/a/x"sv, "/t/b"sv}) must(Put{path, "", true});
  protect("/t/a", only_ann);
  const Digest before = tree->digest();
  EXPECT_EQ(as({}, Delete{"/t", {}, true}), "no_auth at 0");
  EXPECT_EQ(as({}, Prune{"/t"}), "no_auth at 0");
  EXPECT_EQ(tree->digest(), before);

  fill("/t/z", limits::prune_slice_nodes);
  const std::string rest = apply({.ops = {Prune{"/t"}}, .caller = ann}).continuation;
  EXPECT_EQ(verdict(apply_bytes(rest)), "ok");
  EXPECT_FALSE(exists("/t"));
}

TEST_F(Acls, AListingLeavesOutAllBelowAnUnreadableNode) {
  for (const auto path : {"/t/a/x/1"sv, "/t/a/y"sv, "/t/b"sv}) must(Put{path, "", true});
  protect("/t/a", only_ann);
  EXPECT_THAT(paths(must(Get{"/t", Listing::subtree}).nodes), ElementsAre("/t", "/t/b"));
  EXPECT_EQ(must(Get{"/t", Listing::subtree, "", 1}).next, "/t/b");
  EXPECT_THAT(paths(must(Get{"/t", Listing::subtree, "/t/a/x/1"}).nodes), ElementsAre("/t/b"));
  EXPECT_THAT(paths(read(*tree->scan("/t", Listing::subtree, "/t/a/x/1"))), ElementsAre("/t/b"));
  EXPECT_THAT(read(*tree->scan("/t/a", Listing::children, "")), IsEmpty());
  EXPECT_EQ(read(*tree->scan("/t", Listing::subtree, "", ann)).size(), 6U);

  const auto scan = tree->scan("/t", Listing::subtree, "");
  protect("/t/a", anyone(Permissions::all));
  must(Delete{"/t/a/y"});
  EXPECT_THAT(paths(read(*scan)), ElementsAre("/t", "/t/b"));
}

TEST_F(Acls, LocksAndServicesFollowTheirDirectories) {
  const SessionHandle session = open();
  must(Acquire{.name = "l", .owner = session});
  must(Register{"web", "1", "", session});
  EXPECT_EQ(as(ann, SetAcl{"/zabd/locks/l", only_ann}), "no_auth at 0");
  EXPECT_EQ(as(admin, Set{"/zabd/locks/l"}), "no_auth at 0");
  protect("/zabd/locks/l", only_ann);
  must(Release{"l", session});
  EXPECT_EQ(as({}, Acquire{.name = "l", .owner = session}), "no_auth at 0");
  EXPECT_EQ(as(ann, Acquire{.name = "l", .owner = session}), "ok");

  protect("/zabd/services/web", anyone(Permissions::create));
  EXPECT_EQ(as({}, Register{"web", "1", "new", session}), "ok");
  EXPECT_EQ(as({}, Register{"web", "1", "new", open()}), "no_auth at 0");
  EXPECT_EQ(as({}, Deregister{"web", "1"}), "no_auth at 0");
  protect("/zabd/services", only_ann);
  EXPECT_EQ(as({}, Register{"db", "1", "", session}), "no_auth at 0");
  EXPECT_EQ(as(ann, Register{"db", "1", "", session}), "ok");
  EXPECT_EQ(*tree->find("/zabd/services/db/1")->acl, only_ann);
}

TEST_F(Acls, AKeyBelongsToAnIdentityAndItsReplayIsCheckedAgain) {
  must(Create{"/a", "secret"});
  Request request{.ops = {Get{"/a"}}, .idempotency = Idempotency{"k"}, .caller = ann};
  const Zxid first = apply(request).zxid;
  request.caller.address = "10.9.9.9";
  EXPECT_EQ(apply(request).zxid, first);
  EXPECT_NE(apply({.ops = request.ops, .idempotency = request.idempotency}).zxid, first);
  protect("/a", anyone(Permissions::write));
  EXPECT_EQ(verdict(apply(request)), "no_auth at 0");
}

TEST_F(Acls, TheReplayOfEmptyingASystemNodeAsksTheSameAclAsTheOriginal) {
  must(Create{"/zookeeper/quota/a"});
  protect("/zookeeper", anyone(Permissions::read));
  const Request request{.ops = {Delete{"/zookeeper/quota", {}, true}},
                        .idempotency = Idempotency{"k"}};
  ASSERT_FALSE(apply(request).error);
  EXPECT_FALSE(apply(request).error);
  protect("/zookeeper/quota", anyone(Permissions::read));
  EXPECT_EQ(verdict(apply(request)), "no_auth at 0");
}

}  // namespace
}  // namespace zabd::datatree
