"""--deep watches the host's memory, and what target regions touch."""
import pytest
from conftest import execute, line_of
from llvm import OFFLOAD

OPENCL, OPENMP = "watch_scenes.c", "mapping_scenes.c"
IN_FLIGHT, UNMAP, BOUNDS = "host-memory-in-flight", "use-after-unmap", "kernel-out-of-bounds"
DEEP = ["--deep"]
TEAMS = {"OMP_NUM_THREADS": "3", "KMP_BLOCKTIME": "0"}

# The rule, the call at which it stands, and a part of its message.
OPENCL_FAULTS = {
    "middle_read": (IN_FLIGHT, "read", "read byte 32768 of the download's target (64 KiB)"),
    "small_on_the_stack": (IN_FLIGHT, "read", "accessed byte 0 of the download's target (4 bytes)"),
    "wrong_event": (IN_FLIGHT, "read", "the host read byte"),
    "wrong_queue": (IN_FLIGHT, "read", "read byte 32768"),
    "wrong_half": (IN_FLIGHT, "read", "accessed byte 0"),
    "written_to_a_file": (IN_FLIGHT, "read", "read byte 32768"),
    "other_thread": (IN_FLIGHT, "read", "read byte 32768"),
    "source_written": (IN_FLIGHT, "write", "wrote byte 32768 of the upload's source"),
    "small_source_changed": (IN_FLIGHT, "write", "changed byte 400 of the upload's source"),
    "source_freed": (IN_FLIGHT, "write", "freed the upload's source"),
    "map_unfinished": (UNMAP, "map", "before the map was known to be complete"),
    "read_mapping_written": (UNMAP, "map", "byte 20 of the mapping (64 KiB), which is for reading"),
    "used_after_unmap": (UNMAP, "unmap", "wrote byte 20 of the mapping (64 KiB) after this unmap"),
}
OPENMP_FAULTS = {
    "accumulated": ("uninitialized-read", "of 'values'"),
    "section_too_short": (BOUNDS, "' (8196 bytes), outside what is mapped"),
    "one_too_far": (BOUNDS, "byte 16396 of 'p[:N]'"),
    "before_the_section": (BOUNDS, "byte -1 of 'p[faulty:8]'"),
    "member_not_mapped": (BOUNDS, "the pointer at byte 8 of 'list' to host memory"),
    "followed_past_the_start": (BOUNDS, "followed 'p' to host memory"),
    "worker_reads_too_far": (BOUNDS, "byte 16396 of 'p[:N]'"),
    "member_changed": ("stale-data", "byte 6 of 'settings'"),
    "one_element_changed": ("stale-data", "byte 16399 of 'weights'"),
    "not_copied_back": ("stale-data", "of 'values' (16396 bytes), whose copy on the device"),
    "result_not_awaited": (IN_FLIGHT, "read byte 8196 of 'values'"),
    "other_task_awaited": (IN_FLIGHT, "read byte 8196 of 'values'"),
    "input_not_awaited": (IN_FLIGHT, "wrote byte 8196 of 'values'"),
}
NEED_WATCHPOINTS = {"small_on_the_stack", "wrong_half", "before_the_section", "member_not_mapped",
                    "one_element_changed", "not_copied_back", "followed_past_the_start",
                    "worker_reads_too_far", "member_changed"}


@pytest.fixture(scope="module")
def opencl(compile_program):
    return compile_program(OPENCL)


@pytest.fixture(scope="module")
def openmp(clang):
    return clang(OPENMP, "-g", "-O1", "-D_GNU_SOURCE", *OFFLOAD)


def assert_unharmed(record, program, scene):
    bare = execute(program, scene, "mended", env=TEAMS)
    trace = record(program, scene, "mended", options=DEEP, env=TEAMS)
    assert (bare.returncode, trace.result.stdout) == (0, bare.stdout)
    report = trace.check()
    assert [each["message"] for each in report["findings"] if each["severity"] != "note"] == []
    return report


@pytest.mark.parametrize("scene", OPENCL_FAULTS)
def test_the_hosts_access_is_found_at_its_line(record, opencl, need_watchpoints, scene):
    rule, call, words = OPENCL_FAULTS[scene]
    report = assert_unharmed(record, opencl, scene)
    if scene in NEED_WATCHPOINTS:
        need_watchpoints()
    assert report["complete"]
    [finding] = record(opencl, scene, "faulty", options=DEEP).findings()
    assert (finding["rule"], finding["host"]["line"]) == (rule, line_of(OPENCL, call))
    assert words in finding["message"]
    assert [each["host"]["line"] for each in finding["related"]] == (
        [] if scene == "small_source_changed" else [line_of(OPENCL, scene)])


def test_a_librarys_own_thread_is_found(record, compile_program, tmp_path):
    library = compile_program(OPENCL, "-shared", "-fPIC")
    execute("cc", library, "-o", tmp_path / "program", check=True)
    trace = record(tmp_path / "program", "other_thread", "faulty", options=DEEP)
    assert trace.rules() == [IN_FLIGHT]


def test_a_faulty_system_call_still_succeeds(record, opencl):
    assert record(opencl, "written_to_a_file", "faulty", options=DEEP).result.stdout == "64\n"


@pytest.mark.parametrize("scene", ["neighbours", "threads", "passed_on", "callback",
                                   "known_from_its_times", "behind_a_user_event", "forked"])
def test_a_correct_program_is_unharmed(record, opencl, scene):
    assert_unharmed(record, opencl, scene)


def test_a_program_for_a_fixed_address_is_unharmed(record, compile_program):
    assert_unharmed(record, compile_program(OPENCL, "-fno-pic", "-no-pie"), "pointer_to_free")


@pytest.mark.parametrize("scene, cause", [("own_handler", "interrupted"), ("many", "budget")])
def test_what_is_not_watched_is_counted(record, opencl, scene, cause):
    report = assert_unharmed(record, opencl, scene)
    assert report["unwatched"][cause] > 0
    assert any("not watched in full" in caveat for caveat in report["caveats"])


def test_nothing_is_watched_by_default(record, opencl):
    report = record(opencl, "middle_read", "faulty").check()
    assert (report["findings"], report["unwatched"]) == ([], {})


@pytest.mark.parametrize("scene", OPENMP_FAULTS)
def test_a_mapping_fault_is_found(record, openmp, need_watchpoints, scene):
    rule, words = OPENMP_FAULTS[scene]
    assert_unharmed(record, openmp, scene)
    if scene in NEED_WATCHPOINTS:
        need_watchpoints()
    [finding] = record(openmp, scene, "faulty", options=DEEP, env=TEAMS).findings()
    assert (finding["rule"], finding["host"]["line"]) == (rule, line_of(OPENMP, scene) + 1)
    assert words in finding["message"]


@pytest.mark.parametrize("scene", ["scratch", "overwritten", "device_pointer",
                                   "signals_blocked", "signals_blocked_later", "computed_on_both",
                                   "cleared_by_a_team", "bit_fields", "address_space_limited",
                                   "scattered", "concurrent_regions"])
def test_a_correct_offload_is_unharmed(record, openmp, scene):
    assert_unharmed(record, openmp, scene)


@pytest.mark.parametrize("scene", ["passed_by_value", "host_pointer_kept", "dependent_task"])
def test_what_cannot_be_told_of_an_offload_is_counted(record, openmp, scene):
    assert assert_unharmed(record, openmp, scene)["unwatched"]["partial"] > 0
