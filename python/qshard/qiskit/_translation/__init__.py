"""Translates a QuantumCircuit into calls of a Circuit's methods, in three phases.

    reading.py      flattens the circuit into steps, with each measurement on a wire of its own
    placement.py    drops the steps that no output depends on, and numbers the wires
    writing.py      appends the steps to a Circuit

The reader takes the steps of a gate from gates.py and those of an error from noise.py, and works
out conditions with classical.py. Circuit itself calls this package, so no module here imports it.
"""
