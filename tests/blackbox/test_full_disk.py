"""Members on small file systems of their own, which really fill up."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import wait_until
from zk_wire import Client, create, delete

QUOTA_EXCEEDED = -125
DISK_BYTES = 32 << 20
SMALLEST_SUPPORTED_BYTES = 256 << 20
UNSHARE = ["unshare", "--map-root-user", "--mount"]


def on_small_disks(ensemble, size):
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("this system allows no user namespaces")
    for member in ensemble:
        member.data_dir.mkdir()
        mount = f'mount -t tmpfs -o size={size},mode=700 none "$0" && exec "$@"'
        member.command = [*UNSHARE, "sh", "-c", mount, member.data_dir, *member.command]
    ensemble.start()
    return ensemble


@pytest.fixture
def cramped(new_ensemble):
    return on_small_disks(new_ensemble(start=False), DISK_BYTES)


def fill(member, leave):
    """Takes the room with a file of another program's, and returns that."""
    filler = Path(f"/proc/{member.pid}/root{member.data_dir}/.filler")
    disk = os.statvfs(filler.parent)
    filler.write_bytes(bytes(disk.f_bavail * disk.f_frsize - leave))
    return filler


def test_a_nearly_full_ensemble_only_refuses_growth_and_recovers_unaided(cramped):
    member = cramped[1]
    member.http.put("/v1/nodes/old", "value").expect(201)
    fillers = [fill(each, leave=DISK_BYTES // 4) for each in cramped]
    wait_until(lambda: member.http.post("/v1/nodes/n-?sequential").status == 507, "a refusal")

    assert member.http.put("/v1/nodes/old", "a longer value").error == (507, "no_space")
    assert member.http.get("/v1/nodes/old").expect(200).json["data"] == "value"
    with Client(member) as client:
        assert client.call(create("/new")).error == QUOTA_EXCEEDED
        assert client.call(delete("/old")).error == 0

    for filler in fillers:
        filler.unlink()
    wait_until(lambda: member.http.put("/v1/nodes/new").status == 201, "writes resume")


def test_its_own_data_never_fills_the_disk_and_deleting_it_makes_room(new_ensemble):
    http = on_small_disks(new_ensemble(1, start=False), SMALLEST_SUPPORTED_BYTES)[1].http
    value = os.urandom(512 << 10)
    stored = 0

    def store_more():
        nonlocal stored
        reply = http.put(f"/v1/nodes/big/{stored}", value).expect(201, 507)
        stored += reply.status == 201
        assert stored * len(value) < SMALLEST_SUPPORTED_BYTES
        return reply.status == 201

    # A refusal may pass once a compaction ends, until the data itself takes half of the disk.
    wait_until(lambda: not store_more() and stored * len(value) > SMALLEST_SUPPORTED_BYTES // 3,
               "the disk is nearly full", interval=0)
    http.delete("/v1/nodes/big?recursive").expect(200)
    before, stored = stored, 0
    wait_until(lambda: store_more() and stored > before // 2, "the room has come back", interval=0)


def test_a_leader_whose_disk_is_full_stands_aside_and_returns(cramped):
    leader = cramped.leader()
    other = cramped.followers()[0]
    filler = fill(leader, leave=1 << 20)
    wait_until(lambda: other.status()["leader"] not in (None, leader.id), "another leads")
    other.http.put("/v1/nodes/meanwhile", "x").expect(201)
    assert "the disk is full" in leader.log()

    filler.unlink()
    leader.wait_ready()
    assert leader.http.get("/v1/nodes/meanwhile").expect(200).json["data"] == "x"
