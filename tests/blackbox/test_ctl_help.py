"""zabctl's help and shell completion."""

import re
import subprocess
from pathlib import Path

import pytest


MANUAL = Path(__file__).parents[2] / "docs/zabctl.md"

# Each prints the candidates for the last of its arguments, one on a line.
COMPLETE = {
    "bash": ["bash", "--norc", "-c", """
        source <(zabctl completion bash)
        COMP_WORDS=(zabctl "$@") COMP_CWORD=$#
        # Readline is the one that lists files, if it is told to.
        compopt() { [[ $* == '-o default' ]] && compgen -f -- "${COMP_WORDS[-1]}"; }
        _zabctl
        printf '%s\\n' "${COMPREPLY[@]}"
        """, "bash"],
    "fish": ["fish", "--no-config", "-c", """
        zabctl completion fish | source
        complete --do-complete "zabctl $argv" | cut -f1
        """, "--"],
    # zsh completes only in its line editor, so one is run on a terminal, and reports each match.
    "zsh": ["zsh", "-f", "-c", """
        zmodload zsh/zpty
        zpty editor zsh -f -i
        zpty -w editor 'autoload compinit; compinit -D -u; source <(zabctl completion zsh)'
        zpty -w editor 'compadd() {
          [[ " $* " == *" -"[OAD]" "* ]] && { builtin compadd "$@"; return }
          local -a hits; builtin compadd -O hits "$@"; print -l -- $hits >>$HOME/hits }'
        zpty -w editor 'finish() { _main_complete; print "FINI""SHED" }'
        zpty -w editor 'zle -C finish complete-word finish; bindkey ^I finish; print "REA""DY"'
        zpty -r editor ignored '*READY*'
        zpty -w -n editor "zabctl $*"$'\\t'
        zpty -r editor ignored '*FINISHED*'
        zpty -d editor
        cat $HOME/hits
        """, "zsh"],
}


def test_every_command_has_examples_and_is_in_the_manual(ctl):
    assert re.fullmatch(rb"zabctl \d+\.\d+\.\d+\n", ctl("--version").stdout)
    overview = ctl("--help").stdout.decode().partition("Nodes:")[2].partition("Examples:")[0]
    commands = re.findall(r"^  (\S+)", overview, re.M)
    assert {"get", "lock", "register", "import-zookeeper"} < set(commands)
    manual = MANUAL.read_text()
    for command in commands:
        done = ctl(command, "--help")
        usage, _, examples = done.stdout.decode().partition("Example")
        assert done.returncode == 0 and f"zabctl {command}" in examples
        for word in f"`{command}", *re.findall(r"^  (?:-.,)?(--\S+)", usage, re.M):
            assert word in manual


def test_the_man_page_says_what_the_help_does(ctl):
    done = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou"], input=ctl("manual").stdout,
                          capture_output=True, check=True, timeout=60)
    assert done.stderr == b""
    page = " ".join(done.stdout.decode().split())
    for command in "lock", "txn", "init", "member add", "backup verify":
        for line in ctl(*command.split(), "--help").stdout.decode().splitlines():
            if line.startswith("  ") and "-h,--help" not in line:
                words = " ".join(line.split()).replace(",--", ", --")
                assert words in page


@pytest.mark.parametrize("shell", COMPLETE)
def test_completion(ctl, shell, tmp_path):
    def complete(*words):
        (tmp_path / "hits").write_text("")
        done = subprocess.run(
            [*COMPLETE[shell], *words], capture_output=True, text=True, timeout=60,
            env=ctl.environment | {"HOME": str(tmp_path), "TERM": "xterm"})
        assert done.stderr == ""
        return set(done.stdout.split())

    assert complete("wa") == {"wait", "watch"}
    assert complete("--timeout", "5s", "lock", "a", "--sh") == {"--shared"}
    assert complete("member", "re") == {"remove"}
    assert complete("member", "add", "4", "--ob") == {"--observer"}
    assert complete("backup", "veri") == {"verify"}
    assert complete("certificate", "client", "a", "--da") == {"--days"}
    assert complete("completion", "z") == {"zsh"}
    (tmp_path / "unique").touch()
    assert any("unique" in hit for hit in complete("init", "-o", f"{tmp_path}/uni"))
