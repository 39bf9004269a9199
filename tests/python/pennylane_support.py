"""Runs one PennyLane program on qshard.qubit and on default.qubit, in each framework."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane import numpy as pnp

from reference import assert_close

# Any test that does not expect it fails if its circuit goes to default.qubit.
no_fallback = pytest.mark.filterwarnings(r"error:qshard\.\w+ cannot run")
in_each_framework = pytest.mark.parametrize("framework", ["autograd", "torch", "jit"])


@pytest.fixture(params=[False, True], ids=["rules", "graph"])
def each_way_to_decompose(request):
    with qml.decomposition.toggle_graph_ctx(request.param):
        yield


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1.5, 1.5, shape)


def random_unitary(n_wires, seed=0):
    size = 2**n_wires
    return np.linalg.qr(numbers(size, size, seed=seed) + 1j * numbers(size, size, seed=seed + 99))[
        0
    ]


def device(wires=None, **options):
    return qml.device("qshard.qubit", wires=wires, **options)


def objects_built(function):
    """Calls a function, and lists the classes of the operators and measurements that it made."""
    built = []

    def spying(original):
        def spy(self, *arguments, **options):
            built.append(type(self))
            return original(self, *arguments, **options)

        return spy

    with pytest.MonkeyPatch.context() as patch:
        for kind in qml.operation.Operator, qml.measurements.MeasurementProcess:
            for method in "__init__", "__copy__":
                patch.setattr(kind, method, spying(getattr(kind, method)))
        function()
    return built


def leaves(result):
    if isinstance(result, (tuple, list)):
        return [leaf for item in result for leaf in leaves(item)]
    return [result]


def plain(value):
    return value.numpy(force=True) if isinstance(value, torch.Tensor) else np.asarray(value)


def mix(result):
    """A real number that depends on every entry of every result, each in its own way."""
    total = 0.0
    for i, leaf in enumerate(leaves(result)):
        is_complex = "complex" in str(leaf.dtype)
        for j, part in enumerate(
            (qml.math.real(leaf), qml.math.imag(leaf)) if is_complex else [leaf]
        ):
            weights = np.sin(1.0 + i + 7 * j + np.arange(np.prod(part.shape))).reshape(part.shape)
            weights = torch.tensor(weights).to(part) if isinstance(part, torch.Tensor) else weights
            total = total + (part * weights).sum()
    return total


def value_and_gradients(framework, f, arguments):
    """The result of f, and the gradient of `mix` of that by each argument."""
    every = tuple(range(len(arguments)))
    if framework == "autograd":
        given = [pnp.array(a, requires_grad=True) for a in arguments]
        return f(*given), qml.grad(lambda *a: mix(f(*a)), argnums=every)(*given)
    if framework == "torch":
        given = [torch.tensor(np.asarray(a), requires_grad=True) for a in arguments]
        result = f(*given)
        return result, torch.autograd.grad(mix(result), given, materialize_grads=True)
    with jax.enable_x64():
        step = jax.grad(lambda *a: (lambda y: (mix(y), y))(f(*a)), every, has_aux=True)
        step = jax.jit(step) if framework == "jit" else step
        return step(*map(jax.numpy.asarray, arguments))[::-1]


def assert_same(found, expected, tolerance=1e-10):
    """Asserts that two results agree in nesting, framework, shape and value."""
    if isinstance(expected, (tuple, list)):
        assert isinstance(found, type(expected))
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other, tolerance)
    else:
        for kind in torch.Tensor, jax.Array:
            assert isinstance(found, kind) == isinstance(expected, kind)
        assert_close(plain(found), plain(expected), tolerance)


def compare(
    program,
    *arguments,
    framework="numpy",
    wires=None,
    tolerance=1e-10,
    names=("qshard.qubit", "default.qubit"),
    **options,
):
    """Asserts that both devices give the same results and gradients.

    For JAX, the second one runs under Autograd, since it would take long to compile.
    """

    def run(name, framework, **options):
        f = qml.QNode(program, qml.device(name, wires=wires), **options)
        return (
            f(*arguments) if framework == "numpy" else value_and_gradients(framework, f, arguments)
        )

    found = run(names[0], framework, **options)
    if framework in ("jax", "jit"):
        assert all(isinstance(leaf, jax.Array) for leaf in leaves(found))
        found, framework = jax.tree.map(np.asarray, found), "autograd"
    assert_same(found, run(names[1], framework), tolerance)
