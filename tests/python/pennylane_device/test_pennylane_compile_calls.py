"""When `compile` calls the function, which arguments it takes, and what it refuses."""

import collections
import copy
import dataclasses
import pickle
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import jax
import networkx
import numpy as np
import pennylane as qml
import pytest
import scipy.sparse
import torch
from pennylane import numpy as pnp
from pennylane.exceptions import DeviceError, QuantumFunctionError, WireError

from manual import code_and_output
from pennylane_support import numbers
from processes import run_python
from qshard.pennylane import compile

pytestmark = pytest.mark.filterwarnings("error:compile cannot make one circuit")
X = numbers(3)


def rotation(angle):
    qml.RX(angle, 0)
    return qml.expval(qml.Z(0))


def compiled(function, inputs="x", **options):
    return compile(qml.QNode(function, qml.device("default.qubit", **options)), inputs)


def assert_angle(result, angle):
    np.testing.assert_allclose(result, np.cos(np.asarray(angle)), atol=1e-6)


def test_the_function_is_called_once_for_each_set_of_shapes():
    calls = 0

    def circuit(x, w, scale=2):
        nonlocal calls
        calls += 1
        return rotation(x * w.sum() * scale)

    fast = compiled(circuit)
    for x, w in [(X, X), (X[:1], 2 * X), (torch.tensor(X).float(), X), (np.arange(5), X)]:
        assert_angle(fast(x, w), 2 * x * w.sum())
        assert_angle(fast(w=w, x=x, scale=2), 2 * x * w.sum())
    assert calls == 1
    for _ in range(2):
        assert_angle(fast(X, X[:2], 3), 3 * X * X[:2].sum())
        assert_angle(fast(X, X), 2 * X * X.sum())
    assert calls == 2


def test_arguments_of_every_kind():
    Pair = collections.namedtuple("Pair", "a b")

    def circuit(x, /, w, *more, offset=X, **named):
        total = x["a"] * x["b"][1][0] + w[0].a * w[1]["k"][1] + w[0].b + sum(more) + offset[0]
        return {"z": rotation(total + named["y"] * named["n"])}

    fast = compiled(circuit, ["x", "y"])
    x, w = {"a": X, "b": (None, np.ones((3, 2)))}, [Pair(X[0], 5), {"k": X}]
    found = fast(x, w, X[1], 0.5, y=[1, 2, 3], n=np.array(2))
    assert_angle(found["z"], X + X[0] * X[1] + 5 + X[1] + 0.5 + X[0] + [2, 4, 6])


def test_autograd_differentiates_by_a_list_and_by_a_float():
    fast = compiled(lambda w: rotation(w[0] * w[1][0]), ())
    a, b = qml.grad(fast, argnums=0)([0.5, pnp.array([2.0])])
    np.testing.assert_allclose([a, *b], [-2 * np.sin(1), -0.5 * np.sin(1)])


@dataclasses.dataclass
class Settings:
    scale: float


class Hashable:
    scale = 1


def test_a_changed_static_argument_gives_no_stale_answer():
    fast = compiled(lambda x, s: rotation(x * s.scale))
    for settings in (Settings(1), Hashable()):
        for scale in (1, 2, np.array(3.0), torch.tensor(4.0), 1):
            settings.scale = scale
            assert_angle(fast(X, settings), X * float(scale))

    fast, counts = compiled(lambda x, n: rotation(x * len(str(n)))), np.array([1, 2])
    for n in (1, 1.0, True, [1], (1,), 0.0, -0.0, counts):
        assert_angle(fast(X, n), X * len(str(n)))
    counts[0] = 100
    assert_angle(fast(X, counts), X * len(str(counts)))

    fast = compiled(lambda x, op: (qml.RX(x, 0), qml.expval(op))[1])
    for factor in (1.0, 1 + 1e-7):
        np.testing.assert_allclose(fast(X, factor * qml.Z(0)), factor * np.cos(X), rtol=1e-12)

    with pytest.raises(TypeError, match="op is static, and must be picklable"):
        fast(X, threading.Lock())


def test_a_changed_closure_gives_no_stale_answer():
    scale, array, frozen = 1.0, np.ones(1), torch.nn.Linear(1, 1).requires_grad_(False)
    holder = types.SimpleNamespace(entries={"shift": 0.0}, tensors=[torch.zeros(())])

    def helper(x):
        return x * scale * array[0] + holder.entries["shift"] + frozen.bias[0] + holder.tensors[0]

    fast = compiled(lambda x: rotation(helper(x)))

    def check():
        assert_angle(fast(X), helper(torch.tensor(X)))

    check()
    scale = 2.0
    check()
    array[0] = 3
    check()
    holder.entries["shift"] = 0.5
    check()
    frozen.bias.data += 1
    check()
    holder.tensors[0] = torch.ones(())
    check()
    frozen.requires_grad_(True)
    with pytest.raises(ValueError, match="trained tensor"):
        fast(X)


def test_a_changed_observable_gives_no_stale_answer():
    factor, matrix, wires = np.array(2.0), np.diag([1.0, -1.0]), [0]
    terms = [factor * qml.Z(0), qml.Hermitian(matrix, 0)]

    def circuit(x):
        qml.RX(x, wires)
        return qml.expval(qml.sum(*terms))

    fast = compiled(circuit)
    for change in (
        lambda: None,
        lambda: factor.fill(3),
        lambda: np.negative(matrix, out=matrix),
        lambda: setattr(terms[0], "scalar", 5.0),
        lambda: terms.append(qml.Y(0)),
        lambda: wires.insert(0, wires.pop() + 1),
    ):
        change()
        whole = terms[0].scalar * np.diag([1, -1]) + matrix + len(terms[2:]) * qml.Y(0).matrix()
        kets = (
            np.stack([np.cos(X / 2), -1j * np.sin(X / 2)])
            if wires == [0]
            else np.eye(2)[:, [0] * 3]
        )
        np.testing.assert_allclose(fast(X), (kets.conj() * (whole @ kets)).sum(0).real)


def test_a_repeated_call_checks_what_has_changed():
    fast = compiled(lambda x, w, n=1: rotation(x * w.sum() * n))
    ones = np.ones(2)
    for _ in range(2):
        assert_angle(fast(X, ones, np.array(2)), 4 * X)
        assert_angle(fast(X, ones, np.array(3)), 6 * X)
        assert_angle(fast(n=np.array(2.0), w=X, x=X), 2 * X * X.sum())
        assert_angle(fast(x=X, w=2 * X, n=np.array(3.0)), 6 * X * X.sum())
        assert_angle(fast(torch.tensor(X).float(), ones, np.array(2.0)), 4 * X)
        assert_angle(fast(np.ma.array(X), ones, np.array(2.0)), 4 * X)
    with pytest.raises(ValueError, match="x has masked entries"):
        fast(np.ma.array(X, mask=[0, 1, 0]), ones, np.array(2.0))


def test_only_the_layer_imports_torch():
    run_python("""
        import sys, qshard, pennylane as qml
        qnode = qml.QNode(lambda x: qml.expval(x * qml.Z(0)), qml.device("default.qubit"))
        assert qshard.pennylane.compile(qnode, "x")([2.0]) == [2]
        assert "torch" not in sys.modules
    """)


def place_of(function):
    return rf"test_pennylane_compile_calls.py, line {function.__code__.co_firstlineno}: "


@pytest.mark.parametrize(
    "function",
    [
        lambda x: rotation(1.0 if x > 0 else 0.0),
        lambda x: rotation(1.0 if x >= 2 else x),
        lambda x: rotation(1.0 if x == 1 else x),
        lambda x: rotation(1.0 if x in {0, 1} else x),
        lambda x: rotation(1.0 if np.allclose(np.sqrt(x), 1.0) else x),
        lambda x: rotation(float(x)),
        lambda x: rotation(x.item()),
        lambda x: rotation(max(x, 0)),
        lambda x: rotation([0.1, 0.2][x]),
        lambda x: rotation(torch.erf(x)),
        lambda x: rotation(torch.tensor([x])[0]),
        lambda x: rotation(jax.numpy.sin(x)),
        lambda x: rotation(qml.math.detach(x)),
        lambda x: rotation((lambda module: module.detach(x))(qml.math)),
        lambda x: rotation(torch.no_grad()(lambda: 2 * x)()),
        lambda x: (qml.X(x), rotation(0.0))[1],
    ],
)
def test_what_needs_a_value_names_the_line(function):
    with pytest.raises(ValueError, match=place_of(function) + ".*symbol"):
        compiled(function)(X)


def test_detach_is_refused_under_another_name():
    constant = qml.math.detach
    with pytest.raises(ValueError, match="detach cannot stop the gradient"):
        compiled(lambda x: rotation(x * constant(x)))(X)


TYPE_TESTS = [
    lambda x: isinstance(x[0], float),
    lambda x: isinstance(x, np.ndarray),
    lambda x: isinstance(x[0] * 2, torch.Tensor),
    lambda x: isinstance(x, list | dict),
    lambda x: np.isscalar(x[1]),
    lambda x: torch.is_tensor(x),  # noqa: PLW0108
]


@pytest.mark.parametrize("test", TYPE_TESTS)
def test_a_test_of_a_type_answers_as_for_the_arguments(test):
    fast, before = compiled(lambda x: rotation(x[0] + float(test(x))), ()), isinstance
    for x in [X, torch.tensor(X), pnp.array(X), jax.numpy.array(X)] * 2:
        assert_angle(fast(x), X[0] + test(x))
    assert isinstance is before


@pytest.mark.parametrize(
    "function",
    [
        lambda x: rotation(x if isinstance(x > 0, float) else -x),
        lambda x: rotation(x if type(x) is np.float64 else 2 * x),
    ],
)
def test_a_test_of_a_type_that_has_no_sure_answer_is_refused(function):
    with pytest.raises(ValueError, match=place_of(function) + ".*type.*symbol"):
        compiled(function)(X)


def test_the_parts_of_complex_scalars_are_taken():
    def circuit(x):
        qml.exp(qml.Z(0), 1j * x)
        return rotation(np.imag(2j * x) + np.exp(1j * x).real)

    assert_angle(compiled(circuit)(X), 2 * X + np.cos(X))


def test_a_change_that_a_class_or_a_method_reads_is_noticed():
    offset = [0.0]

    class Settings:
        scale = 1.0

        def __init__(self):
            self.shift = 0.0

        def shifted(self, x):
            return x + self.shift

    class Own(qml.operation.Operation):
        def decomposition(self):
            return [qml.RX(offset[0], 0)]

    settings = Settings()
    fast = compiled(lambda x: (Own(wires=0), rotation(Settings.scale * settings.shifted(x)))[1])
    for scale, shift, added in (1, 0, 0), (2, 0, 0), (2, 0.25, 0), (2, 0.25, 0.5):
        Settings.scale, settings.shift, offset[0] = scale, shift, added
        assert_angle(fast(X), scale * (X + shift) + added)


def test_a_change_within_a_graph_a_matrix_or_an_operator_is_noticed():
    @dataclasses.dataclass(slots=True)
    class Settings:
        scale: float = 1.0

    graph, matrix, settings = networkx.path_graph(2), scipy.sparse.eye(2).tocsr(), Settings()
    op, shift = qml.PauliRot(0.3, "X", 0), [0.0]

    @qml.prod
    def turn():
        qml.RX(shift[0], 0), qml.RY(0.2, 0)

    @qml.qnode(qml.device("default.qubit"))
    def qnode(x):
        qml.RX(x * len(graph.edges) * settings.scale, 0), qml.apply(op), turn()
        return qml.expval(qml.SparseHamiltonian(matrix, 0)), qml.probs(0)

    fast = compile(qnode, "x")
    for change in (
        lambda: None,
        lambda: graph.add_edge(1, 2),
        lambda: matrix.data.put(0, 3.0),
        lambda: setattr(settings, "scale", 0.7),
        lambda: op.hyperparameters.update(pauli_word="Y"),
        lambda: shift.insert(0, 0.4),
    ):
        change()
        for found, expected in zip(fast(X), qnode(X), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("function", "angles"),
    [
        (lambda x: rotation(np.imag(np.array([x, x]) * 1j)[0]), X),
        (lambda x: rotation(np.exp(1j * np.array([x, x])).imag[0]), np.sin(X)),
    ],
)
def test_the_imaginary_part_of_an_array_of_objects_is_never_lost(function, angles):
    """Before version 2.5, NumPy gives zeros for it without asking the objects."""
    if np.array([1j], object).imag[0] == 1:
        np.testing.assert_allclose(compiled(function)(X), np.cos(angles))
    else:
        with pytest.raises(ValueError, match=place_of(function) + ".*symbol"):
            compiled(function)(X)


def test_a_loop_that_waits_for_a_value_ends():
    def circuit(x):
        while not x >= 2:
            x = x + 1
        return rotation(x)

    with pytest.raises(ValueError, match=r"line \d+: a test needs"):
        compiled(circuit)(X)


TRAINED = torch.tensor([0.5, 0.2], requires_grad=True)
DERIVED = 2 * TRAINED[0]


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: (qml.RX(DERIVED, 0), qml.probs(0))[1],
        lambda x: rotation(x * TRAINED[0]),
        lambda x: rotation(x + (2 * TRAINED).sum().item()),
        lambda x: rotation(x * DERIVED),
        lambda x: qml.expval(qml.Hamiltonian(TRAINED, [qml.X(0), qml.Z(0)])),
    ],
)
def test_a_trained_tensor_in_the_closure_names_the_line(function, mode):
    with mode(), pytest.raises(ValueError, match=place_of(function) + ".*trained tensor"):
        compiled(function)(X)


@pytest.mark.parametrize("grad", [qml.grad, jax.grad])
@pytest.mark.parametrize("use", [lambda x, w: w, lambda x, w: x * w, lambda x, w: w * x])
def test_a_traced_value_in_the_closure_is_refused(grad, use):
    w = 0.5
    fast = compiled(lambda x: rotation(use(x, w)))
    fast(X)

    def loss(value):
        nonlocal w
        w = value
        return fast(X).sum()

    with pytest.raises(ValueError, match=r"calls.py, line \d+: .*trained tensor"):
        grad(loss)(pnp.array(0.5))


def test_bad_calls_name_the_cause():
    with pytest.raises(TypeError, match="must be a QNode"):
        compile(rotation)
    with pytest.raises(ValueError, match=r"inputs has 'x', but .* \['angle'\]"):
        compiled(rotation)
    fast = compiled(lambda x, y: rotation(x + y), ["x", "y"])
    for y, message in ((X[:2], "y has 2 rows"), (0.5, "y is a scalar"), (1j * X, "y has dtype")):
        with pytest.raises(ValueError, match=message):
            fast(X, y)
    with pytest.raises(TypeError, match="'y'"):
        fast(X)
    with pytest.raises(WireError):
        compiled(lambda x: rotation(x), wires=["a"])(X)  # noqa: PLW0108
    with pytest.raises(QuantumFunctionError):
        compiled(lambda x: x)(X)


@pytest.mark.parametrize(
    "qnode",
    [
        qml.gradients.param_shift(qml.QNode(rotation, qml.device("default.qubit"))),
        qml.QNode(rotation, qml.transforms.merge_rotations(qml.device("default.qubit"))),
    ],
)
def test_a_qnode_that_means_something_else_is_refused(qnode):
    with pytest.raises(DeviceError, match="compile does not support"):
        compile(qnode, "angle")(X)


def test_threads_share_a_function():
    calls = []
    fast = compiled(lambda x, n: (calls.append(n), rotation(x * n))[1])
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda k: fast(X + k, k % 3), range(60)))
    for k, result in enumerate(results):
        assert_angle(result, (X + k) * (k % 3))
    assert sorted(calls) == [0, 1, 2]


@pytest.mark.parametrize("name", ["default.qubit", "lightning.qubit", "qshard.qubit"])
def test_pickles_and_copies(name):
    qnode = qml.QNode(lambda x: rotation(2 * x), qml.device(name, wires=1))
    fast = compile(qnode, "x")
    for _ in range(2):
        for other in (pickle.loads(pickle.dumps(fast)), copy.deepcopy(fast), fast):
            assert_angle(other(X), 2 * X)
        qnode(torch.ones((), requires_grad=True) * 2)


def test_the_manual_prints_what_it_shows(capsys):
    code, shown = code_and_output("pennylane-compile.md")
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_a_users_test_is_refused_though_pennylane_makes_the_same_one():
    @qml.qnode(qml.device("qshard.qubit"))
    def program(w):
        if w[0] == 1:
            qml.X(0)
        return qml.expval(qml.s_prod(w[0], qml.Z(0)))

    with pytest.raises(ValueError, match=r"compile_calls.py, line \d+: a test needs the value"):
        compile(program)(np.ones(1))


def test_two_comparisons_are_added_only_as_numbers():
    """For NumPy, the sum of two booleans is 1 where both are true."""
    with pytest.raises(ValueError, match=r"line \d+: adding or subtracting two comparisons"):
        compiled(lambda x: rotation((x > -9) + (x < 9)))(X)
    counted = compiled(lambda x: rotation((x > -9) * 1.0 + (x < 9).astype(float)))(X)
    np.testing.assert_allclose(counted, [np.cos(2)] * 3)
