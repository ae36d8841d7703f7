"""The recorded side: tells the shim which test runs, and writes down what pytest reports."""
from __future__ import annotations

import ctypes
import hashlib
import json
import os
import shutil
import sys
import warnings
from pathlib import Path
from typing import Any, Generator, Iterator, Sequence

import pytest

from .plugin import RUNNER, hook

REQUEST, EVENTS, LOG, STOP = "request.json", "events.jsonl", "pytest.log", "stop"
TEST_VARIABLE = "LDCHECKER_TEST"
LONGEST_NAME = 255
PHASE = "ldchecker_phase"  # of a report: its process, its start and its end


def name_in_trace(nodeid: str) -> str:
    """A trace has room for only so many bytes, and the names of two tests must differ in those."""
    whole = nodeid.encode(errors="backslashreplace")
    if len(whole) <= LONGEST_NAME and nodeid.isprintable():
        return nodeid
    ending = "..." + hashlib.sha256(whole).hexdigest()[:16]
    return whole.replace(b"\0", b"?")[:LONGEST_NAME - len(ending)].decode(errors="ignore") + ending


def make_plain(value: Any) -> Any:
    """What JSON cannot hold becomes text."""
    if isinstance(value, dict):
        return {str(key): make_plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [make_plain(item) for item in value]
    return value if value is None or isinstance(value, (str, int, float)) else str(value)


class TestNames:
    """A plugin for each process that runs tests. A child learns its test from the environment."""

    def __init__(self) -> None:
        # The shim leaves a rank that is not recorded alone.
        self.set_test = getattr(ctypes.CDLL(None), "ldchecker_set_test", lambda name: None)

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        name = name_in_trace(item.nodeid).encode()
        os.environb[TEST_VARIABLE.encode()] = name
        self.set_test(name)
        yield
        self.set_test(None)
        os.environ.pop(TEST_VARIABLE, None)

    @hook(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        setattr(outcome.get_result(), PHASE, [os.getpid(), call.start, call.stop])


class Runner:
    """A plugin that writes each event as a line at once, so that a crash loses none."""

    def __init__(self, folder: Path) -> None:
        self.__name__ = RUNNER
        self.events = (folder / EVENTS).open("w", buffering=1)
        self.log = (folder / LOG).open("w", buffering=1, encoding="utf-8", errors="replace")
        self.stop = folder / STOP
        self.shows_progress = sys.stdout.isatty()
        self.started = 0

    def write(self, kind: str, **fields: Any) -> None:
        self.events.write(json.dumps(make_plain({"kind": kind, **fields})) + "\n")

    def write_report(self, kind: str, report: pytest.TestReport | pytest.CollectReport) -> None:
        data = self.config.hook.pytest_report_to_serializable(config=self.config, report=report)
        data.pop("node", None)  # xdist's handle of a worker
        self.write(kind, report=data)

    def show_progress(self, text: str) -> None:
        if self.shows_progress:
            print("\r\033[K" + text[:shutil.get_terminal_size().columns - 1], end="",
                  file=sys.__stdout__, flush=True)

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Iterator[None]:
        self.session, self.config = session, session.config
        # The terminal is the other pytest's, but plugins count on there being a reporter.
        if self.config.pluginmanager.has_plugin("terminalreporter"):
            self.config.get_terminal_writer()._file = self.log
        yield

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.write_report("collected", report)

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self.write("deselected", count=len(items))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str,
                                nodeid: str) -> None:
        # The other pytest has its own warnings about the configuration.
        if when != "config":
            self.write("warned", when=when, nodeid=nodeid, text=str(warning_message.message),
                       category=warning_message.category.__name__,
                       file=warning_message.filename, line=warning_message.lineno)

    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        self.started += 1
        self.show_progress(f"recording test {self.started}: {nodeid}")
        self.write("started", nodeid=nodeid, location=location)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.write_report("reported", report)
        if self.config.getoption("maxfail") and self.stop.exists():
            self.session.shouldfail = "stopping at a finding"
            # xdist has a loop of its own.
            if distributor := self.config.pluginmanager.get_plugin("dsession"):
                setattr(distributor, "shouldstop", self.session.shouldfail)

    def pytest_unconfigure(self) -> None:
        self.show_progress("")
        self.write("ended")


def main(folder: Path) -> int:
    request = json.loads((folder / REQUEST).read_text())
    sys.argv[:] = request["argv"]
    return int(pytest.main(request["arguments"], plugins=[Runner(folder)]))
