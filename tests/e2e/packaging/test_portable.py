"""The folder that brings the recorder to a machine without LTTng."""
from conftest import ROOT, Trace, execute


def test_a_moved_folder_records_with_its_own_lttng(build, ldchecker, compile_program, tmp_path):
    made = execute(ROOT / "packaging/portable", build, tmp_path / "made")
    assert made.returncode == 0, made.stderr
    folder = (tmp_path / "made").rename(tmp_path / "moved")
    result = execute(folder / "ldchecker", "record", "-o", tmp_path / "trace", "--",
                     compile_program("wave.c"), 2, env={"LD_DEBUG": "libs",
                                                        "LD_DEBUG_OUTPUT": str(tmp_path / "log")})
    assert result.returncode == 0, result.stderr
    started = {line.split("calling init: ")[1] for log in tmp_path.glob("log.*")
               for line in log.read_text().splitlines() if "calling init: " in line}
    borrowed = {path for path in started if any(name in path.rsplit("/")[-1] for name in
                                                ("liblttng", "liburcu", "libbabel", "libglib"))}
    assert len(borrowed) > 5 and all(path.startswith(str(folder)) for path in borrowed), borrowed
    report = Trace(ldchecker, tmp_path / "trace").check()
    assert (report["complete"], report["launches"], report["unanalyzed_launches"]) == (True, 4, 0)


def test_an_existing_folder_is_left_alone(build, tmp_path):
    result = execute(ROOT / "packaging/portable", build, tmp_path)
    assert result.returncode == 2 and "exists already" in result.stderr
    assert not list(tmp_path.iterdir())
