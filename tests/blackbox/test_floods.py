"""Clients that flood, stall or never read. Each crowd asks for more memory than the leader has."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

import zk_wire
from capped import LARGEST_VALUE, MEBIBYTE, sample, start_capped
from harness import wait_until
from harness.waiting import DEADLINE
from http_helpers import Stream, pending

CROWD = 600


class Crowd(ExitStack):
    """Connections that read nothing, and do not mind being dropped."""

    def __init__(self, member):
        super().__init__()
        self.member = member

    def http(self, count, sent):
        clients = [self.enter_context(socket.socket()) for _ in range(count)]
        for client in clients:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(DEADLINE)
            client.connect(("127.0.0.1", self.member.port))
        for client in clients:
            with suppress(ConnectionError):
                client.sendall(sent)

    def zookeeper(self, count):
        return [self.enter_context(zk_wire.Client(self.member)) for _ in range(count)]

    def hammer(self, client, sent):
        """But this one sends again and again, and takes its replies, as fast as it can."""
        def repeat(step):
            with suppress(OSError):
                for _ in range(100_000):
                    if step() == b"":
                        return

        threads = self.enter_context(ThreadPoolExecutor(2))
        self.callback(client.shutdown, socket.SHUT_RDWR)
        threads.submit(repeat, lambda: client.sendall(sent))
        threads.submit(repeat, lambda: client.recv(MEBIBYTE))


def send_to_all(clients, sent):
    for client in clients:
        with suppress(ConnectionError):
            client.socket.sendall(sent)


def await_refusals(member, interface):
    name = f'refusals_total{{interface="{interface}",reason="overloaded"}}'
    wait_until(lambda: sample(member, name), "some are refused or dropped")


def unfinished_bodies(crowd):
    head = b"POST /v1/txn HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n"
    crowd.http(70, head + bytes(8 * MEBIBYTE))
    await_refusals(crowd.member, "http")


def unread_values(crowd):
    crowd.http(CROWD, b"GET /v1/nodes/dir/big HTTP/1.1\r\n\r\n" * 16)


def unread_listings(crowd):
    crowd.http(CROWD, b"GET /v1/nodes/dir?recursive HTTP/1.1\r\n\r\n" * 16)


def unread_transactions(crowd):
    body = json.dumps({"ops": [{"op": "get", "path": "/dir/big"}] * 8}).encode()
    crowd.http(64, b"POST /v1/txn HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def unread_streams_and_waits(crowd):
    crowd.http(CROWD // 2, b"GET /v1/watch/dir/big HTTP/1.1\r\n\r\n")
    crowd.http(CROWD // 2, b"GET /v1/nodes/dir/big?wait=10m HTTP/1.1\r\n\r\n")
    wait_until(lambda: sample(crowd.member, "watchers") == CROWD, "all are watching")
    crowd.member.http.put("/v1/nodes/dir/big", LARGEST_VALUE).expect(200)


def unfinished_frames(crowd):
    send_to_all(crowd.zookeeper(CROWD), zk_wire.int32(MEBIBYTE - 1) + LARGEST_VALUE)
    await_refusals(crowd.member, "zookeeper")


def unread_replies_behind_writes(crowd):
    clients = crowd.zookeeper(CROWD)
    requests = [zk_wire.set_data("/dir"), zk_wire.get("/dir/big")] * 4
    send_to_all(clients, b"".join(map(clients[0].encode, requests)))


def unread_notifications(crowd):
    """One transaction owes each of them four mebibytes."""
    path = "/dir/" + "x" * 8_000
    crowd.member.http.put(f"/v1/nodes{path}").expect(201)
    for client in crowd.zookeeper(150):
        client.do(zk_wire.add_watch("/dir", recursive=True))
    body = json.dumps({"ops": [{"op": "set", "path": path}] * 520})
    crowd.member.http.post("/v1/txn", body).expect(200)
    await_refusals(crowd.member, "zookeeper")


def endless_pipelines(crowd):
    before = crowd.member.status()["zxid"]
    for request in zk_wire.set_data("/dir", bytes(100)), zk_wire.get("/dir"):
        for client in crowd.zookeeper(2):
            crowd.hammer(client.socket, client.encode(request) * 5_000)
    for request in b"PUT /v1/nodes/dir", b"GET /v1/nodes/dir?children":
        for _ in range(2):
            client = crowd.enter_context(socket.create_connection(("127.0.0.1", crowd.member.port)))
            crowd.hammer(client, (request + b" HTTP/1.1\r\n\r\n") * 5_000)
    wait_until(lambda: crowd.member.status()["zxid"] > before + 10_000, "the flood is under way")


@pytest.mark.parametrize("flood", [
    endless_pipelines, unfinished_bodies, unread_values, unread_listings, unread_transactions,
    unread_streams_and_waits, unfinished_frames, unread_replies_behind_writes,
    unread_notifications])
def test_a_crowd_costs_bounded_memory_starves_no_bystander_and_causes_no_election(
        new_ensemble, flood):
    # The timeouts allow for a machine that other tests keep busy.
    ensemble = start_capped(new_ensemble(start=False, peer_timeout="3s", request_timeout="1m"))
    leader = ensemble.leader()
    epoch = leader.status()["epoch"]
    leader.http.put("/v1/nodes/dir/big", LARGEST_VALUE).expect(201)
    with Crowd(leader) as crowd:
        flood(crowd)
        # The system takes the first few replies; only the later ones pile up in the member.
        for turn in range(20):
            leader.http.put("/v1/nodes/small", "by HTTP").expect(200 if turn else 201)
        with zk_wire.Client(leader) as bystander:
            assert bystander.call(zk_wire.get("/small")).buffer() == b"by HTTP"
            bystander.do(zk_wire.create("/small/child"))
        assert leader.http.get("/v1/nodes/small?children").json["children"] == ["child"]

    wait_until(lambda: leader.http.put("/v1/nodes/dir/big", LARGEST_VALUE).status == 200,
               "large writes are taken again")
    assert leader.http.get("/v1/nodes/dir/big?raw").body == LARGEST_VALUE
    assert [member.status()["epoch"] for member in ensemble] == [epoch] * 3


def test_large_replies_that_had_to_wait_for_room_come_whole(new_ensemble):
    member = start_capped(new_ensemble(1, start=False))[1]
    values = {"/dir/a": "small", "/dir/big": "x" * 100_000, "/dir/c": "small"}
    member.http.put("/v1/nodes/huge", LARGEST_VALUE).expect(201)
    with Stream(member, "/v1/watch/dir?recursive") as stream, ExitStack() as stack:
        with Crowd(member) as crowd:
            crowd.http(100, b"GET /v1/nodes/huge HTTP/1.1\r\n\r\n")
            for path, value in values.items():
                member.http.put(f"/v1/nodes{path}", value).expect(201)
            listing, value = (stack.enter_context(pending(member, "GET", f"/v1/nodes/{target}"))
                              for target in ("dir?recursive", "dir/big?raw"))
            member.http.get("/v1/nodes/dir/a").expect(200)
        assert value.receive().body.decode() == values["/dir/big"]
        listed = {node["path"]: node["data"] for node in listing.receive().json["nodes"]}
        assert listed == {"/dir": "", **values}
        assert [stream.changes()[-1] for _ in values] == [("created", path) for path in values]


def test_a_crowd_with_large_zookeeper_requests_and_replies_waits_and_is_served(new_ensemble):
    member = start_capped(new_ensemble(1, start=False, request_timeout="1m"))[1]
    member.http.put("/v1/nodes/big").expect(201)
    with Crowd(member) as crowd, ThreadPoolExecutor(150) as threads:
        clients = crowd.zookeeper(150)
        all_have_begun = threading.Barrier(len(clients))

        def write_and_read(client):
            frame = client.encode(zk_wire.set_data("/big", LARGEST_VALUE))
            client.socket.sendall(frame[:100])
            all_have_begun.wait(DEADLINE)
            client.socket.sendall(frame[100:])
            assert client.frame().error == 0
            assert client.call(zk_wire.get("/big")).buffer() == LARGEST_VALUE

        list(threads.map(write_and_read, clients))
