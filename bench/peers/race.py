"""Runs every contender on one workload, finds each one's best batch, and checks that all agree."""

import importlib.metadata
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import ours, trial
from .contenders import CONTENDERS
from .steps import UnsuitedError
from .trial import Timing, Trial
from .workload import Workload

# A smaller batch may be faster because it stays in the cache, or may be the first to fit in memory.
# Each try divides the rows by this factor.
_SHRINK = 8
_HOPELESS = 3  # a peer this many times slower than another tries no smaller batch
_TOLERANCE = 1e-3  # relative to the largest entry; float32 peers drift over hundreds of gates

Entry = dict[str, Any]


class _Search:
    """Searches for one contender's best settings and batch size.

    If the contender does not support the workload, `entry` stays empty.
    """

    def __init__(self, work: Workload, on_gpu: bool, name: str) -> None:
        self.work, self.name, self._on_gpu = work, name, on_gpu
        self.entry: Entry = {}
        self._failed_batches: list[str] = []  # one of them might have been the best
        contender = CONTENDERS[name]
        self.settings = list(contender.settings)  # still to be tried
        self._rows = self._full = min(work.rows(on_gpu), contender.most_rows or sys.maxsize)
        self.is_ours = contender.kind == "ours"
        self._is_fixed = self.is_ours or contender.most_rows or work.output == "gram"
        try:
            self._versions = {need: importlib.metadata.version(need) for need in contender.needs}
        except importlib.metadata.PackageNotFoundError as error:
            self.entry, self.settings = {"failure": f"{error.name} is not installed"}, []

    def next_trial(self, seconds: float) -> Trial:
        return Trial(self.work.name, self.name, self._rows, self._on_gpu, self.settings[0], seconds)

    @property
    def rate(self) -> float:
        return float(self.entry.get("rows_per_second", 0))

    def record(self, outcome: trial.Outcome) -> None:
        if isinstance(outcome, UnsuitedError):
            self.settings = []
            return
        if isinstance(outcome, Exception):
            self.entry = self.entry or {"failure": str(outcome)}
            self._failed_batches.append(f"{self._rows} rows failed: {outcome}")
            goes_on = not isinstance(outcome, trial.CompileTimeoutError)
        elif goes_on := self._rows / outcome.step > self.rate:
            about = {"settings": self.settings[0], "versions": self._versions}
            about["setbacks"] = self._failed_batches  # later failures join this list
            self.entry = _entry(self.work, self._rows, outcome) | about
        self._rows = self._rows // _SHRINK if goes_on and not self._is_fixed else 0
        if not self._rows:
            self._take_next_settings()

    def give_up_against(self, rate: float) -> None:
        if self._rows < self._full and 0 < _HOPELESS * self.rate < rate:
            self._take_next_settings()

    def _take_next_settings(self) -> None:
        self._rows, self.settings = self._full, self.settings[1:]


def run(
    works: Sequence[Workload],
    place: str,
    names: Iterable[str],
    *,
    seconds: float,
    limit: float,
    jobs: int,
) -> Iterator[tuple[Workload, dict[str, Entry]]]:
    """Yields each workload's entries, by contender, as soon as they are complete."""
    names = [name for name in names if place in CONTENDERS[name].places]
    races = [(work, [_Search(work, place == "gpu", name) for name in names]) for work in works]
    for work, searches in races:
        while any(search.settings for search in searches):
            turn = [search for _, own in races for search in own if search.settings][:jobs]
            _take_turn(turn, seconds, limit)
            for _, own in races:
                _drop_hopeless(own)
        yield work, {search.name: search.entry for search in searches if search.entry}


def _take_turn(searches: Sequence[_Search], seconds: float, limit: float) -> None:
    trials = [search.next_trial(seconds) for search in searches]
    for search, tried, outcome in zip(searches, trials, trial.run(trials, limit), strict=True):
        search.record(outcome)
        said = f"{tried.rows / outcome.step:.3g} rows/s" if isinstance(outcome, Timing) else outcome
        print(f"{tried.workload}, {tried.contender}, {tried.rows} rows: {said}", file=sys.stderr)


def _drop_hopeless(rivals: Sequence[_Search]) -> None:
    best = max((s.rate for s in rivals if not s.is_ours), default=0)
    for search in rivals:
        search.give_up_against(best)


def _entry(work: Workload, rows: int, timing: Timing) -> Entry:
    """The reference is qshard on the CPU, which the tests check against a dense simulator."""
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
