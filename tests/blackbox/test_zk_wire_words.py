"""The four-letter words, in the forms that clients and monitoring parse."""

import re
from contextlib import ExitStack

from harness import wait_until
from zk_wire import (EPHEMERAL, Client, add_watch, auth, create, exists, get, metrics, sync, word)

VERSION = r"3\.9\.5-zabd, built on \d\d/\d\d/\d{4} \d\d:\d\d UTC"
SUMMARY = (r"Latency min/avg/max: \d+/[\d.]+/\d+\nReceived: (\d+)\nSent: (\d+)\n"
           r"Connections: (\d+)\nOutstanding: 0\nZxid: (0x[\da-f]+)\nMode: standalone\n"
           r"Node count: (\d+)\n")


def test_probes_get_their_exact_answers(solo):
    assert [word(solo, text) for text in ("ruok", "ruok\n", "isro", "what")] == [
        "imok", "imok", "rw", ""]
    assert word(solo, "dump") == "dump is not executed because it is not in the whitelist.\n"
    assert re.match(rf"Environment:\nzookeeper\.version={VERSION}\n(\S+=.*\n)+$",
                    word(solo, "envi"))


def test_the_figures_are_real_and_give_nothing_away(new_ensemble, root):
    member = new_ensemble(1)[1]
    nodes = int(metrics(member)["zk_znode_count"])
    with Client(member, timeout=30_000) as client:
        client.do(auth("ann:secret"), create(root, flags=EPHEMERAL), get(root, True),
                  add_watch(root), exists("/", True))
        zxid = client.call(sync()).zxid
        said = {text: word(member, text)
                for text in ("srvr", "stat", "mntr", "envi", "conf", "cons", "wchs")}
        figures = metrics(member)
        line = rf" /127\.0\.0\.1:{client.socket.getsockname()[1]}\[1\]\(queued=0,recved=7,sent=7"

    summary = re.fullmatch(rf"Zookeeper version: {VERSION}\n{SUMMARY}", said["srvr"])
    assert summary.groups() == ("7", "7", "2", hex(zxid), str(nodes + 1))
    assert re.fullmatch(rf"Zookeeper version: {VERSION}\nClients:\n{line}\)\n /.*\n\n{SUMMARY}",
                        said["stat"])
    assert re.fullmatch(
        rf"{line},sid={client.session.id:#x},lop=sync,est=\d{{13}},to=30000,lcxid=0x6,"
        rf"lzxid={zxid:#x},lresp=\d{{13}},llat=\d+,minlat=\d+,avglat=\d+,maxlat=\d+\)\n\n",
        said["cons"])
    assert said["wchs"] == "1 connections watching 2 paths\nTotal watches:3\n"
    assert f"clientPort={member.zookeeper_port}\n" in said["conf"]
    assert [figures[f"zk_{name}"] for name in ("ephemerals_count", "watch_count")] == ["1", "3"]
    assert 0 < int(figures["zk_open_file_descriptor_count"]) < int(
        figures["zk_max_file_descriptor_count"])
    assert not re.search(f"{root}|secret\\b|{client.session.password.hex()}",
                         "".join(said.values()))


def test_members_report_their_roles(trio):
    leader, follower = trio.leader(), trio.followers()[0]
    assert "Mode: follower\n" in word(follower, "srvr")
    assert metrics(follower)["zk_peer_state"] == "following - broadcast"
    figures = metrics(leader)
    assert [figures[f"zk_{name}"] for name in ("server_state", "quorum_size", "synced_followers")
            ] == ["leader", "3", "2"]
    assert re.search(r"\nmembership: \n(server\.\d=[\d.]+:\d+:\d+:participant\n){3}version=\w+$",
                     word(follower, "conf"))


def test_mntr_follows_the_number_of_descriptors(new_ensemble):
    member = new_ensemble(1)[1]

    def descriptors():
        return int(word(member, "mntr").split("zk_open_file_descriptor_count")[1].split()[0])
    before = descriptors()
    with ExitStack() as stack:
        for _ in range(50):
            stack.enter_context(Client(member))
        wait_until(lambda: descriptors() > before + 40, "the count rises")
