"""Turns one of PennyLane's operators into steps of the library, or into simpler operators.

steps.py, excitations.py, matrices.py, noise.py and starts.py translate the operators that the
library takes whole, and paulis.py writes an operator in Pauli words. decompose.py decomposes all
the others, mostly by PennyLane's rules, for which layers.py is a shortcut. Where those rules give a
wrong value or gradient, amplitudes.py, givens.py, powers.py and templates.py replace them, and
pitfalls.py recognises the remaining faults.
"""
