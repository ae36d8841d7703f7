"""The traces and captures of release 1.0 open whole, and give the JSON that they gave then."""
import json
import tarfile

import pytest
from conftest import ROOT, Trace

READ_ONLY, OVERRUN = "kernel-writes-read-only", "kernel-out-of-bounds"
# The calls, the launches, and the rule and line of each error.
TRACES = {
    "opencl": (22, 2, [(READ_ONLY, 41)]),
    "live": (22, 2, [(READ_ONLY, 41)]),
    "plain-lttng": (22, 2, [(READ_ONLY, 41)]),
    "everything": (75, 10, []),
    "crash": (130, 33, []),
    "ring": (9414, 2687, []),
    "mpi": (34, 2, [(READ_ONLY, 51)]),
    "pyopencl": (72, 2, [(OVERRUN, 22), (OVERRUN, 23)]),
    "offload": (49, 1, []),
    "tasks": (43, 0, []),
    "marks": (63, 0, []),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(ROOT / "tests/traces/1.0.tar.xz") as archive:
        archive.extractall(folder)
    return folder


def without_additions(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_additions, now, then))
    return now


def test_every_trace_is_listed(stored):
    assert {path.stem for path in stored.glob("*.jsonl")} == TRACES.keys()


@pytest.mark.parametrize("name", TRACES)
def test_a_trace_opens_whole(ldchecker, stored, name):
    trace = Trace(ldchecker, stored / name)
    report = trace.check()
    assert (report["complete"], report["lost_events"]) == (name != "crash", 0)
    # The plain commands keep no source lines, and the program is gone.
    has_lines = name != "plain-lttng"
    calls, launches, errors = TRACES[name]
    assert (report["calls"], report["launches"]) == (calls, launches)
    assert [(each["rule"], has_lines and each["host"]["line"])
            for each in report["findings"] if each["severity"] == "error"] == [
                (rule, has_lines and line) for rule, line in errors]
    then = list(map(json.loads, (stored / f"{name}.jsonl").read_text().splitlines()))
    assert without_additions(trace.show(), then) == then


@pytest.mark.parametrize("name", ["everything", "crash", "ring", "mpi", "offload"])
@pytest.mark.parametrize("kind", ["html", "perfetto", "dot"])
def test_a_trace_is_exported(ldchecker, stored, name, kind, tmp_path):
    result = ldchecker("export", stored / name, "--format", kind, "-o", tmp_path / "export")
    assert result.returncode == 0, result.stderr
    kernel = Trace(ldchecker, stored / name).launches()[-1]["kernel"]
    assert kernel.encode() in (tmp_path / "export").read_bytes()


def test_times_and_tasks_are_read(ldchecker, stored):
    stats = json.loads(ldchecker("stats", stored / "everything", "--format", "json").stdout)
    assert {each["name"]: each["timed"] for each in stats["kernels"]} == {"advance": 5, "damp": 5}
    tasks = json.loads(ldchecker("tasks", stored / "tasks", "--format", "json").stdout)
    assert (tasks["tasks"], tasks["dependences"]) == (4, 4)
    assert 'ldchecker_mark("tasks done")' in Trace(ldchecker, stored / "marks").text("--calls")


def test_a_capture_is_extracted_as_it_was(ldchecker, stored, tmp_path):
    assert ldchecker("extract", stored / "everything", "-o", tmp_path).returncode == 0
    then = stored / "captures-opencl/damp/3"
    for name in ["field.in", "field.out", "factor.in", "problem_size", "source.cl"]:
        assert (tmp_path / "damp/3" / name).read_bytes() == (then / name).read_bytes()


def test_the_opencl_captures_replay(ldchecker, stored):
    result = ldchecker("replay", stored / "captures-opencl")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "5 captures: 5 matched" in result.stdout


def test_the_cuda_capture_is_read_as_far_as_the_card(ldchecker, stored):
    result = ldchecker("replay", stored / "captures-cuda", env={"CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 2 and "CUDA" in result.stderr and "manifest" not in result.stderr
