"""`diff`: the first launch at which two runs differ, and nothing where they do not."""
import functools
import json
import shlex
import shutil

import pytest

from conftest import KILLED, program_path

FULL = ("--sample", "full")
TOLERANCE = ("--rtol", "1e-4", "--atol", "1e-5")


@pytest.fixture(scope="module")
def wave(compile_program, record):
    """wave(*arguments, options=...) records once; `again` asks for another run."""
    @functools.cache
    def recorded(*arguments, options=FULL, again=False, status=0):
        return record(compile_program("wave.c"), *arguments, options=options, status=status).path

    return recorded


@pytest.fixture(scope="module")
def twins(compile_program, record):
    @functools.cache
    def recorded(scene, twin):
        return record(compile_program("twins.c"), scene, twin, options=FULL).path

    return lambda scene, other=1: (recorded(scene, 0), recorded(scene, other))


@pytest.fixture(scope="module")
def diff(ldchecker):
    def compare(*arguments):
        result = ldchecker("diff", *arguments, "--format", "json")
        report = json.loads(result.stdout)
        assert result.returncode == (0 if report["equal"] else 1), result.stderr
        return report

    return compare


def site(program, text):
    lines = program_path(program).read_text().split("\n")
    return f"{program}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def test_clean_runs_are_equal_in_every_byte(diff, wave):
    report = diff(wave(40), wave(40, again=True))
    assert (report["equal"], report["first"], report["complete"]) == (True, None, True)
    compared = report["compared"]
    assert (compared["launches"], compared["scalars"]) == (80, 120)
    assert (compared["buffers_by_hash"], compared["buffers_not_compared"]) == (240, 0)
    assert report["unjudged_launches"] == 0


def test_a_scalar_is_told_with_both_values_and_sites(ldchecker, diff, wave):
    runs = wave(40), wave(40, "drift", 17, options=())
    report = diff(*runs)
    assert report["first"] == {"kernel": "damp", "number": 17, "arg": "factor"}
    assert [report["details"][run]["value"] for run in "ab"] == ["0.99902344", "0.5"]
    assert report["compared"]["buffers_by_hash"] == 0
    text = ldchecker("diff", *runs).stdout
    assert text.startswith("the runs differ first at 17@damp, scalar 'factor'\n")
    assert text.count(site("wave.c", "(queue, damp,")) == 2
    assert "--sample full" in text


def next_command(ldchecker, diff, *arguments):
    """The words of the command that the text ends with, which the JSON has too."""
    step = diff(*arguments)["next"]
    assert ldchecker("diff", *arguments).stdout.endswith(
        f"next, {step['purpose']}:\n  {step['command']}\n")
    return shlex.split(step["command"])[1:]


def test_the_next_command_shows_a_launch_that_the_host_made_differently(ldchecker, diff, wave,
                                                                        tmp_path):
    odd = tmp_path / "it's $HOME"
    odd.symlink_to(wave(40, "drift", 17, options=()))
    words = next_command(ldchecker, diff, wave(40), odd)
    assert words == ["show", str(odd), "--kernel", "damp:17"]
    assert "factor=<0.5>" in ldchecker(*words).stdout


def test_the_next_commands_lead_from_a_hash_to_a_test_of_the_kernel(ldchecker, diff, twins,
                                                                    compile_program, tmp_path):
    words = next_command(ldchecker, diff, *twins("kernel"))
    assert words[-4:] == ["-o", "DIR", "--", "PROGRAM"]
    runs = [tmp_path / "a", tmp_path / "b"]
    for twin, run in enumerate(runs):
        ldchecker(*words[:-3], run, "--", compile_program("twins.c"), "kernel", twin)
    assert diff(*runs)["details"]["a"]["value"] == "[700] = 1000000"
    result = ldchecker(*next_command(ldchecker, diff, *runs), cwd=tmp_path)
    assert result.stdout == "kernel_test_data/count/1\n"


def test_the_next_command_shows_the_history_of_an_input(ldchecker, diff, twins):
    history = ldchecker(*next_command(ldchecker, diff, *twins("input"))).stdout
    assert site("twins.c", "clEnqueueWriteBuffer") in history and "1@scale" in history


def test_there_is_a_next_command_until_whole_buffers_agree(ldchecker, diff, wave):
    assert next_command(ldchecker, diff, wave(40), wave(40, options=()))[:3] == [
        "record", "--sample", "full"]
    assert diff(wave(40), wave(40, again=True))["next"] is None


@pytest.mark.parametrize("options", [(), TOLERANCE])
def test_one_cell_far_from_the_start(ldchecker, wave, options):
    result = ldchecker("diff", wave(40), wave(40, "deep", 17), *options)
    assert result.returncode == 1
    assert result.stdout.startswith("the runs differ first at 17@damp,")
    write = site("wave.c", "clEnqueueWriteBuffer")
    assert f"'fault' was last written by clEnqueueWriteBuffer at {write}" in result.stdout


def test_a_missing_launch_differs_unless_its_run_was_cut_short(ldchecker, diff, wave):
    report = diff(wave(3), wave(40))
    assert report["first"] == {"kernel": "advance", "number": 4, "arg": None}
    assert report["b"]["unpaired_launches"] == 74

    runs = wave(40), wave(40, "kill", 17, status=KILLED)
    report = diff(*runs)
    assert (report["equal"], report["complete"]) == (True, False)
    assert "but a trace is incomplete" in ldchecker("diff", *runs).stdout


def test_a_damaged_trace_makes_no_difference(diff, wave, tmp_path):
    damaged = shutil.copytree(wave(40, again=True), tmp_path / "damaged")
    stream = max((path for path in damaged.rglob("*_[0-9]*") if path.is_file()),
                 key=lambda path: path.stat().st_size)
    stream.write_bytes(stream.read_bytes()[:stream.stat().st_size // 2])
    report = diff(damaged, wave(40))
    assert (report["equal"], report["complete"]) == (True, False)


def test_bytes_that_mean_nothing_make_no_difference(ldchecker, diff, twins):
    report = diff(*twins("harmless"))
    assert report["first"] is None
    assert report["compared"]["launches"] == 6
    assert report["unjudged_launches"] > 0
    assert "could not be judged" in ldchecker("diff", *twins("harmless")).stdout.split("\n")[0]


@pytest.mark.parametrize("kernel, argument", [("bump", "items"), ("paint", "out")])
def test_an_output_of_padded_structs_or_of_pixels(diff, twins, kernel, argument):
    report = diff(*twins(kernel))
    assert report["first"] == {"kernel": kernel, "number": 1, "arg": argument}
    assert report["details"]["verdict"] == "same inputs, different output: this kernel"


def test_no_command_is_blamed_for_memory_that_the_host_writes_directly(diff, twins):
    details = diff(*twins("shared"))["details"]
    assert (details["verdict"], details["b"]["writer"]) == ("input already differed", None)


def test_the_kernel_is_blamed_and_integers_have_no_tolerance(diff, twins):
    report = diff(*twins("kernel"), *TOLERANCE)
    assert report["first"] == {"kernel": "count", "number": 1, "arg": "out"}
    assert report["details"]["verdict"] == "same inputs, different output: this kernel"


def test_an_input_is_traced_to_its_writer(diff, twins):
    details = diff(*twins("input"))["details"]
    assert (details["input"], details["verdict"]) == ("in", "input already differed")
    assert [details[run]["value"] for run in "ab"] == ["[3] = 3", "[3] = 4"]
    assert details["b"]["writer"].endswith(site("twins.c", "clEnqueueWriteBuffer"))


def test_threads_may_take_any_turns(diff, twins):
    report = diff(*twins("threads"))
    assert (report["equal"], report["unjudged_launches"]) == (True, 0)
    assert report["compared"]["launches"] == 6
    assert diff(*twins("threads", 2))["first"] == {"kernel": "scale", "number": 4, "arg": "factor"}


def test_a_port_with_other_names_and_a_growing_error(diff, twins):
    runs = *twins("port"), "--map", "scale=ported"
    report = diff(*runs, "--rtol", "1e-2")
    assert report["equal"] and report["compared"]["buffers_by_statistics"] == 19
    errors = [step["relative"] for step in report["growth"]]
    assert errors == sorted(errors) and errors[-1] == pytest.approx(10 * errors[0], rel=0.05)
    assert diff(*runs, "--rtol", "4.5e-4")["first"] == {"kernel": "scale", "number": 5,
                                                        "arg": "out"}


@pytest.mark.parametrize("options, complaint", [
    (["--rtol", "-1"], "--rtol takes"), (["--atol", "nan"], "--atol takes"),
    (["--map", "damp"], "--map takes"), (["--map", "a=b", "--map", "c=b"], "already mapped"),
    (["--rank", "3"], "no call of rank 3"), (["third"], "usage")])
def test_bad_options(ldchecker, wave, options, complaint):
    result = ldchecker("diff", wave(3), wave(3), *options)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
