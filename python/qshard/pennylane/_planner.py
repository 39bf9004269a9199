"""Decides how each tape of an execution runs: exactly, with shots, or on default.qubit."""

from collections.abc import Callable, Sequence
from typing import Any

from pennylane.devices import ExecutionConfig
from pennylane.exceptions import DeviceError
from pennylane.tape import QuantumScript

from ._arrays.refusals import UnsupportedError
from ._arrays.values import has_gradients
from ._measuring import shadows
from ._measuring.exact import plan_exactly
from ._measuring.shots import plan_with_shots
from ._mending import fallback
from ._operators.decompose import NAME
from ._operators.noise import has_noise
from ._running.jobs import Execution, unwrapped
from ._tapes import prepare
from ._tapes.deferral import is_affordable
from ._tapes.measurements import Finder
from ._tapes.model import Model
from ._tapes.translation import Translation, translated


class Planner:
    """If `defers` is false, default.qubit gets each tape that it can run without hidden wires."""

    def __init__(
        self, model: Model, config: ExecutionConfig, execution: Execution, defers: bool
    ) -> None:
        self.execution = execution
        self.may_collapse = False  # whether default.qubit could spare a tape its hidden wires
        self._model, self._config, self._defers = model, config, defers
        self._is_traced = config.gradient_method == "backprop"
        self._finder = Finder()

    def results(self, tapes: Sequence[QuantumScript]) -> tuple[Any, ...]:
        with prepare.private_queue():
            finishers = [self._plan(self._model.spelled_out(tape)) for tape in tapes]
        self.execution.run()
        with prepare.private_queue():
            return tuple(finish() for finish in finishers)

    def _plan(self, tape: QuantumScript) -> Callable[[], Any]:
        """Submits the tape's jobs, and returns a function that gives the result after they ran."""
        if not tape.measurements:
            prepare.prepared(tape, self._model.wires)
            return lambda: ()
        try:
            return self._plan_with_shots(tape) if tape.shots else self._plan_exactly(tape)
        except UnsupportedError as error:
            cause = str(error)
        prepared = prepare.prepared(tape, self._model.wires)
        if self._model.readout_prob or has_noise(prepared.operations):
            raise DeviceError(f"in a circuit with noise, {NAME} cannot run {cause}")
        return lambda: fallback.run(prepared, self._model.name, cause, self._config, self.execution)

    def _plan_exactly(self, tape: QuantumScript) -> Callable[[], Any]:
        exact = plan_exactly(self._translate(tape), self.execution)
        return lambda: unwrapped(exact())

    def _plan_with_shots(self, tape: QuantumScript) -> Callable[[], Any]:
        translation = self._translate(tape)
        if translation.selected:
            raise UnsupportedError("postselection with shots")
        if translation.body.tensors or translation.measured.has_tensors:
            # Samples have no gradient, so they are computed from NumPy's values.
            if self._is_traced and has_gradients(tape):
                raise DeviceError(f"shots are not supported by {NAME} under backpropagation")
            translation.convert_to_numpy(self._finder)
        is_shadow = all(type(mp) in shadows.KINDS for mp in tape.measurements)
        plan = shadows.plan_shadows if is_shadow else plan_with_shots
        sampled = plan(translation, self.execution)
        if tape.shots.has_partitioned_shots:
            return lambda: tuple(map(unwrapped, sampled()))
        return lambda: unwrapped(sampled()[0])

    def _translate(self, tape: QuantumScript) -> Translation:
        """Refuses a tape whose measurements cost more here than default.qubit's collapses."""
        translation = translated(tape, self._model, self._finder, self._config.derivative_order)
        n_deferred, method = translation.n_deferred, self._config.mcm_config.mcm_method
        collapses = method in ("tree-traversal", "device") or (tape.shots and method != "deferred")
        if n_deferred and collapses and not translation.is_noisy:
            self.may_collapse = True
            n_bits = len(translation.wires) * (2 if translation.is_mixed else 1)
            n_runs = tape.shots.total_shots or 2**n_deferred
            if not (self._defers and is_affordable(n_bits, translation.n_own_wires, n_runs)):
                raise UnsupportedError(
                    f"{n_deferred} mid-circuit measurements on wires that are used again"
                )
        return translation
