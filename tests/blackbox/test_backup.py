"""Taking backups, and refusing files that are not whole."""

import http.client
import os
import pty
import re
import stat
import struct
import subprocess
from contextlib import ExitStack, closing

import pytest

from backups import FIXTURES, HEADER_BYTES, configured, pieces_of, refusal, run, sealed, token_of
from ctl_support import Relay
from harness import BIN, Zabctl, wait_until

SOUND = (FIXTURES / "format-1.backup").read_bytes()
HEADER, LENGTH, PAYLOAD, END = pieces_of(SOUND)


def flipped(offset):
    return SOUND[:offset] + bytes([SOUND[offset] ^ 1]) + SOUND[offset + 1:]


def fill(member, megabytes):
    for index in range(megabytes):
        member.http.put(f"/v1/nodes/bulk/{index}", os.urandom(1_000_000)).expect(201)


def begin_download(member):
    """A reply of which only the head has been read."""
    connection = http.client.HTTPConnection("127.0.0.1", member.port, timeout=30)
    connection.request("GET", "/v1/backup", headers=member.admin() | {"Connection": "close"})
    return connection.getresponse()


DAMAGE = {
    "empty": (b"", "cut short: it ends after 0 bytes"),
    "other file": (b"id: 1\n", "not a zabd backup"),
    "cut in the header": (SOUND[:20], "cut short"),
    "cut in a frame": (SOUND[:500], "cut short: it ends after 500 bytes"),
    "cut between frames": (SOUND[:-12], "cut short"),
    "cut by one byte": (SOUND[:-1], "cut short"),
    "appended": (SOUND + b"\n", f"at byte {len(SOUND)}: more bytes follow its end mark"),
    "magic": (flipped(0), "not a zabd backup"),
    "version": (flipped(9), "header does not match"),
    "time": (flipped(21), "header does not match"),
    "length": (flipped(HEADER_BYTES + 3), "at byte 36: a frame is altered"),
    "payload": (flipped(700), "a frame does not match its checksum"),
    "end mark": (flipped(len(SOUND) - 1), "a frame is altered"),
    "frame left out": (SOUND[:HEADER_BYTES] + SOUND[-12:], "missing or out of order"),
    "frame repeated": (SOUND[:-12] + SOUND[HEADER_BYTES:], "missing or out of order"),
    # From here on every checksum of the framing is right.
    "huge length": (sealed([HEADER, b"\xff" * 4]), "claims 4294967295 bytes"),
    "lying length": (sealed([HEADER, struct.pack("<I", 1 << 25)]), "cut short"),
    "value": (sealed([HEADER, LENGTH, PAYLOAD.replace(b"hunter2", b"hunter3"), END]),
              "do not match their digest"),
    "no records": (sealed([HEADER, END]), "not of the header's zxid"),
    "not records": (sealed([HEADER, struct.pack("<I", 2), b"\xff\xff", END]), "are unusable"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_refused_and_restores_nothing(solo, tmp_path, kind):
    content, cause = DAMAGE[kind]
    file = tmp_path / "backup"
    file.write_bytes(content)
    assert cause in refusal(solo, "backup", "verify", file)
    assert cause in refusal(solo, "restore", file, "--data-dir", tmp_path / "new/data")
    assert list(tmp_path.iterdir()) == [file]


def test_the_route_is_for_the_administrator(solo):
    assert solo.http.get("/v1/backup").error == (401, "unauthenticated")
    assert solo.http.get("/v1/backup?consistency=x", solo.admin()).error == (400, "bad_request")
    assert solo.http.request("HEAD", "/v1/backup", None, solo.admin()).status == 200


def test_a_backup_holds_every_acknowledged_write(trio, root):
    writer, reader = trio.followers()
    zxid = writer.http.put(f"/v1/nodes{root}", root).json["zxid"]
    reply = reader.curl.get("/v1/backup", reader.admin()).expect(200)
    assert sealed(pieces_of(reply.body)) == reply.body and root.encode() in reply.body
    facts = run(reader, "backup", "verify", "-", stdin=reply.body)
    assert facts["zxid"] == int(reply.headers["x-zabd-zxid"]) >= zxid


def test_where_a_backup_goes(solo, tmp_path):
    run(solo, "backup", tmp_path / "backup", *token_of(solo))
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
    piped = Zabctl([solo])("backup", "-", *token_of(solo))
    assert run(solo, "backup", "verify", "-", stdin=piped.stdout)["bytes"] == len(piped.stdout)
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in refusal(solo, "backup", tmp_path / "pipe", *token_of(solo))
    assert "cannot write to" in refusal(solo, "backup", tmp_path / "no/file", *token_of(solo))


def test_progress_shows_on_a_terminal(solo, tmp_path):
    screen, terminal = pty.openpty()
    subprocess.run([BIN / "zabctl", "backup", tmp_path / "backup", *token_of(solo)],
                   env=Zabctl([solo]).environment, stderr=terminal, check=True, timeout=60)
    assert re.match(rb"\rBacking up: \d", os.read(screen, 4096))
    os.close(terminal)
    os.close(screen)


def test_a_broken_download_fails_over_and_spares_the_older_backup(new_ensemble, tmp_path):
    member = new_ensemble(1)[1]
    fill(member, 1)
    file = tmp_path / "backup"
    file.write_bytes(SOUND)
    with Relay(member, b"GET /v1/backup", keep=100_000) as cutter:
        assert "broke off" in refusal(cutter, "backup", file, *token_of(member))
        assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == SOUND
        done = Zabctl([cutter, member])("backup", file, *token_of(member))
    assert done.returncode == 0 and b"starting over" in done.stderr
    assert run(member, "backup", "verify", file)["bytes"] > 1_000_000


def test_stalled_downloads_are_bounded_and_hold_up_no_write(new_ensemble):
    member = new_ensemble(1)[1]
    fill(member, 16)  # More than sockets buffer.
    with ExitStack() as stack:
        first, second = (stack.enter_context(closing(begin_download(member))) for _ in range(2))
        assert member.http.get("/v1/backup", member.admin()).error[1] == "overloaded"
        later = member.http.put("/v1/nodes/bulk/15", "written meanwhile").expect(200).json["zxid"]

        second.close()
        third = wait_until(lambda: (reply := begin_download(member)).status == 200 and reply,
                           "the place of the client that left is free")
        stack.enter_context(closing(third))
        facts = run(member, "backup", "verify", "-", stdin=first.read())
        assert facts["zxid"] < later and facts["bytes"] > 16_000_000

        member.terminate()
        with pytest.raises((OSError, http.client.IncompleteRead)):
            third.read()


def test_a_member_without_data_gives_no_backup(new_ensemble, tmp_path):
    member = new_ensemble(3, start=False)[1]
    member.start()
    reply = member.http.get("/v1/backup?consistency=local", member.admin())
    assert reply.error == (503, "no_leader")
    from_disk = ("backup", tmp_path / "backup", "--from-disk", *configured(member))
    assert "is in use" in refusal(member, *from_disk)
    member.terminate()
    assert "holds no data" in refusal(member, *from_disk)
    assert not list(tmp_path.iterdir())
