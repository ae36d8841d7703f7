"""The page of rules: `explain` prints it, and its examples do what it says."""
import re

import pytest
from conftest import ROOT
from llvm import OFFLOAD

PAGE = (ROOT / "docs/rules.md").read_text()
SECTIONS = dict(re.findall(r"(?ms)^## (\S+)\n\n(.*?)(?=^## |\Z)", PAGE))
DEEP = ["kernel-race", "barrier-divergence"]
WATCHED = ["use-after-unmap", "stale-data"]


def example(rule, title):
    code, = re.findall(rf"(?ms)^{title}:\n\n```c(?:uda)?\n(.*?)^```", SECTIONS[rule])
    return code


def write_example(rule, title, folder):
    path = folder / f"{title}.c"
    code = example(rule, title)
    path.write_text(f"#include <stdio.h>\nint main(void) {{\n{code}}}\n" if "#pragma omp" in code
                    else '#include "example.h"\nint main(void) {\nset_up();\n'
                    f"{code}return tear_down();\n}}\n")
    return path


def test_the_list_has_the_rules_of_the_page(ldchecker):
    rows = [line.split(maxsplit=2) for line in ldchecker("explain").stdout.splitlines()]
    assert sorted(row[0] for row in rows) == sorted(SECTIONS)
    assert ["leak", "warning", "An object is still referenced at a normal exit."] in rows


@pytest.mark.parametrize("rule", SECTIONS)
def test_a_rule_is_explained_with_its_limits_and_examples(ldchecker, rule):
    result = ldchecker("explain", rule)
    assert result.returncode == 0
    assert re.match(rf"{rule} \((error|warning|note)\)\n", result.stdout)
    assert "\nIt cannot see:\n" in result.stdout and "`" not in result.stdout
    faulty, mended = (re.sub(r"(?m)^(?=.)", "    ", example(rule, title))
                      for title in ("Faulty", "Mended"))
    assert result.stdout.endswith(f"Faulty:\n\n{faulty}\nMended:\n\n{mended}")


def test_an_unknown_rule_is_an_error(ldchecker):
    result = ldchecker("explain", "rase")
    assert (result.returncode, result.stdout) == (2, "")
    assert "'rase' is not a rule" in result.stderr


# test_cuda.py has that of kernel-fault, as the scene `sticky`.
@pytest.mark.parametrize("rule", [rule for rule in SECTIONS if "```cuda" not in SECTIONS[rule]])
def test_the_faulty_example_is_found_and_the_mended_one_is_not(rule, compile_program, record,
                                                               clang, tmp_path):
    def findings(title, status):
        path = write_example(rule, title, tmp_path)
        is_openmp = "#pragma omp" in path.read_text()
        trace = record(clang(path, *OFFLOAD) if is_openmp else compile_program(path),
                       options=["--deep"] if rule in WATCHED else [], status=status)
        # PoCL makes an endless loop of some divergent barriers, which overwrites the shim's memory.
        assert rule not in DEEP or trace.result.returncode == 0
        return trace.check()["findings"]

    assert rule in {finding["rule"] for finding in findings("Faulty", None)}
    # The examples leave out their releases.
    assert [finding["message"] for finding in findings("Mended", 0) if finding["rule"] == rule
            or (finding["severity"] != "note" and finding["rule"] != "leak")] == []


@pytest.mark.parametrize("rule", DEEP)
def test_a_deep_replay_finds_the_faulty_example_only(rule, ldchecker, compile_program, record,
                                                     tmp_path):
    # The faulty kernel replaces the mended one, on the inputs of that.
    trace = record(compile_program(write_example(rule, "Mended", tmp_path)),
                   options=["--capture", "*"])
    assert ldchecker("extract", trace.path, "-o", tmp_path / "captures").returncode == 0
    faulty = tmp_path / "faulty.cl"
    faulty.write_text("\n".join(re.findall(r'"(.*)"', example(rule, "Faulty"))))

    def rules(*options):
        result = ldchecker("replay", tmp_path / "captures", "--deep", *options)
        return result.returncode, re.findall(r"(?m): error: .* \[(.*)\]$", result.stdout)

    assert rules("--source", faulty) == (1, [rule])
    assert rules() == (0, [])
