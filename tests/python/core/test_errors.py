"""A bad call says what came and what was expected, changes nothing and never crashes."""

import contextlib
import copy
import inspect
import itertools
import pickle
import re

import numpy as np
import pytest

import qshard as qs
from models import layers_circuit, moons_circuit
from qshard import templates
from reference import assert_close

OTHER = qs.Circuit(1).inputs(1)[0]
X, W = np.zeros((3, 2)), np.zeros(8)


def raises(message, kind=ValueError):
    """In `message`, " ... " stands for any text."""
    return pytest.raises(kind, match=".*".join(map(re.escape, message.split(" ... "))))


BAD_STEPS = {
    "rx: wire is 2; it must be an integer from 0 to 1": lambda c, x: c.rx(0.1, 2),
    "cx: target is -1; it must be an integer from 0 to 1": lambda c, x: c.cx(0, -1),
    "h: wire is 4294967296;": lambda c, x: c.h(2**32),
    "rx: wire is 0.5; it must be an integer": lambda c, x: c.rx(0, 0.5),
    "rx: wire is <angle 0>; it must be an integer": lambda c, x: c.rx(0, x[0]),
    "x: wire is True;": lambda c, x: c.x(True),
    "cx: wire 1 is used twice": lambda c, x: c.cx(1, 1),
    "x: wire 0 is used twice": lambda c, x: c.x(0, controls=[0]),
    "rx: angle is nan; it must be ... finite": lambda c, x: c.rx(np.nan, 0),
    "rx: angle is 1j; it must be ... real": lambda c, x: c.rx(1j, 0),
    "rx: angle is '1'; it must be": lambda c, x: c.rx("1", 0),
    "rx: angle is array( ... it must be one angle": lambda c, x: c.rx(x, 0),
    "u2: lam belongs to another circuit": lambda c, x: c.u2(0, OTHER, 0),
    "the operand of + belongs to another circuit": lambda c, x: x[0] + OTHER,
    "the operand of * is inf;": lambda c, x: x[0] * np.inf,
    "division by the constant 0": lambda c, x: x[0] / 0,
    "the argument of log is -1; it must be one with a finite result": lambda c, x: qs.log(-1),
    "a symbolic angle has no value": lambda c, x: bool(x[0]),
    "no value until a call to compare with 0": lambda c, x: x[0] == 0,
    "controls[1] is 2; it must be an integer from 0 to 1": lambda c, x: c.x(0, controls={1: 2}),
    "controls is 1; it must be a flat sequence of wires": lambda c, x: c.x(0, controls=1),
    "controls is [1, 1]; it must be wires that all differ": lambda c, x: c.x(0, controls=[1, 1]),
    "inverse is 'no'; it must be True or False": lambda c, x: c.s(0, inverse="no"),
    "a length of inputs is -1;": lambda c, x: c.inputs(-1),
    "the shape of weights is (65536, 65536); ... at most": lambda c, x: c.weights(2**16, 2**16),
    '"ZZ" names no wire; give each letter its wire': lambda c, x: c.expval("ZZ"),
    "wire 2 is out of range": lambda c, x: c.pauli_rotation(1, "X2"),
    "observable is ['Z0']; it must be a Pauli string": lambda c, x: c.expval(["Z0"]),
    "the coefficient of 'Z0' is <angle 0>; it must be": lambda c, x: c.expval({"Z0": x[0]}),
    r"is 'Z0\x00 Z1'; it must be a string": lambda c, x: c.expval("Z0\0 Z1"),
    "wires is {0, 1}; it must be a flat sequence": lambda c, x: c.probs({1, 0}),
    "wires[1] is 5; it must be an integer from 0 to 1": lambda c, x: c.probs([0, 5]),
    "matrix has shape (2, 2); ... needs (4, 4)": lambda c, x: c.unitary(np.eye(2), [0, 1]),
    "matrix is ... numbers or angles": lambda c, x: c.unitary([[1, 0], [0]], [0]),
    "imag has shape (2,); ... needs (2, 2)": lambda c, x: c.unitary([x, x], [0], imag=x),
    "matrix[1] is 1j": lambda c, x: c.unitary([[0, 1j], [1, 0]], [0], imag=[x, x]),
    "bits has 1 items; it needs 2": lambda c, x: c.basis_state([1]),
    "imag has 1 items; it needs 2": lambda c, x: c.amplitudes(x, imag=[0]),
    "values[1] is None;": lambda c, x: c.amplitudes([1, None]),
    "features has 2 items; it may have 1": lambda c, x: templates.angle_embedding(c, x, [1]),
    "features[1] is nan;": lambda c, x: templates.angle_embedding(c, [0, np.nan]),
    "rotation is 'W';": lambda c, x: templates.angle_embedding(c, x, rotation="W"),
    "features has shape (1,); it must have shape [2]": lambda c, x: templates.iqp_embedding(c, [1]),
    "pattern[0] is [0]; it must be two": lambda c, x: templates.iqp_embedding(c, x, pattern=[[0]]),
    "weights has shape (2,); it must have shape [n_layers, 2]": templates.basic_entangler_layers,
    "ranges is [2]; ... no multiple of 2": lambda c, x: templates.strongly_entangling_layers(
        c, np.ones((1, 2, 3)), ranges=[2]
    ),
    "features has shape (2,); ... (1, 2, 3)": lambda c, x: templates.data_reuploading(
        c, x, np.ones((1, 2, 3))
    ),
}


@pytest.mark.parametrize("message", BAD_STEPS)
def test_bad_step(message):
    c = qs.Circuit(2)
    x = c.inputs(2)
    before = pickle.dumps(c)
    with raises(message):
        BAD_STEPS[message](c, x)
    assert pickle.dumps(c) == before


def test_a_misspelt_option_of_a_gate_is_named():
    with raises("no option 'control'; its options are controls and inverse", TypeError):
        qs.Circuit(2).x(0, control=[1])


def test_weights_in_the_place_of_inputs_that_the_circuit_lacks():
    c = qs.Circuit(1)
    c.ry(c.weights(1)[0], 0)
    c.expval("Z0")
    with raises("X has shape (1,); ... or be None, as the circuit has no inputs"):
        qs.Simulator(c).run([0.3])


BAD_CALLS = {
    "X has shape (2, 3); it must have shape (..., 2)": lambda s: s.run(X.T, W),
    "X has shape (); it must have shape (..., 2)": lambda s: s.run(1.0, W),
    "X is None; it must have shape (..., 2)": lambda s: s.run(None, W),
    "W is None; it must have shape (..., 8)": lambda s: s.run(X),
    "W has shape (2, 4); it must have shape (..., 8)": lambda s: s.run(X, W.reshape(2, 4)),
    "X has the leading axes (3,) and W has (2,); they must": lambda s: s.run(X, [W, W]),
    "X has dtype complex128; it must hold real numbers": lambda s: s.run(X + 1j, W),
    "X has dtype <U1; it must hold real numbers": lambda s: s.run(["1", "2"], W),
    "X has dtype object;": lambda s: s.run([1, None], W),
    "X has dtype timedelta64[s];": lambda s: s.run(np.zeros(2, "m8[s]"), W),
    "X has dtype [('a', '<f8')];": lambda s: s.run(np.zeros(2, [("a", "<f8")]), W),
    "X is [[1, 2], [3]]; it must be an array of numbers": lambda s: s.run([[1, 2], [3]], W),
    "X has masked entries": lambda s: s.run(np.ma.masked_equal([0.0, 1.0], 1), W),
    "row 1, column 0 of inputs is nan; it must be finite": lambda s: s.run(
        [[0, 0], [np.nan, 0]], W
    ),
    "column 0 of weights is inf; it must be finite": lambda s: s.run(X, W + np.inf),
    "cotangent has shape (2,); it needs the outputs', (3, 2)": lambda s: s.vjp(X, W, [1, 1]),
    "cotangent has dtype complex128; it must hold real": lambda s: s.vjp(X, W, X + 1j),
    "shots is 0; it must be an integer from 1": lambda s: s.sample(X, W, shots=0),
    f"shots is {2**30 + 1}; it must be an integer from 1 to {2**30}": lambda s: s.sample(
        X, W, shots=2**30 + 1
    ),
    "seed is -1; it must be an integer from 0": lambda s: s.sample(X, W, shots=1, seed=-1),
    "A has shape (2,); it must have an axis of rows": lambda s: s.gram(X[0], X, W),
    "B has shape (2, 3); it must have shape (..., 2)": lambda s: s.gram(X, X.T, W),
    "A has the leading axes (2,) and W has (3,)": lambda s: s.gram([X, X], X, [W, W, W]),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_call(message):
    sim = qs.Simulator(moons_circuit())
    with raises(message):
        BAD_CALLS[message](sim)
    assert_close(sim.run(X, W), np.ones((3, 2)))


BAD_STARTS = {
    "n_wires is 0; it must be an integer from 1 to 4096": lambda c: qs.Circuit(0),
    "n_wires is 4097;": lambda c: qs.Circuit(4097),
    "circuit is 2; it must be a qshard.Circuit": lambda c: qs.Simulator(2),
    "devices is 0; it must be a string": lambda c: qs.Simulator(c, ["cpu", 0]),
    '"gpu" is not a device': lambda c: qs.Simulator(c, "gpu").run([0, 0], [0] * 8),
    "max_workers is 0; it must be an integer from 1": lambda c: qs.Simulator(c, max_workers=0),
    "max_memory is '1G'; it must be an integer": lambda c: qs.Simulator(c, max_memory="1G"),
    "the circuit has no outputs; it needs one": lambda c: qs.Simulator(qs.Circuit(1)).run(),
}


@pytest.mark.parametrize("message", BAD_STARTS)
def test_bad_start(message):
    with raises(message):
        BAD_STARTS[message](moons_circuit())


def test_a_misspelt_modifier_is_not_ignored():
    with raises("control", TypeError):
        qs.Circuit(2).x(0, control=[1])


def test_a_missing_device():
    simulator = qs.Simulator(moons_circuit(), "cuda:99")
    with raises("cuda:99", qs.DeviceError):
        simulator.run([0, 0], [0] * 8)


def test_too_little_memory():
    sim = qs.Simulator(layers_circuit(16, 1), "cpu", max_memory=1000)
    with raises("max_memory", MemoryError):
        sim.run(np.zeros(16), np.zeros(48))


def test_a_message_that_is_cut_inside_a_character():
    with raises("Pauli string"):
        qs.Circuit(1).expval("x" + "é" * 500)


def public_calls(thing):
    return [name for name in dir(thing) if name[0] != "_" and callable(getattr(thing, name))]


def test_arbitrary_arguments_raise_only_the_documented_errors():
    circuit = qs.Circuit(3)
    x = circuit.inputs(2)
    values = [None, 0, 1, 2, -1, 2**31, 2**70, 10**400, 0.5, np.nan, 1j, "", "Z0", "\ud800", b"0"]
    values += [[], [0], [0, 1], [[0, 1], [1, 0]], [None], {}, {1: 0}, {"X1": 2}, object(), OTHER]
    values += [x, x[0], X, W, np.array(1), np.zeros((0, 2)), np.ones((1, 3, 3))]
    sim = qs.Simulator(moons_circuit(), "cpu")
    calls = [getattr(thing, name) for thing in (circuit, sim) for name in public_calls(thing)]
    calls += [getattr(templates, name) for name in templates.__all__]
    calls += [qs.Circuit, qs.Simulator, qs.sqrt]
    rng = np.random.default_rng(0)

    for call, _ in itertools.product(calls, range(300)):
        arguments, options = [], {}
        for name, parameter in inspect.signature(call).parameters.items():
            value = circuit if name == "circuit" else values[rng.integers(len(values))]
            if name == "shots":  # a large number of them is valid, and slow
                value = 2 if value is values[5] else value
            if parameter.kind == parameter.VAR_KEYWORD:
                options |= {"controls": value} if rng.integers(2) else {}
            elif parameter.kind != parameter.KEYWORD_ONLY:
                arguments.append(value)
            elif name not in ("progress", "input_grad"):
                options[name] = value
        with contextlib.suppress(ValueError, MemoryError):
            call(*arguments, **options)

    assert copy.deepcopy(circuit).draw() == circuit.draw()
    assert_close(sim.run(X, W), np.ones((3, 2)))
