"""What a text from to_qasm means by OpenQASM 3's specification, which builds every gate from U.

The specification's U(a, b, c) is exp(i a / 2) times Qiskit's, and stdgates.inc takes that phase out
again in most gates. The matrices here follow those definitions, and no code of the library.
"""

import re

import numpy as np

PI = np.pi


def spec_u(a, b, c):
    e = np.exp(1j * a)
    top = [1 + e, -1j * np.exp(1j * c) * (1 - e)]
    bottom = [1j * np.exp(1j * b) * (1 - e), np.exp(1j * (b + c)) * (1 + e)]
    return np.array([top, bottom]) / 2


def phase(a):
    return np.array([[np.exp(1j * a)]])


def control(matrix, value=1):
    on = np.diag([1 - value, value])
    return np.kron(on, matrix) + np.kron(np.eye(2) - on, np.eye(len(matrix)))


def root(matrix):
    values, vectors = np.linalg.eig(matrix)
    angles = np.angle(values * np.exp(-1e-9j)) + 1e-9  # -1 counts as exp(i pi)
    return vectors @ np.diag(np.exp(0.5j * angles)) @ np.linalg.inv(vectors)


GATES = {
    "gphase": phase,
    "p": lambda a: control(phase(a)),
    "x": lambda: spec_u(PI, 0, PI) * phase(-PI / 2),
    "y": lambda: spec_u(PI, PI / 2, PI / 2) * phase(-PI / 2),
    "z": lambda: GATES["p"](PI),
    "h": lambda: spec_u(PI / 2, 0, PI) * phase(-PI / 4),
    "s": lambda: root(GATES["z"]()),
    "t": lambda: root(GATES["s"]()),
    "sdg": lambda: GATES["s"]().conj().T,
    "tdg": lambda: GATES["t"]().conj().T,
    "sx": lambda: root(GATES["x"]()),
    "rx": lambda a: spec_u(a, -PI / 2, PI / 2) * phase(-a / 2),
    "ry": lambda a: spec_u(a, 0, 0) * phase(-a / 2),
    "rz": lambda a: spec_u(0, 0, a) * phase(-a / 2),
    "swap": lambda: np.eye(4)[[0, 2, 1, 3]],
    "id": lambda: spec_u(0, 0, 0),
    "phase": lambda a: spec_u(0, 0, a),
    "u1": lambda a: spec_u(0, 0, a),
    "u2": lambda b, c: GATES["u3"](PI / 2, b, c),
    "u3": lambda a, b, c: spec_u(a, b, c) * phase(-(a + b + c) / 2),
    "CX": lambda: control(spec_u(PI, 0, PI)),
    # The specification's prose gives this, and its stdgates.inc has exp(-i a / 2) more.
    "cu": lambda a, b, c, d: control(spec_u(a, b, c) * phase(d)),
}
for _name in ["x", "y", "z", "h", "p", "phase", "rx", "ry", "rz", "swap", "cx"]:
    GATES["c" + _name] = lambda *angles, name=_name: control(GATES[name](*angles))

_CALL = re.compile(r"((?:\w+ @ )*)(\w+)(?:\((.*)\))?(.*)")
_DEFINITION = re.compile(r"gate (\w+)\((.*?)\) (.*) \{ (.*); \}")


def _product(calls, qubits, gates, values):
    n = len(qubits)
    result = np.eye(2**n, dtype=complex).reshape([2] * n + [-1])
    for call in calls:
        modifiers, name, angles, operands = _CALL.fullmatch(call).groups()
        matrix = gates[name](*eval(f"[{angles or ''}]", {"pi": PI, **values}))
        for modifier in modifiers.split(" @ ")[-2::-1]:
            matrix = matrix.conj().T if modifier == "inv" else control(matrix, modifier == "ctrl")
        axes = [qubits.index(operand) for operand in operands.replace(",", " ").split()]
        moved = np.moveaxis(result, axes, range(len(axes)))
        moved = (matrix @ moved.reshape(len(matrix), -1)).reshape(moved.shape)
        result = np.moveaxis(moved, range(len(axes)), axes)
    return result.reshape(2**n, -1)


def final_state(text, values):
    """`values` has each input parameter by name."""
    head, n_qubits, body = re.fullmatch(r"(.*)qubit\[(\d+)\] q;\n(.*);\n", text, re.S).groups()
    gates = dict(GATES)
    for name, formals, qubits, calls in _DEFINITION.findall(head):

        def defined(*angles, formals=formals, qubits=qubits, calls=calls):
            bound = dict(zip(formals.split(", "), angles, strict=True))
            return _product(calls.split("; "), qubits.split(", "), gates, bound)

        gates[name] = defined
    qubits = [f"q[{i}]" for i in range(int(n_qubits))]
    return _product(body.split(";\n"), qubits, gates, values)[:, 0]
