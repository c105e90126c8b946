"""SIGHUP, and the option by which the units say where secrets are."""

import json
import os
import signal
from contextlib import suppress

from harness import wait_until


def reload(member, expected):
    """Returns the line of the log that has `expected`."""
    earlier = len(member.log().splitlines())
    member.config_file.write_text(json.dumps(member.config))
    member.send_signal(signal.SIGHUP)

    def said():
        return [line for line in member.log().splitlines()[earlier:] if expected in line]
    return wait_until(said, f"the log says {expected}")[0]


def is_admin(member, token):
    return member.http.get("/v1/nodes/", headers={"Authorization": f"Bearer {token}"}).status == 200


def test_a_reload_takes_everything_or_nothing(new_ensemble, tmp_path):
    old, new, token = "o" * 32, "n" * 32, tmp_path / "token"
    token.write_text(old)
    member = new_ensemble(1, admin_token_file=str(token), log_level="error")[1]
    token.write_text(new)
    member.config |= {"log_level": "info", "log_formt": "json"}
    assert 'did you mean "log_format"' in reload(member, "nothing has changed")
    assert is_admin(member, old) and not is_admin(member, new)
    assert "info" not in member.log()

    member.config["log_format"] = member.config.pop("log_formt")
    assert json.loads(reload(member, "reloaded"))["level"] == "info"
    assert is_admin(member, new) and not is_admin(member, old)
    assert "restart" not in member.log()


def test_changes_that_need_a_restart_are_named_every_time(new_ensemble):
    member = new_ensemble(1)[1]
    member.config["listen"]["http"] = "127.0.0.1:1"
    member.config["peer_timeout"] = "2s"
    for _ in range(2):
        assert reload(member, "need a restart").endswith(": listen.http, peer_timeout")
    member.http.put("/v1/nodes/still", "here").expect(201)


def test_a_read_that_hangs_stalls_neither_clients_nor_for_ever_the_stop(new_ensemble):
    member = new_ensemble(1)[1]
    member.config_file.unlink()
    os.mkfifo(member.config_file)
    member.send_signal(signal.SIGHUP)

    def open_once_it_is_read():
        with suppress(OSError):
            return open(os.open(member.config_file, os.O_WRONLY | os.O_NONBLOCK), "w")
    with wait_until(open_once_it_is_read, "the member reads its file"):
        member.http.put("/v1/nodes/meanwhile", "kept").expect(201)
        member.send_signal(signal.SIGTERM)
        wait_until(lambda: "held up the stop" in member.log(), "the member gives up", timeout=90)
        assert member.wait() == os.EX_IOERR

    member.config_file.unlink()
    member.start()
    assert member.http.get("/v1/nodes/meanwhile?raw").expect(200).body == b"kept"


def test_relative_secrets_can_be_kept_elsewhere(new_ensemble, tmp_path):
    member = new_ensemble(1, start=False, admin_token_file="token")[1]
    member.command += ["--secrets-dir", tmp_path]
    (tmp_path / "token").write_text("t" * 32)
    member.start()
    assert is_admin(member, "t" * 32)
