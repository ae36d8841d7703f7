"""Traces that were cut, changed or robbed of a file after they were recorded."""
import json
import os
import random
import shutil

import pytest

from conftest import Trace

BLOCK = 4096
LAUNCHES = 602


@pytest.fixture(scope="module")
def storm(build):
    return build / "tests/benchmarks/storm"


@pytest.fixture(scope="module")
def original(record, storm):
    return record(storm, "launch", 300, 2)


@pytest.fixture
def copy(tmp_path):
    """copy(trace, sealed) gives a Trace to damage. Plain LTTng writes no checksums."""
    def make(trace, sealed=True):
        path = tmp_path / "copy"
        shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(trace.path, path,
                        ignore=None if sealed else shutil.ignore_patterns(".checksums"))
        return Trace(trace.ldchecker, path)
    return make


def largest_stream(folder):
    return max(folder.rglob("events_*[0-9]"), key=lambda path: path.stat().st_size)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def flip(path, offset, mask=0x80):
    content = bytearray(path.read_bytes())
    content[offset] ^= mask
    path.write_bytes(content)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_damaged(trace, name):
    report = trace.check()
    assert not report["complete"]
    assert any(name in caveat for caveat in report["caveats"]), report["caveats"]
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    return report


@pytest.mark.parametrize("sealed", [True, False])
def test_events_before_a_cut_are_read(original, copy, sealed, tmp_path):
    launches = []
    size = largest_stream(original.path).stat().st_size
    for length in (0, 50, size // 2 + 3, size - BLOCK - 1):
        trace = copy(original, sealed)
        stream = largest_stream(trace.path)
        cut(stream, length)
        launches.append(check_damaged(trace, stream.name)["launches"])
    assert launches == sorted(launches) and launches[0] == launches[1] < launches[3] <= LAUNCHES

    before = contents(trace.path)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    assert len(trace.launches(env={"TMPDIR": str(scratch)})) == launches[3]
    assert contents(trace.path) == before and not list(scratch.iterdir())


@pytest.mark.parametrize("sealed", [True, False])
def test_a_missing_stream_is_named(original, copy, sealed):
    trace = copy(original, sealed)
    stream = largest_stream(trace.path)
    stream.unlink()
    check_damaged(trace, f"{stream.name}' is missing")


def test_a_trace_whose_events_are_all_gone_is_not_complete(original, copy):
    trace = copy(original, sealed=False)
    for stream in trace.path.rglob("*s_*[0-9]"):
        cut(stream, 0)
    check_damaged(trace, "after byte 0")


def test_changed_bytes_give_no_finding(original, copy):
    generator = random.Random(1)
    for _ in range(6):
        trace = copy(original)
        stream = largest_stream(trace.path)
        flip(stream, generator.randrange(stream.stat().st_size - BLOCK))
        check_damaged(trace, stream.name)


def test_packets_after_a_damaged_one_are_read(record, storm, copy):
    trace = copy(record("taskset", "-c", min(os.sched_getaffinity(0)), storm, "args", 100000))
    flip(largest_stream(trace.path), 0)
    assert 10000 < check_damaged(trace, "after byte 0")["calls"] < 100000


def test_a_finding_before_the_damage_stands(record, compile_program, copy):
    trace = copy(record(compile_program("long_tail.c")))
    stream = largest_stream(trace.path)
    cut(stream, stream.stat().st_size - 2 * BLOCK)
    assert [finding["rule"] for finding in trace.findings()] == ["transfer-out-of-bounds"]


def test_a_bad_index_or_seal_or_a_stray_file_loses_nothing(original, copy):
    trace = copy(original)
    stream = largest_stream(trace.path)
    flip(stream.parent / "index" / f"{stream.name}.idx", 20)
    (stream.parent / "notes.txt").write_text("not a stream")
    assert trace.check() == original.check()
    (stream.parent / "notes.txt").unlink()
    flip(stream.parent / ".checksums", 40)
    assert trace.check() == original.check()


@pytest.mark.parametrize("name", ["ldchecker.json", "ldchecker-sites.json"])
def test_events_are_read_without_a_json_file(original, copy, name):
    trace = copy(original)
    cut(trace.path / name, 30)
    report = trace.check()
    assert (report["complete"], report["launches"]) == (False, LAUNCHES)


def test_one_bad_process_hides_no_other(record, storm, copy):
    both = record("sh", "-c", '"$0" launch 5 && "$0" launch 5', storm)
    for damage in (lambda path: cut(path, 700), lambda path: flip(path, 100),
                   lambda path: cut(path, 5 * BLOCK + 9), lambda path: path.unlink()):
        trace = copy(both)
        damage(min(trace.path.rglob("metadata")))
        assert check_damaged(trace, "metadata")["launches"] == 6


def test_mutations_without_checksums_are_survived(original, copy):
    """LDCHECKER_MUTATIONS asks for a longer run."""
    for seed in range(int(os.environ.get("LDCHECKER_MUTATIONS", 12))):
        generator = random.Random(seed)
        trace = copy(original, sealed=False)
        stream = largest_stream(trace.path)
        path = stream if seed % 3 else stream.parent / "metadata"
        span = min(path.stat().st_size, generator.choice([90, 2 * BLOCK, 1 << 30]))
        for _ in range(generator.choice([1, 2, 8])):
            flip(path, generator.randrange(span), 1 << generator.randrange(8))
        verb = ("check", "show")[seed % 2]
        result = trace.ldchecker(verb, trace.path, "--format", "json")
        assert result.returncode in (0, 1, 2), (seed, result.stderr)
        if result.returncode == 2:
            assert result.stderr.startswith("ldchecker: "), seed
        elif verb == "check":
            assert json.loads(result.stdout)["launches"] <= LAUNCHES, seed
