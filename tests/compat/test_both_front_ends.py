"""kazoo and curl see one tree, with one set of watches, ACLs and locks."""

import json
import queue
import subprocess
import threading
from contextlib import contextmanager

import pytest
from kazoo.exceptions import NoAuthError
from kazoo.security import OPEN_ACL_UNSAFE, make_digest_acl, make_digest_acl_credential

from harness import Curl
from harness.tls import basic
from harness.waiting import DEADLINE

ANN = "ann:sé:cret"
AS_ANN = basic(*ANN.split(":", 1))
ONLY_ANN = [make_digest_acl(*ANN.split(":", 1), all=True)]
ONLY_ANN_AS_JSON = [{"scheme": "digest", "id": make_digest_acl_credential(*ANN.split(":", 1)),
                     "perms": ["read", "write", "create", "delete", "admin"]}]


@contextmanager
def curl_watch(member, target, *options):
    """Yields the stream's events, once it has begun. They end when curl's time is up."""
    command = [*Curl.COMMAND, "--no-buffer", *options, f"{member.url}/v1/watch{target}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as curl:
        try:
            assert json.loads(curl.stdout.readline())["events"] == []
            yield (event for line in curl.stdout for event in json.loads(line)["events"])
        finally:
            curl.kill()


def test_kazoo_watches_fire_on_curl_writes(trio, root, kazoo):
    client, curl, events = kazoo(trio[1]), trio[2].curl, queue.Queue()

    def next_event():
        event = events.get(timeout=DEADLINE)
        return event.type, event.path

    assert client.exists(root, watch=events.put) is None
    curl.put(f"/v1/nodes{root}", "one").expect(201)
    assert next_event() == ("CREATED", root)

    assert client.get(root, watch=events.put)[0] == b"one"
    written = curl.put(f"/v1/nodes{root}", "two").expect(200).json
    assert next_event() == ("CHANGED", root)
    data, stat = client.get(root)
    assert (data, stat.mzxid, stat.mtime) == (b"two", written["zxid"], written["stat"]["mtime"])

    assert client.get_children(root, watch=events.put) == []
    curl.put(f"/v1/nodes{root}/a/b").expect(201)
    assert next_event() == ("CHILD", root)

    client.get(f"{root}/a/b", watch=events.put)
    curl.delete(f"/v1/nodes{root}?recursive").expect(200)
    assert next_event() == ("DELETED", f"{root}/a/b")


def test_a_curl_watch_sees_kazoo_writes(trio, root, kazoo):
    client = kazoo(trio[1])
    with curl_watch(trio[2], f"{root}?recursive") as events:
        client.create(root, b"one")
        client.set(root, b"two")
        client.create(f"{root}/mine", b"here", ephemeral=True)
        client.stop()
        seen = [next(events) for _ in range(4)]
    assert [(event["type"], event["path"]) for event in seen] == [
        ("created", root), ("changed", root),
        ("created", f"{root}/mine"), ("deleted", f"{root}/mine")]
    assert [event["data"] for event in seen[:3]] == ["one", "two", "here"]
    assert seen[2]["stat"]["ephemeral"] is True


def routes_to(node):
    """Each way to read or change the node and its child over HTTP."""
    for query in ("", "?raw", "?children", "?recursive", "?consistency=local", "?after=0&wait=1s"):
        yield "GET", f"/v1/nodes{node}{query}", None
    yield "GET", f"/v1/acls{node}", None
    yield "PUT", f"/v1/acls{node}", json.dumps({"acl": ONLY_ANN_AS_JSON})
    yield "PUT", f"/v1/nodes{node}", "new"
    yield "POST", f"/v1/nodes{node}/made", ""
    yield "PUT", f"/v1/nodes{node}/deep/down", ""
    for op in ({"op": "get"}, {"op": "check", "version": 1}, {"op": "set", "data": "x"},
               {"op": "put", "data": "x"}, {"op": "create", "path": f"{node}/txn"},
               {"op": "delete", "path": f"{node}/made"}):
        yield "POST", "/v1/txn", json.dumps({"ops": [{"path": node, **op}]})
    yield "DELETE", f"/v1/nodes{node}/child", None
    yield "DELETE", f"/v1/nodes{node}?recursive", None


def test_an_acl_set_by_kazoo_holds_on_every_http_route(trio, root, kazoo):
    ann, curl, node = kazoo(trio[1], ANN), trio[2].curl, f"{root}/closed"
    ann.create(f"{node}/child", makepath=True)
    ann.set_acls(node, ONLY_ANN)
    # Each is refused to strangers and then works for its owner, so only the ACL stood in the way.
    for method, target, body in routes_to(node):
        for stranger in ({}, basic("ann", "wrong"), basic("bob", "sé:cret")):
            reply = trio[2].http.request(method, target, body, stranger)
            assert reply.error[1] == "no_auth", (method, target, body, stranger)
        curl.request(method, target, body, AS_ANN).expect(200, 201)
    ann.sync(root)
    assert ann.get_children(root) == []


def test_a_closed_node_stays_out_of_subtree_reads_deletes_and_streams(trio, root, kazoo):
    ann, curl, node = kazoo(trio[1], ANN), trio[2].curl, f"{root}/closed"
    ann.create(root)
    with (curl_watch(trio[2], f"{root}?recursive") as for_strangers,
          curl_watch(trio[3], f"{root}?recursive", "--user", ANN) as for_ann):
        ann.create(node, b"hidden", ONLY_ANN)
        ann.create(f"{node}/child", b"hidden", ONLY_ANN)
        ann.create(f"{root}/open", b"shown")
        assert next(for_ann)["data"] == "hidden"
        assert next(for_strangers)["path"] == f"{root}/open"

    assert curl.get(f"/v1/watch{node}").error[1] == "no_auth"
    assert b"hidden" in curl.get(f"/v1/nodes{root}?recursive", AS_ANN).body
    assert b"hidden" not in curl.get(f"/v1/nodes{root}?recursive").expect(200, 403).body
    assert curl.delete(f"/v1/nodes{root}?recursive").error[1] == "no_auth"
    ann.sync(root)
    assert ann.get(f"{node}/child")[0] == b"hidden"


def test_an_acl_set_by_curl_holds_for_kazoo(trio, root, kazoo):
    curl = trio[1].curl
    curl.put(f"/v1/nodes{root}/child").expect(201)
    curl.put(f"/v1/acls{root}", json.dumps({"acl": ONLY_ANN_AS_JSON})).expect(200)
    strangers, ann = [kazoo(trio[2]), kazoo(trio[2], "ann:wrong")], kazoo(trio[3], ANN)
    assert ann.get_acls(root)[0] == ONLY_ANN
    for method, *arguments in [
            ("exists", root), ("get", root), ("get_children", root), ("get_acls", root),
            ("set", root, b"x"), ("create", f"{root}/made"), ("delete", f"{root}/child"),
            ("set_acls", root, OPEN_ACL_UNSAFE)]:
        for stranger in strangers:
            with pytest.raises(NoAuthError):
                getattr(stranger, method)(*arguments)
        getattr(ann, method)(*arguments)
    assert curl.get(f"/v1/nodes{root}?raw").body == b"x"


def test_a_lock_taken_by_curl_is_visible_and_read_only_to_kazoo(trio, root, kazoo):
    curl, lock, queue_node = trio[1].curl, f"/v1/locks{root}", f"/zabd/locks{root}"
    grant = curl.post(f"{lock}?ttl=5m", "host-a:80").expect(200).json
    client, gone = kazoo(trio[2]), threading.Event()
    [name] = client.get_children(queue_node)
    holder = f"{queue_node}/{name}"
    note, stat = client.get(holder, watch=lambda event: event.type == "DELETED" and gone.set())
    assert (note, stat.czxid) == (b"host-a:80", grant["token"])
    assert stat.ephemeralOwner != 0

    for method, *arguments in [
            ("delete", holder), ("set", holder, b"x"), ("set_acls", holder, ONLY_ANN),
            ("create", f"{queue_node}/intruder"), ("create", "/zabd/locks/made-by-kazoo")]:
        with pytest.raises(NoAuthError):
            getattr(client, method)(*arguments)
    transaction = client.transaction()
    transaction.delete(holder)
    assert [type(result) for result in transaction.commit()] == [NoAuthError]
    assert curl.get(lock).json["holders"] == [{"token": grant["token"], "data": "host-a:80"}]

    curl.delete(f"{lock}?session={grant['session']}").expect(200)
    assert gone.wait(DEADLINE)
