"""zabd and zabctl agree on where the data of a member in /etc/zabd is."""

import json
import os
import subprocess

import pytest

from backups import FIXTURES
from harness import BIN
from harness.waiting import DEADLINE

UNSHARE = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def installed(tmp_path):
    """Makes the command line of a program that has the test's own /etc and /var/lib."""
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("this system allows no user namespaces")
    (tmp_path / "etc/zabd/a").mkdir(parents=True)
    (tmp_path / "lib").mkdir()
    script = ('cd "$1" && mount -n --bind "$0/etc" /etc && mount -n --bind "$0/lib" /var/lib && '
              'shift && exec "$@"')
    return lambda name, *words: [*UNSHARE, "sh", "-c", script, tmp_path, BIN, f"./{name}", *words]


def attempt(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE)


def test_a_member_started_by_hand_finds_what_was_restored(new_ensemble, installed, tmp_path):
    token = tmp_path / "token"
    token.write_text("t" * 32)
    member = new_ensemble(1, start=False, data_dir="data", admin_token_file=str(token))[1]
    (tmp_path / "etc/zabd/a/zabd.yaml").write_text(json.dumps(member.config))
    restored = attempt(installed("zabctl", "restore", FIXTURES / "format-1.backup",
                                 "--config", "/etc/zabd/a/zabd.yaml"))
    assert restored.returncode == 0, restored.stderr

    (tmp_path / "link").symlink_to("/etc/zabd/a")
    member.command = installed("zabd", "--config", tmp_path / "link/zabd.yaml")
    member.start()
    member.wait_ready()
    reply = member.http.get("/v1/nodes/?recursive", {"Authorization": "Bearer " + "t" * 32})
    assert any(not node["path"].startswith(("/zabd", "/zookeeper")) and node["path"] != "/"
               for node in reply.expect(200).json["nodes"])
    member.terminate()

    (tmp_path / "lib/zabd/a/data").rename(tmp_path / "etc/zabd/a/data")
    refused = attempt(member.command)
    assert refused.returncode == os.EX_CONFIG
    assert "holds a member's data, which belongs in /var/lib/zabd/a/data" in refused.stderr
