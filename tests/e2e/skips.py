"""Keeps skipped tests in sight: ctest shows a file of tests as passed even if some did not run."""
import os
import shutil
from pathlib import Path

import pytest

# tests/CMakeLists.txt names a file, which `make test` prints at its end.
LOG = os.environ.get("SKIPPED_TESTS")


def skip_for_package(package):
    """Skips the running test, but fails it in CI, which must have installed the package."""
    if os.environ.get("REQUIRE_PACKAGES"):
        pytest.fail(f"{package} is not installed", pytrace=False)
    pytest.skip(f"{package} is not installed")


def require_program(name):
    if not shutil.which(name):
        skip_for_package(name)


def pytest_runtest_logreport(report):
    if LOG and report.skipped:
        with Path(LOG).open("a") as log:
            print(f"{report.nodeid}: {report.longrepr[2].removeprefix('Skipped: ')}", file=log)
