"""Importing data that a current, healthy, standalone ZooKeeper would not write."""

import struct
import time

import pytest
from kazoo.exceptions import NoAuthError

from harness import wait_until
from importing import connected, imported, refused, start_imported
from importing.files import (
    OPEN, Node, listed, log_bytes, record, sealed, write_data_dir)
from zk_wire import acl_list, buffer

DAY = 86_400_000
SESSION = struct.pack(">i", 4000)


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "zoo.cfg").write_text(f"dataDir={tmp_path}/data\n")
    return tmp_path / "zoo.cfg", tmp_path / "out"


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


def test_a_ttl_node_has_only_the_rest_of_its_time_until_it_is_renewed(new_ensemble, data_dir):
    now, for_a_day = time.time_ns() // 10**6, -(1 << 56) + DAY
    write_data_dir(data_dir, [
        Node("/expired", owner=for_a_day, mtime=now - 2 * DAY),
        Node("/nearly", owner=for_a_day, mtime=now - DAY + 1500),
        Node("/halfway", owner=for_a_day, mtime=now - DAY // 2),
        Node("/renewed", owner=for_a_day, mtime=now - 2 * DAY, created=1), Node("/renewed/child"),
        Node("/emptied", owner=-(1 << 63), created=1), Node("/emptied/ephemeral", owner=7)])
    ensemble = new_ensemble(1, start=False)
    start_imported(ensemble, data_dir)
    with connected(ensemble[1].zookeeper_address) as client:
        client.set("/renewed", b"")
        client.delete("/renewed/child")
        wait_until(lambda: set(client.get_children("/")) == {"halfway", "renewed", "zookeeper"},
                   "only the nodes with time left remain")


def test_zxids_go_on_above_an_epoch_that_was_only_promised(new_ensemble, data_dir):
    write_data_dir(data_dir, zxid=3 << 32, records=[
        record(3 << 32 | 1, -10, SESSION), record(5 << 32 | 1, -10, SESSION)])
    (data_dir / "version-2/currentEpoch").write_text("5")
    (data_dir / "version-2/acceptedEpoch").write_text("41")
    ensemble = new_ensemble(1, start=False)
    assert "as of zxid 0x500000001" in start_imported(ensemble, data_dir)
    with connected(ensemble[1].zookeeper_address) as client:
        assert client.create("/new", include_data=True)[1].czxid >> 32 > 41


def test_old_records_replay_and_the_lack_of_a_digest_is_stated(new_ensemble, data_dir):
    def create(zxid, path, ephemeral):
        return record(zxid, 1, buffer(path) + buffer("v") + acl_list(OPEN) + bytes([ephemeral]))

    write_data_dir(data_dir, [Node("/zookeeper/config", b"server.1=old:1:2;old:3")], [
        create(2, "/p", False), create(3, "/p/mine", True), record(4, -11, b""),
        record(5, 16, buffer("/zookeeper/config") + buffer("server.2=old:1:2") + bytes(4))])
    ensemble = new_ensemble(1, start=False)
    report = start_imported(ensemble, data_dir)
    assert "There was no digest to verify" in report and "Ephemeral" not in report
    with connected(ensemble[1].zookeeper_address) as client:
        stat = client.exists("/p")
        assert (stat.czxid, stat.pzxid, stat.cversion, stat.numChildren) == (2, 4, 2, 0)
        assert b"old" not in client.get("/zookeeper/config")[0]


def test_a_tree_that_is_stored_in_several_parts_is_whole_on_every_member(new_ensemble, data_dir):
    acls = [OPEN, ((1, "world", "anyone"),), ((3, "world", "anyone"),)]
    nodes = [Node(f"/{n:02}", bytes([n]) * 700_000, acls[n // 2 % 3]) for n in range(20)]
    write_data_dir(data_dir, nodes)
    ensemble = new_ensemble(start=False)
    start_imported(ensemble, data_dir)
    for member in ensemble:
        with connected(member.zookeeper_address) as client:
            for node in nodes:
                assert client.get(node.path)[0] == node.data
                assert client.get_acls(node.path)[0][0].perms == node.acl[0][0]


def test_waiving_a_scheme_or_the_reserved_path_opens_nothing(new_ensemble, data_dir, arguments):
    sasl, readable = (31, "sasl", "kafka"), (1, "world", "anyone")
    certified = (31, "x509", "CN=a")
    write_data_dir(data_dir, [
        Node("/private", acl=(sasl, (31, "custom", "a"))),
        Node("/public", acl=(sasl, readable, certified)),
        Node("/zabd"), Node("/zabd/old"), Node("/zabd-not")])
    message = refused(*arguments, "--waive", "acl:custom")
    assert "acl:sasl: zabd lacks this ACL scheme, so its entries go from /private and 1" in message
    assert "/zabd: zabd keeps this path for itself, so it drops /zabd and 1 more" in message
    assert "custom" not in message and "x509" not in message

    ensemble = new_ensemble(1, start=False)
    start_imported(ensemble, data_dir, "--waive", "acl:sasl,acl:custom", "--waive", "/zabd")
    with connected(ensemble[1].zookeeper_address) as client:
        kept = [(entry.perms, *entry.id) for entry in client.get_acls("/public")[0]]
        assert kept == [readable, certified]
        assert client.exists("/zabd-not") and not client.exists("/zabd/old")
        with pytest.raises(NoAuthError):
            client.get("/private")


def test_nodes_that_zabd_cannot_hold_are_named(data_dir, arguments):
    write_data_dir(data_dir, [Node("/big", bytes(2 << 20)), Node("/big/child"), Node("/a\x1b[2J"),
                              Node("/no/parent"), Node("/ip", acl=((1, "ip", "nonsense"),))])
    message = refused(*arguments)
    assert [line.split(":")[0].strip() for line in message.splitlines()[1:]] == [
        "/a%1B[2J", "/big", "/ip", "/no/parent"]


def test_an_acl_that_a_fuzzy_snapshot_lacks_must_come_from_the_log(data_dir, arguments):
    write_data_dir(data_dir, [Node("/late", acl=None)])
    assert "neither the snapshot nor the logs hold the ACL of /late" in refused(*arguments)
    listed(data_dir, "log")[0].write_bytes(
        log_bytes([record(2, 7, buffer("/late") + acl_list(OPEN) + struct.pack(">i", 1))]))
    imported(*arguments)


@pytest.mark.parametrize("with_digest", [False, True])
def test_the_last_zxid_that_newer_servers_add_to_a_snapshot_counts(data_dir, arguments,
                                                                   with_digest):
    snapshot = listed(write_data_dir(data_dir), "snapshot")[0]
    raw = snapshot.read_bytes()
    if with_digest:
        raw = sealed(raw + struct.pack(">qiq", 0, 2, 0))
    snapshot.write_bytes(sealed(raw + struct.pack(">q", 3)))
    assert "the logs end at zxid 0x2, but a snapshot shows that there was 0x3" in refused(
        *arguments)
    snapshot.write_bytes(sealed(raw + struct.pack(">q", 2)))
    imported(*arguments)


def test_a_snapshot_with_no_log_needs_a_waiver_and_its_own_digest_is_checked(data_dir, arguments):
    listed(write_data_dir(data_dir), "log")[0].unlink()
    assert "no-log: " in refused(*arguments)
    snapshot = listed(data_dir, "snapshot")[0]
    snapshot.write_bytes(sealed(snapshot.read_bytes() + struct.pack(">qiq", 1, 2, 12345)))
    assert "digest: " in refused(*arguments, "--waive", "no-log")
    imported(*arguments, "--waive", "no-log,digest")


def test_the_digest_of_a_snapshot_that_ends_the_history_is_found_in_the_log(data_dir, arguments):
    listed(write_data_dir(data_dir), "log")[0].unlink()
    (data_dir / "version-2/log.1").write_bytes(
        log_bytes([record(1, -10, SESSION + struct.pack(">iq", 2, 12345))]))
    assert "does not match the digest that ZooKeeper recorded at zxid 0x1" in refused(*arguments)


@pytest.mark.parametrize("bad, cause", [
    (record(2, 99, b""), "a transaction has the unknown type 99"),
    (record(2, 1, buffer("/a") + struct.pack(">i", 2**30)), "a length runs past the end"),
    (b"short", "a record is cut short"),
])
def test_a_record_that_makes_no_sense_is_refused(data_dir, arguments, bad, cause):
    write_data_dir(data_dir, records=[bad])
    assert f"log.2: damaged at byte 16: {cause}" in refused(*arguments)


@pytest.mark.parametrize("text, cause", [("4x", "acceptedEpoch: cannot read an epoch"),
                                         ("2147483647", "leaves too few above it")])
def test_an_unusable_epoch_is_refused(data_dir, arguments, text, cause):
    (write_data_dir(data_dir) / "version-2/acceptedEpoch").write_text(text)
    assert cause in refused(*arguments)


def test_a_directory_without_data_is_refused(data_dir, arguments):
    data_dir.mkdir()
    assert "version-2: cannot read: No such file or directory" in refused(*arguments)
    (data_dir / "version-2").mkdir()
    assert "it holds no snapshot and no log" in refused(*arguments)
