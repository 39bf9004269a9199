"""The templates against PennyLane's, by their states."""

import numpy as np
import pennylane as qml
import pytest

import qshard as qs
from qshard import templates
from reference import assert_close

N_WIRES = 5
WIRES = [None, [2], [3, 0], [4, 0, 2]]

pytestmark = pytest.mark.parametrize("wires", WIRES, ids=str)


def compare(ours, theirs, shape, wires):
    """Each takes an array of `shape`, where None stands for the number of wires, and the wires."""
    listed = wires or list(range(N_WIRES))
    shape = [n or len(listed) for n in shape]
    values = np.random.default_rng(0).normal(size=shape)

    @qml.qnode(qml.device("default.qubit", wires=N_WIRES))
    def expected():
        for wire in range(N_WIRES):
            qml.RY(wire + 0.5, wire)
        theirs(values, listed)
        return qml.state()

    for symbolic in True, False:
        c = qs.Circuit(N_WIRES)
        for wire in range(N_WIRES):
            c.ry(wire + 0.5, wire)
        ours(c, c.weights(*shape) if symbolic else values.tolist(), wires)
        c.state()
        assert_close(qs.Simulator(c).run(None, values.ravel() if symbolic else None), expected())


@pytest.mark.parametrize("shape", [[None], [1]], ids=str)
@pytest.mark.parametrize("options", [{}, {"rotation": "Y"}, {"rotation": "Z"}], ids=str)
def test_angle_embedding(wires, shape, options):
    compare(
        lambda *arguments: templates.angle_embedding(*arguments, **options),
        lambda *arguments: qml.AngleEmbedding(*arguments, **options),
        shape,
        wires,
    )


def test_iqp_embedding(wires):
    compare(templates.iqp_embedding, qml.IQPEmbedding, [None], wires)
    listed = wires or range(N_WIRES)
    options = {"n_repeats": 3, "pattern": [[wire, listed[0]] for wire in listed[1:]]}
    compare(
        lambda *arguments: templates.iqp_embedding(*arguments, **options),
        lambda *arguments: qml.IQPEmbedding(*arguments, **options),
        [None],
        wires,
    )


def test_basic_entangler_layers(wires):
    compare(templates.basic_entangler_layers, qml.BasicEntanglerLayers, [3, None], wires)
    compare(
        lambda *arguments: templates.basic_entangler_layers(*arguments, rotation="Y"),
        lambda *arguments: qml.BasicEntanglerLayers(*arguments, rotation=qml.RY),
        [2, None],
        wires,
    )


def test_strongly_entangling_layers(wires):
    compare(templates.strongly_entangling_layers, qml.StronglyEntanglingLayers, [6, None, 3], wires)
    ranges = None if wires == [2] else [7, -1]
    compare(
        lambda *a: templates.strongly_entangling_layers(*a, ranges=ranges, imprimitive="cz"),
        lambda *a: qml.StronglyEntanglingLayers(*a, ranges=ranges, imprimitive=qml.CZ),
        [2, None, 3],
        wires,
    )


@pytest.mark.parametrize("pick", [lambda v: v[0], lambda v: v[0][0][0]], ids=["each", "shared"])
def test_data_reuploading(wires, pick):
    def theirs(values, wires):
        for layer in zip(np.broadcast_to(pick(values), values[1].shape), values[1], strict=True):
            for triples in layer:
                for triple, wire in zip(triples, wires, strict=True):
                    qml.Rot(*triple, wire)
            for i in range(len(wires) if len(wires) > 2 else len(wires) - 1):
                qml.CZ([wires[i - 1], wires[i]])

    compare(
        lambda c, values, wires: templates.data_reuploading(c, pick(values), values[1], wires),
        theirs,
        [2, 3, None, 3],
        wires,
    )
