"""`stats` on loops that are slow for one reason each, and on their mended forms."""
import functools
import json
import re

import pytest
from conftest import ROOT, program_path
from cuda_scenes import DRIVER, build_for_stand_in

LOOPS = program_path("slow_loops.c").read_text()
TIMING = ("--timing",)

# Each scene's waste, and how often it occurs.
SCENES = {"one_by_one": ("small-transfers", 256), "each_awaited": ("small-transfers", 256),
          "until_converged": ("wait-for-value", 400), "scratch": ("allocation-in-loop", 20),
          "there_and_back": ("round-trip", 10), "host_between": ("idle-device", 20),
          "mapped_one_by_one": ("small-transfers", 256)}


def line_of(text, pattern, after=""):
    return text.count("\n", 0, text.index(pattern, text.index(after))) + 1


def wastes_of(trace):
    return json.loads(trace.ldchecker("stats", trace.path, "--format", "json").stdout)["wastes"]


@pytest.fixture(scope="module")
def play(record, compile_program):
    @functools.cache
    def recorded(scene, form, options=TIMING):
        return record(compile_program("slow_loops.c"), scene, form, options=options)

    return recorded


def of_its_kind(trace, scene):
    return [waste for waste in wastes_of(trace) if waste["kind"] == SCENES[scene][0]]


@pytest.mark.parametrize("scene", SCENES)
def test_a_waste_has_its_line_its_count_and_a_cost(play, scene):
    kind, count = SCENES[scene]
    waste, = of_its_kind(play(scene, "faulty"), scene)
    assert waste["host"]["line"] == line_of(LOOPS, f"// {kind}", f"void {scene}") + 1
    assert (waste["count"], waste["certain"]) == (count, True)
    assert waste["cost_ns"] > 0


# Whether the host's own code keeps a device idle depends on the machine: see stats/wastes.c.
@pytest.mark.parametrize("scene", [scene for scene in SCENES if scene != "host_between"])
def test_a_mended_loop_has_no_waste(play, scene):
    assert [waste for waste in wastes_of(play(scene, "mended"))
            if waste["kind"] != "idle-device"] == []


@pytest.mark.parametrize("scene, certain", [
    ("one_by_one", True), ("until_converged", False), ("scratch", True), ("there_and_back", False)])
def test_without_times_a_waste_has_no_cost_and_says_what_is_open(play, scene, certain):
    waste, = wastes_of(play(scene, "faulty", ()))
    assert (waste["kind"], waste["count"]) == SCENES[scene]
    assert (waste["cost_ns"], waste["certain"]) == (None, certain)
    assert ("may be" in waste["message"]) != certain


def test_a_wait_beside_other_work_leaves_no_device_idle(play):
    kinds = [waste["kind"] for waste in wastes_of(play("busy_meanwhile", "faulty"))]
    assert "wait-for-value" not in kinds


def test_the_text_names_both_lines(ldchecker, play):
    text = ldchecker("stats", play("host_between", "faulty").path).stdout
    wait = line_of(LOOPS, "clFinish", "void host_between")
    assert re.search(r"slow_loops.c:\d+: up to .*: 20 times the device is idle .*\[idle-device\]\n"
                     rf"  slow_loops.c:{wait}: that code begins after this call\n  fix: ", text)


@pytest.mark.parametrize("memory", ["pageable", "pinned"])
def test_pageable_memory_and_allocations_under_cuda(record, tmp_path_factory, memory):
    source = (ROOT / "tests/gpu/staging.cu").read_text()
    program = build_for_stand_in("staging.cu", tmp_path_factory.getbasetemp())
    found = {(waste["kind"], waste["host"]["line"], waste["count"])
             for waste in wastes_of(record(program, memory, env=DRIVER))}
    pageable = {("pageable-memory", line_of(source, "// up"), 9),
                ("pageable-memory", line_of(source, "// down"), 10)}
    assert found == {("allocation-in-loop", line_of(source, "// scratch"), 19),
                     *(pageable if memory == "pageable" else ())}
