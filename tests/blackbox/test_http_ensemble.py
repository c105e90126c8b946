"""Routing, the Host and Origin checks, and the routes that describe the ensemble."""

import re
import socket

import pytest

from harness import wait_until


def test_an_unknown_route_is_not_found(solo):
    for target in ("/v1", "/v1/nodesx", "/v1/status/x", "/v1/lock/a", "/config/db"):
        assert solo.http.get(target).error == (404, "not_found"), target


@pytest.mark.parametrize("method, target, allowed", [
    ("PATCH", "/v1/nodes/a", "GET, HEAD, PUT, POST, DELETE"),
    ("GET", "/v1/txn", "POST"),
    ("POST", "/v1/services", "GET, HEAD, PUT, DELETE"),
    ("POST", "/v1/status", "GET, HEAD"),
])
def test_a_wrong_method_is_told_the_right_ones(solo, method, target, allowed):
    reply = solo.http.request(method, target)
    assert (reply.error, reply.headers["allow"]) == ((405, "method_not_allowed"), allowed)


def test_the_index_lists_routes_that_answer(solo):
    routes = solo.http.get("/").json["routes"]
    paths = {route["path"].format(path="", name="a", file="") for route in routes
             if route["method"] == "GET"}
    assert {"/v1/nodes/", "/v1/status", "/v1/members", "/healthz", "/readyz"} <= paths
    for path in paths:
        solo.http.request("HEAD", path, headers=solo.admin()).expect(200)


def test_status_describes_the_member(new_ensemble, root):
    trio = new_ensemble()  # In a shared one, other tests' sessions and nodes expire meanwhile.
    leader = trio.leader()
    before = leader.status()["nodes"]
    zxid = leader.http.put(f"/v1/nodes{root}").json["zxid"]
    for member in trio:
        member.http.get(f"/v1/nodes{root}").expect(200)
        status = member.status()
        assert re.fullmatch(r"\d+\.\d+\.\d+", status.pop("version"))
        assert status.pop("last_sync") in (None, "diff", "trunc", "snap")
        assert status.pop("zxid") >= zxid
        assert status == {
            "id": member.id, "role": "leader" if member is leader else "follower",
            "leader": leader.id, "protocol": "zab", "epoch": zxid >> 32, "nodes": before + 1,
            "sessions": 0, "voter": True, "ready": True, "waiting_for": None,
            "ensemble_version": 1}


def test_any_member_lists_all_of_them(trio):
    leader = trio.leader()
    expected = [{"id": peer["id"], "address": peer["address"], "voter": True, "connected": True,
                 "role": "leader" if peer["id"] == leader.id else "follower", "lag": 0}
                for peer in leader.config["members"]]
    for member in trio:
        wait_until(lambda: member.http.get("/v1/members").json == {"members": expected},
                   f"{member} lists {expected}")


def test_a_member_on_its_own_has_no_address(solo):
    assert solo.http.get("/v1/members").json == {"members": [
        {"id": 1, "address": None, "role": "leader", "voter": True, "connected": True, "lag": 0}]}


def test_a_member_without_a_leader_is_healthy_but_not_ready(new_ensemble):
    member = new_ensemble(start=False, request_timeout="200ms")[1]
    member.start()
    status = member.status()
    assert (status["role"], status["leader"], status["ready"]) == ("looking", None, False)
    unready = member.http.get("/readyz")
    assert unready.status == 503 and status["waiting_for"] in unready.json["error"]["message"]
    for reply in (member.http.get("/v1/nodes/"), member.http.put("/v1/nodes/a")):
        assert (reply.error, reply.headers["retry-after"]) == ((503, "no_leader"), "1")
    assert member.http.get("/v1/nodes/?children&consistency=local").json["children"] == [
        "zookeeper"]


@pytest.mark.parametrize("host", [
    "localhost", "LocalHost.:1", "192.0.2.7:80", "[::1]", "[2001:db8::1]:2180",
    socket.gethostname(),
], ids=range(6))
def test_hosts_that_no_other_site_controls_are_served(solo, host):
    solo.http.get("/v1/status", {"Host": host}).expect(200)


@pytest.mark.parametrize("headers", [
    {"Host": "other.example"},
    {"Host": "localhost.other.example"},
    {"Host": "127.0.0.1.other.example:2180"},
    {"Host": "other.example:2180", "Origin": "http://other.example:2180"},
    {"Host": "localhost:2180", "Origin": "http://other.example:2180"},
    {"Host": "localhost:2180", "Origin": "http://localhost:8080"},
    {"Host": "localhost:2180", "Origin": "http://localhost"},
    {"Host": "localhost:2180", "Origin": "null"},
])
def test_another_site_can_neither_read_nor_write(solo, root, headers):
    assert solo.http.get("/v1/nodes/", headers).error == (403, "forbidden_origin")
    assert solo.http.post(f"/v1/nodes{root}", "", headers).error == (403, "forbidden_origin")
    assert solo.http.get(f"/v1/nodes{root}").error == (404, "no_node")


@pytest.mark.parametrize("host, origin", [
    ("localhost:2180", "http://localhost:2180"), ("localhost:80", "http://localhost"),
    ("localhost", "https://localhost"), ("[::1]:2180", "http://[::1]:2180"),
])
def test_a_page_from_the_same_origin_is_served(solo, host, origin):
    solo.http.get("/v1/status", {"Host": host, "Origin": origin}).expect(200)


def test_allowed_hosts_adds_names(new_ensemble):
    http = new_ensemble(1, allowed_hosts=["zabd.example"])[1].http
    http.get("/v1/status", {"Host": "Zabd.Example:443"}).expect(200)
    assert "allowed_hosts" in http.get("/", {"Host": "a.zabd.example"}).json["error"]["message"]
