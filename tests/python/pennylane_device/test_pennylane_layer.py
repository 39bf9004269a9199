"""`TorchLayer` behaves as PennyLane's, and works where that fails."""

import copy
import io

import numpy as np
import pennylane as qml
import pytest
import torch

from pennylane_support import numbers
from qshard.pennylane import TorchLayer

pytestmark = pytest.mark.filterwarnings("error:compile cannot make one circuit")
SHAPES = {"weights": (2, 3, 3), "bias": 1, "scales": 3}
X = torch.tensor(numbers(4, 3), dtype=torch.float32)


def each_z():
    return [qml.expval(qml.Z(wire)) for wire in range(3)]


def layer_of(kind=TorchLayer, measure=each_z, embed=lambda x, scales: x * scales, **options):
    @qml.qnode(qml.device("default.qubit", wires=3))
    def circuit(inputs, weights, bias, scales):
        qml.AngleEmbedding(embed(inputs, scales), range(3))
        qml.StronglyEntanglingLayers(weights, range(3))
        qml.RY(bias, 0)
        return measure()

    torch.manual_seed(0)
    return kind(circuit, SHAPES, **options)


def assert_alike(ours, theirs, x):
    results = []
    for layer in (ours, theirs):
        given = x.clone().requires_grad_()
        y = layer(given)
        loss = (y * torch.arange(y.numel()).reshape(y.shape).cos()).sum()
        results.append([y, *torch.autograd.grad(loss, [given, *layer.parameters()])])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(
    "measure",
    [
        each_z,
        lambda: qml.expval(qml.Z(0)),
        lambda: qml.probs([0, 2]),
        lambda: tuple(each_z()),
        lambda: (qml.probs([0]), qml.probs([1])),
        lambda: [qml.probs([0, 1]), qml.var(qml.X(1))],
        lambda: [qml.expval(qml.Z(0))],
        lambda: (each_z(), each_z()),
    ],
)
def test_shapes_values_and_gradients(measure):
    ours, theirs = layer_of(TorchLayer, measure), layer_of(qml.qnn.TorchLayer, measure)
    for x in (X, X[0], X[:1], X.reshape(2, 2, 3).double()):
        assert_alike(ours, theirs, x)


@pytest.mark.parametrize(
    "init_method",
    [
        None,
        torch.nn.init.normal_,
        {"weights": torch.ones(2, 3, 3), "bias": torch.nn.init.uniform_, "scales": torch.ones(3)},
    ],
)
def test_initial_weights_and_state_dict(init_method):
    ours, theirs = (layer_of(k, init_method=init_method) for k in (TorchLayer, qml.qnn.TorchLayer))
    assert list(ours.state_dict()) == list(theirs.state_dict())
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)
    ours(X)
    state = {name: value + 1 for name, value in theirs.state_dict().items()}
    ours.load_state_dict(state, assign=True)
    theirs.load_state_dict(state)
    assert_alike(ours, theirs, X)
    assert ours.qnode_weights["bias"] is ours.bias
    assert qml.draw(ours)(X[0]) == qml.draw(theirs)(X[0])


@pytest.mark.parametrize(
    "embed",
    [
        lambda x, s: torch.stack([x[:, 2], x[:, 0] * s[0], x[:, 1] * s.sum()], dim=1),
        lambda x, s: x.view(x.size(0), -1) * s,
        lambda x, s: x.reshape(-1, 3) * s,
    ],
)
def test_a_function_that_is_written_for_a_batch(embed):
    assert_alike(layer_of(embed=embed), layer_of(qml.qnn.TorchLayer, embed=embed), X)


def test_amplitudes_of_a_batch():
    def circuit(inputs, w):
        qml.AmplitudeEmbedding(inputs[:, 1:], [0], normalize=True)
        qml.RY(w, 0)
        return qml.probs(0)

    qnode, start = qml.QNode(circuit, qml.device("default.qubit")), {"w": torch.tensor(0.3)}
    assert_alike(*(kind(qnode, {"w": 1}, start) for kind in (TorchLayer, qml.qnn.TorchLayer)), X)


def test_a_function_that_mixes_rows_is_refused():
    with pytest.raises(ValueError, match=r"layer.py, line \d+: .* each row"):
        layer_of(embed=lambda x, s: x - x[:, 0].mean())(X)


def test_integer_inputs():
    layer, x = layer_of(), torch.tensor([[0, 1, 2], [3, -1, 0]])
    torch.testing.assert_close(layer(x), layer_of(qml.qnn.TorchLayer)(x.float()))


def test_a_state_keeps_its_imaginary_part():
    layer = layer_of(measure=qml.state)
    expected = layer.qnode(X, **layer.qnode_weights).to(torch.complex64)
    torch.testing.assert_close(layer(X), expected)


def test_functional_call_and_its_transforms():
    layer, other = layer_of(), layer_of(qml.qnn.TorchLayer, init_method=torch.nn.init.normal_)
    weights = {name: value.detach() for name, value in other.named_parameters()}

    def loss(weights, x):
        return torch.func.functional_call(layer, weights, x).sum()

    per_row = torch.func.vmap(torch.func.grad(loss), (None, 0))(weights, X)
    other(X).sum().backward()
    for name, value in other.named_parameters():
        torch.testing.assert_close(per_row[name].sum(0), value.grad)


def test_replicas_use_their_own_weights():
    """This makes replicas as DataParallel does, which itself needs GPUs to make any."""
    layer = layer_of()
    replicas = [layer._replicate_for_data_parallel() for _ in range(2)]
    for k, replica in enumerate(replicas):
        for name, value in layer.named_parameters():
            setattr(replica, name, value + k)
    results = [one(X) for one in replicas]
    for k, result in enumerate(results):
        weights = {name: value + k for name, value in layer.named_parameters()}
        torch.testing.assert_close(result, torch.stack(layer.qnode(X, **weights), 1).float())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_data_parallel_on_a_gpu():
    """Listing the GPU twice makes two replicas, each in a thread of its own."""
    alone, parallel = layer_of(), torch.nn.DataParallel(layer_of().cuda(), device_ids=[0, 0])
    results = [alone(X), parallel(X.cuda()).cpu()]
    torch.testing.assert_close(*results)
    for result in results:
        result.square().sum().backward()
    for mine, other in zip(alone.parameters(), parallel.parameters(), strict=True):
        torch.testing.assert_close(mine.grad, other.grad.cpu())


class Model(torch.nn.Module):
    def __init__(self, *, as_method):
        super().__init__()
        self.register_buffer("scale", torch.tensor(2.0))

        def circuit(inputs, w):
            return self.circuit(inputs, w)

        qnode = qml.QNode(self.circuit if as_method else circuit, qml.device("default.qubit"))
        self.layer = TorchLayer(qnode, {"w": 1})

    def circuit(self, inputs, w):
        qml.RX(self.scale * inputs[0] + w, 0)
        return qml.expval(qml.Z(0))

    def forward(self, x):
        return self.layer(x)


def reloaded(module):
    file = io.BytesIO()
    torch.save(module, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


@pytest.mark.parametrize("duplicate", [reloaded, copy.deepcopy])
@pytest.mark.parametrize(
    "make", [layer_of, lambda: Model(as_method=True), lambda: Model(as_method=False)]
)
def test_saving_before_and_after_the_first_call(make, duplicate):
    module = make()
    before = duplicate(module)
    module(X).sum().backward()
    for other in (before, duplicate(module)):
        assert_alike(other, module, X)
        assert not set(other.parameters()) & set(module.parameters())


def test_a_loaded_function_reads_its_own_model():
    model = reloaded(Model(as_method=False))
    model(X)
    model.load_state_dict({"scale": torch.tensor(3.0), "layer.w": torch.tensor(0.0)})
    np.testing.assert_allclose(model(X).detach(), np.cos(3 * X[:, 0].numpy()), atol=1e-6)


def test_torch_compile_steps_around_the_layer():
    layer = layer_of()
    torch.testing.assert_close(torch.compile(layer, backend="eager")(X), layer(X))
