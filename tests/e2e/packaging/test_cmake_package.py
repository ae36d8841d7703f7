"""ldchecker_add_test() in a little project. Every path has a space in it."""
import json
import re
import shutil
from pathlib import Path

import pytest

from conftest import ROOT, execute

RULE = "kernel-writes-read-only"


def succeed(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    succeed("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "my tools")


@pytest.fixture(scope="module")
def project(prefix):
    source = shutil.copytree(Path(__file__).with_name("project"), prefix.parent / "my project")
    shutil.copy(ROOT / "docs/examples/scale.c", source)
    succeed("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed("cmake", "--build", source / "build")
    return source


def run_tests(project, *options):
    output = execute("ctest", "--test-dir", project / "build", "--verbose", *options).stdout
    return dict(re.findall(r"Test +#\d+: (.+?) \.+[ *]+(\w+)", output)), output


@pytest.fixture(scope="module")
def first_run(project):
    return run_tests(project)


def test_verdicts(first_run):
    verdicts, output = first_run
    assert verdicts == {"faulty": "Failed", "faulty-without-log": "Failed", "suppressed": "Passed",
                        "failing": "Failed", "skipped": "Skipped", "missing": "Failed",
                        "unwritable-log": "Failed", "../odd name": "Passed"}
    assert output.count(f"[{RULE}]") == 2


def test_arguments_and_options_arrive(ldchecker, project, first_run):
    assert f'in {project}: <0> <> <a;b> <$HOME "c"> <scale>\n' in first_run[1]
    traces = project / "build/ldchecker-traces"
    assert (traces / "..%2Fodd name.trace").is_dir()
    timed = traces / "suppressed.trace"
    statistics = json.loads(ldchecker("stats", timed, "--format", "json").stdout)
    assert statistics["kernels"][0]["device_ns"] > 0


def test_a_test_can_be_run_again(project, first_run):
    assert run_tests(project, "-R", "suppressed")[0] == {"suppressed": "Passed"}


def test_the_recipe_joins_the_logs(project, first_run):
    logs = project / "build/sarif"
    assert {log.stem for log in logs.iterdir()} == {"faulty", "suppressed", "failing"}
    [line] = re.findall(r"^ *(jq .*\n.*)", (ROOT / "docs/ci.md").read_text(), re.MULTILINE)
    succeed("sh", "-c", line, cwd=project)
    [run] = json.loads((project / "ldchecker.sarif").read_text())["runs"]
    [error] = [result for result in run["results"] if result["level"] == "error"]
    assert error["ruleId"] == RULE
    assert error["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "scale.c"
    assert len(run["invocations"]) == 3


@pytest.mark.parametrize("line, message", [
    ("ldchecker_add_test(NAME a)", "needs a NAME and a COMMAND"),
    ("ldchecker_add_test(a true)", "unknown arguments: a;true"),
    ("find_package(ldchecker 2 REQUIRED)", 'compatible with requested version "2"'),
])
def test_a_wrong_use_is_refused(prefix, tmp_path, line, message):
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18)\nproject(a NONE)\nfind_package(ldchecker)\n{line}\n")
    result = execute("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert result.returncode == 1 and message in " ".join(result.stderr.split())
