"""Seeded programs that measure, reset and branch, against a simulation of each history."""

import numpy as np
import pytest

import qshard as qs
from reference import Dense, assert_close

N = 3
PROJECTORS = np.diag([1, 0]), np.diag([0, 1])
OBSERVABLES = ["X0", "Y1", "X2", "Z0 X1", "Y0 Z2"]
CONDITIONS = {
    "c == 1": lambda c: c == [1, 0, 0],
    "c != 2": lambda c: c != [0, 1, 0],
    "c < 4": lambda c: not c[2],
    "c[0]": lambda c: c[0],
    "!c[1] || c[0]": lambda c: not c[1] or c[0],
    "c[0] != c[1]": lambda c: c[0] != c[1],
}


def random_block(rng, length, depth=0):
    kinds = ["u3", "crx", "measure", "reset", "if"]
    odds = np.array([3, 2, 2, 1, 2.5 * (depth < 2)])
    block = []
    for kind in rng.choice(kinds, length, p=odds / odds.sum()):
        a, b = map(int, rng.permutation(N)[:2])
        if kind == "if":
            sides = [random_block(rng, n, depth + 1) for n in (2, rng.integers(2))]
            block.append((kind, rng.choice(list(CONDITIONS)), *sides))
        elif kind in ("measure", "reset"):
            block.append((kind, a, int(rng.integers(N))))
        else:
            angles = rng.uniform(0.5, 2.5, 3 if kind == "u3" else 1).tolist()
            block.append((kind, angles, [a] if kind == "u3" else [a, b]))
    return block


def as_text(statement):
    match statement:
        case ("if", condition, *sides):
            then, otherwise = (" ".join(map(as_text, side)) for side in sides)
            return f"if ({condition}) {{ {then} }} else {{ {otherwise} }}"
        case ("measure", qubit, bit):
            return f"c[{bit}] = measure q[{qubit}];"
        case ("reset", qubit, _):
            return f"reset q[{qubit}];"
        case (gate, angles, qubits):
            return f"{gate}({str(angles)[1:-1]}) {', '.join(f'q[{q}]' for q in qubits)};"


def histories(block, state, bits):
    """Each way through the block: its state, whose squared norm is its chance, and its bits."""
    if not block:
        yield state, bits
        return
    (kind, first, *others), *rest = block
    if kind == "if":
        yield from histories(others[not CONDITIONS[first](bits)] + rest, state, bits)
    elif kind in ("measure", "reset"):
        for outcome, projector in enumerate(PROJECTORS):
            collapsed, new_bits = Dense(N), list(bits)
            collapsed.ket = state.applied(projector, [first])
            if kind == "measure":
                new_bits[others[0]] = outcome
            elif outcome:
                collapsed.x(first)
            if collapsed.ket.any():
                yield from histories(rest, collapsed, new_bits)
    else:
        getattr(state, kind)(*first, *others[0])
        yield from histories(rest, state, bits)


@pytest.mark.parametrize("resets", [0, 30])
@pytest.mark.parametrize("seed", range(60))
def test_a_random_program(seed, resets):
    """After so many resets, the program's hidden wires are ones that have been used before."""
    rng = np.random.default_rng(seed)
    turns = [("u3", rng.uniform(0.5, 2.5, 3).tolist(), [q]) for q in range(N)]
    # Every bit is measured into, and the gates at the end leave no measurement final.
    start = [*turns, *(("measure", q, q) for q in range(N)), *turns[: seed % 4]]
    program = start + random_block(rng, 7) + turns
    expected = np.zeros(2**N + len(OBSERVABLES))
    for state, bits in histories(program, Dense(N), [0] * N):
        expected[np.dot(bits, [4, 2, 1])] += np.vdot(state.ket, state.ket).real
        for observable in OBSERVABLES:
            state.expval(observable)
        expected[2**N :] += state.outputs

    head = "qubit[3] q; bit[3] c;" + "h q[0]; reset q[0];" * resets
    circuits = [qs.Circuit.from_qasm(head + "\n".join(map(as_text, program)))]
    try:
        circuits.append(qs.Circuit.from_qasm(circuits[0].to_qasm()))
    except ValueError as error:
        if "earlier value" not in str(error):
            raise
    for circuit in circuits:
        circuit.probs()
        for observable in OBSERVABLES:
            circuit.expval(observable)
        assert_close(qs.Simulator(circuit, "cpu").run(), expected)


def rounds(count):
    """Each round measures wire 0, which leaves cos(t) of its Z."""
    body = "ry(t) q[0]; cx q[0], q[1]; c = measure q[1]; if (c) x q[1];"
    text = f"input float t; qubit[2] q; bit c; for i in [1:{count}] {{ {body} }}"
    return qs.Circuit.from_qasm(text, inputs=["t"])


@pytest.mark.parametrize("count", [4, 25, 200])
def test_many_rounds_stay_small_and_have_second_derivatives(count):
    circuit, t = rounds(count), np.array([[0.1], [0.2]])
    circuit.expval("Z0")
    simulator = qs.Simulator(circuit, "cpu", max_memory=2**22)
    y, dy = simulator.jvp(t, None, np.ones_like(t), None)
    assert_close(y, np.cos(t) ** count)
    assert_close(dy, -count * np.cos(t) ** (count - 1) * np.sin(t))

    torch = pytest.importorskip("torch")
    import qshard.torch

    x = torch.tensor(t, requires_grad=True)
    layer = qshard.torch.QuantumLayer(circuit, devices="cpu", max_memory=2**22).double()
    (first,) = torch.autograd.grad(layer(x).sum(), x, create_graph=True)
    (second,) = torch.autograd.grad(first.sum(), x)
    expected = count * np.cos(t) ** (count - 2) * (count * np.sin(t) ** 2 - 1)
    assert_close(second.numpy(), expected, 1e-9)


def test_a_drawing_has_every_round():
    drawing = rounds(40).draw()
    assert drawing.count("measure→c0") == drawing.count("x if c0─") == 40
    assert "reset" not in drawing
