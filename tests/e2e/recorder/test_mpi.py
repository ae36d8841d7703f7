"""MPI jobs, with the launcher outside `record` and inside it."""
import json
import re
import shutil

import pytest
from conftest import KILLED, Trace, execute

# Shared memory alone: the ranks need no network.
# The variable keeps Open MPI 4 off the network. Release 5 ignores it, and refuses it as an option.
MPIRUN = ("env", "OMPI_MCA_oob_tcp_if_include=lo",
          "mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
          "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", "4")


@pytest.fixture(scope="module")
def program(compile_program):
    return compile_program("ranks.c", "-Wl,--copy-dt-needed-entries",
                           libraries=("-lOpenCL", "-l:libmpi.so.40"))


def launches_by_rank(trace, *options):
    """Each launch's label, with the rank that the program itself passed to the kernel."""
    return sorted((item["rank"], item["args"][1]["value"]) for item in trace.launches(*options))


def test_each_rank_records_itself(ldchecker, program, tmp_path):
    copy = shutil.copy(program, tmp_path)
    trace = Trace(ldchecker, tmp_path / "job")
    result = execute(*MPIRUN, ldchecker.path, "record", "-o", trace.path, "--", copy)
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in trace.path.iterdir()) == [f"rank-{n}" for n in range(4)]

    (tmp_path / program.name).unlink()
    [finding] = trace.findings()
    assert (finding["ranks"], finding["count"]) == ([0, 2, 3], 3)
    assert finding["host"]["file"] == "ranks.c"
    assert "\n  on ranks 0, 2-3\n" in ldchecker("check", trace.path).stdout
    assert trace.text("--rank", 2).startswith("rank 2, process ")
    assert ldchecker("check", trace.path, "--rank", 1).returncode == 0
    for rank, message in (4, "no call of rank 4"), ("x", "a rank is a number"):
        result = ldchecker("check", trace.path, "--rank", rank)
        assert result.returncode == 2 and message in result.stderr


def test_ranks_come_from_mpi_where_no_variable_tells(record, program, tmp_path):
    trace = record(*MPIRUN, program, "hide")
    assert launches_by_rank(trace) == [(rank, rank) for rank in range(4)]
    report = trace.check("--rank", 3)
    assert report["complete"] and not report["caveats"]
    assert [item["ranks"] for item in report["findings"] if item["severity"] == "error"] == [[3]]
    trace.ldchecker("export", trace.path, "--format", "html", "-o", tmp_path / "report")
    named = re.findall(r'"rank":(\d+),"program"', (tmp_path / "report").read_text())
    assert sorted(named) == ["0", "1", "2", "3"]


def test_one_rank_of_a_launcher_is_recorded(record, program):
    trace = record(*MPIRUN, program, options=["--rank", 2])
    assert sorted(trace.result.stdout.split()) == ["0", "1", "2", "3"]
    assert launches_by_rank(trace) == [(2, 2)]


def test_a_rank_that_dies_is_named(record, compile_program):
    trace = record("env", "PMI_RANK=5", compile_program("wave.c"), 1, "kill", 1, status=KILLED)
    assert ", rank 5) stops:" in trace.text()


def test_another_rank_runs_unrecorded(ldchecker, tmp_path):
    result = ldchecker("record", "-o", tmp_path / "job", "--", "sh", "-c", "exit 7",
                       env={"PMI_RANK": "1", "LDCHECKER_RANK": "0"})
    assert result.returncode == 7 and not (tmp_path / "job").exists()


def test_a_folder_takes_one_job(ldchecker, tmp_path):
    def start(rank, step, folder=tmp_path / "job"):
        return ldchecker("record", "-o", folder, "--", "true",
                         env={"SLURM_JOB_ID": "9", "SLURM_STEP_ID": step, "SLURM_PROCID": rank})

    assert start("0", "0").returncode == 0
    for result, message in ((start("0", "0"), "rank-0' exists"), (start("1", "1"), "another job"),
                            (start("1", "0", tmp_path), "not empty")):
        assert result.returncode == 125 and message in result.stderr
    assert [path.name for path in (tmp_path / "job").iterdir()] == ["rank-0"]
    assert Trace(ldchecker, tmp_path / "job").check()["calls"] == 0


def record_rank(ldchecker, folder, rank, script, *options):
    return ldchecker("record", "-o", folder, *options, "--", "sh", "-c", script,
                     env={"PMI_RANK": str(rank), "PMI_SIZE": "3"}).returncode


def test_each_signal_that_ended_a_rank_is_told(ldchecker, tmp_path):
    for rank, name in enumerate(("TERM", "KILL", "TERM")):
        assert record_rank(ldchecker, tmp_path, rank, f"kill -{name} $$") < 0
    text = ldchecker("check", tmp_path).stdout
    assert "by SIGKILL (rank-1)" in text and text.count("by SIGTERM") == 1
    assert "incomplete" not in text


def test_a_missing_rank_is_told_unless_one_was_chosen(ldchecker, tmp_path):
    assert record_rank(ldchecker, tmp_path / "all", 1, "true") == 0
    report = Trace(ldchecker, tmp_path / "all").check()
    assert not report["complete"] and "it holds 1 of the job's 3 ranks" in report["caveats"][0]
    assert Trace(ldchecker, tmp_path / "all" / "rank-1").check()["complete"]
    assert record_rank(ldchecker, tmp_path / "one", 1, "true", "--rank", 1) == 0
    assert Trace(ldchecker, tmp_path / "one").check()["complete"]


def test_unrecorded_ranks_do_not_pass_for_idle(record, compile_program):
    trace = record("env", "PMI_RANK=0", compile_program("wave.c"), 1, options=["--rank", 5])
    assert trace.check()["caveats"] == ["ranks other than 5 were not recorded",
                                        "no OpenCL, CUDA or OpenMP call was recorded"]


def test_each_rank_keeps_reports_of_its_own(ldchecker, program, tmp_path):
    result = execute(*MPIRUN, ldchecker.path, "run", "--keep", "8M", "-o", tmp_path, program)
    assert result.returncode == 0, result.stderr
    reports = [json.loads((tmp_path / f"rank-{rank}/ldchecker-check.json").read_text())
               for rank in range(4)]
    assert [[finding["ranks"] for finding in report["findings"]] for report in reports] == [
        [[0]], [], [[2]], [[3]]]
    assert all(report["complete"] for report in reports)
