"""Qiskit's observables as sums of Pauli strings. The rightmost letter of a label is qubit 0."""

from collections.abc import Callable
from typing import Any

from qiskit.quantum_info import Operator, Pauli, SparseObservable, SparsePauliOp

from ..._checks import refusal

# The coefficient of each Pauli string, which is given by its letters and their qubits.
Terms = dict[tuple[str, tuple[int, ...]], float]

# An imaginary part up to this share of the largest coefficient counts as rounding.
_ROUNDING = 1e-8


def as_pauli_sum(observable: Any) -> SparsePauliOp:
    if isinstance(observable, SparseObservable):
        return SparsePauliOp.from_sparse_observable(observable)
    if isinstance(observable, Operator):
        return SparsePauliOp.from_operator(observable, atol=0, rtol=0)
    if isinstance(observable, Pauli | str):
        return SparsePauliOp(observable)
    if not isinstance(observable, SparsePauliOp):
        raise refusal(
            "observable", observable, "a SparsePauliOp, Pauli, SparseObservable or Operator"
        )
    return observable


def terms_of(observable: Any) -> Terms:
    """The terms of a Hermitian observable, with each Pauli string once."""
    sums: dict[tuple[str, tuple[int, ...]], complex] = {}
    for letters, qubits, coefficient in as_pauli_sum(observable).to_sparse_list():
        if getattr(coefficient, "parameters", None):
            raise refusal("a coefficient of observable", str(coefficient), "a number")
        key = letters, tuple(map(int, qubits))
        sums[key] = sums.get(key, 0) + complex(coefficient)
    largest = max(map(abs, sums.values()), default=0)
    for (letters, qubits), total in sums.items():
        if not abs(total.imag) <= _ROUNDING * largest:
            name = f"the coefficient of {pauli_string(letters, qubits)!r}"
            raise refusal(name, total, "real, as an observable is Hermitian")
    return {key: total.real for key, total in sums.items()} or {("", ()): 0.0}


def pauli_string(letters: str, wires: Any) -> str:
    """The library's text for these letters on these wires, such as "X0 Z2"."""
    pairs = zip(letters, wires, strict=True)
    return " ".join(f"{letter}{wire}" for letter, wire in pairs if letter != "I") or "I"


def on_wires(terms: Terms, wire_of: Callable[[int], int] = int) -> dict[str, float]:
    """The terms as `Circuit.expval` takes them."""
    return {pauli_string(letters, map(wire_of, on)): k for (letters, on), k in terms.items()}
