"""What every test of the PennyLane device shares."""

import pennylane as qml
import pytest


@pytest.fixture(autouse=True)
def fresh_eigenvalues():
    """Keeps the precision of one test's programs from reaching those of the next.

    JAX remembers a NumPy constant in the precision in which it first met that array, and PennyLane
    gives every program the same array of Pauli eigenvalues. A program that is compiled in double
    precision after one in single precision would fail on it.
    """
    qml.pauli.pauli_eigs.cache_clear()
