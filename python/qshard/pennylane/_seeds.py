"""Turns a device's seed into random numbers, also where JAX traces the seed.

As on default.qubit, a JAX key gives the same samples in every execution, and any other seed starts
a stream that goes on from one execution to the next.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pennylane import math
from pennylane.devices import ExecutionConfig
from pennylane.exceptions import DeviceError
from pennylane.math import Interface
from pennylane.measurements import CountsMP, MeasurementProcess, SampleMP
from pennylane.ops import MeasurementValue
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ._arrays.values import framework_of, is_constant
from ._operators.decompose import NAME
from ._running.jobs import unwrapped
from ._tapes.prepare import private_queue

Execute = Callable[[Sequence[QuantumScript], np.random.Generator], Any]


def key_and_stream(seed: Any) -> tuple[Any, np.random.Generator]:
    """The numbers of a JAX key or else None, and the stream that serves if there is no key."""
    if framework_of(seed) == "jax":
        import jax

        if not is_constant(seed):
            return jax.random.key_data(seed), np.random.default_rng()
        with jax.ensure_compile_time_eval():
            return np.asarray(jax.random.key_data(seed)), np.random.default_rng()
    if isinstance(seed, str) and seed == "global":
        # This is default.qubit's very draw, so that a seeded script goes on with the same numbers.
        seed = np.random.randint(0, 10_000_000)
    return None, np.random.default_rng(seed)


def configured(config: ExecutionConfig, key: Any, tape: QuantumScript | None) -> ExecutionConfig:
    """Asks for JAX's own values where a key is needed, which PennyLane's callback cannot pass."""
    is_jax = config.interface in (Interface.JAX, Interface.JAX_JIT)
    if key is None or tape is None or not tape.shots or not is_jax:
        return config
    return replace(config, convert_to_numpy=False)


def execute_with_key(
    execute: Execute, tapes: Sequence[QuantumScript], key: Any, wires: Wires | None
) -> Any:
    """Executes the tapes at once or, if they need traced values, when JAX has computed those."""
    # The tapes of a gradient transform share most of their parameters.
    parameters = [tape.get_parameters(trainable_only=False) for tape in tapes]
    traced = {id(value): value for row in parameters for value in row if math.is_abstract(value)}
    if not (traced or math.is_abstract(key)):
        return execute(tapes, np.random.default_rng(key))

    import jax

    leaves, nesting = jax.tree.flatten(tuple(_shapes_of(tape, wires) for tape in tapes))

    def on_host(key: Any, *values: Any) -> Any:
        known = dict(zip(traced, map(np.asarray, values), strict=True))
        with private_queue():
            bound = [
                tape.bind_new_parameters([known.get(id(v), v) for v in row], range(len(row)))
                for tape, row in zip(tapes, parameters, strict=True)
            ]
        results = jax.tree.leaves(execute(bound, np.random.default_rng(np.asarray(key))))
        pairs = zip(results, leaves, strict=True)
        return [np.asarray(result, like.dtype).reshape(like.shape) for result, like in pairs]

    results = jax.pure_callback(on_host, leaves, key, *traced.values(), vmap_method="sequential")
    return jax.tree.unflatten(nesting, results)


def _shapes_of(tape: QuantumScript, wires: Wires | None) -> Any:
    """The nesting of a tape's results, with the shape and type of each array."""
    import jax

    n_wires, rows = len(wires or tape.wires), () if tape.batch_size is None else (tape.batch_size,)

    def array(shape: tuple[int, ...], kind: Any) -> Any:
        return jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(kind))  # type: ignore[no-untyped-call]

    def result(mp: MeasurementProcess, shots: Any) -> Any:
        has_values = mp.obs is not None or isinstance(mp.mv, MeasurementValue)
        if isinstance(mp, SampleMP) and has_values:
            kind = float if mp.mv is None else mp.eigvals().dtype
            return array((*rows, shots), mp._dtype or kind)
        if not isinstance(mp, CountsMP):
            return array((*rows, *mp.shape(shots, n_wires)), mp.numeric_type)
        if has_values or not mp.all_outcomes:
            raise DeviceError(
                f"where JAX traces the seed or a parameter, {NAME} supports counts only of wires "
                "and with all_outcomes=True, since the keys must be known in advance"
            )
        keys = map("".join, itertools.product("01", repeat=len(mp.wires) or n_wires))
        counts = dict.fromkeys(keys, array((), int))
        return [counts] * rows[0] if rows else counts

    entries = list(tape.shots) or [None]
    return unwrapped(
        tuple(unwrapped(tuple(result(mp, n) for mp in tape.measurements)) for n in entries)
    )
