"""Which test a finding belongs to.

A child process keeps the name of the test that started it. If it outlives that test, as the workers
of a fixture's pool do, its findings belong to the test that was running at their time.
"""
from __future__ import annotations

from typing import Any

from .runner import PHASE, name_in_trace


def assign_owners(findings: list[dict[str, Any]], reports: list[dict[str, Any]]) -> None:
    """Corrects each finding's `test` and `text`."""
    phases = [(name_in_trace(each["nodeid"]), *each[PHASE]) for each in reports if PHASE in each]
    ends = {name: (worker, stop) for name, worker, _, stop in phases}
    for finding in findings:
        starter, time = finding["test"], (finding["time_ns"] or 0) / 1e9
        if starter not in ends or time <= ends[starter][1]:
            continue
        owner = next((name for name, worker, start, stop in phases
                      if worker == ends[starter][0] and start <= time <= stop), None)
        if owner:
            finding["test"] = owner
            finding["text"] = finding["text"].replace(
                f"in test '{starter}'", f"in a process that test '{starter}' started")
