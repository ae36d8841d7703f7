"""The README and the manual: every example runs as typed, and every link leads somewhere.

A page's blocks run in order, in one shell of an ordinary user, in a built copy of docs/examples.

    ```sh              Commands, each of which must succeed.
    ```console         Commands after `$ `, each with all that it prints. One that prints nothing
                       must succeed. `…` stands for any text within a line, or alone for any lines.
                       Runs of spaces, and empty lines, do not count.
    ```LANG file=NAME  The contents of a file, which is written. A command must name a C file.
    ```text            Bare output or a drawing; so is ```LANG output.

Any other block must be in NOT_RUN.
"""
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tarfile
from dataclasses import dataclass

import pytest
from conftest import HANG_SECONDS, ROOT, execute
from lttng_daemon import Lttng

PAGES = {str(path.relative_to(ROOT)): path.read_text()
         for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"(?ms)^( *)```([^\n]*)\n(.*?)^\1```$")

# A page, the start of a block of it, and why that cannot run here.
NOT_RUN = [
    ("README.md", "make demo", "installs packages, and runs this test"),
    ("README.md", "make package", "installs a package"),
    ("docs/install.md", "make package", "installs a package"),
    ("docs/install.md", "make\ncmake --install", "builds the project; Reader installs it so"),
    ("docs/performance.md", "make test", "runs this test"),
    ("docs/portable.md", "make portable", "needs another host"),
    ("docs/mpi.md", "lttng-relayd", "needs another host"),
    ("docs/pytorch.md", "$ ldchecker record", "needs a card; its stored trace is checked"),
    ("docs/rules.md", "", "test_explain.py runs them"),
]


@dataclass
class Step:
    command: str
    shown: str = None  # what the page says that it prints


def is_whole(command):
    if command.endswith("\\\n"):
        return False
    return not execute("bash", "-n", input=command).stderr


def commands_of(language, text):
    lines = iter(text.splitlines(keepends=True))
    steps = []
    for line in lines:
        if language == "console" and not line.startswith("$ "):
            assert steps, f"output before any command: {line}"
            steps[-1].shown += line
        elif line.strip() and not line.startswith("#"):
            command = line.removeprefix("$ ")
            while not is_whole(command):
                command += next(lines)
            steps.append(Step(command, "" if language == "console" else None))
    return steps


def blocks_of(page):
    return [(label, re.sub(rf"(?m)^{indent}", "", text))
            for indent, label, text in BLOCK.findall(PAGES[page])]


def steps_of(page):
    steps = []
    for label, text in blocks_of(page):
        language, _, role = label.partition(" ")
        if any(page == listed and text.startswith(start) for listed, start, _ in NOT_RUN):
            continue
        if role.startswith("file="):
            name = role.removeprefix("file=")
            steps.append(Step(f"printf %s {shlex.quote(text)} >{name}\n"))
            assert language != "c" or re.search(rf"(?m)^(\$ )?cc .*{name}", PAGES[page])
        elif label in ("sh", "console"):
            steps += commands_of(language, text)
        else:
            assert label == "text" or role == "output", f"neither run nor listed:\n{text}"
    return steps


def matches(shown, printed):
    def lines(text):
        return [" ".join(line.split()) for line in text.splitlines() if line.strip()]

    pattern = "".join("(?:.*\n)*" if line == "…" else re.escape(line).replace("…", ".*") + "\n"
                      for line in lines(shown))
    return bool(re.fullmatch(pattern, "".join(line + "\n" for line in lines(printed))))


class Reader:
    """An ordinary user, with ldchecker installed, the examples built and a daemon of LTTng."""

    def __init__(self, build, lttng):
        self.home, self.user = lttng.home, lttng.user
        prefix = self.home / "installed"
        assert execute("cmake", "--install", build, "--prefix", prefix).returncode == 0
        self.environment = {
            **os.environ, **lttng.environment, "TMPDIR": str(self.home),
            "PATH": f"{prefix}/bin:{os.environ['PATH']}", "CPATH": f"{prefix}/include",
            "CMAKE_PREFIX_PATH": str(prefix), "DEBUGINFOD_URLS": "",
            # MPI on any number of processors, with no network.
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_oob_tcp_if_include": "lo"}
        self.examples = shutil.copytree(ROOT / "docs/examples", self.home / "examples")
        result = execute("make", "--always-make", cwd=self.examples)
        assert result.returncode == 0, result.stderr

    def follow(self, page, steps):
        """Gives each step's exit status and output."""
        folder = self.home / page.replace("/", "-")
        script = [f"mkdir {folder} {folder}.log && cp -rp {self.examples}/. {folder}; cd {folder}"]
        for number, step in enumerate(steps):
            log = f"{folder}.log/{number}"
            # The last command leaves `$?` as the step did.
            script.append(f"{{ {step.command}}} >{log}.out 2>&1; "
                          f"status=$?; echo $status >{log}.status; (exit $status)")
        shell = subprocess.Popen(["bash", "-c", "\n".join(script)], env=self.environment,
                                 cwd=self.home, stdin=subprocess.DEVNULL, start_new_session=True,
                                 **self.user)
        try:
            shell.wait(HANG_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        logs = folder.with_name(f"{folder.name}.log")
        return [(int((logs / f"{number}.status").read_text()),
                 (logs / f"{number}.out").read_text()) for number in range(len(steps))]


@pytest.fixture(scope="module")
def reader(build):
    with contextlib.closing(Lttng(build)) as lttng:
        yield Reader(build, lttng)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_the_examples_do_what_the_page_shows(page, reader):
    steps = steps_of(page)
    faults = [f"$ {step.command}{printed}[exit status {status}]"
              for step, (status, printed) in zip(steps, reader.follow(page, steps))
              if (status and not step.shown)
              or (step.shown is not None and not matches(step.shown, printed))]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def test_the_pytorch_example_shows_what_its_stored_trace_gives(ldchecker, tmp_path):
    with tarfile.open(ROOT / "tests/traces/pytorch.tar.xz") as archive:
        archive.extractall(tmp_path)
    _, check = commands_of(*blocks_of("docs/pytorch.md")[0])
    result = ldchecker("check", tmp_path / "stash")
    assert matches(check.shown, result.stdout + result.stderr)


@pytest.mark.parametrize("shown, printed, expected", [
    ("took … ms\n…\nend\n", "took  1.5 ms\n\nmore\nend\n", True),
    ("took … ms\n", "took 1\n2 ms\n", False),
    ("1, 2, ...\n", "1, 2, 3, 4\n", False),
    ("first\n", "first\nsecond\n", False),
    ("", "anything\n", False)])
def test_only_an_ellipsis_may_vary(shown, printed, expected):
    assert matches(shown, printed) == expected


@pytest.mark.parametrize("page, start, reason", NOT_RUN)
def test_what_is_listed_is_still_there(page, start, reason):
    assert any(text.startswith(start) for _, text in blocks_of(page))


def anchors_of(text):
    """As GitHub names headings."""
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", text))}


def links_of(page):
    """Each link within the project, as a file and an anchor."""
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", PAGES[page]))
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose):
        name, _, anchor = link.partition("#")
        yield (((ROOT / page).parent / name).resolve() if name else ROOT / page), anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert [f"{path}#{anchor}" for path, anchor in links_of(page)
            if not path.exists() or (anchor and anchor not in anchors_of(path.read_text()))] == []


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links_of("README.md")}
    assert [page for page in PAGES if ROOT / page not in linked] == ["README.md"]
