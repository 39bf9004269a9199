"""What each release promised: its signatures, and the files that users stored with it.

A release adds a folder to released/, with what `released/record.py` writes, and changes none.
"""

import inspect
import pickle
from inspect import Parameter
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import torch

import qshard as qs
import qshard.torch  # for its operators
from manual import reference_module
from reference import assert_close

each_release = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parents[1].glob("released/[0-9]*")), ids=lambda path: path.name
)
POSITIONAL = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


def takes_every_call(new, old):
    """Whether signature `new` accepts every call that `old` does. Both are given as text."""
    if not old or not new:
        return new == old
    new, old = (inspect.signature(eval(f"lambda {s[1:-1]}: 0")).parameters for s in (new, old))
    new_order, old_order = ([n for n, p in s.items() if p.kind in POSITIONAL] for s in (new, old))
    return (
        new_order[: len(old_order)] == old_order
        and all(
            name in new
            and new[name].kind in (p.kind, Parameter.POSITIONAL_OR_KEYWORD)
            and p.default in (p.empty, new[name].default)
            for name, p in old.items()
        )
        and all(
            p.default is not p.empty or p.kind in VARIADIC for n, p in new.items() if n not in old
        )
    )


@pytest.mark.parametrize(
    ("new", "works"),
    [
        ("(a, b=1, *, c=2)", True),
        ("(a=0, b=1, d=0, *, c=2, e=0, **more)", True),
        ("(a, b=1, c=2)", True),
        ("(a, d=0, b=1, *, c=2)", False),
        ("(a, *, b=1, c=2)", False),
        ("(a, /, b=1, *, c=2)", False),
        ("(a, b=2, *, c=2)", False),
        ("(a, b, *, c=2)", False),
        ("(a, b=1)", False),
        ("(a, b=1, *, c=2, d)", False),
        ("", False),
    ],
)
def test_which_changes_of_a_signature_are_breaks(new, works):
    assert takes_every_call(new, "(a, b=1, *, c=2)") == works


@each_release
def test_every_signature_still_holds(folder):
    surface = reference_module("surface")
    now = {name: surface.signature(value) for name, value in surface.public()}
    lines = (folder / "signatures.txt").read_text().splitlines()
    released = dict(line.partition(" ")[::2] for line in lines)
    assert "qshard.Simulator.run" in released
    broken = [n for n, old in released.items() if n not in now or not takes_every_call(now[n], old)]
    assert broken == []


def test_gates_take_the_released_modifiers():
    c = qs.Circuit(3)
    c.x(0)
    c.ry(0.7, 2, controls={0: 1, 1: 0}, inverse=True)
    c.ry(0.2, 2, controls=[0])
    c.expval("X2")
    assert_close(qs.Simulator(c).run(), [np.sin(-0.5)])


# The arguments for the circuits in record.py, and their expected output.
X, W = np.array([[0.4]]), np.array([0.3])
COSINE = [[np.cos(0.7)]]


def load(path):
    return pickle.loads(path.read_bytes())


@each_release
def test_circuits_load_and_can_grow(folder):
    circuit, angle = load(folder / "circuit.pickle")
    assert_close(qs.Simulator(circuit).run(X, W), COSINE)
    circuit.ry(angle, 0)
    assert_close(qs.Simulator(circuit).run(X, W), [[np.cos(1.0)]])
    circuit = load(folder / "qasm.pickle")
    assert (circuit.input_names, circuit.weight_names) == (["x"], ["w"])
    assert_close(qs.Simulator(circuit).run(X, W), [[np.cos(0.35) ** 2, np.sin(0.35) ** 2]])


@each_release
def test_a_simulator_and_the_functions_load(folder):
    sim, in_torch, in_jax = load(folder / "faces.pickle")
    assert_close(sim.run(np.tile(X, (2, 1)), W), 2 * COSINE)
    assert [shard.rows for shard in sim.report()] == [1, 1]
    assert_close(in_torch(torch.tensor(X), torch.tensor(W)).numpy(), COSINE)
    assert_close(np.asarray(in_jax(X, W)), COSINE, 1e-6)


@each_release
def test_a_layer_and_its_state_dict_load(folder):
    with torch.serialization.safe_globals([qs.torch.QuantumLayer]):
        layer = torch.load(folder / "layer.pt")
    fresh = qs.torch.QuantumLayer(load(folder / "circuit.pickle")[0], dtype=torch.float64)
    fresh.load_state_dict(torch.load(folder / "state_dict.pt"))
    for loaded in layer, fresh:
        y = loaded(torch.tensor(X))
        y.backward()
        assert_close(y.detach().numpy(), COSINE)
        assert_close(loaded.weight.grad.numpy(), [-np.sin(0.7)])


@each_release
def test_the_operators_of_an_exported_program_run(folder):
    operators, circuit = torch.ops.qshard, (folder / "operator.txt").read_text().strip()
    x, w = torch.tensor(X), torch.tensor(W)
    assert_close(operators.forward.default(x=x, w=w, circuit=circuit).numpy(), COSINE)
    dx, dw = operators.backward.default(x, w, torch.ones_like(x), circuit, True, True)
    assert_close(dx.numpy(), [[-np.sin(0.7)]])
    assert_close(dw.numpy(), [-np.sin(0.7)])
    # The operators that follow in a stored program expect the type that it was exported with.
    assert operators.forward.default(x.float(), w, circuit).dtype is torch.float32


@each_release
def test_a_pennylane_device_loads(folder):
    tape = qml.tape.QuantumScript([qml.RY(0.7, "a")], [qml.expval(qml.Z("a"))])
    assert_close(qml.execute([tape], load(folder / "device.pickle")), COSINE[0])


@pytest.mark.parametrize("front_end", [qs.Simulator, qs.torch.function, qs.jax.function])
def test_an_option_from_a_later_release_asks_for_it(front_end):
    made = front_end(load(Path(__file__).parents[1] / "released/0.1/circuit.pickle")[0])
    state = made.__getstate__()
    later = {k: (*v, 5) for k, v in state.items()} if isinstance(state, dict) else (*state, 5)
    with pytest.raises(ValueError, match=r"4 options .* a newer qshard"):
        made.__setstate__(later)


def test_a_device_from_a_later_release_asks_for_it():
    device = qs.pennylane.QshardQubit()
    with pytest.raises(ValueError, match=r"format 2, .* a newer qshard"):
        device.__setstate__(device.__getstate__() | {"format": 2})
