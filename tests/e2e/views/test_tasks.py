"""`ldchecker tasks`, and tasks in the exports."""
import functools
import json
import re

import pytest
from conftest import PROGRAMS, execute
from llvm import CLANG
from test_export import export, timeline  # noqa: F401

NAP_NS = 2_000_000
# Tasks, dependences, naps in all, and naps on the longest chain.
ANSWERS = {"diamonds": (12, 18, 12, 9), "sets": (8, 12, 8, 5), "nested": (8, 5, 8, 8),
           "undeferred": (4, 2, 4, 4), "taskloops": (305, 0, 5, 2), "loops": (0, 0, 18, 6),
           "undeferred_sets": (6, 8, 5, 5), "nested_taskloops": (9, 0, 6, 3)}


def report(trace):
    result = trace.ldchecker("tasks", trace.path, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def traced(record, tmp_path_factory):
    program = tmp_path_factory.mktemp("tasks") / "task_graphs"
    result = execute(CLANG, "-g", "-fopenmp", "-fopenmp-version=51", "task_graphs.c",
                     "-o", program, cwd=PROGRAMS / "openmp")
    assert result.returncode == 0, result.stderr
    return functools.cache(lambda name: record(program, name, env={"KMP_BLOCKTIME": "0"}))


@pytest.mark.parametrize("name", ANSWERS)
def test_a_graph_has_its_known_answer_and_dot_takes_it(traced, name):
    tasks, dependences, naps, chain = ANSWERS[name]
    found = report(traced(name))
    assert (found["tasks"], found["dependences"], found["caveats"]) == (tasks, dependences, [])
    assert found["work_ns"] >= naps * NAP_NS and found["span_ns"] >= chain * NAP_NS
    assert found["work_ns"] >= found["span_ns"] + (naps > chain) * NAP_NS
    assert sum(row["time_ns"] for row in found["critical_path"]) == found["span_ns"]
    path, _ = export(traced(name), "dot")
    result = execute("dot", "-Tcanon" if name == "taskloops" else "-Tsvg", path)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_drawing_marks_the_critical_path(traced):
    text = export(traced("diamonds"), "dot")[0].read_text()
    tasks = re.findall(r'label="task \d+.*', text)
    assert (len(tasks), sum("critical=true" in task for task in tasks)) in {
        (12, count) for count in range(1, 10)}
    assert text.count("class=dependence") == 14  # the others are implied


def test_loops_have_their_chunks_and_lines(traced):
    def loops(name):
        return sorted((row["schedule"], row["runs"], row["iterations"], row["chunks"],
                       row["host"]["file"]) for row in report(traced(name))["loops"])

    assert loops("loops") == [("dynamic", 2, 16, 8, "task_graphs.c"),
                              ("static", 1, 2, 1, "task_graphs.c")]
    assert loops("taskloops") == [("taskloop", 1, 4, 4, "task_graphs.c"),
                                  ("taskloop", 1, 600, 300, "task_graphs.c")]
    assert loops("nested_taskloops") == [("taskloop", 1, 3, 3, "task_graphs.c"),
                                         ("taskloop", 3, 6, 6, "task_graphs.c")]


def test_the_text_tells_of_an_unfinished_task(ldchecker, traced):
    text = ldchecker("tasks", traced("unfinished").path).stdout
    assert re.search(r"^Tasks +1$", text, re.MULTILINE)
    assert "1 task did not finish" in text


def test_timelines_show_tasks_on_their_threads(traced, timeline):  # noqa: F811
    trace = traced("diamonds")
    slices = [item for item in timeline(trace).of("task") if item.name.startswith("task ")]
    assert len(slices) == 12
    assert all(item.track.HasField("thread") and item.depth == 0
               and item.end - item.begin >= NAP_NS for item in slices)
    page = export(trace, "html")[0].read_text()
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    drawn = [(data["sites"][site]["name"], duration)
             for site, duration in zip(data["tasks"][1::5], data["tasks"][3::5])]
    assert sorted(item for item in drawn if item[0].startswith("task ")) == sorted(
        (item.name, item.end - item.begin) for item in slices)


def test_commands_have_times_only_where_those_were_recorded(record, compile_program):
    program = compile_program("wave.c")
    timed, untimed = report(record(program, 3, options=["--timing"])), report(record(program, 3))
    assert timed["work_ns"] == timed["span_ns"] > 0  # one in-order queue
    assert (untimed["work_ns"], untimed["span_ns"], untimed["tasks"]) == (None, None, 0)
    assert "--timing" in untimed["caveats"][0]
    for found in (timed, untimed):
        assert sum(row["count"] for row in found["critical_path"]) == found["commands"]["count"]
