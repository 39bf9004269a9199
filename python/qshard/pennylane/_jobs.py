"""Splits tapes into structures and values, and runs the tapes of one structure as one batch.

A parameter with a batch axis becomes input columns, and any other becomes weight columns. Tapes
that run together are stacked on a further leading axis, each with its own weights.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pennylane.operation import Operator
from pennylane.tape import QuantumScript

from .. import _shapes
from .._devices import Shard
from .._options import Options
from .._runner import Runner
from . import _cache, _frameworks, _operations, _starts
from ._autograd import RunnerSimulator
from ._frameworks import Framework
from ._holds import Holds
from ._operations import Labels
from ._structure import ARRAY, PLAIN, SCALAR, Argument, Output, Structure
from ._values import is_plain, shape_of

# The limit on the entries in the arrays of tapes that run together. Each row counts with its own
# copy of the weights.
_MOST_NUMBERS = 2**25


class UnsupportedError(Exception):
    """The library cannot run a tape. The message names the cause, as a noun phrase."""


@dataclass
class Job:
    """One circuit on one batch. Running it sets `result` to its outputs or its sampled bits."""

    structure: Structure
    values: list[Any]  # one for each argument
    rows: tuple[int, ...]  # the length of the batch's axis, if there is one
    framework: Framework
    shots: int
    result: Any = None

    def norms(self) -> Any:
        """The squared norm of each row's first embedding, which the library divides out.

        This is None if the circuit does not begin with an embedding that must keep its norm.
        """
        steps = self.structure.steps
        if not steps or steps[0][0].name != "amplitudes" or not steps[0][0].detail:
            return None
        parts = map(self.framework.take, self.values[: len(steps[0][1])])
        return sum((part * part).sum(-1)[..., None] for part in parts)


@dataclass
class Execution:
    """The jobs of one call to the device, and which devices ran them."""

    options: Options
    interface: str  # the results' framework if no parameter decides it
    rng: np.random.Generator
    is_single: Callable[[QuantumScript], bool]
    holds: Holds

    def __post_init__(self) -> None:
        self._groups: dict[object, list[Job]] = defaultdict(list)
        # JAX may run a call later, so under JAX this holds the runner's key and not its shards.
        self.shards: list[Shard | str] = []

    def add(
        self,
        single: bool,
        wires: Labels,
        operations: Sequence[Operator],
        outputs: Iterable[Output] = (),
        coefficients: Sequence[Any] = (),
        shots: int = 0,
    ) -> Job:
        """Makes a job, which runs only if it is then passed to `submit`."""
        steps, values, per_row = _separate(operations)
        lengths = {shape_of(value)[:1] for value in per_row}
        if len(lengths) == 2 and (1,) in lengths:  # a batch of one broadcasts
            lengths.remove((1,))
            first, spread = np.zeros(max(lengths), int), {id(v) for v in per_row if len(v) == 1}
            values = [value[first] if id(value) in spread else value for value in values]
        if len(lengths) > 1:
            sizes = " and ".join(str(length) for (length,) in sorted(lengths))
            raise ValueError(f"the operations have batch sizes of {sizes}; they must match")
        everything = [*per_row, *values, *coefficients]
        framework = _frameworks.choose(everything, "numpy" if shots else self.interface, single)
        structure = Structure(wires, steps, tuple(outputs))
        return Job(structure, values, lengths.pop() if lengths else (), framework, shots)

    def submit(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._groups[job.structure, job.rows, job.framework, job.shots].append(job)

    def run(self) -> None:
        for group in self._groups.values():
            runner = _cache.runner_for(group[0].structure, self.options)
            self.holds.before_running(runner)
            for jobs in _pieces(group, runner):
                self._run_together(runner, jobs)

    def _run_together(self, runner: Runner, jobs: list[Job]) -> None:
        first, framework = jobs[0], jobs[0].framework
        arguments = first.structure.arguments()
        x, w = ([_columns(job, arguments, per_row) for job in jobs] for per_row in (True, False))
        inputs, weights = x[0], w[0]
        if len(jobs) > 1:
            inputs = framework.xp.stack(x)
            weights = framework.xp.stack(w).reshape((len(jobs), *[1] * len(first.rows), len(w[0])))
        if first.shots:
            seed = int(self.rng.integers(2**64, dtype=np.uint64))
            results = RunnerSimulator(runner).sample(inputs, weights, shots=first.shots, seed=seed)
        else:
            results = framework.run(runner, inputs, weights)
        parts = map(framework.part, results) if len(jobs) > 1 else [results]
        for job, result in zip(jobs, parts, strict=True):
            job.result = result
        self.shards += [runner.key] if framework.name == "jax" else runner.report()


def unwrapped(results: tuple[Any, ...]) -> Any:
    """PennyLane gives the result of a single measurement without a tuple."""
    return results[0] if len(results) == 1 else results


def _separate(operations: Sequence[Operator]) -> tuple[Any, list[Any], list[Any]]:
    """Gives the steps with their arguments, each argument's value, and the batched values."""
    steps, values, per_row = [], [], []
    starts = _starts.places(operations)
    for place, op in enumerate(operations):
        taken = _starts.take(op) if place in starts else _operations.take(op)
        if taken is None:
            raise UnsupportedError(f"the operation {op.name} on wires {op.wires.tolist()}")
        arguments = []
        for value in taken.angles:
            shape = shape_of(value)
            has_rows = len(shape) > taken.ndim
            if len(shape) - has_rows != taken.ndim:
                raise ValueError(
                    f"{op.name} has a parameter of shape {shape}; it must have {taken.ndim} axes, "
                    "or one more for a batch"
                )
            kind = PLAIN if is_plain(value) else ARRAY if taken.ndim else SCALAR
            arguments.append(Argument(has_rows, kind, shape[has_rows:]))
            values.append(value)
            if has_rows:
                per_row.append(value)
        steps.append((taken.step, tuple(arguments)))
    return tuple(steps), values, per_row


def _pieces(group: list[Job], runner: Runner) -> Iterator[list[Job]]:
    """Splits a group of jobs into lists whose arrays stay within _MOST_NUMBERS."""
    sizes, first = runner.sizes, group[0]
    row = sizes.n_inputs + sizes.n_weights + sizes.n_outputs + first.shots * sizes.n_wires
    count = max(1, _MOST_NUMBERS // max(1, row * _shapes.count(first.rows)))
    return (group[start : start + count] for start in range(0, len(group), count))


def _columns(job: Job, arguments: list[Argument], per_row: bool) -> Any:
    """Joins the job's values into its inputs if `per_row` is true, or else into its weights."""
    framework, axes = job.framework, job.rows if per_row else ()
    kinds: tuple[list[Any], ...] = [], [], []
    for argument, value in zip(arguments, job.values, strict=True):
        if argument.per_row == per_row:
            shape = (*axes, _shapes.count(argument.shape))
            if argument.kind == PLAIN:
                kinds[PLAIN].append(np.asarray(value).reshape(shape))
            else:
                taken = framework.take(value)
                kinds[argument.kind].append(
                    taken if argument.kind == SCALAR else taken.reshape(shape)
                )
    plain, scalars, parts = kinds
    if scalars:
        parts.insert(0, framework.xp.stack(scalars, len(axes)))
    if plain or not parts:
        parts.insert(0, framework.take(np.concatenate([np.empty((*axes, 0)), *plain], -1)))
    return parts[0] if len(parts) == 1 else framework.xp.concatenate(parts, len(axes))
