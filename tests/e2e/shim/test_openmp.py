"""OpenMP programs: the runtime's events in `show --calls`, and offload in the one model."""
import json
import re
import shutil

import conftest
import pytest
from llvm import CLANG_HEADERS, OFFLOAD

SCENES = "offload_scenes.c"
QUIET = {"KMP_BLOCKTIME": "0", "LIBOMP_NUM_HIDDEN_HELPER_THREADS": "1"}


def line_of(comment, source=SCENES):
    return conftest.line_of(source, comment)


def arguments(launch):
    return {argument["name"]: argument for argument in launch["args"]}


@pytest.fixture(scope="module")
def scenes(clang):
    return clang(SCENES, "-g", *OFFLOAD)


@pytest.fixture(scope="module")
def right(record, scenes, tmp_path_factory):
    """Its program is gone, as on another machine."""
    copy = tmp_path_factory.mktemp("copy") / "program"
    shutil.copy(scenes, copy)
    trace = record(copy, options=["--timing", "--sample", "full"], env=QUIET)
    copy.unlink()
    return trace


def test_host_events_have_names_and_lines(record, clang):
    source = "openmp_host.c"
    text = record(clang(source, "-g"), env=QUIET).text("--calls")
    for expected in ["thread_begin(type=initial)", "thread_begin(type=worker)",
                     "work_begin(kind=loop_dynamic", "count=6)", "start=4, iterations=2)",
                     "dispatch(kind=section", "work_begin(kind=single_executor", "type=inout,",
                     "status=complete", "sync_begin(kind=taskwait", "sync_wait(kind=taskgroup",
                     "sync_end(kind=barrier_implicit_parallel", "implicit_task_end(",
                     "parallel_end(region=1"]:
        assert expected in text
    assert re.search(rf"parallel_begin\(.*threads=2.* {source}:{line_of('team', source)}\n", text)
    assert re.search(rf"task_create\(.*explicit.* {source}:{line_of('task', source)}\n", text)


def test_another_tool_keeps_its_place(record, clang):
    source = "openmp_host.c"
    plain = clang(source)
    named = record(plain, env={**QUIET, "OMP_TOOL_LIBRARIES": "libarcher.so"})
    assert "parallel_begin" not in named.text("--calls") and not named.check()["complete"]
    # ThreadSanitizer itself does not start on every kernel, and the shim knows it by this name.
    sanitized = clang(source, "-rdynamic", "-Wl,--defsym,__tsan_init=main")
    for trace in record(sanitized, env=QUIET), record(plain, env={**QUIET, "OMP_TOOL": "disabled"}):
        assert "is linked to libomp, which tells nothing if" in trace.result.stderr


def test_a_region_is_a_launch_with_named_and_typed_values(right):
    launch = right.launches()[0]
    line = line_of("scale")
    assert (launch["kernel"], launch["teams"], launch["finished"]) == (f"scale_l{line}", 2, True)
    named = arguments(launch)
    assert named["in"]["type"] == "float*"
    assert named["in"]["before"] == list(range(8))
    assert (named["out"]["before"], named["out"]["after"]) == (None, list(range(0, 16, 2)))
    assert named["factor"]["value"] == 2
    text = right.text()
    assert re.search(rf"1@scale_l{line}<2 teams>\( +{SCENES}:{line}\n", text)
    assert "<out> float *out=<buffer #0 0, 2, 4, 6, 8, 10, 12, 14, ...>" in text


def test_data_constructs_are_buffers_and_transfers(right):
    text = right.text()
    assert re.search(rf"buffer #2 created, 512 bytes, mapped 'cells' +{SCENES}:{line_of('keep')}\n",
                     text)
    for expected in ["buffer #2 read, 16 bytes at +0: 2.5, 3 ", "declare target 'table'",
                     "buffer #3 written, 16 bytes at +0: 1, 2, 3, 4 ", "4 bytes, allocated",
                     "<out> double *grid.cells=<buffer #5 64, 64, 64, 64>",
                     "<out> int *raw=<buffer #8 6>"]:
        assert expected in text
    calls = right.text("--calls")
    for expected in ["device_initialize(device=0)", "device_load(device=0", "device_finalize(",
                     "target_begin(kind=update", "target_end(kind=target_nowait"]:
        assert expected in calls
    assert not re.search(r"\bcl[A-Z]|CL_|OpenCL|CUDA|cuda", text + calls)


def test_members_are_read_behind_the_runtimes_padding(record, scenes):
    launch, = record(scenes, "parts", env=QUIET).launches()
    second, third = (arguments(launch)[name] for name in ("row.second", "row.third"))
    assert (second["before"], third["before"], third["after"]) == ([2], [3], [23])


def test_a_correct_program_has_no_finding(right):
    report = right.check()
    assert (report["complete"], report["findings"]) == (True, [])
    assert report["launches"] == report["unanalyzed_launches"] == 39


def test_each_fault_is_found_at_its_construct(record, scenes):
    findings = record(scenes, "wrong", env=QUIET).check()["findings"]
    variables = {"leak": "kept", "redundant-transfer": "twice", "uninitialized-read": "never"}
    assert sorted(finding["rule"] for finding in findings) == sorted(variables)
    for finding in findings:
        assert finding["host"] == {"file": SCENES, "line": line_of(finding["rule"])}
        assert f"'{variables[finding['rule']]}'" in finding["message"]


def test_what_the_runtime_leaves_on_the_device_is_no_leak_and_hides_none(record, clang):
    source = "offload_leftovers.c"
    program = clang(source, "-g", *OFFLOAD)
    report = record(program, env=QUIET).check()
    assert (report["complete"], report["findings"]) == (True, [])
    leaks = [(finding["host"]["line"], re.findall(r"'(\w+)'", finding["message"]), finding["count"])
             for finding in record(program, "leak", env=QUIET).findings()]
    assert leaks == [(line_of(comment, source), names, 1) for comment, names in [
        ("globals", ["third"]), ("globals", ["fourth"]), ("rows", ["rows"]), ("mapper", ["kept"]),
        ("mapper", [])]]


@pytest.mark.parametrize("then, flags, is_complete", [
    ("end", (), True), ("soft", (), True), ("child", (), True), ("team", (), False),
    ("child-team", (), False), ("end", ("-DOFFLOAD", *OFFLOAD), False)])
def test_a_runtime_that_goes_on_after_a_hard_pause_is_told(record, clang, then, flags, is_complete):
    report = record(clang("openmp_pause.c", *flags), then, env=QUIET).check()
    assert (report["complete"], report["findings"]) == (is_complete, [])
    assert any("omp_pause_resource" in caveat for caveat in report["caveats"]) != is_complete


def test_a_target_task_has_the_line_of_its_construct(ldchecker, right):
    report = json.loads(ldchecker("tasks", right.path, "--format", "json").stdout)
    rows = [row for row in report["constructs"] if row["name"] in ("task", "target")]
    assert sorted((row["name"], row["count"], row["site"]) for row in rows) == [
        ("target", 1, f"{SCENES}:{line_of(comment)}") for comment in ("at once", "later")]


def test_stats_and_export(ldchecker, right, tmp_path):
    stats = json.loads(ldchecker("stats", right.path, "--format", "json").stdout)
    shared = next(kernel for kernel in stats["kernels"] if kernel["name"].startswith("share_"))
    assert shared["launches"] == 32 and shared["device_ns"] > 0
    for form in ("dot", "perfetto"):
        result = ldchecker("export", right.path, "--format", form, "-o", tmp_path / form)
        assert result.returncode == 0, result.stderr
        assert b"scale_l" in (tmp_path / form).read_bytes()


@pytest.mark.parametrize("words, wastes", [((), []), (("idle",), ["unchanged-upload"])])
def test_an_upload_is_no_waste_after_a_region_that_can_reach_it(ldchecker, record, clang, words,
                                                                wastes):
    trace = record(clang("offload_reset.c", "-g", *OFFLOAD), *words, env=QUIET)
    stats = json.loads(ldchecker("stats", trace.path, "--format", "json").stdout)
    assert [waste["kind"] for waste in stats["wastes"]] == wastes


@pytest.mark.parametrize("words, argument", [((), None), (("3",), "factor"), (("2", "9"), "in")])
def test_diff_names_the_variable(ldchecker, record, scenes, right, words, argument):
    other = record(scenes, *words, options=["--sample", "full"], env=QUIET)
    result = json.loads(ldchecker("diff", right.path, other.path, "--format", "json").stdout)
    assert result["equal"] == (argument is None)
    assert argument is None or result["first"]["arg"] == argument


def test_a_library_opened_by_hand_without_debug_information(record, clang, compile_program):
    library = clang(SCENES, "-shared", "-fPIC", *OFFLOAD)
    trace = record(compile_program("offload_opener.c", libraries=()), library, env=QUIET)
    launches = trace.launches("--kernel", "scale")
    assert [launch["number"] for launch in launches] == [1, 2]
    assert "0x00000000, 0x40000000, 0x40800000" in trace.text("--kernel", "scale")
    assert trace.check()["findings"] == []


def test_plain_callbacks_and_buffer_records_of_a_fake_runtime(record, compile_program):
    trace = record(compile_program("offload_runtime.c", "-idirafter", CLANG_HEADERS, libraries=()))
    calls = trace.text("--calls")
    for expected in ["device_load(device=0, size=512, module=7)", "buffer_request(device=0",
                     "buffer_complete(device=0", "buffer_record_target(kind=target, endpoint=begin",
                     "buffer_record_data(kind=to_device, size=4, target=1, time=20, end_time=25)",
                     "buffer_record_submit(requested_teams=8, granted_teams=6", "device_unload("]:
        assert expected in calls
    text = trace.text()
    assert "buffer #0 written, 4 bytes at +0: 0x04030201" in text
    assert "buffer #0 read, 4 bytes at +0: 0x09090909" in text
    assert [(launch["teams"], launch["finished"]) for launch in trace.launches()] == [(8, True)]
    assert trace.check()["findings"] == []


def test_a_forked_child_is_a_process_of_its_own(ldchecker, record, clang):
    trace = record(clang("openmp_fork.c", "-g"), env=QUIET)
    assert trace.check()["lost_events"] == 0
    graph = json.loads(ldchecker("tasks", trace.path, "--format", "json").stdout)
    assert (graph["tasks"], graph["dependences"]) == (5, 3)


@pytest.mark.parametrize("version, warnings", [(1, 0), (2, 1)])
def test_an_offload_table_of_an_unknown_layout_is_told_once(record, compile_program, version,
                                                            warnings):
    runtime = compile_program("offload_table.c", "-DRUNTIME", "-shared", "-fPIC", libraries=())
    trace = record(compile_program("offload_table.c", libraries=(runtime,)), version)
    assert trace.result.stderr.count("offload entries has an unknown layout") == warnings
