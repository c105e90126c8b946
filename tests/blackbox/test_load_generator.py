"""The benchmark's load generator counts only right answers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BIN


def generate(command, **load):
    return subprocess.run([BIN / "zabd_load", command], input=json.dumps(load),
                          capture_output=True, text=True, timeout=60)


def report(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def complaint(done):
    assert done.returncode == 1 and "{" not in done.stdout
    return done.stderr


def call(method, target, body="", expected=""):
    return {"method": method, "target": target, "body": body, "expected": expected}


def servers(port):
    return {"ports": [port], "ca_file": ""}


def plan(port, requests):
    return {"servers": servers(port), "clients": 4, "seconds": 50, "requests": requests}


def over_zookeeper(member, parent, requests, **fields):
    return generate("zookeeper", **{
        "plan": plan(member.zookeeper_port, requests), "path": f"{parent}/##", "keys": 20,
        "value_bytes": 100, "write": "create", "write_percent": 100, "batch": 1, "depth": 3,
        "rest_seconds": 0, **fields})


@pytest.fixture(params=["http", "zookeeper"])
def load(request, solo, root):
    """Reads or creates the keys below `root`, or below the path that is given."""
    solo.http.put(f"/v1/nodes{root}").expect(201)

    def run(*, write, requests=20, parent=root):
        if request.param == "zookeeper":
            return over_zookeeper(solo, parent, requests, write_percent=100 * write)
        values = {f"/v1/nodes{parent}/{key:02}": f"{key:0100}" for key in range(20)}
        return generate("http", plan=plan(solo.port, requests), calls=[
            call("PUT", target, value) if write else call("GET", target, expected=value)
            for target, value in values.items()])

    return run


def test_it_makes_the_requests_that_it_reports(load, solo, root):
    timings = report(load(write=True))
    assert timings["requests"] == 20
    assert 0 < timings["median_ms"] <= timings["p99_ms"] <= timings["max_ms"]
    nodes = solo.http.get(f"/v1/nodes{root}?recursive").json["nodes"][1:]
    assert [(node["stat"]["version"], len(node["data"])) for node in nodes] == [(0, 100)] * 20
    assert report(load(write=False, requests=60))["requests"] == 60


def test_an_error_fails_the_run(load, root):
    assert "wrong reply" in complaint(load(write=True, parent=f"{root}/.."))


def test_a_wrong_value_fails_the_run(load, solo, root):
    report(load(write=True))
    solo.http.put(f"/v1/nodes{root}/07", "x" * 100).expect(200)
    assert f"{root}/07:" in complaint(load(write=False))


def test_a_multi_sets_as_many_keys_as_it_says(solo, root):
    solo.http.put(f"/v1/nodes{root}").expect(201)
    report(over_zookeeper(solo, root, 20))
    # Large enough that a request and a reply each take several system calls.
    report(over_zookeeper(solo, root, 20, write="set", batch=3, value_bytes=300_000))
    report(over_zookeeper(solo, root, 20, write_percent=0, value_bytes=300_000))
    assert solo.http.get(f"/v1/nodes{root}/00").json["stat"]["version"] == 3


def test_the_lock_recipe_hands_off_and_leaves_nothing(solo, root):
    solo.http.put(f"/v1/nodes{root}").expect(201)
    done = generate("zookeeper-locks", servers=servers(solo.zookeeper_port), path=root,
                    contenders=4, seconds=0.2)
    hand_offs = report(done)["hand_offs"]
    stat = solo.http.get(f"/v1/nodes{root}").json["stat"]
    assert stat["num_children"] == 0
    assert 3 <= hand_offs < stat["cversion"] / 2


def test_a_lock_with_two_holders_fails_the_run(solo, root):
    session = solo.http.post("/v1/sessions?ttl=5m").json["session"]
    # A holder's session that asks again is told that it holds the lock.
    twin = {"acquire": call("POST", f"/v1/locks{root}?session={session}"),
            "release": call("GET", "/healthz")}
    done = generate("http-locks", servers=servers(solo.port), seconds=30, contenders=[twin] * 4)
    assert "two contenders hold the lock" in complaint(done)


@pytest.mark.parametrize("method, lost", [("PUT", 0), ("DELETE", 6)])
def test_sessions_that_end_are_counted(solo, method, lost):
    # The second DELETE of a session finds none, as a keep-alive would after an expiry.
    done = generate("http-sessions", servers=servers(solo.port), clients=2, sessions=6,
                    open=call("POST", "/v1/sessions?ttl=5m"), id_field="session",
                    renew=call(method, "/v1/sessions/SESSION"), renew_every_seconds=0.05, seconds=2)
    assert report(done)["lost"] == lost


def test_runs_on_different_machines_have_no_median(tmp_path):
    for machine in "small", "large":
        (tmp_path / machine).write_text(json.dumps([{
            "workload": "w", "system": "zabd", "version": "1", "machine": machine, "sizes": {},
            "figures": []}]))
    tests = Path(__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-B", tests / "bench/bench.py", "--report", *tmp_path.iterdir()],
        env={"PYTHONPATH": str(tests / "blackbox")}, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "the runs of w on zabd differ in machine" in done.stderr
