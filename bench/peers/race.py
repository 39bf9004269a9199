"""Runs every contender on one workload, finds each one's best batch, and checks that all agree."""

import importlib.metadata
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import ours, trial
from .contenders import CONTENDERS, OURS
from .steps import UnsuitedError
from .trial import Timing, Trial
from .workload import Workload

# A smaller batch may stay in the cache, or fit at all. Each try has so many times fewer rows.
_SHRINK = 8
_TOLERANCE = 1e-3  # of the largest entry; float32 peers drift over hundreds of gates

Entry = dict[str, Any]


def run(work: Workload, place: str, names: Iterable[str], seconds: float, limit: float) -> Entry:
    results = {}
    for name in names:
        if place in CONTENDERS[name].places and (entry := _best(work, place, name, seconds, limit)):
            results[name] = entry
            said = entry.get("failure") or f"{entry['rows_per_second']:.3g} rows/s"
            print(f"{work.name}, {name}: {said}", file=sys.stderr, flush=True)
    return results


def _best(work: Workload, place: str, name: str, seconds: float, limit: float) -> Entry | None:
    """None if the contender is not meant for the workload."""
    contender = CONTENDERS[name]
    try:
        versions = {package: importlib.metadata.version(package) for package in contender.needs}
    except importlib.metadata.PackageNotFoundError as error:
        return {"failure": f"{error.name} is not installed"}

    best: Entry = {}
    full = work.rows(place == "gpu")
    for settings in contender.settings:
        rows = min(full, contender.most_rows or full)
        while rows:
            outcome = trial.run(
                Trial(work.name, name, rows, place == "gpu", settings, seconds), limit
            )
            if isinstance(outcome, UnsuitedError):
                return None
            if isinstance(outcome, Exception):
                best = best or {"failure": str(outcome)}
                if isinstance(outcome, TimeoutError) and rows < full:
                    break  # it is compiling that takes so long
            elif rows / outcome.step > best.get("rows_per_second", 0):
                best = _entry(work, rows, outcome) | {"settings": settings, "versions": versions}
            else:
                break
            is_fixed = name.startswith(OURS) or contender.most_rows or work.output == "gram"
            rows = 0 if is_fixed else rows // _SHRINK
    return best


def _entry(work: Workload, rows: int, timing: Timing) -> Entry:
    """The reference is qshard on the CPU, which the tests hold to a dense simulator."""
    expected = trial.first_rows(ours.native(work, rows, False)())
    error = max(
        float(np.abs(found - wanted).max() / np.abs(wanted).max())
        if found.shape == wanted.shape
        else np.inf
        for found, wanted in zip(timing.results, expected, strict=True)
    )
    return {
        "rows": rows,
        "rows_per_second": rows / timing.step,
        "first_step_seconds": timing.first_step,
        "peak_bytes": timing.peak_bytes,
        "error": error,
        "agrees": error <= _TOLERANCE,
    }
