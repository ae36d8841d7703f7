"""A script on the real PyOpenCL: its cache of binaries, and its own lines as call sites."""
import pytest

from conftest import execute, program_path

SCRIPT = program_path("blur.py")
PYTHON = "/usr/bin/python3"


def place(mark, script=SCRIPT):
    lines = script.read_text().splitlines()
    return {"file": str(script),
            "line": next(n for n, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The environment in which a run that was not recorded has filled the cache, and its output."""
    environment = {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
    bare = execute("env", "-u", "PYOPENCL_NO_CACHE", PYTHON, SCRIPT, 200, env=environment)
    assert bare.stdout == "{9702.0}\ndivision by zero\n", bare.stderr
    return environment, bare.stdout


@pytest.fixture(scope="module")
def second_run(record, cache):
    return record(PYTHON, SCRIPT, 200, env=cache[0])


def test_a_second_run_is_analyzed_and_prints_the_same(second_run, cache):
    assert (second_run.result.stdout, second_run.result.stderr) == (cache[1], "")
    report = second_run.check()
    assert (report["complete"], report["launches"], report["unanalyzed_launches"]) == (True, 2, 0)


def test_each_finding_names_its_line_of_the_script(second_run, ldchecker):
    assert [(finding["rule"], finding["host"]) for finding in second_run.findings()] == [
        ("kernel-out-of-bounds", place("first")), ("kernel-out-of-bounds", place("second"))]
    assert "{file}:{line}: buffer #0 (400 bytes) was created here".format(**place("source")) in \
        ldchecker("check", second_run.path).stdout


def test_a_blocking_call_on_another_thread_has_its_line(second_run):
    reads = [line for line in second_run.text().splitlines() if line.startswith("buffer #1 read")]
    assert [line.split("  ")[-1] for line in reads] == \
        ["{file}:{line}".format(**place("read"))] * 200


def test_a_ring_that_has_wrapped_still_knows_the_lines(record, cache):
    trace = record(PYTHON, SCRIPT, 10000, options=["--ring", "1M"], env=cache[0])
    text = trace.text()
    assert "@blur" not in text and "{file}:{line}".format(**place("read")) in text


def test_a_script_that_insists_on_the_cache_is_told_the_cure(record, cache):
    if execute(PYTHON, "-c", "from pyopencl.characterize import has_src_build_cache as has\n"
               "from pyopencl import get_platforms\n"
               "print(has(get_platforms()[0].get_devices()[0]))").stdout == "True\n":
        pytest.skip("this PyOpenCL leaves caching to PoCL")
    trace = record("env", "-u", "PYOPENCL_NO_CACHE", PYTHON, SCRIPT, 1, env=cache[0])
    report = trace.check()
    assert report["unanalyzed_launches"] == 2
    assert any("PYOPENCL_NO_CACHE=1" in caveat for caveat in report["caveats"])


@pytest.mark.parametrize("moment, buffers", [
    ("daemon_at_exit", 1), ("foreign_thread", 2), ("callback", 2), ("collection", 102),
    ("fork", 3)])
def test_asking_the_interpreter_for_a_line_does_no_harm(record, moment, buffers):
    script = program_path("interpreter.py")
    trace = record(PYTHON, script, moment)
    assert (trace.result.returncode, trace.result.stdout, trace.result.stderr) == (0, "done\n", "")
    created = [line for line in trace.text().splitlines() if " created" in line]
    assert [line.split("  ")[-1].strip() for line in created] == \
        ["{file}:{line}".format(**place("buffer", script))] * buffers
