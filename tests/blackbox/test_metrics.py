"""/metrics, the alert rules and their manual."""

import os
import re
import shutil
import ssl
import subprocess
import time
from pathlib import Path

import pytest

import zk_wire
from harness import Curl, wait_until
from http_helpers import BRIEF, Stream, new_session

ROOT = Path(__file__).parents[2]
PROMTOOL = ROOT / "build/prometheus/usr/bin/promtool"
RULES = ROOT / "conf/alerts.yml"
RULE_TESTS = Path(__file__).with_name("alerts_test.yml")
MANUAL = ROOT / "docs/monitoring.md"


def promtool(*arguments, stdin=None):
    done = subprocess.run([PROMTOOL, *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def page(member):
    return member.http.get("/metrics").expect(200).body.decode()


def scrape(member):
    """Each sample by its name and labels, as written but without the prefix and the quotes."""
    lines = (line.rsplit(" ", 1) for line in page(member).splitlines() if line[0] != "#")
    return {name.removeprefix("zabd_").replace('"', ""): float(value) for name, value in lines}


def await_sample(member, name, value):
    wait_until(lambda: scrape(member).get(name) == value, f"{name} of {member} is {value}")


def requests(member, interface):
    samples = scrape(member)
    return [samples[f"request_duration_seconds_count{{interface={interface},kind={kind}}}"]
            for kind in ("read", "write")]


def refusals(member):
    return {name.removeprefix("refusals_total"): value for name, value in scrape(member).items()
            if name.startswith("refusals_total") and value}


@pytest.fixture
def member(new_ensemble):
    return new_ensemble(1)[1]


def test_promtool_accepts_the_metrics_and_they_hold_no_users_text(trio, root):
    leader = trio.leader()
    leader.http.put(f"/v1/nodes{root}", root).expect(201)
    reply = leader.curl.get("/metrics").expect(200)
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    text = reply.body.decode()
    promtool("check", "metrics", stdin=text)
    assert all(re.match("(# HELP |# TYPE )?zabd_", line) for line in text.splitlines())
    assert root[1:] not in text


def test_promtool_accepts_the_rules_and_each_fires_when_it_should():
    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", RULE_TESTS)
    rules, tested, described = (set(re.findall(r"Zabd[A-Z]\w+", file.read_text()))
                                for file in (RULES, RULE_TESTS, MANUAL))
    assert rules == tested == described


def test_the_rules_and_the_manual_name_the_metrics_that_exist(solo):
    def named_in(file):
        return set(re.findall(r"\b(zabd_\w+?)(?:_bucket|_count|_sum)?\b", file.read_text()))

    served = set(re.findall(r"^# TYPE (\w+)", page(solo), re.M))
    assert named_in(RULES) <= served
    assert named_in(MANUAL) == served
    reasons = set(re.findall(r'reason="(\w+)"', page(solo)))
    assert all(f"| `{reason}` |" in MANUAL.read_text() for reason in reasons)
    assert set("|".join(re.findall(r'reason=~?"(.+?)"', RULES.read_text())).split("|")) <= reasons


def test_promtool_accepts_the_manuals_scrape_configuration(tmp_path):
    config = tmp_path / "prometheus.yml"
    config.write_text(re.search("```yaml\n(.*?)```", MANUAL.read_text(), re.S)[1])
    promtool("check", "config", "--syntax-only", config)


def test_writes_move_the_numbers_of_the_data_and_the_disk(member):
    before = scrape(member)
    session = new_session(member.http)
    for number in range(4):
        member.http.put(f"/v1/nodes/{number}", "x" * 999).expect(201)
    member.http.put(f"/v1/nodes/e?session={session}").expect(201)
    after = scrape(member)
    grown = {name: after[name] - before[name] for name in before}
    assert (grown["nodes"], grown["ephemeral_nodes"], grown["sessions"]) == (5, 1, 1)
    assert grown["data_bytes"] == 4001
    assert grown["transactions_total"] == grown["commit_duration_seconds_count"] == 6
    assert grown["flush_duration_seconds_count"] >= 6
    assert 0 < grown["commit_duration_seconds_sum"] <= after[
        "request_duration_seconds_sum{interface=http,kind=write}"]
    assert after["pending_write_bytes"] == 0
    wait_until(lambda: scrape(member)["checkpoint_duration_seconds_count"], "it checkpoints")


def test_http_latency_leaves_out_waits_streams_and_probes(member):
    http = member.http
    http.put("/v1/nodes/a").expect(201)
    http.post("/v1/locks/l?ttl=10m").expect(200)
    for target in ("a", "a?raw", "?recursive", "a?consistency=local", "missing"):
        http.get(f"/v1/nodes/{target}")
    assert requests(member, "http") == [5, 2]

    http.get(f"/v1/nodes/a?wait={BRIEF}").expect(200)
    http.post(f"/v1/locks/l?ttl=10m&wait={BRIEF}").expect(409)
    with Stream(member, "/v1/watch/a"):
        assert scrape(member)["watchers"] == 1
    await_sample(member, "watchers", 0)
    member.status()
    assert requests(member, "http") == [5, 2]


def test_zookeeper_requests_are_counted_whether_queued_or_not(member):
    with zk_wire.Client(member) as client:
        client.do(zk_wire.create("/a"), zk_wire.get("/a", watch=True), zk_wire.sync())
        batch = [zk_wire.PING, zk_wire.create("/b"), zk_wire.get("/b"), zk_wire.children("/")]
        client.send(*batch)
        for _ in batch:
            client.frame().ok()
        assert requests(member, "zookeeper") == [4, 2]
        samples, words = scrape(member), zk_wire.metrics(member)
    assert samples["watchers"] == int(words["zk_watch_count"]) == 1
    assert samples["nodes"] == int(words["zk_znode_count"])
    assert requests(member, "http") == [0, 0]


def test_connections_are_counted_while_they_are_open(member):
    with zk_wire.Client(member), Stream(member, "/v1/watch/"):
        await_sample(member, "connections{interface=zookeeper}", 1)
        await_sample(member, "connections{interface=http}", 2)
    await_sample(member, "connections{interface=zookeeper}", 0)
    await_sample(member, "connections{interface=http}", 1)


def test_refusals_are_counted_by_reason(member):
    http = member.http
    http.get("/v1/nodes/missing").expect(404)
    assert refusals(member) == {}
    http.post("/v1/leader").expect(401)
    http.get("/v1/nodes/", {"Authorization": "Bearer wrong"}).expect(401)
    http.get("/v1/nodes/", {"Origin": "http://elsewhere.example"}).expect(403)
    member.curl.put("/v1/nodes/a", bytes(2**20)).expect(413)
    assert refusals(member) == {"{interface=http,reason=unauthenticated}": 2,
                                "{interface=http,reason=forbidden_origin}": 1,
                                "{interface=http,reason=too_large}": 1}


def test_a_write_too_large_for_zookeepers_port_is_a_refusal(member):
    with zk_wire.Client(member) as client:
        assert client.call(zk_wire.create("/" + "x" * 9000)).error == zk_wire.BAD_ARGUMENTS
        assert client.call(zk_wire.delete("/missing")).error == zk_wire.NO_NODE
    assert refusals(member) == {"{interface=zookeeper,reason=too_large}": 1}


def test_a_secured_member_shows_its_certificate_and_whom_it_rejected(new_ensemble):
    ensemble = new_ensemble(1, tls=True, require_authentication=True)
    member = ensemble[1]
    Curl(member.port, ensemble.authority.client()).get("/metrics").expect(401)
    with zk_wire.Wire(member) as without_tls:
        without_tls.greet()
        await_sample(member, "refusals_total{interface=zookeeper,reason=tls_handshake}", 1)
    assert refusals(member)["{interface=http,reason=unauthenticated}"] == 1

    end = subprocess.check_output(
        ["openssl", "x509", "-noout", "-enddate", "-in", member.config["tls"]["certificate"]],
        text=True).strip().removeprefix("notAfter=")
    assert scrape(member)["certificate_expiry_time_seconds"] == ssl.cert_time_to_seconds(end)


def test_the_process_describes_itself(new_ensemble):
    began = time.time()
    member = new_ensemble(1)[1]
    samples = scrape(member)
    assert began <= samples["start_time_seconds"] <= time.time()
    assert samples[f"build_info{{version={member.status()['version']},protocol=zab}}"] == 1
    assert samples["disk_size_bytes"] == shutil.disk_usage(member.data_dir).total
    assert 0 < samples["disk_free_bytes"] < samples["disk_size_bytes"]
    assert samples["resident_memory_bytes"] > 2**20
    assert 0 < samples["cpu_seconds_total"] <= (time.time() - began) * os.cpu_count()
    assert 3 < samples["open_fds"] < samples["max_fds"]
    assert "certificate_expiry_time_seconds" not in samples


def test_the_ensembles_numbers_follow_a_leader_kill_and_the_loss_of_the_quorum(new_ensemble):
    ensemble = new_ensemble(3, request_timeout="1s")
    old = ensemble.leader()
    before = {member: scrape(member) for member in ensemble}
    assert {samples["voters"] for samples in before.values()} == {3}

    old.kill()
    leader = ensemble.leader()
    follower, = ensemble.followers()
    for member, role in ((leader, "leader"), (follower, "follower")):
        now = scrape(member)
        assert [name for name in now if name.startswith("role") and now[name]] == [
            f"role{{role={role}}}"]
        assert (now["member_id"], now["leader_id"], now["ready"]) == (member.id, leader.id, 1)
        assert now["epoch"] > before[member]["epoch"]
        assert now["elections_total"] > before[member]["elections_total"]
        assert now[f"member_connected{{member={old.id}}}"] == 0
    wait_until(lambda: leader.http.put("/v1/nodes/a").status < 300, "a write succeeds")
    assert scrape(leader)[f"member_lag_transactions{{member={old.id}}}"] > 0
    await_sample(leader, f"member_lag_transactions{{member={follower.id}}}", 0)

    leader.kill()
    await_sample(follower, "leader_id", 0)
    follower.http.get("/readyz").expect(503)
    follower.http.get("/v1/nodes/a").expect(503)
    assert scrape(follower)["ready"] == 0
    assert refusals(follower) == {"{interface=http,reason=no_leader}": 1}
