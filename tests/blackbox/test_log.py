"""The log's formats, each with one line for a message, whatever users' text is in it."""

import json
import os
import re
from datetime import datetime, timedelta, timezone

import pytest

AWKWARD = 'é "q" \\ \n<0>forged\x1b[2J\u2028'
ESCAPED = r'é "q" \ \n<0>forged\x1b[2J\u2028'


@pytest.fixture
def member(new_ensemble, tmp_path):
    """Its greeting names a data directory that could pass for two lines."""
    member = new_ensemble(1, start=False, data_dir="data")[1]
    (tmp_path / AWKWARD).mkdir()
    member.config_file = member.command[-1] = tmp_path / AWKWARD / "zabd.yaml"
    return member


def claim_journal(member, file):
    file.touch()
    stream = f"{file.stat().st_dev}:{file.stat().st_ino}"
    member.command = ["env", f"JOURNAL_STREAM={stream}", *member.command]


def run_then_fail(member):
    """Returns the lines of a whole run, and the one line of a start that fails."""
    member.start()
    member.terminate()
    lines = member.log().splitlines()
    member.config["id"] = 2
    member.spawn()
    assert member.wait() == os.EX_IOERR
    [failure] = member.log().splitlines()[len(lines):]
    return lines, failure


def test_text_has_times_when_the_journal_is_only_a_parents(member, tmp_path):
    claim_journal(member, tmp_path / "another stream")
    lines, failure = run_then_fail(member)
    assert all(re.match(r"[\d-]{10}T[\d:.]{12}Z (info|warning): ", line) for line in lines), lines
    assert any(ESCAPED in line for line in lines)
    assert failure.startswith("zabd: ") and ESCAPED in failure


def test_the_journal_gets_priorities_and_no_times(member):
    claim_journal(member, member.log_file)
    lines, failure = run_then_fail(member)
    assert all(re.match(r"<[46]>[a-z]", line) for line in lines), lines
    assert any(ESCAPED in line for line in lines)
    assert lines[-1] == "<6>stopped" and failure.startswith("<2>/")


def test_json_gives_the_text_back_exactly(member):
    member.config["log_format"] = "json"
    member.command = ["env", "TZ=UTC-9", *member.command]
    lines, failure = run_then_fail(member)
    records = [json.loads(line) for line in lines]
    assert all(list(record) == ["time", "level", "message"] for record in records)
    assert any(AWKWARD in record["message"] for record in records)
    age = datetime.now(timezone.utc) - datetime.fromisoformat(records[0]["time"])
    assert abs(age) < timedelta(hours=1)
    assert json.loads(failure)["level"] == "critical"
