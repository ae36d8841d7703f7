"""Each rule has a faulty and a mended scene on unified shared memory, and in a command buffer."""
import json
import re

import pytest
from conftest import execute
from test_rules import relevant

UNIFIED = [
    ("read_past_the_end", "kernel-out-of-bounds", r"work-item 32 reads v\[32\]"),
    ("member_past_the_end", "kernel-out-of-bounds", r"work-item 60 reads job.from\[60\]"),
    ("copy_past_the_end", "transfer-out-of-bounds", "reads bytes 4 to 259"),
    ("launched_after_free", "use-after-release", "argument 'v' of kernel 'k' is buffer #0"),
    ("freed_in_flight", "use-after-release", "which clEnqueueMemcpyINTEL may still use"),
    ("freed_twice", "double-release", "clMemFreeINTEL"),
    ("never_freed", "leak", "is never freed"),
    ("half_filled", "uninitialized-read", "bytes 128 to 131"),
    ("member_never_written", "uninitialized-read", "'job.from'"),
    ("discarded", "uninitialized-read", "bytes 128 to 131"),
    ("written_by_the_host", "uninitialized-read", "'job.from'"),
    ("written_indirectly", "uninitialized-read", "clEnqueueMemcpyINTEL reads"),
    ("two_queues", "race", "which clEnqueueMemFillINTEL writes"),
    ("two_downloads", "host-memory-in-flight", "clEnqueueMemcpyINTEL writes the host memory"),
    ("restrict_overlaps", "aliased-arguments", "through 'to', which is restrict"),
    ("neighbours_race", "kernel-race", r"v\[0\]"),
    ("odd_address", "misaligned-access", "v"),
    ("root_of_negative", "nan-produced", r"leaves a NaN in v\[2\]"),
    ("sent_twice", "redundant-transfer", "overwrites an upload that nothing has read"),
    ("never_used", "unused-buffer", "256 bytes"),
]
COMMAND_BUFFER = [
    ("writes_read_only", "kernel-writes-read-only", "'v'"),
    ("reads_write_only", "kernel-reads-write-only", "'v'"),
    ("argument_set_again", "kernel-out-of-bounds", r"work-item 63 reads from\[63\]"),
    ("range_updated", "kernel-out-of-bounds", r"work-item 40 reads from\[40\]"),
    ("argument_updated", "kernel-out-of-bounds", r"work-item 31 reads from\[31\]"),
    ("copy_past_the_end", "api-error", "clCommandCopyBufferKHR"),
    ("argument_released", "use-after-release", "argument 'v' of kernel 'k' is buffer #0"),
    ("released_twice", "double-release", "command buffer"),
    ("never_released", "leak", "command buffer"),
    ("half_filled", "uninitialized-read", "bytes 128 to 131"),
    ("no_sync_point", "race", "which 1@k writes"),
    ("no_barrier", "race", "2@k .* which 1@k writes"),
    ("event_not_awaited", "race", "clEnqueueReadBuffer reads .* which 1@k writes"),
    ("run_while_mapped", "use-while-mapped", "1@k writes"),
    ("restrict_overlaps", "aliased-arguments", "through 'to', which is restrict"),
    ("neighbours_race", "kernel-race", r"v\[0\]"),
    ("odd_address", "misaligned-access", "v"),
    ("barrier_for_some", "barrier-divergence", "barrier"),
]
SCENES = ([("unified", *row) for row in UNIFIED] +
          [("command_buffer", *row) for row in COMMAND_BUFFER])


@pytest.mark.parametrize("kind, scene, rule, pattern", SCENES,
                         ids=[f"{row[0]}-{row[1]}" for row in SCENES])
def test_scene(compile_program, record, kind, scene, rule, pattern):
    built = compile_program(f"extensions/{kind}_scenes.c")
    mended = record(built, scene, "mended")
    assert relevant(mended, rule) == [] and mended.check()["complete"]
    findings = relevant(record(built, scene, "faulty", status=None), rule)
    assert [name for name, _ in findings] == [rule], findings
    assert re.search(pattern, findings[0][1])


@pytest.fixture(scope="module")
def play(compile_program, record):
    def play_scene(kind, scene, variant, *options):
        return record(compile_program(f"extensions/{kind}_scenes.c"), scene, variant,
                      options=options)

    return play_scene


def test_unified_memory_is_guarded(play):
    [finding] = play("unified", "scattered_past_the_end", "faulty", "--guard").findings()
    assert finding["message"] == "kernel 'k' wrote v[66]; buffer #0 holds 64 ints"
    mended = play("unified", "scattered_past_the_end", "mended", "--guard")
    assert mended.rules() == [] and mended.check()["guards"]["guarded_launches"] == 1


def test_unified_memory_is_shown_with_its_values(play):
    trace = play("unified", "member_past_the_end", "mended")
    assert "buffer #0 created, 256 bytes, USM device" in trace.text()
    assert "<out> int *job.to=<buffer #1 8, 8," in trace.text()
    assert "size=256, alignment=0, errcode_ret=NULL) = buffer #0" in trace.text("--calls")


def test_pointers_in_a_struct_are_relocated(play, ldchecker, compile_program, tmp_path):
    trace = play("unified", "member_past_the_end", "mended", "--capture", "*")
    assert ldchecker("extract", trace.path, cwd=tmp_path).stderr == ""
    capture = tmp_path / "kernel_test_data/k/1"
    arguments = json.loads((capture / "manifest.json").read_text())["args"]
    assert [(each["name"], each.get("member")) for each in arguments] == [
        ("job", None), ("job.from", {"of": 0, "offset": 8}), ("job.to", {"of": 0, "offset": 16})]
    for options in [], ["--deep"]:
        result = ldchecker("replay", capture, *options)
        assert result.returncode == 0, result.stdout + result.stderr
    assert execute(compile_program(capture / "replay.c"), capture).returncode == 0


def test_command_buffer_is_shown_as_its_commands(play):
    text = play("command_buffer", "half_filled", "mended").text()
    assert re.search(r"(?s)command buffer launched, 2 nodes.*buffer #0 filled.*1@k<", text)


def test_guard_counts_launches_in_a_command_buffer_as_unguarded(play):
    guards = play("command_buffer", "half_filled", "mended", "--guard").check()["guards"]
    assert (guards["guarded_launches"], guards["unguarded_launches"]) == (0, 1)


@pytest.mark.parametrize("options", [[], ["--guard"]])
def test_frees_go_as_they_do_bare(play, options):
    assert play("unified", "unused_member_freed", "mended", *options).rules() == []
    assert play("unified", "free_refused", "mended", *options).rules() == ["api-error"]
