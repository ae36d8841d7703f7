"""The manual pages, as man prints them, and their examples."""
import re
import shutil

import pytest

from conftest import ROOT, execute

PAGES = sorted(path.stem for path in (ROOT / "docs/man").glob("*.txt"))


def read_page(build, name):
    """Gives each section's text. man finds the pages through the PATH alone."""
    result = execute("env", "-u", "MANPATH", "man", "--warnings", "ldchecker",
                     *[name] * (name != "ldchecker"),
                     env={"PATH": f"{build}/bin:/usr/bin", "LC_ALL": "C.UTF-8", "MANWIDTH": "100"})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.isascii()
    parts = re.split(r"^([A-Z][A-Z ]+)\n", result.stdout, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


@pytest.fixture(scope="module")
def shell(build, compile_program, tmp_path_factory):
    """Runs lines in a folder with what the examples presume: a program, a trace and captures."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copy(compile_program(ROOT / "docs/examples/scale.c"), folder / "program")

    def run(lines):
        result = execute("bash", "-c", f'PATH="$0/bin:$PATH"; {lines}', build, cwd=folder,
                         env={"TMPDIR": str(folder)})
        return result.returncode, result.stderr

    assert run("ldchecker record -o trace --capture scale:1 -- ./program && "
               "ldchecker extract trace -o captures")[0] == 0
    return run


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(build, ldchecker, name):
    page = read_page(build, name)
    assert {"NAME", "SYNOPSIS", "DESCRIPTION", "EXIT STATUS", "EXAMPLES", "SEE ALSO"} < set(page)
    described = ldchecker(*[name] * (name != "ldchecker"), "--help").stdout
    option = r"^ {2,7}(?:-\w, )?(--[a-z-]+)"
    assert (set(re.findall(option, page["OPTIONS"], re.MULTILINE)) ==
            set(re.findall(option, described, re.MULTILINE)))
    text = "".join(page.values())
    assert set(re.findall(r"ldchecker-(\w+)\(1\)", text)) <= set(PAGES)
    for path in re.findall(r"docs/[\w-]+\.md", text):
        assert (ROOT / path).exists()


def test_the_rules_are_listed(build, ldchecker):
    listed = re.findall(r"^ {5,7}([a-z-]+) \(", read_page(build, "explain")["RULES"], re.MULTILINE)
    assert listed == [line.split()[0] for line in ldchecker("explain").stdout.splitlines()]


# That of snapshot needs a program that hangs; test_ring.py has one.
@pytest.mark.parametrize("name", [name for name in PAGES if name != "snapshot"])
def test_the_examples_run(build, shell, name):
    examples = re.findall(r"^ {8,}(\S.*)", read_page(build, name)["EXAMPLES"], re.MULTILINE)
    assert examples
    for line in examples:
        # The program has a fault.
        finds = re.search(r"--error-exitcode|--gen-suppressions|--format sarif", line)
        status, messages = shell(line)
        assert status == bool(finds), (line, messages)
