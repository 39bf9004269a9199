"""Wires that nothing uses cost nothing, and the others keep their numbers."""

import pickle

import numpy as np
import pytest

import qshard as qs
from reference import assert_close, jacobians, outputs

USED = 5
# Far less than a state of 26 wires needs, which is 1 GiB.
LITTLE_MEMORY = 4 << 20


def random_model(seed, labels):
    """A model on the wires `labels`. The last has no gate, and others may have none."""

    def model(c, x, w):
        rng = np.random.default_rng(seed)

        def wires(count, among=labels[:-1]):
            return [among[i] for i in rng.permutation(len(among))[:count]]

        def paulis(count, among):
            return " ".join(f"{rng.choice(list('IXYZ'))}{wire}" for wire in wires(count, among))

        if seed % 3 == 0:
            c.amplitudes([x[0], 1, w[1]], wires(2))
        for angle in [*x, *w, x[0] * w[0], *w][: 2 + seed % 7]:
            a, b, control = wires(3)
            c.ry(angle, a)
            match rng.integers(5):
                case 0:
                    c.cx(a, b)
                case 1:
                    c.swap(a, b)
                case 2:
                    c.crx(angle, a, b, controls={control: 0})
                case 3:
                    c.pauli_rotation(angle, paulis(2, labels[:-1]))
                case 4:
                    c.unitary(np.array([[0.6, 0.8j], [0.8j, 0.6]]), [b])
        c.expval(paulis(2, labels))
        c.expval({paulis(1, labels): 0.5, f"Z{labels[-1]}": 2, f"X{labels[-1]} Z{labels[0]}": 3})
        if seed % 2:
            c.probs(wires(2, labels))

    return model


@pytest.mark.parametrize("n_wires", [26, 32, 33, 4096])
@pytest.mark.parametrize("seed", range(12))
def test_a_circuit_on_scattered_wires_costs_and_gives_what_it_does_on_few(seed, n_wires):
    rng = np.random.default_rng(seed)
    c = qs.Circuit(n_wires)
    labels = rng.permutation(n_wires)[:USED].tolist()
    random_model(seed, labels)(c, c.inputs(2), c.weights(3))
    sim = pickle.loads(pickle.dumps(qs.Simulator(c, "cpu", max_memory=LITTLE_MEMORY)))

    x, w, dense = rng.normal(size=2), rng.normal(size=3), random_model(seed, range(USED))
    assert_close(sim.run(x, w), outputs(dense, USED, x, w))
    for found, expected in zip(sim.jacobian(x, w), jacobians(dense, USED, x, w), strict=True):
        assert_close(found, expected, 1e-9)


def test_gates_outside_the_light_cone_cost_nothing():
    c = qs.Circuit(26)
    x = c.inputs(1)[0]
    for wire in range(26):
        c.ry(x, wire)
    for wire in range(25):
        c.cx(wire, wire + 1)
    c.expval("Z1")
    assert_close(qs.Simulator(c, "cpu", max_memory=LITTLE_MEMORY).run([0.3]), [np.cos(0.3) ** 2])


def test_an_undefined_angle_outside_the_light_cone_is_still_an_error():
    c = qs.Circuit(100)
    c.rx(qs.log(c.inputs(1)[0]), 99)
    c.expval("Z0")
    assert_close(qs.Simulator(c).run([2.0]), [1])
    with pytest.raises(ValueError, match="row 1"):
        qs.Simulator(c).run([[2.0], [-2.0]])


def test_shots_and_the_state_span_wires_that_have_no_gate():
    c = qs.Circuit(4)
    c.x(2)
    assert qs.Simulator(c).sample(shots=3).tolist() == [[0, 0, 1, 0]] * 3
    c.state()
    assert_close(qs.Simulator(c).run(), np.eye(16)[2])


def test_outputs_that_span_too_many_wires_are_refused():
    c = qs.Circuit(156)
    c.h(78)
    with pytest.raises(ValueError, match="33 wires in use"):
        c.probs()
    for ask in (c.state, lambda: qs.Simulator(c).sample(shots=1)):
        with pytest.raises(ValueError, match=r"156 wires.*at most 32"):
            ask()
    c.probs([3, 78])
    assert_close(qs.Simulator(c).run(), [0.5, 0.5, 0, 0])


def test_the_limit_counts_used_wires_and_a_refused_call_uses_none():
    c = qs.Circuit(1000)
    for wire in range(31):
        c.x(10 * wire)
    for refused in (lambda: c.cx(998, 999), lambda: c.expval({"Z998": 1, "Z999": 1})):
        with pytest.raises(ValueError, match=r"wire 999 would make 33 wires in use"):
            refused()
    c.cx(300, 997)
    c.expval("Z997 I999")
    assert_close(qs.Simulator(c).run(), [-1])


def test_messages_name_a_wire_by_its_number():
    c = qs.Circuit(100)
    x = c.inputs(2)
    c.basis_state([x[0]], [78])
    c.amplitudes([x[1], x[1]], [90])
    c.expval("Z78")
    with pytest.raises(ValueError, match="wire 78 is already used"):
        c.basis_state([1], [78])
    with pytest.raises(ValueError, match="wire 78 is used twice"):
        c.cx(78, 78)
    for row, words in (([0.5, 1], "the bit for wire 78"), ([1, 0], "start wire 90")):
        with pytest.raises(ValueError, match=words):
            qs.Simulator(c).run(row)
