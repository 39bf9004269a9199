"""Finds the runner for a structure, if possible without building its circuit again.

A structure of any size is remembered for as long as its runner lives, and qshard/_shared.py decides
how long that is. The descriptions of other recent structures are cached up to a limit in bytes.
"""

import functools
import weakref

from .. import _shared
from .._options import Options
from .._runner import Runner
from ._structure import Structure, description

_MOST_STRUCTURES = 256
_MOST_BYTES = 16 * 2**20

# An estimate of the size of the Python objects for one step, parameter or letter of a Pauli word.
_BYTES_PER_ENTRY = 256

_runners: "weakref.WeakValueDictionary[Structure, Runner]" = weakref.WeakValueDictionary()
_bytes_added = 0  # to the cache of descriptions, since it was last emptied


def runner_for(structure: Structure, options: Options) -> Runner:
    known = _runners.get(structure)
    text = _description(structure) if known is None else known.description
    runner = _shared.lookup(options.key(text))
    if runner is not known:
        _runners[structure] = runner
    return runner


def _description(structure: Structure) -> str:
    """`lru_cache` cannot evict by size, so the whole cache is emptied when it passes the limit."""
    global _bytes_added  # noqa: PLW0603
    text = _cached_description(structure)
    if _bytes_added > _MOST_BYTES:
        _cached_description.cache_clear()
        _bytes_added = 0
    return text


@functools.lru_cache(maxsize=_MOST_STRUCTURES)
def _cached_description(structure: Structure) -> str:
    global _bytes_added  # noqa: PLW0603
    text = description(structure)
    steps = [step for step, _ in structure.steps]
    letters = sum(len(word) for output in structure.outputs for word, _ in output.terms)
    matrices = sum(len(step.detail) for step in steps if isinstance(step.detail, bytes))
    entries = len(steps) + len(structure.arguments()) + letters
    _bytes_added += len(text) + matrices + _BYTES_PER_ENTRY * entries
    return text
