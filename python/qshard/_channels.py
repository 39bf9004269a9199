"""The named channels, as methods with signatures that editors and type checkers can read."""

from abc import ABC, abstractmethod

from ._angles import AngleLike


class Channels(ABC):
    @abstractmethod
    def _channel(self, name: str, strengths: dict[str, AngleLike], *wires: int) -> None:
        """Appends a channel. Its strengths come in order, keyed by the names that errors use."""

    def depolarizing(self, p: AngleLike, *wires: int) -> None:
        """With probability p, one of the 4^n - 1 Pauli strings on n wires, all equally likely."""
        self._channel("depolarizing", {"p": p}, *wires)

    def bit_flip(self, p: AngleLike, wire: int) -> None:
        """X with probability p."""
        self._channel("bit_flip", {"p": p}, wire)

    def phase_flip(self, p: AngleLike, wire: int) -> None:
        """Z with probability p."""
        self._channel("phase_flip", {"p": p}, wire)

    def amplitude_damping(self, gamma: AngleLike, wire: int) -> None:
        """|1> decays to |0> with probability gamma."""
        self._channel("amplitude_damping", {"gamma": gamma}, wire)

    def phase_damping(self, gamma: AngleLike, wire: int) -> None:
        """The expectations of X and Y shrink by sqrt(1 - gamma)."""
        self._channel("phase_damping", {"gamma": gamma}, wire)

    def generalized_amplitude_damping(self, gamma: AngleLike, p: AngleLike, wire: int) -> None:
        """Amplitude damping toward |1> with probability p, and otherwise toward |0>."""
        self._channel("generalized_amplitude_damping", {"gamma": gamma, "p": p}, wire)

    def thermal_relaxation(
        self, p: AngleLike, t1: AngleLike, t2: AngleLike, time: AngleLike, wire: int
    ) -> None:
        """Relaxation toward a state that is |1> with probability p, where 0 < t2 <= 2 t1."""
        self._channel("thermal_relaxation", {"p": p, "t1": t1, "t2": t2, "time": time}, wire)

    def reset(self, wire: int) -> None:
        """Returns the wire to |0>."""
        self._channel("reset", {}, wire)

    def reset_error(self, p0: AngleLike, p1: AngleLike, wire: int) -> None:
        """A reset to |0> with probability p0, or to |1> with probability p1."""
        self._channel("reset_error", {"p0": p0, "p1": p1}, wire)

    def readout_error(self, p_1_for_0: AngleLike, p_0_for_1: AngleLike, wire: int) -> None:
        """Misreads the wire at the end, in each output's own basis. A density matrix ignores it."""
        self._channel("readout_error", {"p_1_for_0": p_1_for_0, "p_0_for_1": p_0_for_1}, wire)
