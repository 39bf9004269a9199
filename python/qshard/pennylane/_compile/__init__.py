"""`compile`, which calls a QNode's function once, with symbols, and then only runs the circuit.

function.py has the public function and its cache of programs, whose keys come from arguments.py
or, for a repeated call, from shortcuts.py.
recording.py calls the user's function, and closure.py notices when what it read has changed.
pipeline.py finds the transforms that the tape then goes through.
silent.py refuses what would go wrong on symbols without an error, and type_tests.py lets the
user's function test the types of symbols.
circuit.py makes one circuit of the tape. Where that is impossible, replay.py gives the device a
copy of the tape for each row. formulas.py evaluates the expressions that no circuit can.
torch_layer.py is the layer, batches.py records the layer's function, and saving.py pickles QNodes.
"""
