"""Starting and stopping the program: its command line, its refusals, and forming an ensemble."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import BIN, wait_until
from harness.waiting import DEADLINE

SAMPLES = sorted((Path(__file__).parents[2] / "conf").glob("*.yaml"))


def zabd(*arguments):
    return subprocess.run([BIN / "zabd", *arguments], capture_output=True, text=True,
                          timeout=DEADLINE)


def only_line(text):
    assert len(text.splitlines()) == 1, text
    return text


def refusal(*arguments):
    done = zabd(*arguments)
    assert (done.returncode, done.stdout) == (os.EX_CONFIG, "")
    return only_line(done.stderr)


def failed_start(member, status):
    """Returns the one line with which the member refuses to start."""
    earlier = member.log()
    member.spawn()
    assert member.wait() == status, member.log()
    return only_line(member.log().removeprefix(earlier))


def test_help_names_the_options():
    done = zabd("--help")
    assert done.returncode == 0
    assert {"--config", "--check", "--version"} <= set(re.findall(r"--\w+", done.stdout))


def test_version():
    done = zabd("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"zabd \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize("argument", ["--confg", "--config", "--check", "zabd.yaml"])
def test_a_bad_command_line_points_to_the_help(argument):
    line = refusal(argument)
    assert argument in line and "--help" in line


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_check_accepts_each_sample_and_creates_nothing(sample, tmp_path):
    (tmp_path / "secret").write_text("sixteen bytes or more\n")
    done = zabd("--config", shutil.copy(sample, tmp_path), "--check")
    assert (done.returncode, done.stderr) == (0, "")
    assert "is valid" in done.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"secret", sample.name}


@pytest.mark.parametrize("options", [[], ["--check"]], ids=["run", "check"])
def test_a_bad_configuration_is_refused_with_its_line(options, tmp_path):
    file = tmp_path / "zabd.yaml"
    assert f"{file}: cannot read the file: No such file" in refusal("--config", file, *options)
    file.write_text("id: 1\ndatadir: here\n")
    assert refusal("--config", file, *options) == (
        f'zabd: {file}:2: unknown key "datadir"; did you mean "data_dir"?\n')


def test_a_relative_data_dir_is_beside_the_configuration(new_ensemble):
    member = new_ensemble(1, start=False, data_dir="état/1")[1]
    member.start()
    assert any((member.config_file.parent / "état/1").iterdir())


@pytest.mark.parametrize("listener", ["http", "peer"])
def test_a_taken_port(listener, new_ensemble):
    member = new_ensemble(3, start=False)[1]
    with socket.create_server(("127.0.0.1", 0)) as occupant:
        address = f"127.0.0.1:{occupant.getsockname()[1]}"
        member.config["listen"][listener] = address
        assert f"{address}: Address already in use" in failed_start(member, os.EX_TEMPFAIL)


def test_a_data_dir_that_cannot_be_made(new_ensemble, tmp_path):
    (tmp_path / "file").touch()
    member = new_ensemble(1, start=False, data_dir=str(tmp_path / "file/data"))[1]
    line = failed_start(member, os.EX_IOERR)
    assert str(tmp_path / "file") in line and "Not a directory" in line


def test_a_second_daemon_on_one_directory_leaves_the_first_unharmed(new_ensemble):
    first = new_ensemble(1)[1]
    second = new_ensemble(1, start=False, data_dir=str(first.data_dir))[1]
    line = failed_start(second, os.EX_IOERR)
    assert str(first.data_dir) in line and "in use" in line
    first.http.put("/v1/nodes/still", "here").expect(201)


def test_another_members_directory(new_ensemble):
    member = new_ensemble(1)[1]
    member.http.put("/v1/nodes/mine", "kept").expect(201)
    member.terminate()

    member.config["id"] = 2
    line = failed_start(member, os.EX_IOERR)
    assert str(member.data_dir) in line and "member 1" in line

    member.config["id"] = 1
    member.start()
    assert member.http.get("/v1/nodes/mine?raw").expect(200).body == b"kept"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_a_signal_stops_each_member_cleanly_with_or_without_a_quorum(stop, new_ensemble):
    for member in new_ensemble(3):
        member.send_signal(stop)
        assert member.wait() == 0


def test_a_member_with_the_wrong_secret_stays_out_and_both_sides_say_why(new_ensemble, tmp_path):
    ensemble = new_ensemble(3)
    outsider = ensemble.followers()[0]
    outsider.terminate()
    (tmp_path / "wrong").write_text("not the ensemble's secret")
    outsider.config["secret_file"] = str(tmp_path / "wrong")
    leader = ensemble.leader()

    outsider.start()
    wait_until(lambda: all("different secret" in member.log() for member in ensemble),
               "every member logs the cause")
    leader.http.put("/v1/nodes/private", "x").expect(201)
    assert outsider.http.get("/readyz").status == 503
    assert outsider.status()["leader"] is None
    for secret in (ensemble.secret_file.read_text(), "not the ensemble's secret"):
        assert not any(secret in member.log() for member in ensemble)

    outsider.terminate()
    (tmp_path / "wrong").write_bytes(b"\xef\xbb\xbf" + ensemble.secret_file.read_bytes() + b"\r\n")
    outsider.start()
    assert outsider.http.get("/v1/nodes/private?raw").expect(200).body == b"x"


@pytest.mark.parametrize("host", ["::1", "localhost"])
def test_an_ensemble_forms_over(host, new_ensemble):
    ensemble = new_ensemble(3, peer_host=host)
    ensemble[1].http.put("/v1/nodes/greeting", "hello").expect(201)
    for member in ensemble:
        assert member.http.get("/v1/nodes/greeting?raw").expect(200).body == b"hello"


def test_a_members_address_can_be_edited(new_ensemble):
    ensemble = new_ensemble(3)
    ensemble[1].http.put("/v1/nodes/before", "moving").expect(201)
    ensemble.kill()
    elsewhere = new_ensemble(3, start=False)[1].config["members"]
    for member in ensemble:
        member.config["members"] = elsewhere
    ensemble.start()
    assert ensemble[3].http.get("/v1/nodes/before?raw").expect(200).body == b"moving"
