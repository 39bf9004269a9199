"""Flattens a QuantumCircuit into steps: expands definitions and loops, and defers measurements.

Qubit k is wire k, and each measurement takes a further wire for its outcome. An instruction in a
branch is repeated for each set of controls, on those wires, under which the branch is taken.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from qiskit.circuit import CASE_DEFAULT, CircuitInstruction, Clbit, Parameter, QuantumCircuit
from qiskit.circuit.library import Initialize, StatePreparation

from ..._checks import refusal
from . import gates
from .classical import FALSE, TRUE, Memory, Value, apply, both, cases, constant, negation, outcome
from .noise import CHANNELS, Noise, keeps_zeros, steps_of_channel
from .steps import Controls, Step, Wires, controlled

_RAW_FEATURES = "ParameterizedInitialize"  # the instruction of raw_feature_vector
_QISKIT_MODULES = "qiskit.", "qiskit_aer."


class Flat(NamedTuple):
    """A flattened circuit. Its wires from `n_qubits` up to `n_wires` are the further ones."""

    n_qubits: int
    n_wires: int
    steps: list[Step]
    bits: list[Value]  # the final value of each classical bit


def read(circuit: QuantumCircuit, noise: Noise | None) -> Flat:
    if not isinstance(circuit, QuantumCircuit):
        raise refusal("circuit", circuit, "a QuantumCircuit")
    reader = _Reader(circuit)
    reader.block(circuit, tuple(range(circuit.num_qubits)), range(circuit.num_clbits), noise)
    return Flat(circuit.num_qubits, reader.n_wires, reader.steps, reader.memory.bits)


class _Place(NamedTuple):
    """Where an instruction stands: its wires, the numbers of its block's bits, and the noise."""

    wires: Wires
    clbits: Mapping[Clbit, int]
    noise: Noise | None


class _Reader:
    def __init__(self, circuit: QuantumCircuit) -> None:
        self.n_wires: int = circuit.num_qubits
        self.steps: list[Step] = []
        self.memory = Memory(circuit.num_clbits)
        self._used: set[int] = set()  # any other wire is still |0>
        self._copies: dict[int, int] = {}  # for a qubit that has just been measured, its outcome
        self._active = TRUE  # the condition under which the next instruction runs
        self._cases: list[Controls] = [()]
        self._broken = FALSE  # the condition under which the innermost loop has been left

    def block(
        self, circuit: QuantumCircuit, wires: Wires, bits: Iterable[int], noise: Noise | None
    ) -> None:
        wire_of = dict(zip(circuit.qubits, wires, strict=True))
        clbits = dict(zip(circuit.clbits, bits, strict=True))
        self._append(gates.phase_of(circuit))
        for item in circuit.data:
            if not self._cases:
                return
            place = _Place(tuple([wire_of[qubit] for qubit in item.qubits]), clbits, noise)
            if item.is_control_flow():
                self._control_flow(item, place)
            elif item.name == "measure" and not _is_defined(item):
                self._measure(item, place)
            else:
                self._operation(item, place)
                if noise is not None:
                    self._append_errors(noise.errors(item, place.wires))

    def _append(self, steps: list[Step]) -> None:
        """Appends steps under the present condition."""
        for controls in self._cases:
            self.steps += controlled(controls, steps) if controls else steps
        for step in steps:
            for wire in step.wires + step.control_wires if step.controls else step.wires:
                self._used.add(wire)
                self._copies.pop(wire, None)

    def _append_errors(self, steps: list[Step]) -> None:
        # A scheduled circuit has relaxation on every qubit of its device, idle or not.
        for step in steps:
            if not (self._used.isdisjoint(step.wires) and keeps_zeros(step)):
                self._append([step])

    def _new_wires(self, count: int) -> Wires:
        self.n_wires += count
        return tuple(range(self.n_wires - count, self.n_wires))

    def _operation(self, item: CircuitInstruction, place: _Place) -> None:
        wires, clbits, noise = place
        inner_noise = None if noise is None or noise.ends_at(item, wires) else noise
        if item.is_standard_gate() and inner_noise is None:
            self._append(gates.steps_of(item, wires))
            return
        op, name = item.operation, item.name
        if isinstance(op, gates.WHOLE) and inner_noise is None:
            self._append(gates.steps_of(item, wires))
        elif name == _RAW_FEATURES or (inner_noise is None and self._is_start(op, wires)):
            self._initialize(op.params, wires)
        elif _is_defined(item):
            self.block(op.definition, wires, [clbits[bit] for bit in item.clbits], inner_noise)
        elif name == "reset":
            self._reset(wires[0])
        elif name == "store":
            self.memory.write(op.lvalue, self.memory.read(op.rvalue, clbits), self._active, clbits)
        elif name in CHANNELS:
            self._append_errors(steps_of_channel(op, wires))
        elif name in ("break_loop", "continue_loop"):
            if name == "break_loop":
                self._broken = apply(max, self._broken, self._active)
            self._activate(FALSE)
        elif name not in ("barrier", "delay") and not name.startswith("save_"):
            self.block(gates.definition(op), wires, [clbits[b] for b in item.clbits], inner_noise)

    def _is_start(self, op: Any, wires: Wires) -> bool:
        """Whether it prepares given amplitudes on qubits that are all still |0>."""
        if not isinstance(op, Initialize | StatePreparation) or getattr(op, "_inverse", False):
            return False
        has_amplitudes = len(op.params) == 2 ** len(wires)
        return has_amplitudes and self._cases == [()] and self._used.isdisjoint(wires)

    def _initialize(self, amplitudes: list[Any], wires: Wires) -> None:
        """Only unused wires can start from amplitudes, so others are exchanged with new ones."""
        if self._cases == [()] and self._used.isdisjoint(wires):
            self._append([Step("amplitudes", wires[::-1], tuple(amplitudes))])
            return
        new = self._new_wires(len(wires))
        self.steps.append(Step("amplitudes", new[::-1], tuple(amplitudes)))
        self._append([Step("swap", pair) for pair in zip(wires, new, strict=True)])

    def _reset(self, qubit: int) -> None:
        if qubit in self._copies:
            holds_one = both(self._active, outcome(self._copies.pop(qubit)))
            self.steps += [Step("x", (qubit,), (), controls) for controls in cases(holds_one)]
        elif qubit in self._used and self._cases == [()]:
            self._append([Step("reset", (qubit,))])
        elif qubit in self._used:
            self._append([Step("swap", (qubit, *self._new_wires(1)))])

    def _measure(self, item: CircuitInstruction, place: _Place) -> None:
        (qubit,), clbits, noise = place
        readout = None
        if noise is not None:
            self._append_errors(noise.errors(item, place.wires))
            readout = noise.readout(qubit)
        value = FALSE
        if qubit in self._used or readout is not None:
            (wire,) = self._new_wires(1)
            value = outcome(wire)
            self._append([Step("measure", (qubit, wire))])
            if readout is not None:
                self.steps.append(Step("readout_error", (wire,), (readout,)))
            elif self._cases == [()]:
                self._copies[qubit] = wire
        self.memory.write(item.clbits[0], value, self._active, clbits)

    def _activate(self, condition: Value) -> None:
        self._cases = cases(condition)
        self._active = TRUE if self._cases == [()] else condition

    def _control_flow(self, item: CircuitInstruction, place: _Place) -> None:
        op, (wires, clbits, noise) = item.operation, place
        bits = [clbits[bit] for bit in item.clbits]
        if op.name == "for_loop":
            self._loop(op, wires, bits, noise)
            return
        # Each branch is entered where no earlier one was. A break or continue may leave it early.
        remaining, after = self._active, FALSE
        for condition, body in self._branches(op, clbits):
            self._activate(both(remaining, condition))
            self.block(body, wires, bits, noise)
            remaining, after = both(remaining, negation(condition)), apply(max, after, self._active)
        self._activate(apply(max, after, remaining))

    def _branches(self, op: Any, clbits: Mapping[Clbit, int]) -> list[tuple[Value, QuantumCircuit]]:
        if op.name == "box":
            return [(TRUE, op.body)]
        if op.name == "if_else":
            return list(
                zip((self.memory.read(op.condition, clbits), TRUE), op.blocks, strict=False)
            )
        if op.name == "switch_case":
            target = self.memory.read(op.target, clbits)
            return [
                (TRUE if CASE_DEFAULT in numbers else apply(numbers.__contains__, target), body)
                for numbers, body in op.cases_specifier()
            ]
        raise ValueError(
            f"the instruction {op.name!r} cannot be simulated, since its number of rounds has no "
            "bound; use a for_loop, with a break_loop"
        )

    def _loop(self, op: Any, wires: Wires, bits: list[int], noise: Noise | None) -> None:
        indices, variable, body = op.params
        entered, outer_broken, self._broken = self._active, self._broken, FALSE
        for done, index in enumerate(indices):
            self._activate(both(entered, negation(self._broken)))
            if not self._cases:
                break
            before = len(self.steps)
            bound = body
            if isinstance(variable, Parameter):
                bound = body.assign_parameters({variable: index}, strict=False)
            elif variable is not None:
                self.memory.write(variable, constant(int(index)), TRUE, {})
            self.block(bound, wires, bits, noise)
            if (len(indices) - done) * max(1, len(self.steps) - before) > gates.MOST_STEPS:
                raise ValueError(
                    f"a for_loop of {len(indices)} rounds has more than {gates.MOST_STEPS} gates"
                )
        self._broken = outer_broken
        self._activate(entered)


def _is_defined(item: CircuitInstruction) -> bool:
    """Whether it is a user's circuit or gate, which may have the name of another instruction."""
    op = item.operation
    # Qiskit's own operations are defined on demand, which may be slow or approximate.
    is_from_qiskit = getattr(op, "base_class", type(op)).__module__.startswith(_QISKIT_MODULES)
    return getattr(op, "_definition" if is_from_qiskit else "definition", None) is not None
