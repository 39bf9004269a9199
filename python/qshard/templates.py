"""Common sequences of gates. A template that PennyLane also has is defined as it is there.

Each function appends to `circuit`, on `wires` or by default on all wires. Its arrays hold symbolic
angles or numbers. A call that raises an error leaves the circuit as it was.
"""

import itertools
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from . import _checks
from ._angles import Angles, operand
from ._checks import refusal
from ._circuit import Circuit

__all__ = [
    "angle_embedding",
    "basic_entangler_layers",
    "data_reuploading",
    "iqp_embedding",
    "strongly_entangling_layers",
]

_Axis = Literal["X", "Y", "Z"]
_Values = Angles | Sequence[Any]


def angle_embedding(
    circuit: Circuit,
    features: _Values,
    wires: Iterable[int] | None = None,
    *,
    rotation: _Axis = "X",
) -> None:
    """Rotates each wire by its feature. There may be fewer features than wires."""
    chosen, gate = _wires(circuit, wires), _rotation(circuit, rotation)
    angles = _angles(circuit, "features", features, ("n_features",))
    if len(angles) > len(chosen):
        raise ValueError(f"features has {len(angles)} items; it may have {len(chosen)}, one a wire")
    for angle, wire in zip(angles, chosen, strict=False):
        gate(angle, wire)


def iqp_embedding(
    circuit: Circuit,
    features: _Values,
    wires: Iterable[int] | None = None,
    *,
    n_repeats: int = 1,
    pattern: Iterable[Iterable[int]] | None = None,
) -> None:
    """Repeats h and rz(feature) on each wire, then rzz(product of features) on pairs of wires.

    `pattern` lists the pairs of wires, and the default is all pairs.
    """
    chosen = _wires(circuit, wires)
    feature = dict(zip(chosen, _angles(circuit, "features", features, (len(chosen),)), strict=True))
    n_repeats = _checks.integer("n_repeats", n_repeats, 0, 2**24)
    if pattern is None:
        pattern = itertools.combinations(chosen, 2)
    elif isinstance(pattern, np.ndarray):
        pattern = pattern.tolist()
    pairs = []
    for i, given in enumerate(_checks.sequence("pattern", pattern, "pairs of wires")):
        pairs.append(_checks.wires(f"pattern[{i}]", given, circuit.n_wires))
        if len(pairs[-1]) != 2 or not set(pairs[-1]) <= set(chosen):
            raise refusal(f"pattern[{i}]", given, f"two of the wires {chosen}")
    products = [feature[first] * feature[second] for first, second in pairs]
    for _ in range(n_repeats):
        for wire in chosen:
            circuit.h(wire)
            circuit.rz(feature[wire], wire)
        for product, (first, second) in zip(products, pairs, strict=True):
            circuit.rzz(product, first, second)


def basic_entangler_layers(
    circuit: Circuit,
    weights: _Values,
    wires: Iterable[int] | None = None,
    *,
    rotation: _Axis = "X",
) -> None:
    """Appends layers that rotate each wire by its weight, and then apply a ring of cx gates.

    `weights` is [n_layers, n_wires].
    """
    chosen, gate = _wires(circuit, wires), _rotation(circuit, rotation)
    for layer in _angles(circuit, "weights", weights, ("n_layers", len(chosen))):
        for angle, wire in zip(layer, chosen, strict=True):
            gate(angle, wire)
        for control, target in _neighbours(chosen):
            circuit.cx(control, target)


def strongly_entangling_layers(
    circuit: Circuit,
    weights: _Values,
    wires: Iterable[int] | None = None,
    *,
    ranges: Iterable[int] | None = None,
    imprimitive: Literal["cx", "cy", "cz"] = "cx",
) -> None:
    """Appends layers of rz, ry and rz on each wire, followed by a ring of `imprimitive` gates.

    `weights` is [n_layers, n_wires, 3]. The ring joins each wire to the wire `ranges[layer]` places
    further on. By default the ranges are 1, 2, ..., n_wires - 1, and then repeat.
    """
    chosen = _wires(circuit, wires)
    layers = _angles(circuit, "weights", weights, ("n_layers", len(chosen), 3))
    if not isinstance(imprimitive, str) or imprimitive not in ("cx", "cy", "cz"):
        raise refusal("imprimitive", imprimitive, '"cx", "cy" or "cz"')
    if ranges is None:
        reaches = [layer % max(1, len(chosen) - 1) + 1 for layer in range(len(layers))]
    else:
        reaches = [
            _checks.integer(f"ranges[{i}]", reach, -sys.maxsize, sys.maxsize)
            for i, reach in enumerate(_checks.sequence("ranges", ranges, "integers"))
        ]
        if len(reaches) != len(layers) or any(reach % len(chosen) == 0 for reach in reaches):
            expected = f"{len(layers)} integers, one a layer, and no multiple of {len(chosen)}"
            raise refusal("ranges", reaches, expected)
    for layer, reach in zip(layers, reaches, strict=True):
        _rotate_each(circuit, layer, chosen)
        for control, target in _ring(chosen, reach):
            getattr(circuit, imprimitive)(control, target)


def data_reuploading(
    circuit: Circuit,
    features: _Values,
    weights: _Values,
    wires: Iterable[int] | None = None,
) -> None:
    """Appends layers that each encode the features again.

    A layer is rz, ry and rz on each wire by its features, the same three gates by its weights, and
    a ring of cz gates. `weights` is [n_layers, n_wires, 3]. `features` broadcasts to that shape, so
    features of shape [3] are the same for all wires and layers.
    """
    chosen = _wires(circuit, wires)
    layers = _angles(circuit, "weights", weights, ("n_layers", len(chosen), 3))
    data = _angles(circuit, "features", features, None)
    try:
        data = np.broadcast_to(data, layers.shape)
    except ValueError:
        raise ValueError(
            f"features has shape {data.shape}; it must broadcast to that of weights, {layers.shape}"
        ) from None
    for upload, layer in zip(data, layers, strict=True):
        _rotate_each(circuit, upload, chosen)
        _rotate_each(circuit, layer, chosen)
        for first, second in _neighbours(chosen):
            circuit.cz(first, second)


def _wires(circuit: Circuit, wires: Iterable[int] | None) -> list[int]:
    if not isinstance(circuit, Circuit):
        raise refusal("circuit", circuit, "a qshard.Circuit")
    chosen = circuit._wires(wires)
    if not chosen:
        raise refusal("wires", chosen, "at least one wire")
    return chosen


def _rotation(circuit: Circuit, axis: _Axis) -> Any:
    if not isinstance(axis, str) or axis not in ("X", "Y", "Z"):
        raise refusal("rotation", axis, '"X", "Y" or "Z"')
    return getattr(circuit, f"r{axis.lower()}")


def _angles(
    circuit: Circuit, name: str, values: Any, shape: tuple[int | str, ...] | None
) -> Angles:
    """Checks every angle before any gate is added. A name in `shape` stands for any length."""
    angles = np.asarray(values, dtype=object)
    if shape is not None and (
        angles.ndim != len(shape)
        or any(isinstance(n, int) and n != m for n, m in zip(shape, angles.shape, strict=True))
    ):
        needed = ", ".join(map(str, shape))
        raise ValueError(f"{name} has shape {angles.shape}; it must have shape [{needed}]")
    for index, angle in np.ndenumerate(angles):
        operand(circuit, f"{name}{list(index)}", angle)
    return angles


def _rotate_each(circuit: Circuit, triples: Angles, wires: list[int]) -> None:
    for (phi, theta, omega), wire in zip(triples, wires, strict=True):
        circuit.rz(phi, wire)
        circuit.ry(theta, wire)
        circuit.rz(omega, wire)


def _ring(wires: list[int], reach: int) -> list[tuple[int, int]]:
    if len(wires) == 1:
        return []
    return [(wire, wires[(i + reach) % len(wires)]) for i, wire in enumerate(wires)]


def _neighbours(wires: list[int]) -> list[tuple[int, int]]:
    """Returns the ring of nearest neighbours. On just two wires it has one gate, not two."""
    ring = _ring(wires, 1)
    return ring[:1] if len(wires) == 2 else ring
