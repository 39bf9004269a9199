"""Says what a device adds to the meaning of a tape."""

from typing import Any, NamedTuple, Self

from pennylane.measurements import DensityMatrixMP, StateMP
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from .prepare import private_queue

QUBIT_NAME, MIXED_NAME = "qshard.qubit", "qshard.mixed"


class Model(NamedTuple):
    wires: Wires | None  # None for a device that lists none
    is_mixed: bool = False  # whether `qml.state()` is a density matrix
    readout_prob: float = 0.0

    @classmethod
    def of(cls, device: Any) -> Self:
        if device.name not in (MIXED_NAME, "default.mixed"):
            return cls(device.wires)
        return cls(device.wires, True, device.readout_err or 0.0)

    @property
    def name(self) -> str:
        return MIXED_NAME if self.is_mixed else QUBIT_NAME

    def spelled_out(self, tape: QuantumScript) -> QuantumScript:
        """The tape with a `density_matrix` for each `state` that means one."""
        if not (self.is_mixed and any(type(mp) is StateMP for mp in tape.measurements)):
            return tape
        with private_queue():
            measurements = [
                DensityMatrixMP(mp.wires or None) if type(mp) is StateMP else mp
                for mp in tape.measurements
            ]
        return tape.copy(measurements=measurements)
