"""The named gates, as methods with signatures that editors and type checkers can read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TypedDict, Unpack

from ._angles import AngleLike


class Modifiers(TypedDict, total=False):
    """The keyword arguments that every gate takes.

    `controls` maps each control wire to the value, 0 or 1, that it must have, or lists wires that
    must all be 1. `inverse` applies the inverse of the gate.
    """

    controls: Mapping[int, int] | Iterable[int] | None
    inverse: bool


class Gates(ABC):
    @abstractmethod
    def _gate(self, name: str, how: Modifiers, angles: dict[str, AngleLike], **wires: int) -> None:
        """Appends a gate. Angles and wires come in order, keyed by the names that errors use."""

    @abstractmethod
    def _excitation(
        self, name: str, how: Modifiers, angle: AngleLike, fermionic: bool, **wires: int
    ) -> None:
        """Appends an excitation. Its wires come as those of `_gate` do."""

    def id(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """The identity."""
        self._gate("id", how, {}, wire=wire)

    def x(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """Pauli X."""
        self._gate("x", how, {}, wire=wire)

    def y(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """Pauli Y."""
        self._gate("y", how, {}, wire=wire)

    def z(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """Pauli Z."""
        self._gate("z", how, {}, wire=wire)

    def h(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """Hadamard."""
        self._gate("h", how, {}, wire=wire)

    def s(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """diag(1, i)."""
        self._gate("s", how, {}, wire=wire)

    def sdg(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """diag(1, -i)."""
        self._gate("sdg", how, {}, wire=wire)

    def t(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """diag(1, exp(i pi / 4))."""
        self._gate("t", how, {}, wire=wire)

    def tdg(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """diag(1, exp(-i pi / 4))."""
        self._gate("tdg", how, {}, wire=wire)

    def sx(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """The square root of X."""
        self._gate("sx", how, {}, wire=wire)

    def sxdg(self, wire: int, **how: Unpack[Modifiers]) -> None:
        """The inverse of `sx`."""
        self._gate("sxdg", how, {}, wire=wire)

    def rx(self, angle: AngleLike, wire: int, **how: Unpack[Modifiers]) -> None:
        """exp(-i angle X / 2)."""
        self._gate("rx", how, {"angle": angle}, wire=wire)

    def ry(self, angle: AngleLike, wire: int, **how: Unpack[Modifiers]) -> None:
        """exp(-i angle Y / 2)."""
        self._gate("ry", how, {"angle": angle}, wire=wire)

    def rz(self, angle: AngleLike, wire: int, **how: Unpack[Modifiers]) -> None:
        """exp(-i angle Z / 2)."""
        self._gate("rz", how, {"angle": angle}, wire=wire)

    def p(self, angle: AngleLike, wire: int, **how: Unpack[Modifiers]) -> None:
        """diag(1, exp(i angle))."""
        self._gate("p", how, {"angle": angle}, wire=wire)

    def u2(self, phi: AngleLike, lam: AngleLike, wire: int, **how: Unpack[Modifiers]) -> None:
        """u3(pi / 2, phi, lam)."""
        self._gate("u2", how, {"phi": phi, "lam": lam}, wire=wire)

    def u3(
        self, theta: AngleLike, phi: AngleLike, lam: AngleLike, wire: int, **how: Unpack[Modifiers]
    ) -> None:
        """rz(lam), ry(theta), rz(phi), with the phase that makes the top left entry real."""
        self._gate("u3", how, {"theta": theta, "phi": phi, "lam": lam}, wire=wire)

    def cx(self, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled X, or CNOT."""
        self._gate("cx", how, {}, control=control, target=target)

    def cy(self, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled Y."""
        self._gate("cy", how, {}, control=control, target=target)

    def cz(self, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled Z."""
        self._gate("cz", how, {}, control=control, target=target)

    def ch(self, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled Hadamard."""
        self._gate("ch", how, {}, control=control, target=target)

    def crx(self, angle: AngleLike, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled `rx`."""
        self._gate("crx", how, {"angle": angle}, control=control, target=target)

    def cry(self, angle: AngleLike, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled `ry`."""
        self._gate("cry", how, {"angle": angle}, control=control, target=target)

    def crz(self, angle: AngleLike, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled `rz`."""
        self._gate("crz", how, {"angle": angle}, control=control, target=target)

    def cp(self, angle: AngleLike, control: int, target: int, **how: Unpack[Modifiers]) -> None:
        """Controlled `p`."""
        self._gate("cp", how, {"angle": angle}, control=control, target=target)

    def cu(
        self,
        theta: AngleLike,
        phi: AngleLike,
        lam: AngleLike,
        gamma: AngleLike,
        control: int,
        target: int,
        **how: Unpack[Modifiers],
    ) -> None:
        """Controlled exp(i gamma) u3(theta, phi, lam)."""
        self._gate(
            "cu",
            how,
            {"theta": theta, "phi": phi, "lam": lam, "gamma": gamma},
            control=control,
            target=target,
        )

    def swap(self, first: int, second: int, **how: Unpack[Modifiers]) -> None:
        """Exchanges two wires."""
        self._gate("swap", how, {}, first=first, second=second)

    def rxx(self, angle: AngleLike, first: int, second: int, **how: Unpack[Modifiers]) -> None:
        """exp(-i angle XX / 2)."""
        self._gate("rxx", how, {"angle": angle}, first=first, second=second)

    def ryy(self, angle: AngleLike, first: int, second: int, **how: Unpack[Modifiers]) -> None:
        """exp(-i angle YY / 2)."""
        self._gate("ryy", how, {"angle": angle}, first=first, second=second)

    def rzz(self, angle: AngleLike, first: int, second: int, **how: Unpack[Modifiers]) -> None:
        """exp(-i angle ZZ / 2)."""
        self._gate("rzz", how, {"angle": angle}, first=first, second=second)

    def ccx(self, first: int, second: int, target: int, **how: Unpack[Modifiers]) -> None:
        """X under two controls, or Toffoli."""
        self._gate("ccx", how, {}, first=first, second=second, target=target)

    def cswap(self, control: int, first: int, second: int, **how: Unpack[Modifiers]) -> None:
        """Controlled `swap`."""
        self._gate("cswap", how, {}, control=control, first=first, second=second)

    def single_excitation(
        self,
        angle: AngleLike,
        first: int,
        second: int,
        *,
        fermionic: bool = False,
        **how: Unpack[Modifiers],
    ) -> None:
        """`ry` from the state 01 to 10. `fermionic` reverses it, and adds the Z string."""
        self._excitation("single_excitation", how, angle, fermionic, first=first, second=second)

    def double_excitation(
        self,
        angle: AngleLike,
        first: int,
        second: int,
        third: int,
        fourth: int,
        *,
        fermionic: bool = False,
        **how: Unpack[Modifiers],
    ) -> None:
        """`ry` from the state 0011 to 1100. `fermionic` adds the Z strings."""
        wires = {"first": first, "second": second, "third": third, "fourth": fourth}
        self._excitation("double_excitation", how, angle, fermionic, **wires)

    def gphase(self, angle: AngleLike, **how: Unpack[Modifiers]) -> None:
        """The global phase exp(i angle)."""
        self._gate("gphase", how, {"angle": angle})

    phase = u1 = p
    cphase = cp
    CX = cx
