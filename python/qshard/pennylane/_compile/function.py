"""The function that `compile` returns, and its cache of programs."""

import copy
import functools
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pennylane as qml
from pennylane.exceptions import DeviceError
from pennylane.queuing import AnnotatedQueue

from ... import _shapes
from ..._description import refuse_newer
from ..._devices import Shard
from ..._options import Devices, Options
from .._arrays import frameworks
from .._arrays.frameworks import Framework
from .._arrays.values import type_name
from .._device import QshardMixed, QshardQubit
from .._running.columns import side_by_side
from .._running.holds import Holds
from .._tapes.model import Model
from . import batches, circuit, recording, saving, shortcuts
from .arguments import Arguments, Parameters
from .closure import Closure
from .replay import Replay

_FORMAT = 1  # the version of the pickles
_MOST_PROGRAMS = 64


class Program(NamedTuple):
    """What one recording of the function leaves: a way to run it, and when that holds."""

    runnable: "circuit.Circuit | Replay"
    nesting: Any
    copies: bool  # whether there is a shot vector, and so one result for each of its entries
    closure: Closure

    def nested(self, results: tuple[Any, ...]) -> Any:
        if not self.copies:
            return (
                results[0] if self.nesting.is_leaf else qml.pytrees.unflatten(results, self.nesting)
            )
        one = self._replace(copies=False)
        if len(results) == 1:
            return tuple(one.nested((result,)) for result in results[0])
        return tuple(map(one.nested, results))


class Compiled(saving.Owner):
    """A compiled QNode. Threads may share one."""

    def __init__(
        self, qnode: Any, inputs: Iterable[str], options: Options, is_layer: bool = False
    ) -> None:
        self.qnode, self._options, self._is_layer = qnode, options, is_layer
        self._parameters = Parameters(qnode.func, inputs)
        self._programs: dict[Hashable, Program] = {}
        self._shortcuts: dict[Hashable, tuple[Program, shortcuts.Shortcut]] = {}
        self._latest: Program | None = None
        self._holds = Holds()
        functools.update_wrapper(self, qnode.func, updated=())

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        program, call = self.prepare(args, kwargs)
        return program.nested(program.runnable.run(*call))

    def report(self) -> list[Shard]:
        """Says which device ran which rows in the last forward or backward call."""
        return [] if self._latest is None else self._latest.runnable.report()

    def prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Program, Any]:
        """Gives the program for a call, and the arguments of its `run`."""
        given = (*args, *kwargs.values())
        key = shortcuts.key_of(kwargs, given)
        program, shortcut = self._shortcuts.get(key, (None, None))
        if program is not None and shortcut is not None and not program.closure.has_changed():
            self._latest = program
            return program, shortcut.columns(given)

        arguments = Arguments(self._parameters.named(args, kwargs), self._parameters.inputs)
        program = self._found(arguments) or self._new_program(arguments)
        self._latest = program
        on = self._framework([*arguments.inputs, *arguments.weights])
        names = [*self._parameters.names[: len(args)], *kwargs]
        if key and (shortcut := shortcuts.of(on, arguments, names)):
            kept = list(self._shortcuts.items())[1 - _MOST_PROGRAMS :]
            self._shortcuts = dict([*kept, (key, (program, shortcut))])
        x = side_by_side(list(map(on.take, arguments.inputs)), arguments.rows, on)
        w = side_by_side(list(map(on.take, arguments.weights)), (), on)
        return program, (on, x, w, arguments.rows)

    def _framework(self, arrays: list[Any]) -> Framework:
        c_dtype = self.qnode.device.c_dtype if isinstance(self.qnode.device, QshardQubit) else None
        single = _is_single(*map(type_name, arrays)) if c_dtype is None else c_dtype == np.complex64
        interface = self.qnode.interface.removesuffix("-jit")
        return frameworks.choose(
            arrays, interface if interface in ("torch", "jax") else "numpy", single
        )

    def _found(self, arguments: Arguments) -> Program | None:
        programs = self._programs
        program = programs.get(arguments.key) or programs.get(arguments.key_with_types())
        return None if program is None or program.closure.has_changed() else program

    def _new_program(self, arguments: Arguments) -> Program:
        # A queue holds PennyLane's lock, so threads take turns, and new operators join no tape.
        with AnnotatedQueue():
            if program := self._found(arguments):
                return program
            record = batches.record_row_or_batch if self._is_layer else recording.record
            recorded = record(self.qnode, self._parameters, arguments)
            _refuse_other_meanings(self.qnode)
            if Model.of(device := self.qnode.device).is_mixed:
                recorded.closure.watch_value(lambda: device.readout_err)
            try:
                with recording.guarding(recorded.closure):  # a noise model may read tensors too
                    runnable: Any = circuit.Circuit(
                        recorded, self.qnode, self._options, self._holds
                    )
            except circuit.NotOneCircuitError as cause:
                runnable = Replay(recorded, self.qnode, self._device(), str(cause))
            recorded.closure.settle()  # the decompositions of the user's operations have run too
            copies = recorded.tape.shots.has_partitioned_shots
            program = Program(runnable, recorded.nesting, copies, recorded.closure)
            key = arguments.key_with_types() if recorded.depends_on_types else arguments.key
            # Other threads read the dictionary, so it is replaced and never changed in place.
            kept = [item for item in self._programs.items() if item[0] != arguments.key]
            self._programs = dict([*kept[1 - _MOST_PROGRAMS :], (key, program)])
            self._shortcuts = {}
            return program

    def _device(self) -> QshardQubit:
        """Makes a device with the wires, seed, precision and readout errors of the QNode's."""
        own = self.qnode.device
        c_dtype = own.c_dtype if isinstance(own, QshardQubit) else None
        options = self._options._asdict() | {"seed": getattr(own, "_rng", None), "c_dtype": c_dtype}
        if (model := Model.of(own)).is_mixed:
            return QshardMixed(own.wires, readout_prob=model.readout_prob, **options)
        return QshardQubit(own.wires, **options)

    def __getstate__(self) -> tuple[Any, ...]:
        inputs = sorted(self._parameters.inputs)
        return _FORMAT, saving.saved(self.qnode), inputs, tuple(self._options), self._is_layer

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _FORMAT:
            refuse_newer("compiled QNode", state[0], _FORMAT)
        _, qnode, inputs, options, is_layer = state
        Compiled.__init__(self, saving.restored(*qnode), inputs, Options.stored(options), is_layer)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The copy shares the QNode's device, and its function unless that is a method."""
        memo[id(self)] = new = object.__new__(type(self))
        qnode = saving.without_last_call(self.qnode)
        qnode.func = copy.deepcopy(qnode.func, memo)
        Compiled.__init__(new, qnode, self._parameters.inputs, self._options, self._is_layer)
        return new


_is_single = functools.lru_cache(maxsize=64)(_shapes.is_single)


def _refuse_other_meanings(qnode: Any) -> None:
    """Refuses a QNode whose results are not those of its tape on one of qshard's devices."""
    device, pipeline = qnode.device, qnode.compile_pipeline
    for is_found, what in (
        (qml.capture.enabled(), "program capture"),
        (pipeline.has_classical_cotransform() or pipeline.is_informative, "a gradient transform"),
        ("qutrit" in device.name or "gaussian" in device.name, f"the device {device.name}"),
    ):
        if is_found:
            raise DeviceError(f"compile does not support {what}")


def checked_options(
    qnode: Any, devices: Devices, max_workers: int | None, max_memory: float | None
) -> Options:
    """Fills the options that were not given from the QNode's device, if that is qshard.qubit."""
    if not isinstance(qnode, qml.QNode):
        raise TypeError(f"qnode is {qnode!r}; it must be a QNode")
    given = Options.checked(devices, max_workers, max_memory)
    if not isinstance(qnode.device, QshardQubit):
        return given
    own = Options(*qnode.device._options)
    return own._replace(**{name: x for name, x in given._asdict().items() if x is not None})


def compile(
    qnode: Any,
    inputs: str | Iterable[str] = (),
    *,
    devices: Devices = None,
    max_workers: int | None = None,
    max_memory: float | None = None,
) -> Compiled:
    """Returns a function with the QNode's arguments and results, which runs all rows as one batch.

    The QNode's function is written for one row, and is called once for each set of shapes, with
    symbols. Each argument named in `inputs` gets a leading axis of rows, and so does each result.
    Other floating arrays are weights, and any other argument is static, as in `jax.jit`. The
    results are differentiable in the framework of the arguments.

    `devices`, `max_workers` and `max_memory` are as for `qshard.Simulator`, and the function has
    its `report()`.
    """
    options = checked_options(qnode, devices, max_workers, max_memory)
    return Compiled(qnode, [inputs] if isinstance(inputs, str) else inputs, options)
