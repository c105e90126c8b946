"""Credentials and ACLs, on every route."""

import base64
import hashlib
import json
import stat

import pytest

from harness.tls import basic
from http_helpers import (LONG, Stream, admin, message, outlasts, transact, wakes,
                          zxid_header)

ANN, BOB = basic("ann", "pass:word"), basic("bob", "other")
ANN_ID = "ann:" + base64.b64encode(hashlib.sha1(b"ann:pass:word").digest()).decode()
ALL = ["read", "write", "create", "delete", "admin"]
ONLY_ANN = [{"scheme": "digest", "id": ANN_ID, "perms": ALL}]
ANYONE = [{"scheme": "world", "id": "anyone", "perms": ALL}]
DENIED = (403, "no_auth")
INSTANCE = '{"address": "192.0.2.1", "port": 80}'


def set_acl(http, path, acl, headers=ANN, query=""):
    return http.put(f"/v1/acls{path}{query}", json.dumps({"acl": acl}), headers)


def close(http, path, headers=ANN):
    set_acl(http, path, ONLY_ANN, headers).expect(200)


def paths(reply):
    return [node["path"] for node in reply.json["nodes"]]


def test_an_acl_is_read_set_and_inherited(solo, http, root, node):
    http.put(node)
    shown = http.get(f"/v1/acls{root}")
    assert shown.json["acl"] == ANYONE
    assert http.put(f"/v1/acls{root}", shown.body).expect(200).json["stat"]["aversion"] == 1
    assert set_acl(http, root, ONLY_ANN, query="?version=0").error == (409, "bad_version")
    set_acl(http, root, [{"scheme": "auth", "perms": ["all"]}], query="?version=1").expect(200)
    solo.curl(f"{node}/a/b", "-u", "ann:pass:word", "-d", "x").expect(201)
    assert http.get(f"/v1/acls{root}/a/b", ANN).json["acl"] == ONLY_ANN
    assert http.get(f"/v1/acls{root}/none").error == (404, "no_node")


def test_an_acl_shows_to_readers_without_hashes_and_to_its_admins_whole(http, root, node):
    http.put(node)
    acl = [{"scheme": "digest", "id": ANN_ID, "perms": ["admin"]}]
    set_acl(http, root, acl).expect(200)
    assert http.get(f"/v1/acls{root}", ANN).json["acl"] == acl
    assert http.get(node, ANN).error == DENIED
    set_acl(http, root, [*acl, {**ANYONE[0], "perms": ["read"]}]).expect(200)
    assert http.get(f"/v1/acls{root}").json["acl"][0]["id"] == "ann:x"


@pytest.mark.parametrize("network, status", [("127.0.0.0/8", 200), ("192.0.2.1", 403)])
def test_the_client_address_counts(http, root, node, network, status):
    http.put(node)
    set_acl(http, root, [{"scheme": "ip", "id": network, "perms": ALL}]).expect(200)
    assert (http.get(node).status, http.put(node).status) == (status, status)


@pytest.mark.parametrize("acl, named", [
    ([], ""), ("world", "'acl'"), (["world"], "an object"),
    ([{**ANYONE[0], "scheme": "galaxy"}], ""), ([{**ANYONE[0], "perms": "read"}], "'perms'"),
    ([{**ANYONE[0], "perms": ["raed"]}], "did you mean 'read'?"),
    ([{"scheme": "world", "id": "anyone"}], "'perms' is missing"),
    ([{**ONLY_ANN[0], "id": "ann:x"}], "the x that hides a hash"),
    ([{**ONLY_ANN[0], "id": "ann:secret"}], "cannot be a password"),
])
def test_a_bad_acl_changes_nothing(http, root, node, acl, named):
    http.put(node)
    reply = set_acl(http, root, acl)
    assert reply.error == (400, "bad_request") and named in message(reply)
    assert http.get(node).json["stat"]["aversion"] == 0


@pytest.mark.parametrize("authorization", [
    "Bearer hunter2", "Bearer " + "0" * 64, "Bearer", "Basic hunter2!", "Basic aHVudGVyMg==",
    "Digest hunter2", "hunter2", "",
])
def test_bad_credentials_are_refused_and_not_echoed(http, node, authorization):
    reply = http.put(node, "", {"Authorization": authorization})
    assert reply.error == (401, "unauthenticated") and b"hunter2" not in reply.body
    assert "Basic" in reply.headers["www-authenticate"]
    assert http.get(node).error == (404, "no_node")


def test_each_member_keeps_a_private_token_of_its_own(solo, new_ensemble):
    ensemble = new_ensemble(1)
    member = ensemble[1]
    token = admin(member)
    assert stat.S_IMODE((member.data_dir / "admin.token").stat().st_mode) == 0o600
    assert solo.http.get("/v1/status", token).error == (401, "unauthenticated")
    member.terminate()
    ensemble.start()
    member.http.get("/v1/status", token).expect(200)
    assert token["Authorization"].split()[1] not in member.log()


def test_admin_token_file_replaces_that_token(new_ensemble, tmp_path):
    (tmp_path / "token").write_text("0123456789abcdef\r\n")
    member = new_ensemble(1, admin_token_file=str(tmp_path / "token"))[1]
    member.http.get("/v1/status", {"Authorization": "bearer  0123456789abcdef"}).expect(200)
    assert not (member.data_dir / "admin.token").exists()


def test_a_closed_node_is_closed_on_every_route(solo, http, root, node):
    http.put(node, "secret")
    http.put(f"{node}/child")
    close(http, root)
    reads = [node, f"{node}?raw", f"{node}?children", f"{node}?recursive", f"/v1/acls{root}",
             f"{node}?consistency=local", f"{node}?after=0&wait={LONG}"]
    for stranger in ({}, BOB, basic("ann", "wrong")):
        for target in (*reads, f"{node}?wait={LONG}", f"/v1/watch{root}?recursive"):
            assert http.get(target, stranger).error == DENIED, target
        for method, target in (("PUT", node), ("POST", f"{node}/new"), ("DELETE", f"{node}/child"),
                               ("DELETE", f"{node}?recursive")):
            assert http.request(method, target, None, stranger).error == DENIED, target
        assert set_acl(http, root, ANYONE, stranger).error == DENIED
    for op in ("get", "check", "set"):
        assert transact(http, {"op": op, "path": root}).error == DENIED, op
    for insider in (ANN, admin(solo)):
        for target in reads:
            http.get(target, insider).expect(200)


def test_a_subtree_leaves_out_closed_nodes_and_all_below_them(http, root, node):
    for name in ("a", "b/open/x", "b/open/y", "b-1"):
        http.put(f"{node}/{name}")
    close(http, f"{root}/b")
    listing, visible = f"{node}?recursive", [root, f"{root}/a", f"{root}/b-1"]
    assert paths(http.get(listing)) == visible
    assert len(paths(http.get(listing, ANN))) == 7
    assert http.get(f"{listing}&limit=2").json["next"] == f"{root}/b-1"
    for start in ("b", "b/open", "b/open/y", "b/missing/z"):
        assert paths(http.get(f"{listing}&from={root}/{start}")) == [f"{root}/b-1"], start
    (result,) = transact(http, {"op": "get", "path": root, "recursive": True}).json["results"]
    assert [node["path"] for node in result["nodes"]] == visible


def test_a_waiting_read_is_checked_again_and_tells_nothing_of_closed_nodes(solo, http, root, node):
    http.put(f"{node}/closed/open")
    close(http, f"{root}/closed")
    zxid = zxid_header(http.get(node))
    outlasts(solo, f"{node}?recursive&after={zxid}",
             lambda: [http.put(f"{node}/{name}", "x", ANN) for name in ("closed", "closed/open/a")])

    def close_and_change():
        close(http, root)
        http.put(node, "secret", ANN).expect(200)

    assert wakes(solo, f"{node}?after={zxid}", close_and_change).error == DENIED


def test_a_stream_withholds_closed_nodes_then_and_later(solo, http, root, node):
    watch = f"/v1/watch{root}?recursive&after={http.put(node).json['zxid']}"
    http.put(f"{node}/closed/open", "secret")
    close(http, f"{root}/closed")
    with Stream(solo, watch) as live, Stream(solo, watch, ANN) as insider:
        http.put(f"{node}/closed/open", "secret").expect(200)
        http.delete(f"{node}/closed?recursive", ANN).expect(200)
        http.put(f"{node}/closed")
        assert live.changes() == [("created", f"{root}/closed")]
        assert [len(insider.changes()) for _ in range(4)] == [2, 1, 2, 1]
    with Stream(solo, watch) as replay:
        assert replay.changes() == [("created", f"{root}/closed")]


def test_a_stream_ends_when_its_top_is_closed(solo, http, root, node):
    http.put(node)
    with Stream(solo, f"/v1/watch{root}") as stream:
        close(http, root)
        http.put(node, "secret", ANN).expect(200)
        assert stream.news()["error"]["code"] == "no_auth" and stream.ended()


def test_a_large_recursive_delete_may_be_refused_part_of_the_way(http, root, node):
    # The last name goes first.
    names = ["closed/child", *(f"open-{number}" for number in range(1500))]
    transact(http, *({"op": "put", "path": f"{root}/{name}"} for name in names)).expect(200)
    close(http, f"{root}/closed")
    assert transact(http, {"op": "delete", "path": root, "recursive": True}).error == DENIED
    assert http.get(node).json["stat"]["num_children"] == 1501
    reply = http.delete(f"{node}?recursive")
    assert reply.error == DENIED and "part of the work" in message(reply)
    assert http.get(node).json["stat"]["num_children"] == 501
    http.get(f"{node}/closed/child").expect(200)


def test_a_lock_that_was_closed_stays_so_without_a_holder(solo, http, root):
    lock = f"/v1/locks{root}"
    session = http.post(f"{lock}?ttl=10m").expect(200).json["session"]
    close(http, f"/zabd/locks{root}", admin(solo))
    http.delete(f"{lock}?session={session}").expect(200)
    assert http.post(f"{lock}?ttl=10s").error == DENIED
    http.post(f"{lock}?ttl=10s", "", ANN).expect(200)


def test_a_closed_lock_is_closed(solo, http, root):
    lock, directory = f"/v1/locks{root}", f"/zabd/locks{root}"
    http.post(f"{lock}?ttl=10m", "secret").expect(200)
    assert set_acl(http, directory, ONLY_ANN).error == DENIED
    close(http, paths(http.get(f"/v1/nodes{directory}?recursive"))[1], admin(solo))
    assert http.get(lock).json == {"name": root[1:], "holders": [], "waiting": 0}
    close(http, directory, admin(solo))
    for target in (lock, f"{lock}?wait={LONG}"):
        assert http.get(target).error == DENIED
    assert http.post(f"{lock}?ttl=10s&shared").error == DENIED
    assert http.get(lock, ANN).json["holders"][0]["data"] == "secret"


def test_a_closed_service_or_instance_is_closed(solo, http, root):
    service, directory, name = f"/v1/services{root}", f"/zabd/services{root}", root[1:]
    for id in ("closed", "open"):
        http.put(f"{service}/{id}?ttl=10m", INSTANCE).expect(201)
    close(http, f"{directory}/closed", admin(solo))
    assert [instance["id"] for instance in http.get(service).json["instances"]] == ["open"]
    assert {"name": name, "instances": 1} in http.get("/v1/services").json["services"]
    assert len(http.get(f"{service}?format=prometheus").json) == 1

    close(http, directory, admin(solo))
    for target in (service, f"{service}?format=prometheus", f"{service}?wait={LONG}"):
        assert http.get(target).error == DENIED
    for target in ("/v1/services", "/v1/services?format=prometheus"):
        assert name.encode() not in http.get(target).body
        assert name.encode() in http.get(target, ANN).body
    for id in ("open", "new"):
        assert http.put(f"{service}/{id}?ttl=10m", INSTANCE).error == DENIED
    assert http.delete(f"{service}/open").error == DENIED


def test_a_directory_that_does_not_exist_goes_by_its_nearest_ancestor(new_ensemble):
    http = new_ensemble(1)[1].http
    close(http, "/")
    for target in ("/v1/locks/a", "/v1/services/a", "/v1/services"):
        assert http.get(target).error == DENIED
        http.get(target, ANN).expect(200)
