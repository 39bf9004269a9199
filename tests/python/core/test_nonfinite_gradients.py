"""In PyTorch and JAX, a gradient that is not finite flows on, as loss scaling needs it to."""

import jax
import numpy as np
import pytest
import torch

import qshard as qs
from models import cosine_circuit
from reference import assert_close
from torch_support import needs_gpu, on_each_device

X, W = np.float32([[0.1], [0.2], [0.3]]), np.float32([0.3])


def torch_gradients(c, devices, cotangent, place="cpu", wrap=lambda f: f):
    x, w = (torch.tensor(array, device=place, requires_grad=True) for array in (X, W))
    y = wrap(qs.torch.function(c, devices))(x, w)
    found = torch.autograd.grad(y, (x, w), torch.tensor(cotangent, device=place))
    return [gradient.numpy(force=True) for gradient in found]


def torch_operator_gradients(c, devices, cotangent):
    return torch_gradients(c, devices, cotangent, wrap=lambda f: torch.func.vmap(f, (0, None)))


def torch_cuda_gradients(c, devices, cotangent):
    return torch_gradients(c, devices, cotangent, "cuda")


def jax_gradients(c, devices, cotangent):
    """The arrays are on JAX's default device, which is a GPU if it has one."""
    return map(np.asarray, jax.vjp(qs.jax.function(c, devices), X, W)[1](cotangent))


each_front_end = pytest.mark.parametrize(
    "gradients",
    [
        torch_gradients,
        torch_operator_gradients,
        jax_gradients,
        pytest.param(torch_cuda_gradients, marks=needs_gpu),
    ],
)
each_choice = pytest.mark.parametrize("devices", ["auto", "cpu,cpu"])


@each_front_end
@each_choice
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_cotangent_spoils_its_own_row_and_the_weights(gradients, devices, bad):
    dx, dw = gradients(cosine_circuit(), devices, np.float32([[1], [bad], [2]]))
    assert not np.isfinite([dx[1], dw]).any()
    assert_close(dx[::2], [-np.sin([0.4]), -2 * np.sin([0.6])], 1e-6)


@each_front_end
@each_choice
def test_finite_cotangents_may_overflow(gradients, devices):
    c = qs.Circuit(1)
    c.ry(4 * c.inputs(1)[0] + 4 * c.weights(1)[0], 0)
    c.expval("Z0")
    dx, dw = gradients(c, devices, np.float32([[3e38], [1], [1]]))
    assert not np.isfinite([dx[0], dw]).any()
    assert_close(dx[1:], -4 * np.sin([[2.0], [2.4]]), 1e-5)
    # Here each row's share is finite, and only their sum is not.
    dx, dw = gradients(c, devices, np.float32([[4e37], [4e37], [4e37]]))
    assert np.isfinite(dx).all()
    assert not np.isfinite(dw).any()


@on_each_device
def test_a_grad_scaler_skips_the_steps_that_overflow_and_then_trains(device):
    torch.manual_seed(0)
    layer = qs.torch.QuantumLayer(cosine_circuit())
    model = torch.nn.Sequential(torch.nn.Linear(2, 1), layer, torch.nn.Linear(1, 1)).to(device)
    optimizer, scaler = torch.optim.SGD(model.parameters(), 0.01), torch.amp.GradScaler(device)
    x, moved = torch.rand(4, 2, device=device), []
    for _ in range(12):
        before = layer.weight.item()
        with torch.autocast(device, torch.float16):
            loss = (model(x) - 5).square().mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        moved.append(layer.weight.item() != before)
    assert (moved[0], moved[-1]) == (False, True)
    assert all(parameter.isfinite().all() for parameter in model.parameters())


def test_numpy_still_names_the_row_of_a_bad_cotangent():
    with pytest.raises(ValueError, match="row 1, column 0 of cotangents is inf"):
        qs.Simulator(cosine_circuit()).vjp(X, W, [[1], [np.inf], [1]])
