"""The folder that brings ldchecker to a machine without LTTng, LLVM or Clang."""
import os
import platform
import re
import shutil

import pytest
from conftest import ROOT, THE_FAULT, Trace, execute

# As docs/portable.md states them.
FLOOR = {"GLIBC": (2, 34), "GLIBCXX": (3, 4, 29), "CXXABI": (1, 3, 13)}
OF_THE_MACHINE = r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|OpenCL)\.so|ld-linux"


def make_and_move(build, parent, *form):
    made = execute(ROOT / "packaging/portable", build, parent / "made", *form)
    assert made.returncode == 0, made.stderr
    return (parent / "made").rename(parent / "moved")


@pytest.fixture(scope="module")
def whole(build, tmp_path_factory):
    folder = make_and_move(build, tmp_path_factory.mktemp("portable"))
    yield folder
    shutil.rmtree(folder)


def binaries_in(folder):
    def is_elf(path):
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [path for path in folder.rglob("*") if path.is_file() and is_elf(path)]


def test_a_moved_folder_records_with_its_own_lttng(build, ldchecker, compile_program, tmp_path):
    folder = make_and_move(build, tmp_path, "--small")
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
    assert not list(folder.rglob("libLLVM*"))
    checked = execute(folder / "ldchecker", "check", tmp_path / "trace")
    assert "check the trace with a whole ldchecker" in checked.stdout + checked.stderr


def test_the_whole_form_analyzes_with_its_own_clang(whole, hazards, record, tmp_path):
    trace = record(hazards, "last_launch", "faulty")
    for tool in ["dirname", "readlink"]:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    result = execute(whole / "ldchecker", "check", trace.path, env={"PATH": str(tmp_path)})
    assert result.returncode == 1 and f"[{THE_FAULT}]" in result.stdout, result.stdout
    doctor = execute(whole / "ldchecker", "doctor", env={"PATH": str(tmp_path)})
    assert "traced a launch on " in doctor.stdout, doctor.stdout


def test_only_the_c_and_cpp_libraries_and_the_loader_are_the_machines(whole):
    listing = execute("ldd", *binaries_in(whole)).stdout
    foreign = {name for name, path in re.findall(r"(\S+) => (\S+)", listing)
               if not path.startswith(str(whole))}
    assert "libc.so.6" in foreign and all(re.search(OF_THE_MACHINE, name) for name in foreign)


def test_what_is_bundled_has_its_licence(whole):
    names = " ".join(path.name for path in (whole / "share/licenses").iterdir())
    assert all(part in names for part in ["lttng-tools", "libbabeltrace2", "libllvm", "clang"])


def test_the_programs_own_clang_is_not_hidden(whole, tmp_path):
    result = execute(whole / "ldchecker", "record", "-o", tmp_path / "trace", "--",
                     "printenv", "PATH")
    added = set(result.stdout.strip().split(":")) - set(os.environ["PATH"].split(":"))
    assert sorted(name for folder in added for name in os.listdir(folder)) == [
        "lttng-consumerd", "lttng-relayd", "lttng-sessiond"]


def test_symbol_versions_hold_to_the_floor(whole):
    if platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm":
        pytest.skip("the floor is stated for a folder that is made on Debian 12")
    listing = execute("readelf", "--version-info", "--wide", *binaries_in(whole)).stdout
    needed = {(family, tuple(map(int, version.split("."))))
              for family, version in re.findall(r"Name: (\w+)_([\d.]+) +Flags", listing)}
    assert {family for family, _ in needed} >= FLOOR.keys()
    assert [each for each in needed if each[1] > FLOOR.get(each[0], each[1])] == []
    assert not re.search(r"Name: GLIBC_(ABI|PRIVATE)", listing)


def test_an_existing_folder_is_left_alone(build, tmp_path):
    result = execute(ROOT / "packaging/portable", build, tmp_path)
    assert result.returncode == 2 and "exists already" in result.stderr
    assert not list(tmp_path.iterdir())
