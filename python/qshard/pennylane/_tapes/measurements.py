"""Checks a tape's final measurements, and caches whatever is worked out from them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import scipy.sparse
from pennylane.devices import default_qubit, preprocess
from pennylane.measurements import MeasurementProcess
from pennylane.tape import QuantumScript

from .._arrays.values import kind_of, parameters_of
from .._caching import cache
from .._caching.cache import Key
from .._caching.snapshots import NoSnapshotError
from .._operators import pitfalls
from .._operators.decompose import NAME, apply
from .keys import Parameters

_Work = TypeVar("_Work")


class Measured:
    """What holds for all lists of measurements that have one key.

    The key has the values of an observable's NumPy parameters. It has only the shape of a
    framework's tensor or of a sparse matrix, so those must be read from the tape in each call.
    """

    def __init__(self, tape: QuantumScript) -> None:
        validate(tape)
        observables = [mp.obs for mp in tape.measurements if mp.obs is not None]
        kinds = {kind_of(value) for op in observables for value in parameters_of(op)}
        self.widths = {kind.width for kind in kinds}
        self.has_tensors = any(kind.framework != "numpy" for kind in kinds)
        self._work: dict[Key, Any] = {}

    def once(self, name: Key, work: Callable[[], _Work]) -> _Work:
        """Gives the result of `work`, which runs only the first time that `name` is asked for.

        The result must refer to none of the user's arrays or operators, which may change.
        """
        if name not in self._work:
            self._work[name] = work()
        return self._work[name]  # type: ignore[no-any-return]


def validate(tape: QuantumScript) -> None:
    for mp in tape.measurements:
        if mp.obs is not None:
            pitfalls.refuse_coefficients(mp.obs)
    exact, sampled = (
        default_qubit.accepted_analytic_measurement,
        default_qubit.accepted_sample_measurement,
    )
    if not all(map(sampled if tape.shots else exact, tape.measurements)):
        alone = QuantumScript([], tape.measurements, tape.shots)
        apply(preprocess.validate_measurements, alone, exact, sampled, NAME)  # raises its own error


class Finder:
    """Finds the `Measured` of each tape in one execution, during which no measurement changes."""

    def __init__(self) -> None:
        # The tapes of a gradient transform share their observables, which may have many terms.
        # Each entry refers to its observable, so that no other can take its `id`.
        self._keys: dict[int, tuple[Any, Key]] = {}

    def of(self, tape: QuantumScript) -> Measured:
        try:
            key = Measured, bool(tape.shots), *map(self._key, tape.measurements)
        except (NoSnapshotError, RecursionError, ValueError):
            return Measured(tape)
        # The work on the measurements is about as large as their key.
        return cache.kept(key, lambda: Measured(tape), lambda _: 2 * cache.bytes_of(key))

    def _key(self, mp: MeasurementProcess) -> Key:
        if "seed" in vars(mp):  # A classical shadow has a new one in each call.
            raise NoSnapshotError
        parameters = Parameters()
        own = parameters.camera.attributes(mp, "obs")
        if mp.obs is None:
            return own
        if id(mp.obs) not in self._keys:
            key = parameters.key(mp.obs), _values_key(parameters)
            self._keys[id(mp.obs)] = mp.obs, key
        return own, self._keys[id(mp.obs)][1]


def _values_key(parameters: Parameters) -> Sequence[Key]:
    return tuple(
        value
        if type(value) in (float, np.float64)
        else kind
        if kind.framework != "numpy" or scipy.sparse.issparse(value)
        else parameters.camera.of(value)
        for value, kind in zip(parameters.values, parameters.kinds, strict=True)
    )
