"""Traces of an LTTng that aligns its fields as on Arm, and of LTTng 2.16 in both of its formats."""
import random
import re
import tarfile

import pytest
from conftest import ROOT, THE_FAULT, Trace, execute

CALLS = 22


def reads_ctf_2():
    version = re.search(r"(\d+)\.(\d+)", execute("babeltrace2", "--version").stdout)
    return (int(version[1]), int(version[2])) >= (2, 1)


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(ROOT / "tests/traces/writers.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture(params=["aligned", "lttng-2.16", "ctf-2"])
def trace(request, ldchecker, stored):
    if request.param == "ctf-2" and not reads_ctf_2():
        pytest.skip("this Babeltrace2 does not read CTF 2")
    return Trace(ldchecker, stored / request.param)


def test_it_opens_whole(trace):
    report = trace.check()
    assert (report["complete"], report["calls"], trace.rules()) == (True, CALLS, [THE_FAULT])


def test_the_events_before_a_cut_are_kept(trace):
    streams = [*trace.path.rglob("events_?"), *trace.path.rglob("channel0_?")]
    stream = max(streams, key=lambda path: len(path.read_bytes().rstrip(b"\0")))
    content = stream.read_bytes().rstrip(b"\0")
    stream.write_bytes(content[:-200])
    report = trace.check()
    assert not report["complete"] and CALLS // 2 < report["calls"] <= CALLS
    cut, = re.findall(r"is cut or damaged after byte (\d+)", " ".join(report["caveats"]))
    assert len(content) - 500 < int(cut) <= len(content) - 200


def test_the_declarations_before_a_cut_are_kept(trace):
    metadata, = trace.path.rglob("metadata")
    metadata.write_bytes(metadata.read_bytes()[:-4200])
    report = trace.check()
    assert report["calls"] > 0 and "metadata' is cut or damaged" in " ".join(report["caveats"])


def test_an_older_babeltrace_is_named(ldchecker, stored):
    result = ldchecker("check", stored / "ctf-2")
    assert (result.returncode, "needs Babeltrace 2.1" in result.stderr) == (
        (1, False) if reads_ctf_2() else (2, True))


@pytest.mark.parametrize("seed", range(12))
def test_changed_ctf_2_metadata_crashes_no_reader(ldchecker, stored, seed):
    dice = random.Random(seed)
    metadata, = (stored / "ctf-2").rglob("metadata")
    text = metadata.read_text()
    for _ in range(3):
        values = re.finditer(r'"(?:alignment|length|id|type|name|path)": (\S+?),?\n', text)
        value = dice.choice(list(values))
        other = dice.choice(["0", "3", "-8", "99999999999999999999", "null", "{}", "[", '"x"'])
        text = text[:value.start(1)] + other + text[value.end(1):]
    metadata.write_text(text)
    result = ldchecker("check", stored / "ctf-2")
    assert result.returncode in (0, 1, 2) and "ldchecker: " in result.stdout + result.stderr
