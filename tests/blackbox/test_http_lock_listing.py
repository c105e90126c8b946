"""GET /v1/locks, and the waiters of one lock."""

import json
import socket
from contextlib import ExitStack, closing
from http.client import parse_headers
from urllib.parse import quote

from harness import KeepAlive, wait_until
from harness.tls import user_line
from harness.waiting import DEADLINE

CLOSED = json.dumps({"acl": [{"scheme": "digest", "id": user_line("ann", "secret"),
                              "perms": ["all"]}]})


def take(member, name, query=""):
    return member.http.post(f"/v1/locks/{quote(name)}?ttl=1h{query}").expect(200).json


def listed(member, query="", headers={}):
    return member.http.get(f"/v1/locks?{query}", headers).expect(200).json


def test_locks_are_listed_by_pages(new_ensemble):
    member = new_ensemble(1)[1]
    assert listed(member) == {"locks": [], "next": None}
    for name in ["c", "a", "a", "b &"]:
        take(member, name, "&shared")
    first = listed(member, "limit=1")
    assert first["locks"] == [{"name": "a", "holders": 2, "waiting": 0}]
    rest = listed(member, f"from={first['next']}")
    assert [lock["name"] for lock in rest["locks"]] == ["b &", "c"] and rest["next"] is None
    assert member.http.get("/v1/locks?limit=10001").error == (400, "bad_request")

    after = member.http.get("/v1/locks").headers["x-zabd-zxid"]
    with closing(KeepAlive(member.port)) as reader:
        reader.send("GET", f"/v1/locks?from=d&wait=1m&after={after}")
        take(member, "d")
        assert reader.receive().json["locks"] == [{"name": "d", "holders": 1, "waiting": 0}]


def test_a_long_queue_is_counted_in_slices_and_ends_the_page(new_ensemble):
    member = new_ensemble(1)[1]
    for name in "ac":
        take(member, name)
    claims, batch = 10_000, 100
    with socket.create_connection(("127.0.0.1", member.port), DEADLINE) as client:
        with client.makefile("rb") as replies:
            for _ in range(claims // batch):
                client.sendall(b"POST /v1/locks/b?ttl=1h&shared HTTP/1.1\r\n\r\n" * batch)
                for _ in range(batch):
                    assert replies.readline().startswith(b"HTTP/1.1 200")
                    replies.read(int(parse_headers(replies)["Content-Length"]))
    page = member.http.get("/v1/locks").expect(200)
    assert page.headers["transfer-encoding"] == "chunked"
    assert [(lock["name"], lock["holders"]) for lock in page.json["locks"]] == [
        ("a", 1), ("b", claims)]
    assert [lock["name"] for lock in listed(member, f"from={page.json['next']}")["locks"]] == ["c"]


def test_the_list_leaves_out_what_acls_hide(new_ensemble):
    member = new_ensemble(1)[1]
    for name in "aab":
        take(member, name, "&shared")
    for path in ["a/lock-0000000000", "b"]:
        member.http.put(f"/v1/acls/zabd/locks/{path}", CLOSED, member.admin()).expect(200)
    assert listed(member)["locks"] == [{"name": "a", "holders": 1, "waiting": 0}]
    assert [lock["holders"] for lock in listed(member, headers=member.admin())["locks"]] == [2, 1]
    member.http.put("/v1/acls/zabd/locks", CLOSED, member.admin()).expect(200)
    assert member.http.get("/v1/locks").error == (403, "no_auth")


def test_waiters_come_in_order_without_their_sessions(solo, name):
    lock = f"/v1/locks/{name}"
    take(solo, name)
    with ExitStack() as waiters:
        for count, note in enumerate(["first", "x" * 1025, b"\xff"], 1):
            waiter = waiters.enter_context(closing(KeepAlive(solo.port)))
            waiter.send("POST", f"{lock}?ttl=1m&wait=1m", note)
            wait_until(lambda: solo.http.get(lock).json["waiting"] == count, "it queues")
        assert listed(solo, f"from={name}&limit=1")["locks"] == [
            {"name": name, "holders": 1, "waiting": 3}]
        assert "waiters" not in solo.http.get(lock).json
        queue = solo.http.get(f"{lock}?waiters").expect(200).json
    claims = queue["holders"] + queue["waiters"]
    for rising in ("token", "since"):
        values = [claim.pop(rising) for claim in claims]
        assert values == sorted(values)
    assert claims == [{"data": ""}, {"data": "first"}, {}, {"data_base64": "/w=="}]
