"""The admin routes, and zabctl's member and leader commands."""

import json
import secrets

import pytest

from backups import token_of
from ctl_support import Relay, Running, fail, succeed
from harness import Zabctl, wait_until
from membership import administer, roster, voters

pytestmark = pytest.mark.usefixtures("protocol")


def test_the_routes_need_the_admin_token_and_a_sound_request(new_ensemble):
    ensemble = new_ensemble(1, joinable=True)
    member, address = ensemble[1], ensemble.spare_address()
    sound = {"id": 2, "address": address}
    for request in [("POST", "/v1/members", json.dumps(sound)), ("DELETE", "/v1/members/1", None),
                    ("POST", "/v1/leader?to=1", "")]:
        for headers, error in [({}, (401, "unauthenticated")),
                               ({"Authorization": "Bearer wrong"}, (401, "unauthenticated")),
                               ({"Authorization": "Basic YTpi"}, (403, "no_auth"))]:
            assert member.http.request(*request, headers).error == error

    for body, cause in [
            ([], "object"), ({"address": address}, "'id'"), ({"id": 2}, "'address'"),
            (sound | {"id": 0}, "'id'"), (sound | {"id": 1 << 32}, "'id'"),
            (sound | {"role": "leader"}, "voter or observer"), (sound | {"rol": "x"}, "'role'"),
            (sound | {"address": "localhost"}, "will not do"),
            (sound | {"address": "0.0.0.0:2888"}, "wildcard")]:
        reply = member.http.post("/v1/members", json.dumps(body), member.admin())
        assert reply.error == (400, "bad_request") and cause in reply.json["error"]["message"]
    for method, target, error in [("POST", "/v1/members", (400, "bad_request")),
                                  ("DELETE", "/v1/members/two", (400, "bad_request")),
                                  ("DELETE", "/v1/members/2", (404, "no_member")),
                                  ("POST", "/v1/leader?to=0", (400, "bad_request")),
                                  ("POST", "/v1/leader?to=2", (404, "no_member"))]:
        assert member.http.request(method, target, None, member.admin()).error == error
    assert list(roster(member)) == [1]

    for status in 201, 200:
        reply = member.http.post("/v1/members", json.dumps(sound), member.admin()).expect(status)
        assert [entry["voter"] for entry in reply.json["members"]] == [True, False]


def test_zabctl_reports_each_outcome(new_ensemble):
    ensemble = new_ensemble(1, joinable=True)
    member, address = ensemble[1], ensemble.spare_address()
    ctl, token = Zabctl(ensemble), token_of(member)
    assert succeed(ctl, "leader") == b"1\n"
    assert "--token-file" in fail(5, ctl, "member", "add", "2", address)
    assert "will not do" in fail(2, ctl, "member", "add", "2", "nowhere", *token)
    assert "zabctl member add --help" in fail(2, ctl, "member", "add", "2")
    assert "did you mean 'remove'" in fail(2, ctl, "member", "remvoe", "2")
    assert "no member 2" in fail(3, ctl, "member", "remove", "2", *token)
    assert "without a voter" in fail(4, ctl, "member", "remove", "1", *token)

    assert administer(member, "member", "add", "2", address, "--no-wait") == (
        "member 2 is added, and has yet to start and connect\n")
    impatient = ctl("member", "add", "2", address, "--timeout", "2s", *token)
    assert impatient.returncode == 1 and b"is added, but has yet to start" in impatient.stderr
    assert [line.split() for line in succeed(ctl, "member", "list").decode().splitlines()] == [
        ["ID", "ROLE", "VOTER", "ADDRESS", "LAG"], ["1", "leader", "yes", member.peer_address, "0"],
        ["2", "unreachable", "no", address, "-"]]
    assert "not a voter" in fail(4, ctl, "leader", "2", *token)
    assert json.loads(administer(member, "member", "--json", "remove", "2")) == {"removed": 2}


def test_add_waits_through_a_failover_and_says_what_for(new_ensemble, tmp_path):
    ensemble = new_ensemble(3)
    leader, followers = ensemble.leader(), ensemble.followers()
    joiner = ensemble.joiner(4, followers[0])
    refusal = fail(5, Zabctl(followers), "leader", "1", *token_of(leader))
    assert "admin_token_file" in refusal and all(one.address in refusal for one in followers)

    with Running(Zabctl([*followers, leader]), tmp_path, "member", "add", "4", joiner.peer_address,
                 *token_of(leader)) as adding:
        wait_until(lambda: "waiting for member 4 to start" in adding.errors, "zabctl waits")
        leader.kill()
        joiner.start()
        assert adding.wait() == 0, adding.errors
        assert adding.lines == [f"member 4 is a voter at {joiner.peer_address}"]
    assert 4 in voters(followers[1])


def test_a_lost_answer_is_settled_by_asking_again_or_else_called_unknown(new_ensemble, tmp_path):
    token = tmp_path / "token"
    token.write_text(secrets.token_hex(32))
    ensemble = new_ensemble(1, joinable=True, admin_token_file=str(token))
    member = ensemble[1]
    ctl, add = Zabctl(ensemble), ("member", "add", "2", ensemble.spare_address(), "--no-wait")
    with Relay(member, rb"POST|DELETE") as relay:
        done = ctl(*add, "--token-file", token, "-e", relay.address, "--timeout", "2s")
        assert done.returncode == 7, done.stderr
        assert list(roster(member)) == [1, 2]
        spoiled = relay.spoiled
        assert succeed(ctl, "member", "remove", "2", "--token-file", token,
                       "-e", f"{relay.address},{member.address}") == b"member 2 is removed\n"
        assert relay.spoiled > spoiled
    assert list(roster(member)) == [1]
