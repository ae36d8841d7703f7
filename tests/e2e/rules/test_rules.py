"""Each scene has one finding, with the right numbers, and none once it is mended."""
import re

import pytest
from conftest import program_path

ORDER = [
    ("halves_overlap", "race", "2@k writes bytes 128 to 131 of buffer #0, which 1@k writes"),
    ("interleaved", "race", r"2@k writes bytes (16|40|64|88|112|136|160|184|208|232) to "),
    ("scatter_and_read", "race", "clEnqueueReadBuffer reads buffer #0, which 1@k writes"),
    ("sub_buffer_and_parent", "race", "reads bytes 128 to 131 of buffer #0, which 1@k writes"),
    ("beside_a_sub_buffer", "race",
     r"2@k uses buffer #0\+128b with no order to 1@k, .* its parent"),
    ("beside_a_mapping", "use-while-mapped",
     "1@k uses buffer #0 while other bytes of it are mapped"),
    ("never_flushed", "missing-flush", "clEnqueueReadBuffer waits for a command of another queue"),
    ("columns", "race", r"clEnqueueReadBufferRect reads bytes (8|40|72|104|136|168|200|232) to "),
    ("image_upload", "race", "1@k reads image #0, which clEnqueueWriteImage writes"),
    ("callback_orders", "race", "reads bytes 0 to 255 of buffer #0, which clEnqueueFillBuffer"),
    ("gate_opened_early", "race", "clEnqueueReadBuffer reads bytes 0 to 255"),
    ("mapped_through_parent", "use-while-mapped",
     "reads bytes 128 to 131 of buffer #0, which is mapped for writing"),
    ("mapped_with_no_flag", "use-while-mapped", "which is mapped for writing"),
    ("unmap_not_awaited", "use-while-mapped", "which may still be mapped for writing"),
    ("read_then_send", "host-memory-in-flight",
     "clEnqueueWriteBuffer reads the host memory at 0x.*, which clEnqueueReadBuffer writes"),
    ("send_then_read", "host-memory-in-flight", "clEnqueueReadBuffer writes the host memory"),
    ("source_changed", "host-memory-in-flight", "changed at byte 8 before"),
    ("source_negated", "host-memory-in-flight", "changed at byte 7 before"),
    ("source_changed_then_overwritten", "host-memory-in-flight", "changed at byte 8 before"),
    ("source_changed_by_native_kernel", "host-memory-in-flight", "changed at byte 8 before"),
    ("shared_source_changed_by_command", "host-memory-in-flight", "changed at byte 8 before"),
    ("mapped_source_changed_after_its_unmap", "host-memory-in-flight", "changed at byte 8 before"),
    ("source_behind_a_released_buffer", "host-memory-in-flight", "changed at byte 8 before"),
    ("freed_while_in_use", "use-after-release", "which clEnqueueSVMMemFill may still use"),
    ("mapped_shared_memory_as_host_memory", "use-while-mapped", "clEnqueueSVMMemFill writes"),
    ("one_layer_with_a_slice_pitch", "host-memory-in-flight", "which clEnqueueReadImage writes"),
]
MEMORY = [
    ("before_the_start", "kernel-out-of-bounds",
     r"work-item 0 reads v\[-1\]; buffer #\d\+128b holds 32 ints"),
    ("local_too_small", "kernel-out-of-bounds",
     r"writes s\[[2-7]\]; the local argument holds 2 ints"),
    ("vector_load", "kernel-out-of-bounds",
     r"work-item 3 reads v\[14\]; buffer #\d\+0b holds 14 ints"),
    ("offset_overflows", "transfer-out-of-bounds",
     r"from byte 18446744073709551612 to beyond 2\^64"),
    ("rectangle_leaves", "transfer-out-of-bounds",
     "writes bytes 32 to 287 of buffer #0, which holds 256 bytes"),
    ("image_region_leaves", "transfer-out-of-bounds",
     r"region \(8,2,1\) at \(1,0,0\) of image #0, whose size is \(8,8,1\)"),
    ("sub_buffer_leaves", "transfer-out-of-bounds", "asks for bytes 128 to 256 of buffer #0"),
    ("map_of_read_only", "host-access-violation", "which is CL_MEM_HOST_READ_ONLY"),
    ("contents_discarded", "uninitialized-read", "reads bytes 0 to 255 of buffer #0"),
    ("tail_unwritten", "uninitialized-read", "reads bytes 240 to 255 of buffer #0"),
    ("histogram", "uninitialized-read", "reads 'bins', buffer #"),
    ("written_through_alias", "uninitialized-read", "reads 'b', bytes"),
    ("copy_of_nothing", "uninitialized-read", "reads bytes 0 to 255 of buffer #0"),
    ("shared_memory_behind_a_buffer", "uninitialized-read", "reads bytes 128 to 255 of buffer #0"),
    ("native_kernel_writes", "uninitialized-read", "of buffer #0"),
    ("command_buffer_writes", "uninitialized-read", "of buffer #1"),
    ("restrict_overlaps", "aliased-arguments",
     "through 'to', which is restrict, and reads it through"),
    ("image_in_place", "aliased-arguments",
     "writes image #0 through 'b', and reads it through 'a'"),
    ("image_read_and_written_twice", "aliased-arguments", "writes image #0 through 'b'"),
    ("written_from_the_end", "uninitialized-read", "reads bytes 128 to 255 of buffer #0"),
    ("root_of_negative", "nan-produced", r"leaves a NaN in v\[2\]"),
    ("floats_behind_bytes", "nan-produced", r"leaves a NaN in v\[2\]"),
    ("doubles_behind_bytes", "nan-produced", r"leaves a NaN in v\[2\]"),
    ("bfloat16_behind_integers", "nan-produced", r"leaves a NaN in v\[2\]"),
    ("floats_behind_integers", "nan-produced", r"leaves a NaN in v\[2\]"),
    ("buffer_size_as_argument_size", "arg-size-mismatch",
     r"256 bytes, but its type, int\*, takes 8"),
    ("event_waited_after_release", "use-after-release", "clWaitForEvents uses an event"),
    ("program_of_a_kernel", "leak", "a sampler that is created here"),
    ("never_unmapped", "leak", "buffer #0 is mapped here, and never unmapped"),
    ("probe_for_a_device", "leak", "a context that is created here"),
    ("set_twice", "arg-set-twice", "argument 'v' of kernel 'k' is set again"),
    ("uploaded_twice", "redundant-transfer", "overwrites an upload that nothing has read"),
    ("never_used", "unused-buffer", r"buffer #0 \(256 bytes\)"),
]
SCENES = [("order_scenes.c", *row) for row in ORDER] + [("memory_scenes.c", *row) for row in MEMORY]


def relevant(trace, rule):
    return [(finding["rule"], finding["message"]) for finding in trace.check()["findings"]
            if finding["severity"] != "note" or finding["rule"] == rule]


@pytest.mark.parametrize("program, scene, rule, pattern", SCENES, ids=[row[1] for row in SCENES])
def test_scene(compile_program, record, program, scene, rule, pattern):
    built = compile_program(program)
    findings = relevant(record(built, scene, "faulty", status=None), rule)
    assert [name for name, _ in findings] == [rule], findings
    assert re.search(pattern, findings[0][1])
    assert relevant(record(built, scene, "mended"), rule) == []


def test_a_race_names_both_commands_and_the_wait(compile_program, record):
    case = "../cases/race--upload-and-launch-on-two-queues.c"
    finding, = record(compile_program(case)).findings()
    other, = finding["related"]
    assert other["message"] == "clEnqueueWriteBuffer was enqueued here, on another queue"
    assert other["host"]["line"] < finding["host"]["line"]
    assert "wait list" in finding["fix"] and finding["kernel"]["line"] == 3


def test_a_nan_beyond_what_samples_prove_is_a_note(compile_program, record):
    case = "../cases/nan-produced--softmax-overflows.c"
    trace = record(compile_program(case), options=["--sample-bytes", "16"])
    finding, = trace.findings("nan-produced")
    assert finding["severity"] == "note" and "first seen in shares[1]" in finding["message"]


def test_a_finding_in_a_library_reaches_the_users_line(compile_program, record, ldchecker):
    library = compile_program("wrapping.c", "-g0", "-shared", "-fPIC", "-DLIBRARY")
    trace = record(compile_program("wrapping.c", libraries=(str(library), "-lOpenCL")))
    source = program_path("wrapping.c").read_text().splitlines()
    assert [(finding["rule"], source[finding["host"]["line"] - 1].split("// ")[1])
            for finding in trace.findings()] == [("api-error", "refused"), ("leak", "leaked")]
    assert f"  through {library}\n" in ldchecker("check", trace.path).stdout
