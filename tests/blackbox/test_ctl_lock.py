"""zabctl lock: above all, that nothing of one holder is alive when the next begins."""

import os
import pty
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from ctl_support import Running, fail, is_alive, succeed
from harness import Zabctl, wait_until

# Two grandchildren that ignore SIGTERM, one in a process group of its own, keep a file locked for
# as long as either lives. The second prints the token.
STUBBORN = """
exec 9> ../resource; flock 9
(trap '' TERM; exec sleep 120) &
timeout 120 sh -c 'trap "" TERM; echo $ZABD_LOCK_TOKEN; exec sleep 120' &
trap 'echo terminated' TERM
wait
"""
NEXT_HOLDER = "flock --nonblock ../resource echo $ZABD_LOCK_TOKEN"
UNTIL_TOLD = "echo $ZABD_LOCK_TOKEN; until [ -e finish ]; do sleep 0.1; done"


@pytest.fixture
def contend(tmp_path, name):
    """Starts `zabctl lock` with a shell script."""
    with ExitStack() as cleanup:
        def start(ctl, script, *options):
            directory = tmp_path / str(len(list(tmp_path.iterdir())))
            return cleanup.enter_context(
                Running(ctl, directory, "lock", name, *options, "--", "sh", "-c", script))

        yield start


def queue_of(member, name):
    lock = member.http.get(f"/v1/locks/{name}").expect(200).json
    return len(lock["holders"]), lock["waiting"]


def await_queue(member, name, holders, waiting):
    wait_until(lambda: queue_of(member, name) == (holders, waiting),
               f"{holders} hold the lock and {waiting} wait")


def finish(holder):
    (holder.directory / "finish").touch()
    assert holder.wait() == 0, holder.errors


def assert_follows(successor, holder):
    assert successor.wait() == 0, f"they overlapped, or: {successor.errors}"
    assert int(successor.lines[0]) > int(holder.lines[0])


def test_the_command_gets_its_arguments_input_and_grant(ctl, solo, name, root):
    odd = ["[a,b]", "", "++", "--", "--help", "--ttl="]
    assert succeed(ctl, "lock", name, "--", "printf", "<%s>", *odd).decode() == (
        "".join(f"<{word}>" for word in odd))
    script = f'zabctl put {root} --fence "$ZABD_LOCK_FENCE"; zabctl holders "$ZABD_LOCK_NAME"'
    shown = succeed(ctl, "lock", name, "--note", "me\x1b", "--ttl", "1h", "--", "sh", "-c",
                    script + "; echo $ZABD_LOCK_TOKEN", stdin=b"input").decode().split()
    assert shown == ["TOKEN", "NOTE", shown[-1], "me\\x1b", shown[-1]]
    assert succeed(ctl, "get", root) == b"input"
    fail(3, ctl, "holders", name)


@pytest.mark.parametrize("code, arguments", [
    (6, ["--", "sh", "-c", "exit 6"]),
    (128 + signal.SIGSEGV, ["--", "sh", "-c", "ulimit -c 0; kill -SEGV $$"]),
    (127, ["--", "/no/such/program"]),
    (126, ["--", "/"]),
    (112, []),
    (112, ["true"]),
    (112, ["--ttl", "10ms", "--", "true"]),
    (112, ["--shared", "--limit", "2", "--", "true"]),
])
def test_exit_codes(ctl, solo, name, code, arguments):
    fail(code, ctl, "lock", name, *arguments)
    assert queue_of(solo, name) == (0, 0)


def test_a_command_does_not_run_without_the_lock(ctl, solo, name, contend, new_ensemble):
    contend(ctl, UNTIL_TOLD).await_lines(1)
    for wait in "0", "200ms":
        fail(114, ctl, "lock", name, "--wait", wait, "--", "echo", "ran")
    down = Zabctl(new_ensemble(1, start=False))
    fail(116, down, "lock", name, "--timeout", "200ms", "--", "echo", "ran")
    waiter = contend(ctl, "echo ran")
    await_queue(solo, name, 1, 1)
    waiter.process.terminate()
    assert (waiter.wait(), waiter.lines) == (128 + signal.SIGTERM, [])
    assert queue_of(solo, name) == (1, 0)


@pytest.mark.parametrize("mode, holders", [(["--shared"], 3), (["--limit", "2"], 2)])
def test_read_locks_and_semaphores(ctl, solo, name, contend, mode, holders):
    for _ in range(3):
        contend(ctl, UNTIL_TOLD, *mode)
    await_queue(solo, name, holders, 3 - holders)


def test_contenders_take_turns(trio, name, tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")
    script = 'n=$(cat "$0"); sleep 0.02; echo $((n + 1)) > "$0"'
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: succeed(Zabctl([trio[n % 3 + 1]]), "lock", name, "--", "sh", "-c",
                                        script, counter), range(12)))
    assert counter.read_text() == "12\n"


def test_signals_are_forwarded(ctl, contend):
    holder = contend(ctl, "trap 'echo usr1' USR1; trap 'exit 42' TERM; " + UNTIL_TOLD)
    holder.await_lines(1)
    holder.process.send_signal(signal.SIGUSR1)
    assert holder.await_lines(2)[1] == "usr1"
    holder.process.terminate()
    assert holder.wait() == 42


def test_what_a_command_leaves_behind_goes_before_the_release(ctl, solo, name, contend):
    holder = contend(ctl, STUBBORN.replace("wait", "until [ -e finish ]; do sleep 0.1; done"))
    holder.await_lines(1)
    successor = contend(ctl, NEXT_HOLDER)
    await_queue(solo, name, 1, 1)
    finish(holder)
    assert_follows(successor, holder)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_the_command_dies_in_time_without_zabctl(ctl, solo, name, contend, fault):
    holder = contend(ctl, STUBBORN, "--ttl", "5s")
    holder.await_lines(1)
    successor = contend(ctl, NEXT_HOLDER)
    await_queue(solo, name, 1, 1)
    os.killpg(holder.process.pid, fault)
    assert_follows(successor, holder)
    assert holder.lines[1:] == ["terminated"]
    if fault == signal.SIGSTOP:
        holder.process.send_signal(signal.SIGCONT)
        assert holder.wait() == 119


@pytest.mark.parametrize("fault, ttl, code", [
    (signal.SIGKILL, "1h", 111), (signal.SIGSTOP, "5s", 119)])
def test_the_group_dies_in_time_without_the_guard_too(ctl, contend, fault, ttl, code):
    holder = contend(ctl, "exec 9> ../resource; flock 9; sleep 120 & echo $PPID $$ $!; wait",
                     "--ttl", ttl)
    guard, *group = map(int, holder.await_lines(1)[0].split())
    assert Path(f"/proc/{guard}/comm").read_text() == "zab-guard\n"
    successor = contend(ctl, NEXT_HOLDER)
    holder.process.send_signal(signal.SIGSTOP)
    os.kill(guard, fault)
    wait_until(lambda: not any(map(is_alive, group)), "the group is dead")
    holder.process.send_signal(signal.SIGCONT)
    assert (holder.wait(), successor.wait()) == (code, 0)


def test_a_guard_that_is_paused_at_once_ends_the_command_though_renewals_succeed(ctl, contend):
    holder = contend(ctl, "kill -STOP $PPID; exec sleep 120", "--ttl", "4s")
    assert holder.wait() == 119 and "lost the lock" in holder.errors


def test_the_command_dies_in_time_when_zabctl_is_cut_off(new_ensemble, name, contend):
    ensemble = new_ensemble(3)
    leader, only_link = ensemble.leader(), ensemble.followers()[0]
    holder = contend(Zabctl([only_link]), STUBBORN, "--ttl", "5s")
    holder.await_lines(1)
    successor = contend(Zabctl([leader]), NEXT_HOLDER)
    await_queue(leader, name, 1, 1)
    only_link.pause()
    assert_follows(successor, holder)
    assert holder.wait() == 119 and "no keep-alive" in holder.errors


def test_a_broken_grant_stops_the_command_long_before_its_ttl(ctl, solo, name, contend):
    holder = contend(ctl, UNTIL_TOLD, "--ttl", "1h")
    token = holder.await_lines(1)[0]
    fail(5, ctl, "break-lock", name, token)
    succeed(ctl, "break-lock", name, token, "--token-file", solo.data_dir / "admin.token")
    assert holder.wait() == 119 and "broken" in holder.errors


def test_a_session_that_is_gone_stops_the_command(new_ensemble, contend):
    ensemble = new_ensemble(1)
    holder = contend(Zabctl(ensemble), UNTIL_TOLD, "--ttl", "30s")
    holder.await_lines(1)
    ensemble.kill()
    ensemble[1].wipe()
    ensemble.start()
    assert holder.wait() == 119 and "session ended" in holder.errors


def test_a_waiter_whose_session_expires_queues_again(ctl, solo, name, contend):
    holder = contend(ctl, UNTIL_TOLD)
    holder.await_lines(1)
    waiter = contend(ctl, NEXT_HOLDER, "--ttl", "4s")
    await_queue(solo, name, 1, 1)
    waiter.process.send_signal(signal.SIGSTOP)
    await_queue(solo, name, 1, 0)
    waiter.process.send_signal(signal.SIGCONT)
    await_queue(solo, name, 1, 1)
    finish(holder)
    assert_follows(waiter, holder)


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_holder_and_waiters_keep_their_places_when_the_leader_fails(
        new_ensemble, name, contend, fault):
    ttl = 10
    ensemble = new_ensemble(3)
    leader, followers = ensemble.leader(), ensemble.followers()
    via_leader, direct = Zabctl([leader, *followers]), Zabctl(followers)
    holder = contend(via_leader, UNTIL_TOLD, "--ttl", f"{ttl}s")
    holder.await_lines(1)
    waiters = []
    for ctl in via_leader, direct:
        waiters.append(contend(ctl, "echo $ZABD_LOCK_TOKEN"))
        await_queue(leader, name, 1, len(waiters))
    claims = leader.http.get(f"/v1/nodes/zabd/locks/{name}?recursive").json["nodes"][1:]

    getattr(leader, fault)()
    time.sleep(ttl)  # Any lease from before the fault has now run out.
    assert [waiter.lines for waiter in waiters] == [[], []]
    finish(holder)
    assert [waiter.wait() for waiter in waiters] == [0, 0]
    assert [int(each.lines[0]) for each in (holder, *waiters)] == [
        claim["stat"]["czxid"] for claim in claims]


@pytest.mark.parametrize("redirection", ["", "| cat"])
def test_a_command_can_use_the_terminal(ctl, name, redirection):
    script = f"""
        zabctl lock {name} -- sh -c 'echo ready; read a; echo "got $a"; read a; echo "then $a"' \\
            {redirection}
        read b; echo "outside $b"
    """
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe("sh", ["sh", "-c", script], ctl.environment)
    screen = bytearray()

    def shows(text):
        if select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 4096))
        return text in screen

    try:
        # Ctrl-Z comes before the second line.
        for typed, shown in [(b"", b"ready"), (b"1\n", b"got 1"), (b"\x1a2\n", b"then 2"),
                             (b"3\n", b"outside 3")]:
            os.write(terminal, typed)
            wait_until(lambda: shows(shown), f"the terminal shows {shown}")
    finally:
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(terminal)
