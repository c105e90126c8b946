"""Forming a new ensemble from a backup, and the mistakes that can be made on the way."""

import os
import shutil
import signal
import stat
import subprocess

import pytest

from backups import FIXTURES, configured, nodes_of, refusal, restore, run, token_of
from harness import BIN, KeepAlive, Zabctl, wait_until
from http_helpers import new_session, transact
from traffic import Crowd

BACKUP = FIXTURES / "format-1.backup"


def start_unformed(members):
    for member in members:
        member.start()


def await_complaint(member, text):
    wait_until(lambda: text in member.log(), f"{member} logs '{text}'")
    assert not member.status()["ready"]


def test_a_backup_under_load_restores_to_the_tree_at_its_zxid(new_ensemble, protocol, tmp_path):
    old = new_ensemble(3)
    history = []

    def writer(member):
        client = KeepAlive(member.port)

        def step():
            value = os.urandom(2000).hex()
            reply = transact(client, {"op": "put", "path": "/load/latest", "data": value},
                             {"op": "create", "path": "/load/n-", "sequential": True}).expect(200)
            history.append((reply.json["zxid"], value, reply.json["results"]))
        return step

    source = old.followers()[0]
    with Crowd(map(writer, old)):
        wait_until(lambda: len(history) > 100, "writes are flowing")
        acknowledged = max(zxid for zxid, _, _ in history)
        taken = run(source, "backup", tmp_path / "backup", *token_of(source))
        wait_until(lambda: history[-1][0] > taken["zxid"], "writes have gone on")
    assert taken["zxid"] >= acknowledged
    old.kill()

    expected = {}
    for zxid, value, (put, created) in sorted(history):
        if zxid <= taken["zxid"]:
            expected[put["path"]] = value, put["stat"]
            expected[created["path"]] = "", created["stat"]
    new = new_ensemble(3, start=False)
    restore(tmp_path / "backup", new)
    new.start()
    assert new[1].status()["epoch"] >= taken["epoch"] + 1000
    assert nodes_of(new[1]) == nodes_of(new[2]) == nodes_of(new[3])
    assert {path: (node["data"], node["stat"]) for path, node in nodes_of(new[1], "/load").items()
            if path != "/load"} == expected


def test_nothing_of_the_old_ensemble_lives_on(new_ensemble, tmp_path):
    old = new_ensemble(3, protocol="raft")
    http = old[1].http
    old[1].http.delete("/v1/members/3", old[1].admin()).expect(200)
    assert old[3].wait() == 0
    session = new_session(http)
    for batch in range(3):  # More than one request removes.
        transact(http, *({"op": "create", "path": f"/workers/{batch}-{index}", "session": session}
                         for index in range(1500))).expect(200)
    token = http.post("/v1/locks/deploy?ttl=10m").expect(200).json["token"]
    http.put("/v1/services/web/1?ttl=10m", '{"address": "a", "port": 1}').expect(201)
    run(old[1], "backup", tmp_path / "backup", *token_of(old[1]))
    old.kill()

    new = new_ensemble(3, protocol="zab", start=False)
    assert restore(tmp_path / "backup", new)[0]["sessions_ended"] == 3
    new[1].start()
    alone = nodes_of(new[1], query="&consistency=local")
    assert new[1].status()["sessions"] == 0 and alone["/zookeeper/config"]["data"] == ""
    assert "/workers" in alone
    assert not [path for path in alone
                if path.startswith(("/workers/", "/zabd/locks/", "/zabd/services/"))]

    new.start()
    http = new[3].http
    assert [member["voter"] for member in http.get("/v1/members").json["members"]] == [True] * 3
    assert http.put(f"/v1/sessions/{session}").error == (404, "no_session")
    assert http.put(f"/v1/nodes/x?fence=deploy:{token}").error[1] == "fenced"
    assert http.post("/v1/locks/deploy?ttl=10m").json["token"] >> 32 >= (token >> 32) + 1000
    assert http.get(f"/v1/watch/workers?after={token}").error[1] == "history_gone"


def test_the_way_back_from_a_lost_quorum(new_ensemble, protocol, tmp_path):
    old = new_ensemble(3)
    survivor, other = old.followers()
    survivor.http.put("/v1/nodes/app/early", "1").expect(201)
    run(survivor, "backup", tmp_path / "routine", *token_of(survivor))
    other.kill()  # So that the survivor is part of every quorum.
    wait_until(lambda: old.leader().http.put("/v1/nodes/app/late", "2").status < 300, "it writes")
    expected = nodes_of(old.leader(), "/app")
    old.kill()

    survivor.config["request_timeout"] = "500ms"
    survivor.start()
    del survivor.config["request_timeout"]
    assert survivor.http.get("/v1/backup", survivor.admin()).error == (503, "no_leader")
    local = run(survivor, "backup", tmp_path / "local", "--local", *token_of(survivor))
    assert local["zxid"] >= expected["/app/early"]["stat"]["czxid"]
    survivor.terminate()

    def files():
        return {file: file.read_bytes() for file in survivor.data_dir.rglob("*") if file.is_file()}

    before = files()
    run(survivor, "backup", tmp_path / "all", "--from-disk", *configured(survivor))
    assert files() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["all", "local", "routine"]
    for member in old:
        member.wipe()
    restore(tmp_path / "all", old)
    old.start()
    assert nodes_of(survivor, "/app") == expected


def test_different_backups_of_one_zxid_form_nothing(new_ensemble, tmp_path):
    zxids = set()
    for name in "ab":
        member = new_ensemble(1)[1]
        member.http.put("/v1/nodes/origin", name).expect(201)
        zxids.add(run(member, "backup", tmp_path / name, *token_of(member))["zxid"])
    assert len(zxids) == 1
    new = new_ensemble(3, start=False)
    restore(tmp_path / "a", [new[1], new[2]])
    restore(tmp_path / "b", [new[3]])
    start_unformed(new)
    for member in new:
        await_complaint(member, "not from the same import or backup")


def test_a_voter_that_was_not_restored_holds_the_ensemble_back(new_ensemble):
    new = new_ensemble(3, start=False)
    restore(BACKUP, [new[1]])
    start_unformed(new)
    for member in new:
        await_complaint(member, "not from the same import or backup")
    for member in new[2], new[3]:
        member.terminate()
        member.wipe()
        restore(BACKUP, [member])
    new.start()
    new[3].http.get("/v1/nodes/app/text").expect(200)


def test_a_survivor_of_the_old_ensemble_is_ignored(new_ensemble, protocol):
    ensemble = new_ensemble(3)
    ensemble[3].http.put("/v1/nodes/old").expect(201)
    for member in ensemble[1], ensemble[2]:
        member.kill()
        member.wipe()
        restore(BACKUP, [member])
    start_unformed([ensemble[1], ensemble[2]])
    await_complaint(ensemble[1], "ignoring member 3")

    ensemble[3].terminate()
    ensemble[3].wipe()
    restore(BACKUP, [ensemble[3]])
    ensemble.start()
    for member in ensemble:
        member.http.get("/v1/nodes/old").expect(404)
        member.http.get("/v1/nodes/app/text").expect(200)


def test_a_voter_restored_once_the_ensemble_runs_must_start_empty(new_ensemble):
    ensemble = new_ensemble(3, start=False)
    restore(BACKUP, ensemble)
    ensemble.start()
    late = ensemble.followers()[0]
    late.terminate()
    late.wipe()
    restore(BACKUP, [late])
    late.start()
    await_complaint(late, "ignoring member")
    late.terminate()
    late.wipe()
    ensemble.start()
    late.http.get("/v1/nodes/app/text?consistency=local").expect(200)


def test_a_second_restore_can_be_put_above_the_first(new_ensemble):
    member = new_ensemble(1, start=False)[1]
    assert "above the highest" in refusal(
        member, "restore", BACKUP, *configured(member), "--after-epoch", str(2**32 - 1))
    assert restore(BACKUP, [member], "--after-epoch", "1005")[0]["epoch"] == 2005
    member.start()
    assert member.http.put("/v1/nodes/new").json["zxid"] >> 32 == 2005


def test_a_restore_overwrites_nothing_and_is_for_founders(new_ensemble):
    ensemble = new_ensemble(1, observers=1, start=False)
    voter, observer = ensemble
    joiner = ensemble.joiner(3, voter)
    assert "is an observer" in refusal(voter, "restore", BACKUP, *configured(observer))
    assert "replace join" in refusal(voter, "restore", BACKUP, *configured(joiner))
    (voter.data_dir / "lost+found").mkdir(parents=True)
    restore(BACKUP, [voter])
    before = (voter.data_dir / "zabd.meta").read_bytes()
    assert "overwrites nothing" in refusal(voter, "restore", BACKUP, *configured(voter))
    assert (voter.data_dir / "zabd.meta").read_bytes() == before
    ensemble.start()
    observer.http.get("/v1/nodes/app/text").expect(200)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_restore_leaves_nothing_that_starts(new_ensemble, how):
    member = new_ensemble(1, start=False)[1]
    with subprocess.Popen([BIN / "zabctl", "restore", "-", *configured(member)], bufsize=0,
                          env=Zabctl([member]).environment, stdin=subprocess.PIPE) as restoring:
        restoring.stdin.write(BACKUP.read_bytes()[:-1])
        wait_until(lambda: list(member.data_dir.glob("*/zabd.meta")), "the restore has begun")
        restoring.send_signal(how)
    assert restoring.returncode != 0
    if how == signal.SIGTERM:
        assert not member.data_dir.exists()
    else:
        member.spawn()
        assert member.wait() > 0 and '"unfinished"' in member.log()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_restores_for_the_owner_of_the_place(solo, tmp_path):
    shutil.chown(tmp_path, 12345, 12346)
    run(solo, "restore", BACKUP, "--data-dir", tmp_path / "one/data")
    assert {(file.stat().st_uid, file.stat().st_gid) for file in tmp_path.rglob("*")} == {
        (12345, 12346)}
    assert stat.S_IMODE((tmp_path / "one/data").stat().st_mode) == 0o700
