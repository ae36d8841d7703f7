"""`diff` uses every byte that the traces hold: captures, and the samples of transfers."""
import functools
import json
import os
import subprocess

import pytest
from conftest import execute

CAPTURE, FULL, ALL = ("--capture", "*"), ("--sample", "full"), ("--sample", "all")
NONE = ("--sample", "none")


@pytest.fixture(scope="module")
def twin(compile_program, record):
    @functools.cache
    def recorded(kernel, number, words, options):
        return record(compile_program("twin_outputs.c"), kernel, number, words,
                      options=options).path

    return recorded


@pytest.fixture(scope="module")
def diff(ldchecker, twin):
    def compare(kernel, words, of_a, of_b=None, tolerance=None, number=1):
        command = ["diff", twin(kernel, 0, words, of_a), twin(kernel, number, words, of_b or of_a),
                   *["--rtol", tolerance] * bool(tolerance)]
        text, report = ldchecker(*command), json.loads(ldchecker(*command, "--format=json").stdout)
        assert text.stdout.startswith({"same": "no difference", "undecided": "undecided: bytes",
                                       "different": "the runs differ"}[report["outcome"]])
        assert text.returncode == (report["outcome"] == "different") == (not report["equal"])
        return report

    return compare


def values(report):
    return [report["details"][run]["value"] for run in "ab"]


@pytest.mark.parametrize("kernel, words, tolerance, expected", [
    ("fill", "", None, ["[40000] = 0", "[40000] = 1"]),
    ("scatter", "garbage", None, ["[40000] = 1", "[40000] = 2"]),
    ("swap", "", "1e-6", ["[40000] = 40000", "[40000] = 40001"]),
    ("items", "garbage", "1e-6", ["[40000] at byte 4 = 1", "[40000] at byte 4 = 1.0009766"])])
def test_captures_give_the_element(diff, kernel, words, tolerance, expected):
    report = diff(kernel, words, CAPTURE, tolerance=tolerance)
    assert report["first"] == {"kernel": kernel, "number": 1, "arg": "out"}
    assert values(report) == expected
    assert report["details"]["verdict"] == "same inputs, different output: this kernel"


@pytest.mark.parametrize("kernel, words, tolerance", [
    ("noise", "", "1e-5"), ("items", "garbage", "1e-2"), ("nans", "garbage", None)])
def test_captures_settle_what_digests_leave_open(diff, kernel, words, tolerance):
    assert diff(kernel, words, FULL, tolerance=tolerance)["outcome"] == "undecided"
    report = diff(kernel, words, CAPTURE, tolerance=tolerance)
    assert (report["outcome"], report["compared"]["buffers_by_elements"]) == ("same", 1)


def test_a_capture_is_compared_with_a_digest(diff):
    for options in (CAPTURE, FULL), (FULL, CAPTURE):
        assert diff("fill", "", *options)["outcome"] == "different"
        report = diff("fill", "", *options, number=0)
        assert (report["outcome"], report["compared"]["buffers_by_hash"]) == ("same", 1)
    assert diff("noise", "", CAPTURE, FULL, "1e-5")["compared"]["buffers_by_statistics"] == 1
    assert diff("noise", "", CAPTURE, FULL, "1e-7")["outcome"] == "different"


def test_a_capture_is_compared_with_a_longer_sample(diff):
    report = diff("noise", "", (*NONE, *CAPTURE), ("--sample-bytes", "64"))
    assert values(report) == ["[9] = 9", "[9] = 9.000009"]


def test_a_captured_input_names_its_element(diff):
    report = diff("sum", "upload", CAPTURE)
    assert (report["details"]["what"], values(report)) == ("input", ["[40000] = 0", "[40000] = 1"])


@pytest.mark.parametrize("kernel, words, options, tolerance", [
    ("swap", "", FULL, "1e-6"), ("either", "", ALL, None), ("sparse", "garbage", CAPTURE, None),
    ("sparse", "garbage read", NONE, None), ("fill", "idle upload read", NONE, None)])
def test_bytes_that_differ_are_never_called_no_difference(diff, kernel, words, options, tolerance):
    assert diff(kernel, words, options, tolerance=tolerance)["outcome"] == "undecided"


@pytest.mark.parametrize("options", [CAPTURE, FULL])
def test_a_longer_output_is_a_difference(diff, options):
    report = diff("longer", "tight", options)
    assert values(report) == ["160000 bytes long", "160004 bytes long"]
    assert report["compared"]["buffers_by_elements"] == 0
    assert diff("sparse", "roomy", options)["outcome"] == "same"


@pytest.mark.parametrize("options", [CAPTURE, FULL])
@pytest.mark.parametrize("words", ["middle", "middle half"])
def test_stores_below_a_pointer_are_not_compared(ldchecker, twin, options, words):
    runs = [twin("below", number, words, options) for number in (0, 1)]
    text = ldchecker("diff", *runs).stdout
    assert text.startswith("undecided: a launch may touch bytes below")
    assert "compared only in part: 1" in text and "compared whole" not in text


def test_a_launch_that_stores_what_was_there_already(diff):
    report = diff("again", "twice", (*NONE, "--capture", "again:2"))
    assert report["first_unjudged"]["number"] == 2


@pytest.mark.parametrize("kernel, words", [
    ("fill", "read"), ("fill", "read later"), ("fill", "map"), ("fill", "copy"),
    ("fill", "extra read"), ("scatter", "read")])
def test_a_download_shows_the_output_of_the_last_launch(diff, kernel, words):
    report = diff(kernel, words, NONE)
    assert report["first"] == {"kernel": kernel, "number": 1, "arg": "out"}
    assert all(value.startswith("[40000] = ") for value in values(report))
    assert (report["differing_launches"], report["differing_transfers"]) == (0, 1)


def test_a_download_that_only_one_run_makes_is_no_difference(diff):
    report = diff("sparse", "extra read", ALL)
    assert (report["outcome"], report["compared"]["transfers"]) == ("same", 1)


def test_an_upload_shows_the_input_of_the_next_launch(diff):
    details = diff("sum", "upload", NONE)["details"]
    assert (details["verdict"], details["b"]["value"]) == ("input already differed", "[40000] = 1")
    assert details["b"]["writer"].startswith("clEnqueueWriteBuffer at twin_outputs.c:")


def test_large_captures_stay_out_of_memory(ldchecker, twin):
    def peak(words):
        runs = [twin("fill", number, words, CAPTURE) for number in (0, 1)]
        child = subprocess.Popen([ldchecker.path, "diff", *runs], stdout=subprocess.DEVNULL,
                                 env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"})
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        assert child.returncode == 1
        return usage.ru_maxrss << 10

    # The two traces hold 256 MiB. Their full queues take 64, and twice that under ASan.
    assert peak("large") - peak("") < 192 << 20


def test_captures_that_cannot_be_kept_are_an_error(ldchecker, twin):
    runs = [twin("fill", number, "", CAPTURE) for number in (0, 1)]
    result = execute("bash", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "-", ldchecker.path,
                     "diff", *runs)
    assert (result.returncode, result.stdout) == (2, "")
    assert "cannot keep launches in a temporary file" in result.stderr
