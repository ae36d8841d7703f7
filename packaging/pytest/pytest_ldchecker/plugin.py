"""The options, and the part that each process plays. Every run of pytest imports this file."""
from __future__ import annotations

import os
from typing import Any, Callable, Iterator, TypeVar

import pytest

RUNNER = "ldchecker-runner"
Function = TypeVar("Function", bound=Callable[..., Any])


def hook(**options: Any) -> Callable[[Function], Function]:
    """`pytest.hookimpl`, with the types that older releases lack."""
    decorator: Callable[[Function], Function] = pytest.hookimpl(**options)
    return decorator


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ldchecker", "checking of OpenCL, CUDA and OpenMP calls")
    group.addoption("--ldchecker", action="store_true",
                    help="record the tests, and fail each that causes a finding")
    group.addoption("--ldchecker-record", action="append", default=[], metavar="OPTIONS",
                    help="options for `ldchecker record`, as in --ldchecker-record=--deep")
    group.addoption("--ldchecker-check", action="append", default=[], metavar="OPTIONS",
                    help="options for `ldchecker check`, such as --suppress and --fail-on")


def is_recorded(config: pytest.Config) -> bool:
    return config.pluginmanager.has_plugin(RUNNER) or hasattr(config, "workerinput")


@hook(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    # In the process that only reports, pytest-cov would replace the tests' coverage with none.
    options = early_config.known_args_namespace
    if (getattr(options, "ldchecker", False) and not is_recorded(early_config)
            and "PYTEST_XDIST_WORKER" not in os.environ):
        options.cov_source = []
    yield


@hook(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Iterator[None]:
    options = config.option
    if options.ldchecker and is_recorded(config):
        from .runner import TestNames
        config.pluginmanager.register(TestNames())
    elif options.ldchecker and not options.collectonly:
        from .reporter import Reporter
        config.pluginmanager.register(Reporter(config))
        # A conftest's hooks may take a lock or write results, so only the tests' pytest runs them.
        for plugin in config.pluginmanager.get_plugins():
            if os.path.basename(getattr(plugin, "__file__", None) or "") == "conftest.py":
                config.pluginmanager.unregister(plugin)
        # The recorded pytest starts xdist's workers.
        options.numprocesses, options.dist, options.distload, options.tx = 0, "no", False, []
    yield
