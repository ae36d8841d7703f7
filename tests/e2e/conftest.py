"""Fixtures shared by the end-to-end tests, which drive the build in $LDCHECKER_BUILD."""
import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from skips import pytest_runtest_logreport  # noqa: F401

PROGRAMS = Path(__file__).resolve().parent / "programs"
ROOT = PROGRAMS.parents[2]
BUILD_VARIABLE = "LDCHECKER_BUILD"
BUILD = Path(os.environ.get(BUILD_VARIABLE, ROOT / "build")).resolve()
# Only there to end a hang: no test depends on how long anything takes.
HANG_SECONDS = 240
THE_FAULT = "kernel-writes-read-only"  # of the faulty scenes of hazards.c
KILLED = -signal.SIGKILL


def program_path(name):
    """A file of programs/ or of one of its folders, or any absolute path."""
    direct = PROGRAMS / name
    return direct if direct.exists() else next(PROGRAMS.glob(f"*/{name}"))


def line_of(source, comment):
    """The number of the line of a program that ends with this comment."""
    lines = program_path(source).read_text().split("\n")
    endings = f"// {comment}", f"# {comment}"
    return next(number for number, line in enumerate(lines, 1) if line.endswith(endings))


def read_llvm():
    return json.loads((BUILD / "llvm.json").read_text())


def execute(*command, env=None, **options):
    """Runs a command to its end and captures its output. `env` is added to the environment."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            errors="replace", timeout=HANG_SECONDS,
                            env={**os.environ, **(env or {})}, **options)
    # See require() in programs/case.h.
    if lack := re.search(r"(?m)^case: (the device lacks .*)", result.stderr):
        pytest.skip(lack[1])
    return result


@dataclass
class Command:
    """An `ldchecker` executable. Calling it gives a CompletedProcess."""
    path: Path

    def __call__(self, *arguments, **options):
        return execute(self.path, *arguments, **options)


@dataclass
class Trace:
    """A trace folder; `result` is that of the `record` that wrote it."""
    ldchecker: Command
    path: Path
    result: subprocess.CompletedProcess = None

    def check(self, *options):
        """The report of `check --format json`."""
        result = self.ldchecker("check", self.path, "--format", "json", *options)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def findings(self, rule=None):
        """The findings of one rule, or else every error and warning."""
        return [finding for finding in self.check()["findings"]
                if (finding["rule"] == rule if rule else finding["severity"] != "note")]

    def rules(self):
        """The rule of every error and warning."""
        return [finding["rule"] for finding in self.findings()]

    def text(self, *options, **run_options):
        """What `show` prints."""
        result = self.ldchecker("show", self.path, *options, **run_options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def show(self, *options, **run_options):
        """The objects of `show --format json`."""
        lines = self.text("--format", "json", *options, **run_options).split("\n")
        return [json.loads(line) for line in lines if line]

    def launches(self, *options, **run_options):
        return [item for item in self.show(*options, **run_options) if item["type"] == "launch"]


@pytest.fixture(scope="session", autouse=True)
def neutral_environment(tmp_path_factory):
    """Keeps the developer's own settings out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LDCHECKER_", "LD_KERNEL_", "NO_COLOR")) and name != BUILD_VARIABLE:
                patch.delenv(name)
        # Only PoCL's cache is the user's own, as compiling takes most of the tests' time.
        compiled = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pocl"
        compiled.mkdir(parents=True, exist_ok=True)
        cache = tmp_path_factory.mktemp("cache")
        (cache / "pocl").symlink_to(compiled)
        patch.setenv("XDG_CACHE_HOME", str(cache))
        # A sanitized ldchecker must start under a test's LD_PRELOAD, and its reports must not
        # pass for the status 1 of a finding.
        patch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0:exitcode=99")
        patch.setenv("UBSAN_OPTIONS", "exitcode=99")
        # Debian 13 has no package for the hash that PyOpenCL would like.
        patch.setenv("PYTHONWARNINGS", "ignore:Unable to import recommended hash")
        yield


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def ldchecker(build):
    return Command(build / "bin/ldchecker")


@pytest.fixture(scope="session")
def preload(ldchecker, tmp_path_factory):
    """The shim, through a link: LD_PRELOAD cannot take a space in the checkout's path."""
    shim = Path(ldchecker("path", "preload").stdout.strip())
    link = tmp_path_factory.mktemp("preload") / "lib"
    link.symlink_to(shim.parent)
    return str(link / shim.name)


@pytest.fixture(scope="session")
def compile_program(tmp_path_factory):
    """compile_program("name.c", *flags) builds a file of programs/, or any absolute path, once."""
    built = {}

    def compile_once(source, *flags, libraries=("-lOpenCL", "-lpthread", "-lm")):
        key = (source, flags, tuple(libraries))
        if key not in built:
            path = program_path(source)
            output = tmp_path_factory.mktemp("program") / path.stem
            result = execute("cc", "-g", f"-I{PROGRAMS}", *flags, path.name, "-o", output,
                             *libraries, cwd=path.parent)
            assert result.returncode == 0, result.stderr
            built[key] = output
        return built[key]

    return compile_once


@pytest.fixture(scope="session")
def newer_opencl_c(compile_program):
    """newer_opencl_c(source) gives the build option for OpenCL C 2.0, or else for 3.0."""
    lacking = execute(compile_program("features.c")).stdout.splitlines()

    def option_for(source):
        if "variables at program scope" in lacking and re.match(r" *global ", source):
            pytest.skip("the device lacks variables at program scope")
        return "-cl-std=CL3.0" if "OpenCL C 2.0" in lacking else "-cl-std=CL2.0"

    return option_for


@pytest.fixture(scope="session")
def need_watchpoints(compile_program):
    """need_watchpoints() skips the test where the system refuses hardware watchpoints."""
    are_refused = execute(compile_program("watchpoint.c")).returncode != 0
    return lambda: are_refused and pytest.skip("the system refuses hardware watchpoints")


@pytest.fixture(scope="session")
def clang(tmp_path_factory):
    """clang("name.c", *flags) builds a file of programs/openmp/, or any absolute path."""
    def compile_openmp(source, *flags):
        output = tmp_path_factory.mktemp("openmp") / "program"
        result = execute(read_llvm()["clang"], "-fopenmp", *flags, source, "-o", output,
                         cwd=PROGRAMS / "openmp")
        assert result.returncode == 0, result.stderr
        return output

    return compile_openmp


@pytest.fixture(scope="session")
def hazards(compile_program):
    """hazards.c, whose scene `last_launch` is the smallest program with one finding."""
    return compile_program("hazards.c", "-D_GNU_SOURCE")


@pytest.fixture(scope="session")
def record(ldchecker, tmp_path_factory):
    """record(program, *arguments, options=[...], status=0) gives a Trace; None takes any status."""
    folder = tmp_path_factory.mktemp("traces")
    numbers = itertools.count()

    def record_program(*command, options=(), status=0, **run_options):
        path = folder / str(next(numbers))
        result = ldchecker("record", "-o", path, *options, "--", *command, **run_options)
        assert status in (None, result.returncode), (result.returncode, result.stderr)
        return Trace(ldchecker, path, result)

    return record_program


def children_of(pid):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found
