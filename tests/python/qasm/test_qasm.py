"""A circuit from OpenQASM is like any other, and the QASMBench files give their outcomes."""

import copy
import json
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import qshard as qs
from manual import code_and_output
from models import ROOT
from processes import run_python
from reference import assert_close

# Wire 1 ends as ry(w + 2 x[1]) if ry(x[0]) on wire 0 was measured as 1, and else as |0>.
MODEL = """OPENQASM 3.0;
input float[64] _x_0_; input float[64] θ; input float[64] _x_1_;
qubit[2] q; bit[3] c;
ry(_x_0_) q[0];
c[2] = measure q[0];
if (c[2]) ry(θ + 2 * _x_1_) q[1];
reset q[0];
c[0] = measure q[1];
"""
X, W = np.array([[0.3, 0.4], [2.0, -0.6]]), np.array([0.9])


def model():
    return qs.Circuit.from_qasm(MODEL, inputs=["x"])


def chance_of_one(x, w):
    return (np.sin(x[..., 0] / 2) * np.sin(w[0] / 2 + x[..., 1])) ** 2


def test_sizes_and_names():
    c = model()
    assert (c.n_wires, c.n_inputs, c.n_weights, c.n_outputs) == (2, 2, 1, 0)
    c.weights(1)
    assert (c.input_names, c.weight_names) == (["_x_0_", "_x_1_"], ["θ", "w[1]"])
    assert qs.Circuit.from_qasm(MODEL).weight_names == ["_x_0_", "θ", "_x_1_"]


@pytest.mark.parametrize(
    ("declared", "wrong", "words", "right"),
    [
        ("a b", ["b", "a"], 'name "b" before "a"', ["a", "b"]),
        ("x0 a x1", ["x", "a"], 'name "x" before "a"', ["x0", "a", "x1"]),
        ("_x_0_ _x_1_", ["x[1]", "x[0]"], 'name "x[1]" before "x[0]"', ["x[0]", "x[1]"]),
        ("x1 x10 x2", ["x"], "declares x10 before x2", ["x1", "x10", "x2"]),
    ],
)
def test_inputs_in_another_order_than_declared_are_refused(declared, wrong, words, right):
    text = "".join(f"input float {name};" for name in declared.split()) + "qubit q;"
    with pytest.raises(ValueError, match=re.escape(words)):
        qs.Circuit.from_qasm(text, inputs=wrong)
    assert qs.Circuit.from_qasm(text, inputs=right).input_names == declared.split()


def test_probabilities_and_samples_are_of_the_measured_bits():
    c = model()
    c.probs()
    c.probs([0])
    sim = qs.Simulator(c)
    first, both = np.sin(X[:, 0] / 2) ** 2, chance_of_one(X, W)
    expected = np.stack([1 - first, first - both, 0 * both, both], -1)
    assert_close(sim.run(X, W), np.c_[expected, [[1, 0]] * 2])
    bits = sim.sample(X, W, shots=10000, seed=1)
    assert bits.shape == (2, 10000, 2)
    assert_close(np.eye(4)[bits @ [2, 1]].mean(1), expected, 0.025)  # five deviations


def test_a_final_measurement_comes_after_further_gates_and_leaves_a_state():
    c = qs.Circuit.from_qasm("qubit[2] q; bit c; h q[1]; c = measure q[1];")
    c.ry(c.inputs(1)[0], 1)
    with_state = copy.copy(c)
    with_state.state()
    zero, one = np.cos(0.25 + np.pi / 4), np.sin(0.25 + np.pi / 4)
    assert_close(qs.Simulator(with_state).run([0.5]), [zero, one, 0, 0])
    c.probs()
    sim = qs.Simulator(c)
    assert_close(sim.run([0.5]), [zero**2, one**2])
    assert_close(sim.gram([[0.5]], [[0.1]]), [[np.cos(0.2) ** 2]])


def test_gradients_pass_through_a_measurement_in_every_front_end():
    import jax
    import torch

    import qshard.jax
    import qshard.torch

    c = model()
    c.expval({"I": 0.5, "Z1": -0.5})
    slope = (np.sin(X[:, 0] / 2) ** 2 * np.sin(W[0] + 2 * X[:, 1]) / 2).sum(keepdims=True)
    y, _, dW = qs.Simulator(c).vjp(X, W, np.ones((2, 1)))
    assert_close(y[:, 0], chance_of_one(X, W))
    assert_close(dW, slope)

    w = torch.tensor(W, requires_grad=True)
    qshard.torch.function(c)(torch.tensor(X), w).sum().backward()
    assert_close(w.grad.numpy(), slope)
    with jax.enable_x64():
        f = qshard.jax.function(c)
        assert_close(jax.jit(jax.grad(lambda w: f(X, w).sum()))(W), slope)


def test_the_stored_form_stays_and_loads():
    stored = (
        '{"format":1,"wires":2,"steps":[["qasm","input float \\u03b8; qubit[2] q;\\nbit c; '
        'ry(\\u03b8) q[1]; c = measure q[1];",["\\u03b8"]],["weights",1],'
        '["gate","ry",[0],[1],[],false],["bit_probs"]]}'
    )
    text = "input float θ; qubit[2] q;\nbit c; ry(θ) q[1]; c = measure q[1];"
    c = qs.Circuit.from_qasm(text, inputs=("θ",))
    c.ry(c.weights(1)[0], 1)
    c.probs()
    assert c.__getstate__() == stored
    loaded = pickle.loads(pickle.dumps(c))
    assert (loaded.input_names, loaded.to_qasm()) == (["θ"], c.to_qasm())
    sim = pickle.loads(pickle.dumps(qs.Simulator(loaded)))
    assert_close(sim.run([0.2], [0.6]), [np.cos(0.4) ** 2, np.sin(0.4) ** 2])


def test_the_drawing_has_the_measurements_and_no_hidden_wire():
    c = model()
    c.cp(c.inputs(1)[0], 0, 1)
    c.probs()
    assert c.draw(120) == (
        "0: ──ry(_x_0_)──measure→c1─────────reset────────────────────────●────\n"
        "                                                                │\n"
        "1: ─────────────────────────ry(θ+2*_x_1_) if c1──measure→c0──p(x[2])─\n"
        "outputs: probs"
    )
    c = qs.Circuit.from_qasm(
        "input float x; qubit[3] q; negctrl @ inv @ crx(x / 3e5) q[2], q[0], q[1];"
    )
    assert str(c).split("\n")[::2] == [
        "0: ───────●───────",
        "1: ──rx(x/3e+05)†─",
        "2: ───────○───────",
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: qs.Circuit.from_qasm("qubit q;\n  hh q;"), 'line 2, column 3: the gate "hh"'),
        (lambda: qs.Circuit.from_qasm("qubit \ud800;"), "not UTF-8"),
        (lambda: qs.Circuit.from_qasm("qubit[33] q; h q;"), "the most is 32"),
        (lambda: qs.Circuit.from_qasm("model.qasm"), "the OpenQASM itself"),
        (lambda: qs.Circuit.from_qasm(Path("model.qasm")), "the OpenQASM itself"),
        (lambda: qs.Circuit.from_qasm(MODEL, inputs="x"), "inputs is 'x'"),
        (lambda: qs.Circuit.from_qasm(MODEL, inputs=[0]), "inputs[0] is 0"),
        (lambda: qs.Circuit.from_qasm(MODEL, inputs=["y"]), "declares _x_0_, θ, _x_1_"),
        (lambda: model().x(2), "from 0 to 1"),
        (lambda: model().state(), "no one state"),
        (lambda: qs.Simulator(model()).gram(X, X, W), "no one state"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        call()


def test_the_manual_runs_and_prints_what_it_shows():
    code, shown = code_and_output("qasm.md")
    assert run_python(code, PYTHONUTF8="1") == shown


BENCH = Path(os.environ.get("QSHARD_QASMBENCH", ROOT.parent / "shared" / "qasmbench"))
BENCH_REFUSALS = {
    "vqe_uccsd_n4.qasm": 'line 225, column 9: "q" is not declared',
    "square_root_n18.qasm": "needs 78 wires",
}


@pytest.mark.parametrize("path", sorted(BENCH.glob("*.qasm")), ids=lambda path: path.stem)
def test_qasmbench_where_it_is_there(path):
    if path.name in BENCH_REFUSALS:
        with pytest.raises(ValueError, match=BENCH_REFUSALS[path.name]):
            qs.Circuit.from_qasm(path.read_text())
        return
    c = qs.Circuit.from_qasm(path.read_text())
    outcomes = json.loads((BENCH / "expected.json").read_text())[path.name]
    expected = np.zeros(2 ** len(next(iter(outcomes))))
    expected[[int(bits, 2) for bits in outcomes]] = list(outcomes.values())
    for circuit in [c, qs.Circuit.from_qasm(c.to_qasm())] if c.n_wires <= 20 else [c]:
        circuit.probs()
        assert_close(qs.Simulator(circuit, "cpu").run(), expected, 1e-9)
