"""Runs the jobs of one execution. Those of one structure run as one batch.

Jobs that run together are stacked on a further leading axis, each with its own weights.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _shapes
from ..._devices import Shard
from ..._options import Options
from ..._runner import Runner
from .._arrays import frameworks
from .._arrays.frameworks import Framework
from .._arrays.in_autograd import RunnerSimulator
from .._tapes.structure import Structure
from . import columns
from .holds import Holds

# The limit on the entries in the arrays of tapes that run together. Each row counts with its own
# copy of the weights.
_MOST_NUMBERS = 2**25


@dataclass
class Job:
    """One circuit on one batch. It gives the circuit's outputs, or its shots' packed outcomes."""

    structure: Structure
    values: list[Any]  # one for each parameter of the structure's body
    rows: tuple[int, ...]  # the length of the batch's axis, if there is one
    framework: Framework
    shots: int = 0
    take: Callable[[Any], None] | None = None  # if set, this gets the result, which is not kept
    result: Any = None

    def norms(self) -> Any:
        """The squared norm of each row's first embedding, which the library divides out.

        This is None if the circuit does not begin with an embedding that must keep its norm.
        """
        if not (count := self.structure.body.n_norm_parameters()):
            return None
        parts = map(self.framework.take, self.values[:count])
        return sum((part * part).sum(-1)[..., None] for part in parts)


@dataclass
class Execution:
    """The jobs of one call to the device, and which devices ran them."""

    options: Options
    interface: str  # the results' framework if no parameter decides it
    rng: np.random.Generator
    single: bool | None  # whether jobs run in single precision, or None if their tensors decide
    holds: Holds

    def __post_init__(self) -> None:
        self._groups: dict[object, list[Job]] = defaultdict(list)
        # JAX may run a call later, so under JAX this holds the runner's key and not its shards.
        self.shards: list[Shard | str] = []

    def is_single(self, asks_for_single: bool) -> bool:
        """Whether a tape runs in single precision, given what its tensors ask for."""
        return asks_for_single if self.single is None else self.single

    def job(
        self,
        structure: Structure,
        values: list[Any],
        asks_for_single: bool,
        coefficients: Sequence[Any] = (),
    ) -> Job:
        """Makes a job, which runs only if it is then passed to `submit`.

        `coefficients` are any further tensors that its results will be combined with.
        """
        body = structure.body
        rows, values = columns.with_equal_rows(body.inputs, values)
        places = [*body.inputs.scalars, *body.inputs.arrays, *body.tensors]
        framework = frameworks.choose(
            [*(values[place] for place in places), *coefficients],
            self.interface,
            self.is_single(asks_for_single),
        )
        return Job(structure, values, rows, framework)

    def sampling_job(
        self,
        structure: Structure,
        values: list[Any],
        asks_for_single: bool,
        shots: int,
        take: Callable[[Any], None],
    ) -> Job:
        """Makes a job on NumPy's values. If `shots` is 0, it gives the structure's outputs."""
        rows, values = columns.with_equal_rows(structure.body.inputs, values)
        framework = Framework("numpy", self.is_single(asks_for_single))
        return Job(structure, values, rows, framework, shots, take)

    def submit(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._groups[job.structure, job.rows, job.framework, job.shots].append(job)

    def run(self) -> None:
        for group in self._groups.values():
            runner = group[0].structure.runner(self.options)
            self.holds.before_running(runner)
            for jobs in _batches(group, runner):
                self._run_together(runner, jobs)

    def _run_together(self, runner: Runner, jobs: list[Job]) -> None:
        first, framework, body = jobs[0], jobs[0].framework, jobs[0].structure.body
        x = [columns.joined(body.inputs, job.values, job.rows, framework) for job in jobs]
        w = [columns.joined(body.weights, job.values, (), framework) for job in jobs]
        inputs, weights = x[0], w[0]
        if len(jobs) > 1:
            inputs = framework.xp.stack(x)
            weights = framework.xp.stack(w).reshape((len(jobs), *[1] * len(first.rows), len(w[0])))
        if first.shots:
            seed = int(self.rng.integers(2**64, dtype=np.uint64))
            results = RunnerSimulator(runner).outcomes(inputs, weights, first.shots, seed)
        else:
            results = framework.run(runner, inputs, weights)
        parts = map(framework.part, results) if len(jobs) > 1 else [results]
        for job, result in zip(jobs, parts, strict=True):
            if job.take is None:
                job.result = result
            else:
                job.take(result)
        self.shards += [runner.key] if framework.name == "jax" else runner.report()


def unwrapped(results: tuple[Any, ...]) -> Any:
    """PennyLane gives the result of a single measurement without a tuple."""
    return results[0] if len(results) == 1 else results


def _batches(group: list[Job], runner: Runner) -> Iterator[list[Job]]:
    """Splits a group of jobs into lists whose arrays stay within _MOST_NUMBERS."""
    sizes, first = runner.sizes, group[0]
    row = sizes.n_inputs + sizes.n_weights + sizes.n_outputs + first.shots
    count = max(1, _MOST_NUMBERS // max(1, row * _shapes.count(first.rows)))
    return (group[start : start + count] for start in range(0, len(group), count))
