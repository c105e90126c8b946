"""Real members whose files are damaged, or whose writes and flushes fail."""

import os
import re
import subprocess

import pytest

from backups import nodes_of
from harness import NoReply, Zabctl, wait_until
from traffic import outrun_the_log

STORAGE_FAILURE = 74
ADVICE = "to heal this member, move its data directory away and restart it"
LARGE = 500_000


def spoil(file, marker):
    """Flips a bit of each copy of `marker`, in place. False if there is none."""
    content = file.read_bytes()
    with file.open("r+b") as opened:
        opened.write(content.replace(marker, bytes([marker[0] ^ 1]) + marker[1:]))
    return marker in content


def tables_of(member):
    return list(member.data_dir.glob("state-*/*.ldb"))


def checkpoint(member):
    """A backup begins with one."""
    member.http.get("/v1/backup", member.admin()).expect(200)


def trace(member, *options):
    """Has the member start under strace, and returns the file that will list its calls."""
    if subprocess.run(["strace", "-D", "-o", os.devnull, "true"]).returncode != 0:
        pytest.skip("this system does not let strace trace its own child")
    calls = member.log_file.with_suffix(".calls")
    member.command = ["strace", "-D", "-f", "--seccomp-bpf", "-o", calls, *options, *member.command]
    return calls


def test_a_new_admin_token_is_durable_before_the_member_goes_on(new_ensemble):
    ensemble = new_ensemble(1, start=False)
    calls = trace(ensemble[1], "--decode-fds=path", "--trace=/sync$,/^rename,listen")
    ensemble.start()
    ensemble.kill()  # LeakSanitizer cannot check an orderly exit under strace.
    before, renaming, after = re.search(
        r"(.*)\n(.*rename.*admin.token.*)\n(.*)", calls.read_text()).groups()
    assert "sync(" in before and "admin.token.new>" in before and renaming.endswith("= 0")
    assert "sync(" in after and f"<{ensemble[1].data_dir}>" in after


def test_a_damaged_member_heals_by_the_advice_that_it_gives(new_ensemble):
    ensemble = new_ensemble(3)
    damaged = ensemble.followers()[0]
    damaged.http.put("/v1/nodes/kept", "a value to spoil").expect(201)
    log = damaged.data_dir / "log-0000000001"
    wait_until(lambda: b"a value to spoil" in log.read_bytes(), "the write is logged")
    damaged.terminate()
    spoil(log, b"a value to spoil")
    damaged.spawn()
    assert damaged.wait() == STORAGE_FAILURE
    assert f"{log}: durable entries are damaged" in damaged.log() and ADVICE in damaged.log()

    damaged.data_dir.rename(damaged.data_dir.with_suffix(".damaged"))
    ensemble.start()
    assert damaged.http.get("/v1/nodes/kept?raw").body == b"a value to spoil"
    wait_until(lambda: damaged.status()["voter"], "it has its vote back")

    # No leader can be elected now without its vote.
    ensemble.leader().kill()
    ensemble.leader().http.put("/v1/nodes/later", "x").expect(201)


def test_damage_under_a_running_member_gets_into_no_backup(new_ensemble, tmp_path):
    member = new_ensemble(1)[1]
    marker = os.urandom(16)
    member.http.put("/v1/nodes/early", os.urandom(LARGE)).expect(201)
    member.http.put("/v1/nodes/spoilt", marker + os.urandom(LARGE)).expect(201)
    checkpoint(member)
    member.terminate()
    member.start()  # LevelDB now moves the checkpoint to a table.
    member.wait_ready()
    assert any([spoil(table, marker) for table in tables_of(member)])

    done = Zabctl([member])("--timeout", "3s", "backup", tmp_path / "backup",
                            "--token-file", member.data_dir / "admin.token")
    assert done.returncode != 0 and not list(tmp_path.iterdir())
    assert member.wait() == STORAGE_FAILURE
    assert "checksum mismatch" in member.log() and ADVICE in member.log()


def test_damage_that_a_snap_meets_stops_the_leader_and_spreads_to_no_one(new_ensemble):
    # The leader must go on leading after its pause.
    ensemble = new_ensemble(3, retained_log=0, peer_timeout="10s")
    leader, (absent, sound) = ensemble.leader(), ensemble.followers()
    absent.kill()
    marker = os.urandom(16)
    for index in range(10):
        leader.http.put(f"/v1/nodes/kept/{index}", marker + os.urandom(LARGE)).expect(201)
    outrun_the_log(leader)

    def spoil_a_table():
        leader.pause()
        # With two write-ahead files a table is still being written, and a SNAP would read memory.
        settled = len(list(leader.data_dir.glob("state-*/*.log"))) == 1
        spoilt = settled and any([spoil(table, marker) for table in tables_of(leader)])
        leader.resume()
        return spoilt

    wait_until(spoil_a_table, "the leader has written a table")
    absent.spawn()
    assert leader.wait() == STORAGE_FAILURE
    assert ADVICE in leader.log()
    absent.wait_ready()
    assert nodes_of(absent, "/kept") == nodes_of(sound, "/kept")
    assert absent.http.get("/v1/nodes/kept/0?raw").body.startswith(marker)


def level_files(extension):
    return [f"state-0000000001/{number:06}.{extension}" for number in range(1, 40)]


# Calls are counted for each thread, so those of the start are spared.
@pytest.mark.parametrize("files, call, nth, error", [
    pytest.param(["log-0000000001"], "pwrite64", 6, "ENOSPC", id="log write"),
    pytest.param(["log-0000000001"], "fdatasync", 6, "EIO", id="log flush"),
    pytest.param(["zabd.meta"], "fdatasync", 5, "EIO", id="metadata flush"),
    pytest.param(level_files("log"), "fdatasync", 1, "EIO", id="checkpoint flush"),
    pytest.param(level_files("ldb"), "fdatasync", 1, "EIO", id="compaction flush"),
])
def test_one_failed_call_stops_the_member_and_loses_no_write(new_ensemble, files, call, nth, error):
    ensemble = new_ensemble(1, start=False)
    member = ensemble[1]
    plain = member.command
    trace(member, f"--trace={call}", f"--inject={call}:error={error}:when={nth}",
          *(f"--trace-path={member.data_dir / file}" for file in files))
    ensemble.start()

    value = os.urandom(LARGE)
    acknowledged = []

    def is_gone():
        name = str(len(acknowledged))
        try:
            member.http.put(f"/v1/nodes/n/{name}", value).expect(201)
        except NoReply:
            return True
        acknowledged.append(name)
        return False

    wait_until(is_gone, "the failure ends the member", timeout=60, interval=0.1)
    assert member.wait() == STORAGE_FAILURE
    assert any(f"{file}: cannot " in member.log() for file in files)
    if files == ["log-0000000001"]:
        assert len(acknowledged) < nth

    member.command = plain
    ensemble.start()
    for name in acknowledged:
        assert member.http.get(f"/v1/nodes/n/{name}?raw").body == value
