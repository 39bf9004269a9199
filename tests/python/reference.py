"""A dense simulator of one row, from textbook matrices. It shares no code with qshard.

A model is a function of (circuit, x, w). It runs on a qshard.Circuit with symbolic angles, and on
a `Dense` with numbers.
"""

import functools

import numpy as np

import qshard as qs

PAULI = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


def rotation(letters, angle):
    matrix = functools.reduce(np.kron, [PAULI[letter] for letter in letters])
    return np.cos(angle / 2) * np.eye(len(matrix)) - 1j * np.sin(angle / 2) * matrix


def phase(angle):
    return np.diag([1, np.exp(1j * angle)])


def u3(theta, phi, lam):
    return phase(phi) @ rotation("Y", theta) @ phase(lam)


def controlled(matrix, value=1):
    on, off = np.diag([1 - value, value]), np.diag([value, 1 - value])
    return np.kron(on, matrix) + np.kron(off, np.eye(len(matrix)))


def excitation(size, source, target, angle):
    """A Givens rotation from one basis state towards another."""
    matrix = np.eye(size, dtype=complex)
    matrix[np.ix_([source, target], [source, target])] = rotation("Y", angle)
    return matrix


H = (PAULI["X"] + PAULI["Z"]) / np.sqrt(2)
SX = np.array([[1 + 1j, 1 - 1j], [1 - 1j, 1 + 1j]]) / 2
SWAP = np.eye(4)[[0, 2, 1, 3]]

# Each gate's matrix, as a function of its angles.
GATES = {
    "id": lambda: PAULI["I"],
    "x": lambda: PAULI["X"],
    "y": lambda: PAULI["Y"],
    "z": lambda: PAULI["Z"],
    "h": lambda: H,
    "s": lambda: np.diag([1, 1j]),
    "sdg": lambda: np.diag([1, -1j]),
    "t": lambda: phase(np.pi / 4),
    "tdg": lambda: phase(-np.pi / 4),
    "sx": lambda: SX,
    "sxdg": lambda: SX.conj().T,
    "rx": lambda t: rotation("X", t),
    "ry": lambda t: rotation("Y", t),
    "rz": lambda t: rotation("Z", t),
    "p": phase,
    "phase": phase,
    "u1": phase,
    "u2": lambda phi, lam: u3(np.pi / 2, phi, lam),
    "u3": u3,
    "cx": lambda: controlled(PAULI["X"]),
    "CX": lambda: controlled(PAULI["X"]),
    "cy": lambda: controlled(PAULI["Y"]),
    "cz": lambda: controlled(PAULI["Z"]),
    "ch": lambda: controlled(H),
    "crx": lambda t: controlled(rotation("X", t)),
    "cry": lambda t: controlled(rotation("Y", t)),
    "crz": lambda t: controlled(rotation("Z", t)),
    "cp": lambda t: controlled(phase(t)),
    "cphase": lambda t: controlled(phase(t)),
    "cu": lambda theta, phi, lam, gamma: controlled(np.exp(1j * gamma) * u3(theta, phi, lam)),
    "swap": lambda: SWAP,
    "rxx": lambda t: rotation("XX", t),
    "ryy": lambda t: rotation("YY", t),
    "rzz": lambda t: rotation("ZZ", t),
    "ccx": lambda: controlled(controlled(PAULI["X"])),
    "cswap": lambda: controlled(SWAP),
    "single_excitation": lambda t: excitation(4, 0b01, 0b10, t),
    "double_excitation": lambda t: excitation(16, 0b0011, 0b1100, t),
    "gphase": lambda t: np.exp([[1j * t]]),
}


def arity(name):
    """The numbers of a gate's angles and wires."""
    n_angles = GATES[name].__code__.co_argcount
    return n_angles, len(GATES[name](*[0] * n_angles)).bit_length() - 1


def parse(paulis):
    factors = [factor for factor in paulis.split() if factor != "I"] or ["I0"]
    return [factor[0] for factor in factors], [int(factor[1:]) for factor in factors]


class Dense:
    def __init__(self, n_wires):
        self.n_wires = n_wires
        self.ket = np.zeros((2,) * n_wires, complex)
        self.ket.flat[0] = 1
        self.outputs = []

    def applied(self, matrix, wires):
        front = np.moveaxis(self.ket, wires, range(len(wires)))
        front = (matrix @ front.reshape(len(matrix), -1)).reshape(front.shape)
        return np.moveaxis(front, range(len(wires)), wires)

    def unitary(self, matrix, wires, controls=(), inverse=False):
        matrix = np.conj(matrix).T if inverse else matrix
        if not isinstance(controls, dict):
            controls = dict.fromkeys(controls, 1)
        for wire, value in controls.items():
            matrix, wires = controlled(matrix, value), [wire, *wires]
        self.ket = self.applied(matrix, wires)

    def __getattr__(self, name):
        n_angles, _ = arity(name)
        return lambda *a, **how: self.unitary(GATES[name](*a[:n_angles]), a[n_angles:], **how)

    def pauli_rotation(self, angle, paulis, **how):
        letters, wires = parse(paulis)
        self.unitary(rotation(letters, angle), wires, **how)

    def amplitudes(self, values, wires, imag=0):
        matrix = np.zeros((2 ** len(wires),) * 2, complex)
        matrix[: len(values), 0] = np.asarray(values) + 1j * np.asarray(imag)
        self.ket = self.applied(matrix / np.linalg.norm(matrix), wires)

    def basis_state(self, bits, wires):
        for bit, wire in zip(bits, wires, strict=True):
            self.unitary(PAULI["X" if bit else "I"], [wire])

    def channel(self, matrices, wires, imag=0):
        """Each channel gives the ket one more axis, for the environment that purifies it."""
        matrices = np.asarray(matrices) + 1j * np.asarray(imag)
        self.ket = np.stack([self.applied(matrix, wires) for matrix in matrices], -1)

    def density_matrix(self, wires):
        front = np.moveaxis(self.ket, wires, range(len(wires))).reshape(2 ** len(wires), -1)
        self.outputs.extend((front @ front.conj().T).ravel())

    def expval(self, observable):
        total = 0
        for paulis, factor in ({observable: 1} if type(observable) is str else observable).items():
            letters, wires = parse(paulis)
            image = self.applied(1j * rotation(letters, np.pi), wires)
            total += factor * np.vdot(self.ket, image).real
        self.outputs.append(total)

    def probs(self, wires):
        front = np.moveaxis(np.abs(self.ket) ** 2, wires, range(len(wires)))
        self.outputs.extend(front.reshape(2 ** len(wires), -1).sum(1))

    def state(self):
        self.outputs.extend(self.ket.ravel())


def build(model, n_wires, n_inputs, n_weights):
    circuit = qs.Circuit(n_wires)
    model(circuit, circuit.inputs(n_inputs), circuit.weights(n_weights))
    return circuit


def outputs(model, n_wires, x, w):
    dense = Dense(n_wires)
    model(dense, x, w)
    return np.array(dense.outputs)


def slopes(function, at, step=1e-3):
    """[outputs, len(at)] by central differences of the fourth order."""

    def difference(shift):
        return function(at + shift) - function(at - shift)

    shifts = step * np.eye(len(at))
    return np.stack([8 * difference(s) - difference(2 * s) for s in shifts], -1) / (12 * step)


def jacobians(model, n_wires, x, w):
    both = slopes(lambda v: outputs(model, n_wires, v[: len(x)], v[len(x) :]), np.r_[x, w], 2e-4)
    return both[:, : len(x)], both[:, len(x) :]


def assert_close(found, expected, tolerance=1e-11):
    """Unlike NumPy's, this takes no shape for another, and no NaN for a NaN."""
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def check_model(model, n_wires, n_inputs, n_weights):
    """Compares the outputs, gradients and Jacobians of three rows with the dense simulator's."""
    rng = np.random.default_rng(1)
    X, W = rng.uniform(0.2, 0.8, (3, n_inputs)), rng.uniform(0.2, 0.8, n_weights)
    y = np.array([outputs(model, n_wires, x, W) for x in X])
    JX, JW = map(np.array, zip(*(jacobians(model, n_wires, x, W) for x in X), strict=True))
    cotangent = rng.normal(size=y.shape)
    if np.iscomplexobj(y):
        cotangent = cotangent + 1j * rng.normal(size=y.shape)

    sim = qs.Simulator(build(model, n_wires, n_inputs, n_weights))
    assert_close(sim.run(X, W), y)
    found_y, dX, dW = sim.vjp(X, W, cotangent)
    assert_close(found_y, y)
    assert_close(dX, np.einsum("ro,roi->ri", cotangent.conj(), JX).real, 1e-9)
    assert_close(dW, np.einsum("ro,roi->i", cotangent.conj(), JW).real, 1e-9)
    for found, expected in zip(sim.jacobian(X, W), (JX, JW), strict=True):
        assert_close(found, expected, 1e-9)
