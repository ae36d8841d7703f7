"""What is told after a program has died."""
import json
import shutil
import signal
import subprocess

import pytest
from conftest import HANG_SECONDS, Trace


@pytest.mark.parametrize("mishap, status, name",
                         [("kill", -9, "SIGKILL"), ("segv", -11, "SIGSEGV")])
def test_a_death_names_the_last_launch(compile_program, ldchecker, tmp_path, mishap, status, name):
    result = ldchecker("run", "-o", tmp_path / "t", compile_program("wave.c"), 40, mishap, 17)
    assert result.returncode == status
    trace = Trace(ldchecker, tmp_path / "t")
    for text in (result.stderr, trace.text("--last", 1)):
        assert f"the program was killed by {name}" in text
        assert "its last call was clEnqueueNDRangeKernel at wave.c:" in text
        assert "never seen to finish: 17@advance at wave.c:" in text
    report = trace.check()
    process, = report["post_mortem"]
    assert (report["launches"], report["complete"], trace.findings()) == (33, False, [])
    assert [command["command"] for command in process["unfinished"]] == ["17@advance"]
    last = trace.launches("--last", 2)
    assert [(launch["kernel"], launch["number"], launch["finished"]) for launch in last] == [
        ("damp", 16, True), ("advance", 17, False)]


def test_a_hang_names_the_call_that_did_not_return(compile_program, ldchecker, tmp_path):
    command = [ldchecker.path, "record", "-o", tmp_path / "t", compile_program("hangs.c")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recording:
        assert recording.stdout.readline() == b"hanging\n"
        recording.send_signal(signal.SIGTERM)
        assert recording.wait(HANG_SECONDS) == -signal.SIGTERM
    process, = Trace(ldchecker, tmp_path / "t").check()["post_mortem"]
    assert [(thread["function"], thread["returned"]) for thread in process["threads"]] == [
        ("clFinish", False)]
    assert (process["unfinished_count"], len(process["unfinished"])) == (12, 8)


@pytest.mark.parametrize("change, sentence", [({"closed": False}, "has not been closed"),
                                              ({"fault": "disk\x1b full"}, "disk\\x1b full")])
def test_the_manifest_can_make_a_trace_incomplete(compile_program, record, tmp_path, change,
                                                  sentence):
    trace = record(compile_program("wave.c"), 1)
    trace.path = shutil.copytree(trace.path, tmp_path / "t")
    manifest = trace.path / "ldchecker.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), **change}))
    assert not trace.check()["complete"] and sentence in trace.text()
