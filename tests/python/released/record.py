"""Records this version's signatures and stored files, in a new folder beside this script."""

import pickle
import runpy
from pathlib import Path

import torch

import qshard as qs

QASM = "input float x; input float w; qubit[2] q; bit b; ry(x + w) q[1]; b = measure q[1];"


def exported_operand(layer):
    """Returns the operator's `circuit` argument, as a program from torch.export stores it."""
    program = torch.export.export(layer, (torch.zeros(2, 1, dtype=torch.float64),))
    (call,) = program.graph.find_nodes(op="call_function", target=torch.ops.qshard.forward.default)
    return call.args[2]


def main():
    folder = Path(__file__).parent / qs.__version__.rpartition(".")[0]
    folder.mkdir()
    surface = runpy.run_path(Path(__file__).parents[3] / "docs/reference/surface.py")
    lines = (f"{name} {surface['signature'](value)}".strip() for name, value in surface["public"]())
    (folder / "signatures.txt").write_text("\n".join(lines) + "\n")

    c = qs.Circuit(1)
    x, w = c.inputs(1), c.weights(1)
    c.ry(x[0] + w[0], 0)
    c.expval("Z0")
    read = qs.Circuit.from_qasm(QASM, inputs=["x"])
    read.probs()
    options = {"devices": "cpu=1,cpu=1", "max_workers": 1, "max_memory": 2**24}
    front_ends = qs.Simulator, qs.torch.function, qs.jax.function
    stored = {
        "circuit": (c, w[0]),
        "qasm": read,
        "faces": [front_end(c, **options) for front_end in front_ends],
        "device": qs.pennylane.QshardQubit(["a", "b"], seed=5, **options),
    }
    for name, value in stored.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))

    layer = qs.torch.QuantumLayer(c, dtype=torch.float64)
    torch.nn.init.constant_(layer.weight, 0.3)
    torch.save(layer, folder / "layer.pt")
    torch.save(layer.state_dict(), folder / "state_dict.pt")
    (folder / "operator.txt").write_text(exported_operand(layer) + "\n")


if __name__ == "__main__":
    main()
