"""`stats`: its figures against what the program is known to do, its wastes and its formats."""
import csv
import json
import re

import pytest
from conftest import Trace, program_path

TIMES = ("mean_ns", "min_ns", "median_ns", "p99_ns", "max_ns")


@pytest.fixture(scope="module")
def program(compile_program):
    return compile_program("wastes.c")


@pytest.fixture(scope="module")
def timed(record, program):
    return record(program, "wasteful", options=["--timing"])


@pytest.fixture(scope="module")
def untimed(record, program):
    return record(program, "wasteful")


def printed(trace, *options):
    result = trace.ldchecker("stats", trace.path, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def stats(trace, *options):
    return json.loads(printed(trace, "--format", "json", *options))


def by_name(rows):
    return {row["name"]: row for row in rows}


def line_of(comment):
    lines = program_path("wastes.c").read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return number


def test_counts_and_bytes_are_the_programs(timed, untimed):
    for report in stats(timed), stats(untimed):
        assert [(row["name"], row["launches"]) for row in report["kernels"]] == [("bump", 10)]
        assert {row["name"]: (row["count"], row["bytes"]) for row in report["transfers"]} == {
            "host to device": (20, 41000), "device to host": (1, 64),
            "device to device": (1, 100), "copied at creation": (2, 8192)}
        calls = by_name(report["calls"])
        assert (calls["clFinish"]["count"], calls["clEnqueueReadBuffer"]["failed"]) == (11, 1)
        assert (report["builds"]["count"], report["peak_memory_bytes"]) == (2, 8196)
        assert report["complete"] and report["ranks"] == []


def test_times_are_the_drivers(timed):
    report = stats(timed)
    assert report["timing"] and report["caveats"] == []
    [kernel] = report["kernels"]
    assert kernel["device_ns"] == pytest.approx(int(timed.result.stdout), rel=0.05)
    for row in kernel, *report["calls"]:
        assert row["timed"] == row.get("count", 10)
        assert row["min_ns"] <= row["median_ns"] <= row["p99_ns"] <= row["max_ns"]
    calls = by_name(report["calls"])
    assert calls["clSetKernelArg"]["count"] == 10
    assert report["builds"]["host_ns"] == calls["clBuildProgram"]["host_ns"] > 0
    waiting = sum(calls[name]["host_ns"] for name in calls if re.search("Finish|Read", name))
    assert 0 < report["waits"]["host_ns"] - waiting < calls["clEnqueueWriteBuffer"]["host_ns"]
    moving = sum(row["device_ns"] or 0 for row in report["transfers"])
    assert report["device_busy_ns"] == pytest.approx(kernel["device_ns"] + moving, rel=0.05)
    assert report["device_idle_ns"] > 0
    upload = by_name(report["transfers"])["host to device"]
    assert upload["bytes_per_second"] == pytest.approx(41000e9 / upload["device_ns"], abs=1)


def test_each_site_has_its_calls_and_their_commands(timed, untimed):
    for report in stats(untimed), stats(timed):
        sites = {row["host"]["line"]: row for row in report["sites"]
                 if row["host"]["file"] == "wastes.c"}
        large, small, wait = (sites[line_of(comment)] for comment in ("large", "small", "wait"))
        assert [(row["name"], row["count"], row["bytes"]) for row in (large, small, wait)] == [
            ("clEnqueueWriteBuffer", 10, 40960), ("clEnqueueWriteBuffer", 10, 40),
            ("clFinish", 10, None)]
    assert (large["host_ns"] + small["host_ns"]
            == by_name(report["calls"])["clEnqueueWriteBuffer"]["host_ns"])
    assert (large["commands_ns"] + small["commands_ns"]
            == by_name(report["transfers"])["host to device"]["device_ns"])
    assert wait["commands_ns"] is None
    table, = re.findall(r"(?ms)^Site, 10 of \d+ +count +bytes +on host +on device\n(.*?)\n\n",
                        printed(timed))
    assert [line.split()[0] for line in table.splitlines()] == [
        row["location"] for row in report["sites"][:10]]
    assert re.search(rf"\nsite,,clFinish,10,10,.*,wastes.c:{line_of('wait')},,\n",
                     printed(timed, "--format", "csv"))


def test_without_timing_no_time_is_given(untimed):
    report = stats(untimed)
    assert not report["timing"] and report["unlisted_calls"] == 9
    for row in *report["kernels"], *report["transfers"], *report["calls"], report["waits"]:
        assert [value for name, value in row.items() if name.endswith("_ns")] == [None] * 6
    assert report["device_busy_ns"] is report["device_idle_ns"] is None
    assert {waste["cost_ns"] for waste in report["wastes"]} == {None}
    assert report["wastes"][0]["kind"] == "repeated-build"
    assert {waste["host"]["line"]: waste["certain"] for waste in report["wastes"]
            if waste["kind"] == "unchanged-upload"} == {line_of("large"): False,
                                                        line_of("small"): True}
    text = printed(untimed)
    assert "record --timing" in text and "only counted" in text
    assert not re.search(r"\d (ns|us|ms|s)\b", text)


def test_wastes_name_their_lines_and_costs(timed, untimed):
    report = stats(timed)
    wastes = report["wastes"]
    [build] = [waste for waste in wastes if waste["kind"] == "repeated-build"]
    assert (build["count"], build["host"]["file"]) == (1, "../case.h")
    assert build["cost_ns"] in (report["builds"]["min_ns"], report["builds"]["max_ns"])
    assert {(waste["kind"], waste["host"]["line"], waste["count"], waste["certain"])
            for waste in wastes if waste is not build} == {
        ("unchanged-upload", line_of("large"), 9, True),
        ("unchanged-upload", line_of("small"), 9, True),
        ("finish-after-launch", line_of("wait"), 10, False)}
    assert all(("may be" in waste["message"]) != waste["certain"] for waste in wastes)
    costs = [waste["cost_ns"] for waste in wastes]
    assert costs == sorted(costs, reverse=True)
    ending = printed(timed).partition("Largest wastes\n")[2]
    assert f"wastes.c:{line_of('wait')}: up to " in ending
    assert re.search(r"\n  \.\./case.h:\d+: the first one is here\n", printed(untimed))


def test_needed_work_is_no_waste(record, program):
    trace = record(program, "frugal", options=["--timing"])
    assert stats(trace)["wastes"] == []
    assert printed(trace).endswith("No waste was found\n")


def test_csv_agrees_with_json(timed, untimed):
    for trace in timed, untimed:
        report = stats(trace)
        rows = list(csv.DictReader(printed(trace, "--format", "csv").splitlines(), strict=True))
        assert all(None not in row and None not in row.values() for row in rows)
        assert [[row[name] for name in ("name", "count", "total_ns", *TIMES)]
                for row in rows if row["section"] == "call"] == [
            ["" if row[name] is None else str(row[name])
             for name in ("name", "count", "host_ns", *TIMES)] for row in report["calls"]]
        assert [row["message"] for row in rows if row["section"] in ("caveat", "waste")] == [
            *report["caveats"], *(waste["message"] for waste in report["wastes"])]


def test_each_rank_has_its_own_figures(ldchecker, program, tmp_path):
    trace = Trace(ldchecker, tmp_path / "job")
    script = 'OMPI_COMM_WORLD_RANK=0 "$0" wasteful && OMPI_COMM_WORLD_RANK=1 "$0" frugal'
    result = ldchecker("record", "--timing", "-o", trace.path, "--", "sh", "-c", script, program)
    assert result.returncode == 0, result.stderr
    report = stats(trace)
    kernels = [rank["kernels"][0] for rank in report["ranks"]]
    assert [rank["rank"] for rank in report["ranks"]] == [0, 1]
    assert [kernel["launches"] for kernel in kernels] == [10, 20]
    assert report["kernels"][0]["device_ns"] == sum(kernel["device_ns"] for kernel in kernels)
    assert stats(trace, "--rank", 1)["kernels"] == [kernels[1]]
    assert re.search(r"(?m)^Rank +launches.*\n0 +10 .*\n1 +20 ", printed(trace))
    assert "\nkernel,1,bump,20,20," in printed(trace, "--format", "csv")


def test_an_unknown_format_is_refused(ldchecker, untimed):
    result = ldchecker("stats", untimed.path, "--format", "xml")
    assert (result.returncode, result.stdout) == (2, "")
    assert "text|json|csv" in result.stderr


def test_a_format_may_come_in_any_letter_case(untimed):
    assert printed(untimed, "--format", "CSV") == printed(untimed, "--format", "csv")
