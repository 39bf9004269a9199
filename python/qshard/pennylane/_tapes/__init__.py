"""Translates a tape into the values of its parameters and a cached structure, which has a circuit.

translation.py is the way in. walk.py visits each operation, whose key (keys.py) finds its piece
(pieces.py), and deferral.py gives mid-circuit outcomes their wires. The pieces find a body
(body.py), in which recycling.py may let outcomes share wires, and that finds a structure
(structure.py). measurements.py checks and keys the final measurements, precision.py chooses the
precision, and model.py has what a device adds to a tape. For the few tapes that cannot be walked as
they are, prepare.py and mid_circuit.py first rewrite the whole tape.
"""
