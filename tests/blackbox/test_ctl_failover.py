"""zabctl when members die, pause or lose its replies; and the commands that show their state."""

import json
from concurrent.futures import ThreadPoolExecutor

from ctl_support import PATIENT, Relay, Running, fail, succeed
from harness import Zabctl, wait_until


def test_a_paused_or_dead_endpoint_is_passed_over(new_ensemble):
    ensemble = new_ensemble(3)
    first, second = ensemble.followers()
    ctl = Zabctl([first, second, ensemble.leader()])
    first.pause()
    succeed(ctl, "create", "/a", "x")
    assert "no answer" in fail(6, Zabctl([first]), "put", "/a", "late", "--timeout", "500ms")
    first.resume()
    # That exit code promised that the write would never happen.
    assert succeed(Zabctl([first]), "get", "/a") == b"x"
    first.kill()
    spelled = f" http://{first.address}/ ,localhost:{second.port},"
    assert succeed(ctl, "get", "/a", "--endpoints", spelled) == b"x"


def test_without_a_quorum_only_local_reads_work(new_ensemble):
    ensemble = new_ensemble(3)
    ctl, survivor = Zabctl(ensemble), ensemble.leader()
    succeed(ctl, "put", "/a", "x")
    for member in ensemble.followers():
        member.kill()
    wait_until(lambda: not survivor.status()["ready"], "it has noticed")
    assert "Connection refused" in fail(6, ctl, "put", "/a", "y", "--timeout", "500ms")
    fail(6, ctl, "wait", "--timeout", "500ms")
    assert succeed(ctl, "get", "--local", "/a") == b"x"
    status = ctl(*PATIENT, "status")
    assert (status.returncode, b"waiting" in status.stdout) == (6, True)


def test_a_write_whose_reply_is_lost_happens_once(solo, root):
    with Relay(solo, rb"POST") as relay:
        made = succeed(Zabctl([relay, solo]), "create", "-s", f"{root}/job-", "x")
        assert (relay.spoiled, made.decode()) == (1, f"{root}/job-0000000000\n")
        assert "may or may not" in fail(
            7, Zabctl([relay]), "create", "-s", f"{root}/job-", "x", "--timeout", "3s")
    assert len(solo.http.get(f"/v1/nodes{root}?children").json["children"]) == 2


def test_writes_happen_once_each_through_a_leader_kill(new_ensemble):
    ensemble = new_ensemble(3)
    leader, follower = ensemble.leader(), ensemble.followers()[0]
    ctl = Zabctl([leader, *ensemble.followers()])
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(succeed, ctl, "create", "-s", "/q/", str(n)) for n in range(30)]
        writes[5].result()
        leader.kill()
        paths = {write.result().decode().strip(): str(n) for n, write in enumerate(writes)}
    nodes = follower.http.get("/v1/nodes/q?recursive").json["nodes"][1:]
    assert len(nodes) == 30 and {node["path"]: node["data"] for node in nodes} == paths


def test_a_listing_that_is_cut_is_never_exported(solo, root):
    for name in "abcd":
        solo.http.put(f"/v1/nodes{root}/{name}", name * 50_000).expect(201)
    with Relay(solo, rb"GET /v1/nodes", keep=120_000) as relay:
        export = succeed(Zabctl([relay, solo]), "export", root)
        assert relay.spoiled == 1
        assert json.loads(export.splitlines()[-1]) == {"end": True, "nodes": 5}
        fail(6, Zabctl([relay]), "export", root, "--timeout", "1s")


def test_watch_prints_each_event(solo, root):
    start = solo.http.put(f"/v1/nodes{root}").json["zxid"]
    zxids = [solo.http.put(f"/v1/nodes{root}/a", "1\n2").json["zxid"],
             solo.http.put(f"/v1/nodes{root}", b"\xff").json["zxid"],
             solo.http.delete(f"/v1/nodes{root}/a").json["zxid"]]
    watch = Zabctl([solo]), "watch", root, "--after", str(start)
    assert succeed(*watch, "-r", "-n", "3").decode().splitlines() == [
        f"{zxids[0]}\tcreated\t{root}/a\t1\\n2",
        f"{zxids[1]}\tchanged\t{root}\t\\xff",
        f"{zxids[2]}\tdeleted\t{root}/a",
    ]
    assert json.loads(succeed(*watch, "--json", "-n", "1"))["zxid"] == zxids[1]


def test_watch_misses_nothing_as_members_fail(new_ensemble, tmp_path):
    ensemble = new_ensemble(3)
    order = [ensemble.leader(), *ensemble.followers()]
    start = order[0].http.put("/v1/nodes/a").json["zxid"]
    with Running(Zabctl(order), tmp_path, "watch", "/a", "--after", str(start)) as watch:
        faults = [lambda: None, order[0].kill, order[0].start, order[1].pause, order[1].resume,
                  order[2].terminate]
        for count, fault in enumerate(faults, 1):
            fault()
            succeed(Zabctl(ensemble.awake()), "put", "/a", str(count))
            values = [line.split("\t")[3] for line in watch.await_lines(count)]
    assert values == ["1", "2", "3", "4", "5", "6"]


def test_watch_leaves_a_stream_that_falls_silent_in_mid_line(solo, root):
    start = solo.http.put(f"/v1/nodes{root}").json["zxid"]
    solo.http.put(f"/v1/nodes{root}", "x" * 2000)
    with Relay(solo, rb"GET /v1/watch", keep=1000, mute=True) as relay:
        line = succeed(Zabctl([relay, solo]), "watch", root, "--after", str(start), "-n", "1")
    assert relay.spoiled == 1 and line.endswith(b"\t" + b"x" * 2000 + b"\n")


def test_watch_says_when_history_is_gone(new_ensemble):
    ensemble = new_ensemble(1)
    start = ensemble[1].http.put("/v1/nodes/a").json["zxid"]
    for _ in range(20):
        ensemble[1].http.put("/v1/nodes/a", bytes(1_000_000)).expect(200)
    assert "history" in fail(8, Zabctl(ensemble), "watch", "/a", "--after", str(start))


def test_status_shows_every_member(new_ensemble):
    ensemble = new_ensemble(3)
    leader, (unlisted, dead) = ensemble.leader(), ensemble.followers()
    dead.kill()
    ctl = Zabctl([dead, leader])

    def table():
        done = ctl(*PATIENT, "status")
        assert f"{dead.address}: Connection refused" in done.stderr.decode()
        head, *rows = (line.split() for line in done.stdout.decode().splitlines())
        assert head[:4] == ["ID", "ROLE", "STATE", "ENDPOINT"]
        return done.returncode, {int(row[0]): row[1:4] for row in rows}

    wait_until(lambda: table() == (0, {
        ensemble.leader().id: ["leader", "ready", leader.address],
        unlisted.id: ["follower", "connected", "-"],
        dead.id: ["-", "unreachable", "-"],
    }), "the table shows each member's state")
    report = json.loads(succeed(ctl, "status", "--json"))
    assert [entry["endpoint"] for entry in report["unreachable"]] == [dead.address]


def test_wait_returns_once_there_is_a_quorum(new_ensemble, tmp_path):
    ensemble = new_ensemble(3, start=False)
    ctl = Zabctl(ensemble)
    with (Running(ctl, tmp_path / "any", "wait") as for_any,
          Running(ctl, tmp_path / "all", "wait", "--all") as for_all):
        ensemble[1].start()
        assert for_any.process.poll() is None
        ensemble.start()
        assert (for_any.wait(), for_all.wait()) == (0, 0)
    ensemble[2].kill()
    succeed(ctl, "wait")
    assert ensemble[2].address in fail(6, Zabctl([ensemble[2], ensemble[1]]), "wait", "--all",
                                       "--timeout", "500ms")


def test_an_admin_token_finds_its_member(trio, root):
    assert succeed(Zabctl(trio), "put", root, "x", "--token-file",
                   trio[3].data_dir / "admin.token") == b""
    fail(5, Zabctl([trio[1], trio[2]]), "get", root, "--token-file",
         trio[3].data_dir / "admin.token")


def test_status_shows_all_members_though_only_one_knows_the_token(trio):
    token = "--token-file", trio[3].data_dir / "admin.token"
    done = Zabctl(trio)("status", "--json", *token)
    assert done.returncode == 0
    report = json.loads(done.stdout)
    assert [member["state"] for member in report["members"]] == ["connected", "connected", "ready"]
    assert [each["message"] for each in report["unreachable"]] == [
        f"{member.address} refuses these credentials" for member in (trio[1], trio[2])]
    assert "admin token" in fail(5, Zabctl([trio[1], trio[2]]), "status", *token)


def test_status_does_not_take_those_that_refuse_for_a_lost_quorum(new_ensemble):
    ensemble, stranded = new_ensemble(1), new_ensemble(3, start=False)[1]
    stranded.start()
    done = Zabctl([stranded, ensemble[1]])("status", "--token-file",
                                           stranded.data_dir / "admin.token")
    assert done.returncode == 5 and b"is not ready: it waits for every" in done.stderr
