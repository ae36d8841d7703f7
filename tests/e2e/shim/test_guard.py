"""--guard catches overruns that depend on data, blames the right launch, and is not noticed."""

import pytest
from conftest import PROGRAMS, execute, program_path

RULE = "kernel-out-of-bounds"
SOURCE = "guard_scenes.c"
CASES = PROGRAMS.parent / "cases"


@pytest.fixture(scope="module")
def play(compile_program, record):
    def play_scene(scene, variant="faulty", *options):
        return record(compile_program(SOURCE), scene, variant, options=["--guard", *options])

    return play_scene


def faults(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def gaps(report):
    return {gap["cause"]: gap["launches"] for gap in report["guards"]["unguarded"]}


@pytest.mark.parametrize("scene, message, launch, count", [
    ("past_end", "out[70]; buffer #0 holds 64 ints", "2@k", 2),
    ("before_start", "out[-3]; buffer #0 holds 64 ints", "1@k", 1),
    ("shared_memory", "out[65]; buffer #0 holds 64 ints", "1@k", 1),
    ("through_part", "out[64]; buffer #0+4096b holds 64 ints", "1@k", 1),
    ("two_queues", "out[64]; buffer #0 holds 64 ints", "2@k", 1),
    ("out_of_order", "out[64]; buffer #0 holds 64 ints", "2@k", 1),
])
def test_bad_index_is_blamed_on_its_launch(play, scene, message, launch, count):
    [finding] = faults(play(scene).check())
    assert (finding["rule"], finding["message"]) == (RULE, f"kernel 'k' wrote {message}")
    assert (finding["kernel"]["first"], finding["count"]) == (launch, count)
    assert finding["kernel"]["text"] == "out[table[I]] = I + 1;"
    lines = program_path(SOURCE).read_text().splitlines()
    assert "clEnqueueNDRangeKernel" in lines[finding["host"]["line"] - 1]


def test_mended_scatter_is_silent_and_fully_guarded(play):
    report = play("past_end", "mended", "--sample", "none").check()
    assert faults(report) == []
    assert report["guards"] == {"guarded_launches": 5, "unguarded_launches": 0, "unguarded": []}


def test_each_of_many_buffers_has_its_own_verdict(play):
    assert [finding["message"] for finding in faults(play("many_buffers").check())] == [
        f"kernel 'k' wrote b{n}[{21 + n}]; buffer #{n + 1} holds {21 + n} chars" for n in (2, 6, 9)]
    report = play("many_buffers", "mended").check()
    assert faults(report) == [] and report["guards"]["guarded_launches"] == 1


def test_overrun_that_the_code_proves_is_told_once(play):
    [finding] = faults(play("provable").check())
    assert "work-item 64 writes out[64]" in finding["message"] and finding["count"] == 1


def test_launch_after_an_unchecked_one_is_not_blamed(play):
    report = play("gated").check()
    assert faults(report) == [] and gaps(report) == {"not-checked": 1}


def test_unordered_launches_are_only_suspected(play):
    report = play("unordered").check()
    [finding] = faults(report)
    assert finding["rule"] == RULE and finding["kernel"] is None
    assert [remark["message"] for remark in finding["related"]] == [
        "1@k may have written it", "2@k may have written it"]
    assert gaps(report) == {"not-checked": 1, "unordered": 1}


def test_check_says_what_has_no_zones(play, ldchecker):
    trace = play("unguardable")
    assert gaps(trace.check()) == {"image": 1, "host-pointer": 1}
    assert ("1 launch was not fully guarded, the first of kernel 'k' on buffer #0: "
            "a CL_MEM_USE_HOST_PTR buffer has no zones") in ldchecker("check", trace.path).stdout


@pytest.mark.parametrize("scene", ["unnoticed", "refusals", "images"])
def test_program_sees_what_it_sees_alone(play, compile_program, scene):
    alone = execute(compile_program(SOURCE), scene, "mended")
    assert alone.returncode == 0 and alone.stdout
    assert play(scene, "mended").result.stdout == alone.stdout


@pytest.mark.parametrize("case, rules", [
    ("api-error--work-group-does-not-divide-range", ["api-error"]),
    ("none--reads-back-its-own-settings", []),
    ("none--released-while-still-queued", []),
])
def test_case_keeps_its_findings(compile_program, record, case, rules):
    trace = record(compile_program(CASES / f"{case}.c"), options=["--guard"], status=None)
    assert [finding["rule"] for finding in trace.findings()] == rules
    assert rules or trace.result.returncode == 0
