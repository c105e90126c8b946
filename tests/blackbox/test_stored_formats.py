"""Files that earlier releases wrote must open, and those of later ones be refused."""

import json
import re
import struct
import tarfile

import pytest

from backups import FIXTURES, nodes_of, pieces_of, refusal, restore, run, sealed, xxh3
from harness import wait_until
from harness.tls import basic

BACKUP = FIXTURES / "format-1.backup"
RECORDED = json.loads((FIXTURES / "format-1.json").read_text())
NODES = {node["path"]: node for node in RECORDED["nodes"]}


@pytest.fixture
def member(new_ensemble):
    return new_ensemble(1, start=False)[1]


def unpack(member):
    with tarfile.open(FIXTURES / "format-1-data.tar.gz") as archive:
        archive.extractall(member.data_dir.parent)
    (member.data_dir.parent / "data").rename(member.data_dir)


def check_what_listings_do_not_show(http):
    assert http.get("/v1/nodes/vault").error == (403, "no_auth")
    assert http.get("/v1/nodes/vault?raw", basic("ann", "secret")).body == b"hunter2"
    for number, (key, value) in enumerate([("in-the-checkpoint", "first"),
                                           ("in-the-log", "second"), ("new", "third")]):
        reply = http.post("/v1/nodes/jobs/job-?sequential", value, {"Idempotency-Key": key})
        assert reply.json["path"] == f"/jobs/job-{number:010}"
    http.delete("/v1/nodes/box/item").expect(200)
    wait_until(lambda: http.get("/v1/nodes/box").status == 404, "the container goes")


def test_a_data_directory_of_format_1_opens(member):
    unpack(member)
    member.start()
    member.wait_ready()
    checkpoint, log_end = re.search(r"as of zxid 1:(\d+); the log ends at 1:(\d+)",
                                    member.log()).groups()
    assert 0 < int(checkpoint) < int(log_end)
    assert nodes_of(member) == NODES
    member.http.put(f"/v1/nodes/fenced?fence=deploy:{RECORDED['token']}").expect(201)
    assert member.http.get("/v1/services/web").json["instances"][0]["port"] == 8080
    check_what_listings_do_not_show(member.http)
    member.http.delete(f"/v1/sessions/{RECORDED['session']}").expect(200)
    member.http.get("/v1/nodes/workers/w1").expect(404)


def test_a_backup_of_format_1_restores(member):
    facts = run(member, "backup", "verify", BACKUP)
    assert (facts["format"], facts["nodes"], facts["sessions"], facts["ephemeral_nodes"]) == (
        1, len(NODES), 1, 3)
    restore(BACKUP, [member])
    member.start()
    nodes = nodes_of(member)
    lasting = [path for path in NODES if not path.startswith(("/zabd", "/workers")) and path != "/"]
    assert [nodes[path] for path in lasting] == [NODES[path] for path in lasting]
    assert not any(node["stat"]["ephemeral"] for node in nodes.values())
    check_what_listings_do_not_show(member.http)


def test_a_newer_data_directory_is_refused_and_left_alone(member):
    unpack(member)
    content = b"\x02whatever format 2 holds"
    checksum = xxh3(content)
    varint = bytes(checksum >> shift & 0x7f | (0x80 if shift < 63 else 0)
                   for shift in range(0, 64, 7))
    metadata = (varint + bytes([len(content)]) + content).ljust(4096, b"\0") * 4
    (member.data_dir / "zabd.meta").write_bytes(metadata)
    member.spawn()
    assert member.wait() > 0
    assert "has format 2, but this zabd reads only format 1" in member.log()
    assert (member.data_dir / "zabd.meta").read_bytes() == metadata


def test_a_newer_backup_is_refused(member):
    header = pieces_of(BACKUP.read_bytes())[0]
    newer = sealed([header[:8] + struct.pack("<I", 2) + header[12:]]) + b"whatever format 2 holds"
    assert "has format 2, but this zabctl reads only format 1" in refusal(
        member, "backup", "verify", "-", stdin=newer)
