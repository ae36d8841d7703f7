"""`pytest --ldchecker`, on the tests of programs/places/suite.py."""
import importlib.util
import shutil
import sys
import xml.etree.ElementTree as ElementTree

import pytest
from conftest import THE_FAULT, execute, program_path
from skips import skip_for_package

OVERRUN = "[kernel-out-of-bounds]"
FAULTS = {"test_items[5]": OVERRUN, "test_items[6]": OVERRUN, f"test_long[{'x' * 300}5]": OVERRUN,
          "test_child": THE_FAULT, "test_expected_to_fail": OVERRUN, "test_leak": "[leak]",
          "test_both": OVERRUN}
# The tests after the first wait until the run is told to stop, however long the check takes.
MANY = """
import glob, os, time, pytest, test_suite
def test_faulty():
    test_suite.test_child()
@pytest.mark.parametrize("number", range(60))
def test_later(number):
    while not glob.glob(os.environ["TMPDIR"] + "/ldchecker-pytest-*/stop"):
        time.sleep(0.02)
def test_last():
    open("last", "w")
"""
SERVED = """
import subprocess, sys, pytest
SERVER = "import sys, test_suite\\nfor _ in sys.stdin: test_suite.test_child(); print(flush=True)"
@pytest.fixture(scope="session")
def server():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdin=-1, stdout=-1, bufsize=0) as child:
        yield child
def test_starts_it(server):
    pass
def test_uses_it(server):
    server.stdin.write(b"go\\n")
    while server.stdout.readline().strip():
        pass
"""


@pytest.fixture
def run(ldchecker, hazards, tmp_path):
    """run(*options) gives the process, and the text of each failure in its JUnit report."""
    shutil.copy(program_path("suite.py"), tmp_path / "test_suite.py")
    plugin = ldchecker("path", "pytest").stdout.strip()

    def run_pytest(*options, env={"PYTHONPATH": plugin}):
        result = execute(sys.executable, "-B", "-m", "pytest", "--junitxml=report.xml", *options,
                         cwd=tmp_path,
                         env={**env, "FAULTY_PROGRAM": str(hazards), "TMPDIR": str(tmp_path)})
        report = tmp_path / "report.xml"
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else []
        return result, {case.get("name"): case.findtext("failure") for case in cases
                        if case.find("failure") is not None}

    return run_pytest


@pytest.fixture(params=["alone", "xdist"])
def workers(request):
    if request.param == "xdist" and not importlib.util.find_spec("xdist"):
        skip_for_package("python3-pytest-xdist")
    return ["-n", "2"] if request.param == "xdist" else []


def test_the_very_test_fails_with_its_finding(run, workers, tmp_path):
    result, failures = run("--ldchecker", "-k", "not crash", "-rs", *workers)
    assert (result.returncode, failures.keys()) == (1, FAULTS.keys()), result.stdout + result.stderr
    assert [name for name, words in FAULTS.items() if words not in failures[name]] == []
    assert failures["test_items[5]"].startswith(f"{tmp_path}/test_suite.py:21: error: ")
    assert "assert 'own' == 'failure'" in failures["test_both"]
    for words in (" 7 failed, 3 passed, 1 skipped, ", "launching 5", "for a reason",
                  "UserWarning: a warning of its own", "ldchecker: the trace is in "):
        assert words in result.stdout


def test_the_run_stops_at_a_finding(run, workers, tmp_path):
    (tmp_path / "test_many.py").write_text(MANY)
    result, failures = run("--ldchecker", "-x", "test_many.py", *workers)
    assert (result.returncode, list(failures)) == (2 if workers else 1, ["test_faulty"])
    assert " stopping after 1 failures " in result.stdout and " 1 failed" in result.stdout
    assert not (tmp_path / "last").exists() and "outside any test" not in result.stdout


def test_a_lasting_child_fails_the_test_that_used_it(run, tmp_path):
    (tmp_path / "test_served.py").write_text(SERVED)
    _, failures = run("--ldchecker", "test_served.py")
    assert list(failures) == ["test_uses_it"]
    assert "in a process that test 'test_served.py::test_starts_it'" in failures["test_uses_it"]


def test_a_conftests_hooks_run_once_and_any_property_passes(run, tmp_path):
    (tmp_path / "conftest.py").write_text(
        "def pytest_configure():\n    open('log', 'a').write('x')\n"
        "def pytest_sessionfinish():\n    open('log', 'a').write('y')\n")
    (tmp_path / "test_suite.py").write_text(
        "def test_sound(record_property):\n    record_property('times', {(8, 8): 1.5})\n")
    assert run("--ldchecker")[0].returncode == 0 and (tmp_path / "log").read_text() == "xy"


def test_the_reason_for_an_exit_is_told(run, tmp_path):
    (tmp_path / "test_suite.py").write_text(
        "import pytest\ndef test_leaves():\n    pytest.exit('no card', returncode=1)\n")
    result, _ = run("--ldchecker")
    assert result.returncode == 1 and "no card" in result.stdout


def test_stepwise_comes_back_to_the_first_failure(run):
    for _ in range(2):
        assert list(run("--ldchecker", "--sw", "-k", "items")[1]) == ["test_items[5]"]


def test_a_crash_fails_the_test_that_was_running(run):
    result, failures = run("--ldchecker", "-k", "skipped or crash")
    assert (result.returncode, list(failures)) == (1, ["test_crash"])
    assert OVERRUN in failures["test_crash"] and "killed by signal 9" in failures["test_crash"]


def test_suppressed_findings_pass_and_leave_no_trace(run, tmp_path):
    (tmp_path / "known").write_text("kernel:put")
    result, _ = run("--ldchecker", "--ldchecker-record=--sample none", "-k", "items",
                    "--ldchecker-check=--suppress known")
    assert result.returncode == 0 and "4 passed, 8 deselected" in result.stdout
    assert "2 suppressed" in result.stdout and not list(tmp_path.glob("ldchecker-*"))


def test_a_finding_outside_any_test_fails_the_run(run, tmp_path):
    (tmp_path / "test_early.py").write_text(
        "import test_suite\ntest_suite.test_child()\ndef test_sound(): pass\n")
    result, failures = run("--ldchecker", "test_early.py")
    assert (result.returncode, failures) == (1, {})
    assert THE_FAULT in result.stdout.partition("findings outside any test")[2]


@pytest.mark.parametrize("option, status, words", [
    ("--ldchecker-record=--bogus", 4, "could not start recording"),
    ("--ldchecker-check=--bogus", 1, "the tests were not checked"),
    ("broken.py", 2, "SyntaxError")])
def test_trouble_does_not_pass(run, tmp_path, option, status, words):
    (tmp_path / "test_suite.py").write_text("def test_sound(): pass\n")
    (tmp_path / "broken.py").write_text("(")
    result, _ = run("--ldchecker", option)
    assert result.returncode == status and words in result.stdout + result.stderr


def test_an_installation_is_found_by_python_and_waits_for_its_option(run, build, tmp_path):
    prefix = tmp_path / ".local"
    assert execute("cmake", "--install", build, "--prefix", prefix).returncode == 0
    environment = {"PYTHONUSERBASE": str(prefix)}
    assert run("-k", "child", env=environment)[0].returncode == 0
    assert list(run("-k", "child", "--ldchecker", env=environment)[1]) == ["test_child"]
