"""Times one contender on one batch, in a process of its own.

Thread pools and allocators then cannot get in each other's way, and a contender that runs out of
memory or time takes nothing else with it.
"""

import contextlib
import importlib
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import workload
from .contenders import BASELINE, BASELINE_VARIABLE, CONTENDERS
from .steps import Jitted, UnsuitedError, WarmedUp

_LEAST_STEPS = 3
_CHECKED_ROWS = 256


class Trial(NamedTuple):
    workload: str
    contender: str
    rows: int
    on_gpu: bool
    settings: dict[str, Any]
    seconds: float  # how long to keep timing steps


class Timing(NamedTuple):
    first_step: float  # in seconds, with any compiling
    step: float  # the median time of the later steps
    peak_bytes: int  # of the whole process, or on a GPU of the arrays that JAX and torch hold
    results: list[Any]  # the first rows of the outputs, and the gradients


class CompileTimeoutError(Exception):
    """Compiling took too long, and a smaller batch would not help."""


Outcome = Timing | Exception  # an exception says why there is no timing


def run(trials: Sequence[Trial], limit: float) -> list[Outcome]:
    """Compiles the trials in parallel, and then times each while the others wait or have ended."""
    with contextlib.ExitStack() as stack:
        children = [stack.enter_context(contextlib.closing(_Child(trial))) for trial in trials]
        deadline, late = (
            time.monotonic() + limit,
            CompileTimeoutError(f"compiling takes over {limit:g} s"),
        )
        failures = [child.receive(deadline, late) for child in children]
        return [
            failure or child.time(limit) for child, failure in zip(children, failures, strict=True)
        ]


class _Child:
    def __init__(self, trial: Trial) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(trial, theirs))
        self._process.start()
        theirs.close()

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def receive(self, deadline: float, late: Exception) -> Any:
        """Returns the child's next message. None means it is ready, and any other ends it."""
        try:
            in_time = self._pipe.poll(max(0, deadline - time.monotonic()))
            message = self._pipe.recv() if in_time else late
        except EOFError:
            self._process.join()
            message = RuntimeError(f"its process ended with status {self._process.exitcode}")
        if message is not None:
            self.close()
        return message

    def time(self, limit: float) -> Outcome:
        with contextlib.suppress(BrokenPipeError):  # `receive` says how it ended
            self._pipe.send(None)
        late = TimeoutError(f"its steps take over {limit:g} s")
        outcome: Outcome = self.receive(time.monotonic() + limit, late)
        return outcome


def first_rows(results: Any) -> list[Any]:
    """Copies each result's first rows to the host. The weights' gradient is flat, so is whole."""
    cut = [array[:_CHECKED_ROWS] if array.ndim > 1 else array for array in results]
    return [np.asarray(array.cpu() if hasattr(array, "cpu") else array) for array in cut]


def _serve(trial: Trial, parent: Connection) -> None:
    os.environ["JAX_PLATFORMS"] = "cuda,cpu" if trial.on_gpu else "cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # others are waiting on the same GPU
    if trial.contender == BASELINE:
        sys.path.insert(0, os.environ[BASELINE_VARIABLE])
    try:
        parent.send(_measure(trial, parent))
    except UnsuitedError as error:
        parent.send(error)
    except Exception as error:  # a peer's own exception may not survive pickling
        parent.send(
            RuntimeError(f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}")
        )


def _peak_bytes(on_gpu: bool) -> int:
    if not on_gpu:  # getrusage would count the parent's peak too
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch and torch.cuda.is_initialized():
        return int(torch.cuda.max_memory_allocated())
    return int(jax.devices("cuda")[0].memory_stats()["peak_bytes_in_use"]) if jax else 0


def _measure(trial: Trial, parent: Connection) -> Timing:
    module, name = CONTENDERS[trial.contender].maker.split(".")
    make = getattr(importlib.import_module(f".{module}", __package__), name)
    step = make(workload.find(trial.workload), trial.rows, trial.on_gpu, **trial.settings)
    start = time.perf_counter()
    if isinstance(step, Jitted | WarmedUp):
        step.compile()
    compiling = time.perf_counter() - start
    parent.send(None)
    parent.recv()

    start = time.perf_counter()
    results = step()
    first_step, times, spent = compiling + time.perf_counter() - start, [], 0.0
    # One long step is steady enough.
    while spent < trial.seconds * (10 if len(times) < _LEAST_STEPS else 1):
        start = time.perf_counter()
        results = step()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    peak = _peak_bytes(trial.on_gpu)
    return Timing(first_step, statistics.median(times), peak, first_rows(results))
