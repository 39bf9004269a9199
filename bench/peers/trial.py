"""Times one contender on one batch, in a process of its own.

Thread pools and allocators then cannot get in each other's way, and a contender that runs out of
memory or time takes nothing else with it.
"""

import importlib
import multiprocessing
import os
import resource
import statistics
import sys
import time
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from . import workload
from .contenders import CONTENDERS
from .steps import UnsuitedError

_LEAST_STEPS = 3
_CHECKED_ROWS = 256


class Trial(NamedTuple):
    workload: str
    contender: str
    rows: int
    on_card: bool
    settings: dict[str, Any]
    seconds: float  # to go on timing for


class Timing(NamedTuple):
    first_step: float  # in seconds, with any compiling
    step: float  # the median of the later ones
    peak_bytes: int  # of the whole process, or on a card of the arrays that JAX and torch hold
    results: list[Any]  # the first rows of the outputs, and the gradients


def run(trial: Trial, limit: float) -> Timing | Exception:
    """An exception says why there is no timing."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(trial, theirs))
    child.start()
    theirs.close()
    try:
        if not ours.poll(limit):
            return TimeoutError(f"no result within {limit:g} s")
        outcome: Timing | Exception = ours.recv()
        return outcome
    except EOFError:
        child.join()
        return RuntimeError(f"its process ended with status {child.exitcode}")
    finally:
        child.kill()
        child.join()


def first_rows(results: Any) -> list[Any]:
    """On the host. Only a weight's gradient, which is flat, has no rows."""
    cut = [array[:_CHECKED_ROWS] if array.ndim > 1 else array for array in results]
    return [np.asarray(array.cpu() if hasattr(array, "cpu") else array) for array in cut]


def _serve(trial: Trial, parent: Connection) -> None:
    os.environ["JAX_PLATFORMS"] = "cuda,cpu" if trial.on_card else "cpu"
    try:
        parent.send(_measure(trial))
    except UnsuitedError as error:
        parent.send(error)
    except Exception as error:  # a peer's own may not survive pickling
        parent.send(
            RuntimeError(f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}")
        )


def _peak_bytes(on_card: bool) -> int:
    if not on_card:
        return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch and torch.cuda.is_initialized():
        return int(torch.cuda.max_memory_allocated())
    return int(jax.devices("cuda")[0].memory_stats()["peak_bytes_in_use"]) if jax else 0


def _measure(trial: Trial) -> Timing:
    module, name = CONTENDERS[trial.contender].maker.split(".")
    make = getattr(importlib.import_module(f".{module}", __package__), name)
    step = make(workload.find(trial.workload), trial.rows, trial.on_card, **trial.settings)
    start = time.perf_counter()
    results = step()
    first_step, times, spent = time.perf_counter() - start, [], 0.0
    # One long step is steady enough.
    while spent < trial.seconds * (10 if len(times) < _LEAST_STEPS else 1):
        start = time.perf_counter()
        results = step()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    peak = _peak_bytes(trial.on_card)
    return Timing(first_step, statistics.median(times), peak, first_rows(results))
