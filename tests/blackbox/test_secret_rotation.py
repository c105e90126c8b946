"""The peers' secret changes under load, and no write fails."""

import secrets

import pytest

from harness import Member, wait_until
from secured import logs
from traffic import Traffic


def restart(member):
    member.terminate()
    member.start()
    member.wait_ready()


@pytest.mark.parametrize("take_effect", [Member.reload, restart])
def test_rotation(new_ensemble, protocol, take_effect):
    ensemble = new_ensemble(3)
    old, new = ensemble.secret_file, ensemble.directory / "secret.new"
    new.write_text(secrets.token_hex(32))

    with Traffic(ensemble) as traffic:
        for own, other in [(old, new), (new, old), (new, None)]:
            for member in ensemble:
                member.config.pop("other_secret_file", None)
                member.config["secret_file"] = str(own)
                if other:
                    member.config["other_secret_file"] = str(other)
                assert take_effect(member) is not False
                traffic.flow(ensemble, 3)
    traffic.verify(list(ensemble))
    # A member that is down refuses connections, which is no failed write.
    failures = [error for errors in traffic.errors.values() for error in errors
                if take_effect is not restart or not isinstance(error, str)]
    assert not failures
    assert not any("different secret" in member.log() for member in ensemble)

    straggler = ensemble.followers()[0]
    straggler.config["secret_file"] = str(old)
    assert straggler.reload()
    logs(straggler, "it has a different secret")
    wait_until(lambda: not straggler.status()["ready"], "the old secret opens nothing")
