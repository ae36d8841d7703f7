"""The side that the user starts: has the tests recorded and checked, and reports the results."""
from __future__ import annotations

import json
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any, Callable

import pytest

from .owners import assign_owners
from .plugin import hook
from .runner import EVENTS, LOG, REQUEST, STOP, name_in_trace

GATE = "error,warning,incomplete,none-analyzed"
NOT_RECORDED = 125
# Under --maxfail the trace is also checked while it grows, for at most a fifth of the time.
SHORTEST_PAUSE, PAUSES_FOR_A_CHECK = 0.5, 4
# The recorded pytest imports from the same folders as this one.
START = """import json, pathlib, sys
folder = pathlib.Path(sys.argv[1])
sys.path[:] = json.loads((folder / {request!r}).read_text())["path"]
from pytest_ldchecker.runner import main
sys.exit(main(folder))
""".format(request=REQUEST)


def find_ldchecker() -> Path:
    """That of this plugin's own installation. A portable folder has a script that must be used."""
    prefix = Path(__file__).resolve().parents[4]
    script = prefix / "ldchecker"
    is_portable = (prefix / "lib/runtime").is_dir() and script.is_file()
    return script if is_portable else prefix / "bin/ldchecker"


def run_to_end(command: list[str | Path], directory: Path,
               look: Callable[[], bool] | None) -> int:
    """Calls `look` now and then, until it returns true.

    Ctrl-C reaches the child by itself, and the tests that have run are still to be reported.
    """
    child = subprocess.Popen(command, cwd=directory)
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    terminate = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    try:
        pause = SHORTEST_PAUSE
        while look:
            try:
                return child.wait(pause)
            except subprocess.TimeoutExpired:
                began = time.monotonic()
                if look():
                    break
                pause = max(SHORTEST_PAUSE, PAUSES_FOR_A_CHECK * (time.monotonic() - began))
        return child.wait()
    finally:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, terminate)


def read_events(path: Path) -> list[dict[str, Any]]:
    """A crash may have cut the last line short."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def select_reports(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [event["report"] for event in events if event["kind"] == "reported"]


def add_findings(reports: list[pytest.TestReport], text: str) -> None:
    """Fails the test's call, or its set-up where it got no further. `xfail` excuses no finding."""
    # The report of a worker that crashed is of no phase.
    calls = [each for each in reports if each.when not in ("setup", "teardown")]
    report = calls[-1] if calls else reports[0]
    if not report.failed:
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)
    elif hasattr(report.longrepr, "addsection"):
        getattr(report.longrepr, "addsection")("ldchecker", text)
    else:
        report.longrepr = f"{text}\n\n{report.longreprtext}"


class Reporter:
    """A plugin that takes the place of pytest's collection and of its loop over the tests."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.most_failures: int = config.getoption("maxfail") or 0
        self.status = 0
        self.has_ended = False  # the recorded pytest did not crash
        self.events: list[dict[str, Any]] = []
        self.findings: dict[str | None, list[str]] = defaultdict(list)  # by test
        self.remarks: list[str] = []
        self.fails = False

    def options(self, name: str) -> list[str]:
        return [word for text in self.config.getoption(name) for word in shlex.split(text)]

    def ask(self, *words: str | Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([find_ldchecker(), *words], stdin=subprocess.DEVNULL,
                              capture_output=True, cwd=self.config.invocation_params.dir)

    def check_options(self) -> list[str]:
        return ["--fail-on", GATE, *self.options("ldchecker_check"), "--format", "json"]

    def is_failure(self, finding: dict[str, Any]) -> bool:
        options = self.check_options()
        last = max(i for i, word in enumerate(options) if word.startswith("--fail-on"))
        return finding["severity"] in (options[last].partition("=")[2] or options[last + 1]).lower()

    def has_failed_enough(self, events: list[dict[str, Any]], tests: set[str | None]) -> bool:
        """Whether --maxfail is reached, by pytest's own failures and the ended `tests`."""
        reports = select_reports(events)
        own = {name_in_trace(each["nodeid"]) for each in reports if each["outcome"] == "failed"}
        ended = {name_in_trace(each["nodeid"]) for each in reports if each["when"] == "teardown"}
        return 0 < self.most_failures <= len(own | (tests & ended))

    def stop_if_failed(self, folder: Path) -> bool:
        if self.ask("snapshot", folder / "trace").returncode != 0:
            return False
        result = self.ask("check", *self.check_options(), folder / "trace")
        findings = json.loads(result.stdout)["findings"] if result.returncode == 1 else []
        events = read_events(folder / EVENTS)
        assign_owners(findings, select_reports(events))
        tests = {finding["test"] for finding in findings if self.is_failure(finding)}
        if not tests or not self.has_failed_enough(events, tests):
            return False
        (folder / STOP).touch()
        return True

    def record(self, folder: Path) -> None:
        invocation = self.config.invocation_params
        (folder / REQUEST).write_text(json.dumps(
            {"argv": sys.argv, "path": sys.path, "arguments": invocation.args}, default=str))
        flags = getattr(subprocess, "_args_from_interpreter_flags")()
        self.status = run_to_end(
            [find_ldchecker(), "record", *self.options("ldchecker_record"), "-o", folder / "trace",
             "--", sys.executable, *flags, "-c", START, folder], invocation.dir,
            (lambda: self.stop_if_failed(folder)) if self.most_failures else None)
        self.events = read_events(folder / EVENTS)
        self.has_ended = bool(self.events_of("ended"))

    def check(self, trace: Path) -> None:
        result = self.ask("check", *self.check_options(), trace)
        self.fails = result.returncode != 0
        complaints = result.stderr.decode(errors="replace").splitlines()
        if result.returncode not in (0, 1):
            self.remarks += [*complaints, "ldchecker: the tests were not checked"]
            return
        verdict = json.loads(result.stdout)
        assign_owners(verdict["findings"], select_reports(self.events))
        for finding in verdict["findings"]:
            if self.is_failure(finding):
                self.findings[finding["test"]].append(finding["text"])
            elif finding["severity"] != "note" or "--notes" in self.check_options():
                self.remarks.append(finding["text"])
        # A caveat may quote the program, which must not drive the terminal.
        caveats = [f"ldchecker: {text if text.isprintable() else ascii(text)}"
                   for text in verdict["caveats"]]
        self.remarks += [verdict["summary"], *caveats, *complaints]

    def events_of(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["kind"] == kind]

    def reports_of(self, kind: str) -> list[Any]:
        reports = [self.config.hook.pytest_report_from_serializable(
            config=self.config, data=event["report"]) for event in self.events_of(kind)]
        # JSON has no tuples.
        for report in reports:
            for name in ("longrepr", "location"):
                if isinstance(getattr(report, name, None), list):
                    setattr(report, name, tuple(getattr(report, name)))
            for name in ("sections", "user_properties"):
                setattr(report, name, [tuple(pair) for pair in getattr(report, name, [])])
        return reports

    def do_reports_explain_end(self) -> bool:
        """An internal error, or the reason for `pytest.exit`, is only in that pytest's output."""
        if any(event["report"]["outcome"] == "failed" for event in self.events_of("collected")):
            return True
        reports = select_reports(self.events)
        if sum(each["when"] == "teardown" for each in reports) < len(self.events_of("started")):
            return False
        return self.status in (0, 5) or (
            self.status == 1 and any(each["outcome"] == "failed" for each in reports))

    @hook(tryfirst=True)
    def pytest_collection(self) -> bool:
        if self.config.getoption("usepdb", False) or self.config.getoption("trace", False):
            raise pytest.UsageError("--ldchecker cannot be used with --pdb or --trace")
        folder = Path(tempfile.mkdtemp(prefix="ldchecker-pytest-"))
        trace = folder / "trace"
        try:
            self.record(folder)
            if self.status == NOT_RECORDED and not self.events:
                raise pytest.UsageError("ldchecker could not start recording")
            self.check(trace)
            is_stopped = self.has_failed_enough(self.events, set(self.findings))
            if not self.do_reports_explain_end() and not is_stopped and self.has_ended:
                self.remarks[:0] = (folder / LOG).read_text("utf-8").splitlines()[-30:]
        finally:
            for name in (REQUEST, EVENTS, LOG, STOP):
                (folder / name).unlink(missing_ok=True)
            if self.fails:
                self.remarks.append(f"ldchecker: the trace is in {trace}")
            else:
                shutil.rmtree(folder, ignore_errors=True)
        return True

    def gather_tests(self) -> dict[str, list[pytest.TestReport]]:
        """Each test's reports. One that a crash has cut short gets a report that says so."""
        tests: dict[str, list[pytest.TestReport]] = defaultdict(list)
        for report in self.reports_of("reported"):
            tests[report.nodeid].append(report)
        for event in self.events_of("started"):
            reports = tests[event["nodeid"]]
            if not self.has_ended and not any(each.when == "teardown" for each in reports):
                ending = (f"was killed by signal {-self.status}" if self.status < 0
                          else f"exited with status {self.status}")
                path, line, name = event["location"]
                reports.append(pytest.TestReport(
                    event["nodeid"], (path, line, name), {}, "failed",
                    f"pytest {ending} during this test", "teardown" if any(
                        each.when == "call" for each in reports) else "call"))
        return {nodeid: reports for nodeid, reports in tests.items() if reports}

    def pass_on_collection(self) -> None:
        hooks = self.config.hook
        for report in self.reports_of("collected"):
            hooks.pytest_collectreport(report=report)
        terminal = self.config.pluginmanager.get_plugin("terminalreporter")
        for event in self.events_of("deselected") if terminal else []:
            getattr(terminal, "stats").setdefault("deselected", []).extend([None] * event["count"])
        for event in self.events_of("warned"):
            category: type[Warning] = type(event["category"], (Warning,), {})
            message = warnings.WarningMessage(event["text"], category, event["file"], event["line"])
            hooks.pytest_warning_recorded.call_historic(kwargs=dict(
                warning_message=message, when=event["when"], nodeid=event["nodeid"], location=None))

    @hook(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.pass_on_collection()
        hooks, tests = self.config.hook, self.gather_tests()
        session.testscollected = len(tests)
        unreported = 0
        for nodeid, reports in tests.items():
            texts = self.findings.pop(name_in_trace(nodeid), None)
            if session.shouldfail or session.shouldstop:
                unreported += 1
                continue
            if texts:
                add_findings(reports, "\n".join(texts))
            hooks.pytest_runtest_logstart(nodeid=nodeid, location=reports[0].location)
            for report in reports:
                hooks.pytest_runtest_logreport(report=report)
            hooks.pytest_runtest_logfinish(nodeid=nodeid, location=reports[0].location)
        if unreported:
            self.remarks.append(f"ldchecker: tests that had run before the last failure was known, "
                                f"and are not reported: {unreported}")
        return True

    @hook(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus not in (0, 1, pytest.ExitCode.NO_TESTS_COLLECTED):
            return
        if self.status > 1 and self.has_ended:
            session.exitstatus = self.status
        elif self.status or self.fails or not self.has_ended:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        stray = [text for texts in self.findings.values() for text in texts]
        if stray:
            terminalreporter.section("findings outside any test", red=True)
            terminalreporter.line("\n".join(stray))
        if self.remarks:
            terminalreporter.section("ldchecker", red=self.fails)
            terminalreporter.line("\n".join(self.remarks))
