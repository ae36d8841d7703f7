"""LTTng's and Babeltrace2's own commands give what `record` and `show` give."""
import json
import re

import pytest
from conftest import Trace, execute
from lttng_daemon import Lttng
from test_ring import assert_window, play


@pytest.fixture(scope="module")
def lttng(build):
    daemon = Lttng(build)
    yield daemon
    daemon.close()


@pytest.fixture(scope="module")
def babeltrace(ldchecker):
    plugins = ldchecker("path", "plugins").stdout.strip()
    # A sanitized plugin needs its runtime in the process from the start.
    runtime = re.findall(r"/\S*libasan\S*", execute("ldd", f"{plugins}/ldchecker.so").stdout)
    variables = {"LD_PRELOAD": runtime[0], "ASAN_OPTIONS": "detect_leaks=0"} if runtime else {}
    return lambda *words: execute("babeltrace2", "--plugin-path", plugins, *words, env=variables)


@pytest.fixture(scope="module")
def sink(babeltrace):
    def run(trace, name, *options):
        result = babeltrace(trace, "--component", f"sink.ldchecker.{name}", *options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_the_plain_flow_shows_what_record_does(lttng, sink, compile_program, record):
    wave = compile_program("wave.c")
    trace = lttng.start("plain")
    lttng.run(wave, 16)
    lttng("destroy")
    text = sink(trace, "show")
    assert text.count("@damp<64><4096>(") == 16
    assert text == record(wave, 16).text()
    assert sink(trace, "check").startswith("ldchecker: 0 errors, 0 warnings")
    events = execute("babeltrace2", trace).stdout
    assert 'function = ( "clEnqueueNDRangeKernel"' in events and "kernel void damp(" in events


def test_processes_that_share_buffers_stay_apart(lttng, sink, compile_program):
    trace = lttng.start("two")
    lttng.run(compile_program("wave.c"), 1)
    lttng.run(compile_program("linked.c"))
    lttng("destroy")
    items = map(json.loads, sink(trace, "show", "--params", 'format="json"').splitlines())
    launches = [item for item in items if item["type"] == "launch"]
    assert [(item["kernel"], item["args"][0]["buffer"]) for item in launches] == [
        ("advance", 0), ("damp", 1), ("bump", 0)]
    assert len({item["pid"] for item in launches}) == 2


def test_the_sink_takes_a_file_of_suppressions(sink, compile_program, record, tmp_path):
    trace = record(compile_program("unbuildable.c"), "")
    (tmp_path / "known").write_text("build-failure")
    report = json.loads(sink(trace.path, "check", "--params",
                             f'format="json",suppress="{tmp_path}/known"'))
    assert (report["suppressed"], report["findings"][0]["rule"]) == (1, "api-error")


def test_a_sink_says_what_is_wrong_with_its_use(babeltrace, sink, compile_program, record):
    trace = record(compile_program("wave.c"), 2).path
    for parameter, complaint in [("colour=yes", "'colour' is unknown"),
                                 ("notes=yes", "'notes' is unknown to this sink"),
                                 ("rank=0", "'rank' takes text in double quotes"),
                                 ("calls=1", "'calls' takes yes or no"),
                                 ("last=-1", "'last' takes a whole number"),
                                 ("output=log", "'output' takes stdout or stderr")]:
        result = babeltrace(trace, "--component", "sink.ldchecker.show", "--params", parameter)
        assert (result.returncode, result.stdout) == (1, "") and complaint in result.stderr
    assert sink(trace, "show", "--params", "last=+1") == sink(trace, "show", "--params", "last=1")

    folder = next(trace.rglob("metadata")).parent
    result = babeltrace("run", "-c", "in:source.ctf.fs", "-p", f'inputs=["{folder}"]',
                        "-c", "all:filter.utils.muxer", "-c", "out:sink.utils.dummy",
                        "-c", "idle:sink.ldchecker.check",
                        "-x", "in:all", "-x", "all:out", "-x", "all.absent:idle")
    assert result.returncode == 1 and "the input port is not connected" in result.stderr


def test_lost_events_are_told_and_cause_no_finding(lttng, sink, compile_program):
    # The consumer looks at the buffers only once a second, so they overflow.
    trace = lttng.start("lossy", "--subbuf-size=4096", "--num-subbuf=4", "--read-timer=1000000")
    lttng.run(compile_program("../cases/none--handle-address-reused.c"))
    lttng("destroy")
    report = json.loads(sink(trace, "check", "--params", 'format="json"'))
    assert not report["complete"] and report["lost_events"] > 0
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []


def test_sessions_that_start_late_are_told_of_the_live_objects(lttng, ldchecker, compile_program):
    with lttng.spawn(compile_program("rounds.c")) as process:
        play(process, 3)
        first = Trace(ldchecker, lttng.start("first"))
        play(process, 4)
        lttng("destroy")
        # No call comes between the two, so only LTTng can show that the session is another.
        second = Trace(ldchecker, lttng.start("second"))
        play(process, 5)
    lttng("destroy")
    for trace, count, last in (first, 4, 7), (second, 5, 12):
        assert_window(trace.launches(), last)
        assert [(finding["rule"], finding["count"], finding["host"]["file"])
                for finding in trace.findings()] == [("kernel-writes-read-only", count, "rounds.c")]
    assert "lacks the earlier calls" in ldchecker("check", second.path).stdout
    assert second.check()["lost_events"] == 0


def test_calls_made_while_a_session_is_stopped_count_as_lost(lttng, ldchecker, compile_program):
    trace = Trace(ldchecker, lttng.start("paused"))
    with lttng.spawn(compile_program("rounds.c")) as process:
        play(process, 2)
        lttng("stop")
        play(process, 2)
        lttng("start")
        play(process, 2)
    lttng("destroy")
    assert [(launch["kernel"], launch["number"]) for launch in trace.launches()] == [
        ("scale", number) for number in (1, 2, 5, 6)]
    assert not trace.check()["complete"]
    assert [finding["rule"] for finding in trace.findings()] == ["kernel-writes-read-only"]
