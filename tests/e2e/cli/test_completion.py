"""Completion, typed into a real bash and a real zsh."""
import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from conftest import HANG_SECONDS

SHELLS = {
    "bash": (["bash", "--norc", "--noprofile", "-i"],
             "XDG_DATA_DIRS={share}; source /usr/share/bash-completion/bash_completion"),
    "zsh": (["zsh", "--no-rcs", "-i"],
            "fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -u -D; "
            "unsetopt auto_menu auto_list"),
}
# Stands in for the command, to show the line as it was completed.
ECHO = r"""ldchecker() { printf '\001'; printf '%s|' "$@"; printf '\002'; }"""


@pytest.fixture(scope="module", params=SHELLS)
def enter(request, build, tmp_path_factory):
    """enter(keys) types a line after `ldchecker`, and gives the words that the shell then ran."""
    folder = tmp_path_factory.mktemp("completion")
    for name in ("my trace", "old"):
        (folder / name).mkdir()
    for name in ("my.supp", "known.supp", "other.txt"):
        (folder / name).touch()
    (folder / "solver").touch(mode=0o755)
    command, setup = SHELLS[request.param]
    terminal, theirs = pty.openpty()
    shell = subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs,
                             stderr=theirs, cwd=folder,
                             env={"PATH": "/usr/bin:/bin", "HOME": str(folder), "TERM": "xterm"})

    def type_line(line):
        os.write(terminal, f"{line}\r".encode())
        output = b""
        while not (found := re.search(b"\x01(.*)\\|\x02", output, re.DOTALL)):
            assert select.select([terminal], [], [], HANG_SECONDS)[0], output
            output += os.read(terminal, 4096)
        return [word.rstrip("/") for word in found[1].decode().split("|")]

    type_line(f"{setup.format(share=shlex.quote(str(build / 'share')))}; {ECHO}; ldchecker")
    yield lambda keys: type_line(f"ldchecker {keys}")
    shell.kill()
    shell.wait()
    os.close(terminal)
    os.close(theirs)


@pytest.mark.parametrize("keys, line", [
    ("sna\t", "snapshot"),
    ("--v\t", "--version"),
    ("check --gen\t", "check --gen-suppressions"),
    ("show --gen\t", "show --gen"),
    ("check --format s\t", "check --format sarif"),
    ("check --format=s\t", "check --format=sarif"),
    ("stats old --format c\t", "stats old --format csv"),
    ("show --format s\t", "show --format s"),
    ("record --sample f\t", "record --sample full"),
    ("run --stop-at e\t", "run --stop-at error"),
    ("explain barr\t", "explain barrier-divergence"),
    ("path pl\t", "path plugins"),
    ("check m\t", "check 'my trace'"),
    ("check --notes --rank 1 m\t", "check --notes --rank 1 'my trace'"),
    ("check --rank m\t", "check --rank m"),
    ("check old m\t", "check old m"),
    ("check --suppress my.supp --suppress k\t", "check --suppress my.supp --suppress known.supp"),
    ("diff old m\t", "diff old 'my trace'"),
    ("expect old ot\t", "expect old other.txt"),
    ("export old -o ot\t", "export old -o other.txt"),
    ("record -o o\t", "record -o old"),
    ("run ./so\t", "run ./solver"),
    ("run -- whoa\t", "run -- whoami"),
    ("record -o new -- ./solver kn\t", "record -o new -- ./solver known.supp"),
    ("run --sample=all --capture a:1 -- whoa\t", "run --sample=all --capture a:1 -- whoami"),
    ("run --sample=all -- ls --almo\t", "run --sample=all -- ls --almost-all"),
    ("run ./solver --gua\t", "run ./solver --gua"),
    ("nonsense --for\t", "nonsense --for"),
])
def test_a_tab(enter, keys, line):
    assert enter(keys) == shlex.split(line)
