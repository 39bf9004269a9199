"""The workloads, as plain lists of gates that every contender translates."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

NAMES = [
    "moons",
    *(f"layers-{n}" for n in (4, 6, 8, 10, 12, 16, 20, 24)),
    "ladder-10",
    "real-12",
    "real-20",
    "reupload-8",
    "ising-20",
    "iqp-12",
    *(f"noisy-{n}" for n in (4, 6, 8, 10)),
]

NOISE = 0.01  # the strength of every channel in noisy-N

# The rows of a batch, by number of wires: (on the CPU, on a GPU). A noisy wire counts twice.
_ROWS = {
    2: (200, 2**24),
    4: (4096, 2**20),
    6: (4096, 2**18),
    8: (1024, 65536),
    10: (1024, 16384),
    12: (256, 4096),
    16: (32, 256),
    20: (2, 16),
}
# Narrow circuits whose rows enter only at the start have larger batches, which suit a peer that
# makes one matrix for all rows.
_LARGE_BATCHES = {
    "layers-4": (4096, 2**22),
    "layers-6": (4096, 2**20),
    "layers-8": (16384, 2**20),
    "ladder-10": (15000, 15000),
}
_GRAM_ROWS = 1000
_MOST_WIRES = {"layers": 32, "ladder": 16, "real": 32, "reupload": 32, "ising": 32, "iqp": 32}
_MOST_WIRES["noisy"] = 15


class Gate(NamedTuple):
    name: str  # as in OpenQASM or, for a channel, as the method of a Circuit
    wires: tuple[int, ...]
    weight: int | None = None
    inputs: tuple[int, ...] = ()  # the angle is their product
    strength: float | None = None  # of a channel

    def angles(self, x: Any, w: Any) -> list[Any]:
        """Returns a list of the gate's angle, if it has one. x and w are indexed by column."""
        if self.strength is not None:
            return [self.strength]
        if self.weight is not None:
            return [w[self.weight]]
        if len(self.inputs) == 2:
            return [x[self.inputs[0]] * x[self.inputs[1]]]
        return [x[column] for column in self.inputs]


@dataclass(frozen=True)
class Workload:
    """A step gives the outputs and, for a given cotangent, any gradients."""

    name: str
    n_wires: int
    gates: tuple[Gate, ...]
    output: Literal["z", "energy", "gram"] = "z"  # Z on each wire, or an Ising chain's energy
    weight_grad: bool = True
    input_grad: bool = False
    embeds: bool = False  # whether the inputs are the start's amplitudes, not yet normalised

    @property
    def family(self) -> str:
        return self.name.split("-")[0]

    @property
    def is_noisy(self) -> bool:
        return self.family == "noisy"

    @property
    def n_inputs(self) -> int:
        if self.embeds:
            return 1 << self.n_wires
        return len({column for gate in self.gates for column in gate.inputs})

    @property
    def n_weights(self) -> int:
        return sum(gate.weight is not None for gate in self.gates)

    @property
    def cnots(self) -> list[tuple[int, ...]]:
        return [gate.wires for gate in self.gates if gate.name == "cx"]

    def observables(self) -> list[list[tuple[float, dict[int, str]]]]:
        """Returns each output's terms, as (coefficient, {wire: Pauli letter})."""
        wires = range(self.n_wires)
        if self.output == "z":
            return [[(1.0, {wire: "Z"})] for wire in wires]
        chain = [{wire: "Z", wire + 1: "Z"} for wire in wires[:-1]]
        return [[(-1.0, word) for word in chain + [{wire: "X"} for wire in wires]]]

    def rows(self, on_gpu: bool) -> int:
        if self.output == "gram":
            return _GRAM_ROWS
        if self.name in _LARGE_BATCHES:
            return _LARGE_BATCHES[self.name][on_gpu]
        n_bits = self.n_wires * (2 if self.is_noisy else 1)
        width = min((width for width in _ROWS if width >= n_bits), default=None)
        return _ROWS[width][on_gpu] if width and self.n_inputs else 1

    def data(self, rows: int) -> tuple[Any, Any, Any]:
        """Inputs, weights and a cotangent, in float32. Fewer rows are the first of more."""
        n_outputs = 1 if self.output == "energy" else self.n_wires
        shapes = (rows, self.n_inputs), (self.n_weights,), (rows, n_outputs)
        x, w, cotangent = (
            2 * np.random.default_rng(seed).random(shape, np.float32) - 1
            for seed, shape in enumerate(shapes)
        )
        return x, np.float32(np.pi) * w, cotangent


def find(name: str) -> Workload:
    family, _, width = name.partition("-")
    if name == "moons":
        return Workload(name, 2, tuple(_moons()))
    if not (width.isdecimal() and 2 < int(width) <= _MOST_WIRES.get(family, 0)):
        known = (f"{family}-N for N from 3 to {most}" for family, most in _MOST_WIRES.items())
        raise ValueError(f"{name!r} is none of these: moons, {', '.join(known)}")
    n = int(width)
    if family == "layers":  # the widest are for comparing with simulators that have no gradients
        return Workload(name, n, tuple(_layers(n)), weight_grad=n < 24)
    if family == "noisy":
        return Workload(name, n, tuple(_noisy(n)))
    if family == "ladder":
        return Workload(name, n, tuple(_ladder(n)), embeds=True)
    if family == "real":
        return Workload(name, n, tuple(_real(n)))
    if family == "reupload":
        return Workload(name, n, tuple(_reupload(n)), input_grad=True)
    if family == "ising":
        return Workload(name, n, tuple(_ising(n)), "energy")
    return Workload(name, n, tuple(_iqp(n)), "gram", weight_grad=False)


def _embedding(n: int) -> Iterator[Gate]:
    return (Gate("rx", (wire,), inputs=(wire,)) for wire in range(n))


def _rots(n: int) -> Iterator[tuple[str, tuple[int]]]:
    return ((name, (wire,)) for wire in range(n) for name in ("rz", "ry", "rz"))


def _ring(name: str, n: int, reach: int) -> Iterator[Gate]:
    return (Gate(name, (wire, (wire + reach) % n)) for wire in range(n))


def _moons() -> Iterator[Gate]:
    yield from _embedding(2)
    layer = [("cry", (0, 1)), ("cry", (1, 0)), ("ry", (0,)), ("ry", (1,))]
    yield from (Gate(*gate, weight) for weight, gate in enumerate(2 * layer))


def _layers(n: int) -> Iterator[Gate]:
    weights = itertools.count()
    yield from _embedding(n)
    for layer in range(6):
        yield from (Gate(*gate, next(weights)) for gate in _rots(n))
        yield from _ring("cx", n, layer % (n - 1) + 1)


def _noisy(n: int) -> Iterator[Gate]:
    for gate in _layers(n):
        yield gate
        if gate.name == "cx":
            yield from (Gate("depolarizing", (wire,), strength=NOISE) for wire in gate.wires)
        elif gate.weight is not None and gate.weight % 3 == 2:  # the last gate of a Rot
            yield Gate("amplitude_damping", gate.wires, strength=NOISE)


def _ladder(n: int) -> Iterator[Gate]:
    weights = itertools.count()

    def u3_on_each(pair: tuple[int, int]) -> Iterator[Gate]:
        for wire in pair:
            theta, phi, lam = itertools.islice(weights, 3)
            yield from (
                Gate("rz", (wire,), lam),
                Gate("ry", (wire,), theta),
                Gate("rz", (wire,), phi),
            )

    for _ in range(40):
        for pair in itertools.pairwise(range(n)):
            yield from u3_on_each(pair)
            yield from (Gate(name, pair, next(weights)) for name in ("rxx", "ryy", "rzz"))
            yield from u3_on_each(pair)


def _real(n: int) -> Iterator[Gate]:
    weights = itertools.count()
    yield from (Gate("ry", (wire,), inputs=(wire,)) for wire in range(n))
    for _ in range(10):
        yield from (Gate("ry", (wire,), next(weights)) for wire in range(n))
        yield from (Gate("cx", pair) for pair in itertools.pairwise(range(n)))


def _reupload(n: int) -> Iterator[Gate]:
    inputs, weights = itertools.count(), itertools.count()
    for _ in range(5):
        yield from (Gate(*gate, inputs=(next(inputs),)) for gate in _rots(n))
        yield from (Gate(*gate, next(weights)) for gate in _rots(n))
        yield from _ring("cz", n, 1)


def _ising(n: int) -> Iterator[Gate]:
    weights = itertools.count()
    yield from (Gate("h", (wire,)) for wire in range(n))
    for _ in range(10):
        yield from (Gate("rzz", (wire, wire + 1), next(weights)) for wire in range(n - 1))
        yield from (Gate("rx", (wire,), next(weights)) for wire in range(n))


def _iqp(n: int) -> Iterator[Gate]:
    for _ in range(5):
        for wire in range(n):
            yield from (Gate("h", (wire,)), Gate("rz", (wire,), inputs=(wire,)))
        yield from (Gate("rzz", pair, inputs=pair) for pair in itertools.combinations(range(n), 2))
