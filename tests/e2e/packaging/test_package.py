"""The Debian package: what it depends on, and what it holds."""
import re

import pytest

from conftest import ROOT, Command, execute
from llvm import CLANG, LLVM_VERSION


@pytest.fixture(scope="module")
def package(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a package")
    result = execute(ROOT / "packaging/deb", build, folder,
                     env={"DEB_BUILD_OPTIONS": "noautodbgsym", "DPKG_DEB_COMPRESSOR_TYPE": "none"})
    assert result.returncode == 0, result.stderr
    [path] = folder.iterdir()
    return path


@pytest.fixture(scope="module")
def usr(package):
    assert execute("dpkg-deb", "--extract", package, package.parent).returncode == 0
    return package.parent / "usr"


def field(package, name):
    return execute("dpkg-deb", "--field", package, name).stdout.strip()


def names(package, relation):
    """Without the suffix that Debian 13 gave to some libraries, for their 64-bit time."""
    return {name.removesuffix("t64")
            for name in re.findall(r"(?:^|[,|] )([^ ,]+)", field(package, relation))}


def test_control_fields(package, ldchecker):
    assert ldchecker("--version").stdout == f"ldchecker {field(package, 'Version')}\n"
    assert {"lttng-tools", "babeltrace2", "liblttng-ust1", "libopencl1"} < names(package, "Depends")
    assert not re.search("llvm|clang|cuda|cupti|nvidia|libomp", field(package, "Depends"))
    assert names(package, "Recommends") == {CLANG, f"libllvm{LLVM_VERSION}",
                                            f"llvm-spirv-{LLVM_VERSION}", "llvm-spirv-15"}
    assert {f"libomp5-{LLVM_VERSION}"} < names(package, "Suggests")


def test_contents(usr):
    for path in ["share/man/man1/ldchecker.1.gz", "share/man/man1/ldchecker-check.1.gz",
                 "share/bash-completion/completions/ldchecker",
                 "share/zsh/vendor-completions/_ldchecker", "share/doc/ldchecker/copyright",
                 "lib/cmake/ldchecker/ldchecker-config.cmake", "include/ldchecker.h"]:
        assert (usr / path).is_file()
    site = usr / "lib/python3/dist-packages"
    assert (site / (site / "ldchecker.pth").read_text().strip() / "pytest_ldchecker").is_dir()
    pages = list((usr / "share/doc/ldchecker").rglob("*.md"))
    assert len(pages) > len(list((ROOT / "docs").glob("*.md")))
    for page in pages:
        for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text()):
            target = (page.parent / link).resolve()
            # Links to the sources cannot hold.
            assert target.exists() or target.suffix not in (".md", ".png"), (page.name, link)


def test_the_command_and_babeltrace2_find_a_fault(usr, compile_program, tmp_path):
    fault = "[kernel-writes-read-only]"
    program = compile_program(ROOT / "docs/examples/scale.c")
    assert fault in Command(usr / "bin/ldchecker")("run", "-o", tmp_path, program).stderr

    own_folder = execute("pkg-config", "--variable=libdir", "babeltrace2").stdout.strip()
    plugins = f"{usr.parent}{own_folder}/babeltrace2/plugins"
    result = execute("babeltrace2", "--plugin-path", plugins, tmp_path,
                     "--component", "sink.ldchecker.check")
    assert fault in result.stdout, result.stderr


def test_the_help_of_the_sinks_tells_every_parameter(ldchecker):
    plugins = ldchecker("path", "plugins").stdout.strip()
    sinks = re.findall(r"^SINK\((\w+),", (ROOT / "plugins/plugin.c").read_text(), re.MULTILINE)
    told = set()
    for sink in sinks:
        text = execute("babeltrace2", "--plugin-path", plugins, "help", f"sink.ldchecker.{sink}")
        assert f"--component sink.ldchecker.{sink} " in text.stdout
        told |= set(re.findall(r"^  ([a-z-]+)=\S+\s+\w", text.stdout, re.MULTILINE))
    sources = "".join(path.read_text() for path in (ROOT / "plugins").glob("*.c"))
    assert told == set(re.findall(r'\{"([a-z-]+)", BT_VALUE_TYPE_', sources))
