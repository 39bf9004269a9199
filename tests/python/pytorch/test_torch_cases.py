"""Small inputs that other simulators have got wrong, through qshard.torch."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy import pi

import qshard as qs
from models import (
    CURVED_HESSIAN,
    CURVED_WEIGHTS,
    PAIR_OUTPUTS,
    PAIR_ROWS,
    WAVE_CURVATURES,
    WAVE_ROWS,
    cosine_circuit,
    curved_circuit,
    pair_circuit,
    wave_circuit,
)
from torch_support import (
    SIX_PLACES,
    assert_close,
    cosine_layer,
    layer_with,
    needs_gpu,
    on_each_device,
    tensor,
)


def pair_function():
    return qs.torch.function(pair_circuit())


@on_each_device
def test_several_expectations_are_columns(device):
    for rows in [0, 1, 2], [0, 2]:
        assert_close(pair_function()(tensor(PAIR_ROWS[rows], device)), PAIR_OUTPUTS[rows])


@on_each_device
def test_a_batch_of_one_keeps_its_axis(device):
    c = qs.Circuit(1)
    c.h(0)
    c.p(c.inputs(1)[0], 0)
    c.expval("X0")
    assert_close(qs.torch.function(c)(tensor([[pi / 3]], device)), [[0.5]])


@on_each_device
def test_weight_gradients_add_up_over_rows(device):
    layer = cosine_layer(device)
    loss = layer(tensor([[0.4]] * 12, device)).square().sum()
    loss.backward()
    assert_close(loss, 7.019803, SIX_PLACES)
    assert_close(layer.weight.grad, [-11.825397], SIX_PLACES)


def controlled_layer(device):
    c = qs.Circuit(2)
    c.rx(c.inputs(1)[0], 0)
    c.cry(c.weights(1)[0], 0, 1)
    c.expval("Z1")
    return layer_with(c, [pi / 3], device)


def check_controlled(model, device, scale=1):
    x = tensor([[0], [pi / 2], [pi]], device)
    y = model(x)
    (dw,) = torch.autograd.grad(scale * y.sum(), list(model.parameters()))
    assert y.device == x.device
    assert_close(y, [[1], [0.75], [0.5]])
    assert_close(dw / scale, [-1.299038], SIX_PLACES)


@on_each_device
def test_two_threads_call_at_once(device):
    layer = controlled_layer(device)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda scale: check_controlled(layer, device, scale), range(1, 100)))


@needs_gpu
def test_data_parallel_on_cuda():
    gpus = [0, min(1, torch.cuda.device_count() - 1)]
    check_controlled(torch.nn.DataParallel(controlled_layer("cuda:0"), gpus), "cuda:0")


@needs_gpu
def test_a_second_cuda_gpu_or_else_stream():
    if torch.cuda.device_count() > 1:
        layer = controlled_layer("cuda:1")
        check_controlled(layer, "cuda:1")
        assert [shard.device for shard in layer.report()] == ["cuda:1"]
        assert torch.cuda.current_device() == 0
        check_controlled(torch.nn.DataParallel(layer, [1, 0]), "cuda:1")
    else:
        with torch.cuda.stream(torch.cuda.Stream()):
            check_controlled(controlled_layer("cuda:0"), "cuda:0")


@on_each_device
def test_one_weight_drives_several_gates(device):
    c = qs.Circuit(1)
    (t,) = c.weights(1)
    for _ in range(3):
        c.ry(t, 0)
    c.expval("Z0")
    layer = layer_with(c, [0.25], device)
    y = layer()
    y.backward()
    assert_close(y, [0.731689], SIX_PLACES)
    assert_close(layer.weight.grad, [-2.044916], SIX_PLACES)


@on_each_device
def test_gradients_of_batched_probabilities(device):
    c = qs.Circuit(2)
    (x,), (a, b) = c.inputs(1), c.weights(2)
    c.ry(x, 0)
    c.ry(a, 0)
    c.cry(b, 0, 1)
    c.probs([0, 1])
    layer = layer_with(c, [pi / 3, pi / 3], device)
    y = layer(tensor([[pi / 6], [2 * pi / 3], [-pi / 3]], device))
    y[:, 3].sum().backward()
    assert_close(y[0], [0.5, 0, 0.375, 0.125])
    assert_close(y[:, 3], [0.125, 0.25, 0])
    assert_close(layer.weight.grad, [0.125, 0.649519], SIX_PLACES)


@on_each_device
def test_padded_amplitudes_on_some_wires(device):
    c = qs.Circuit(3)
    c.amplitudes(c.inputs(3), wires=[1, 2])
    c.ry(pi / 3, 0)
    c.expval("Z0 Z1")
    f, x = qs.torch.function(c), tensor([[1, 2, 2], [0, 3, 4]], device)
    y = f(x)
    y.sum().backward()
    assert_close(y, [[0.055556], [-0.14]], SIX_PLACES)
    assert_close(x.grad, [[0.098765, 0.197531, -0.246914], [0, 0.1536, -0.1152]], SIX_PLACES)
    one_is_empty = tensor([[1, 2, 2], [0, 0, 0]], device)
    if device == "cuda":  # a call that does not wait cannot raise
        assert f(one_is_empty).isnan().tolist() == [[False], [True]]
    else:
        with pytest.raises(ValueError, match=r"row 1\b"):
            f(one_is_empty)


@on_each_device
def test_a_second_derivative_does_not_drop_the_circuit(device):
    x = tensor([0.8], device)
    y = qs.torch.function(cosine_circuit())(x * x, x.new_zeros(1))
    (slope,) = torch.autograd.grad(y, x, create_graph=True)
    assert_close(slope, [-0.955513], SIX_PLACES)
    assert_close(torch.autograd.grad(slope, x, retain_graph=True)[0], [-3.247756], SIX_PLACES)
    (slopes,) = torch.autograd.grad(
        y, x, y.new_ones(1, 1), create_graph=True, is_grads_batched=True
    )
    assert_close(torch.autograd.grad(slopes, x)[0], [-3.247756], SIX_PLACES)


@on_each_device
def test_the_hessian_of_a_loss_that_is_not_linear(device):
    f, w = qs.torch.function(curved_circuit()), tensor(CURVED_WEIGHTS, device)

    def loss(w):
        z0, z1 = f(None, w)
        return 2 * z0 + z1**2

    assert_close(torch.autograd.functional.hessian(loss, w), CURVED_HESSIAN, SIX_PLACES)
    assert_close(torch.func.hessian(loss)(w), CURVED_HESSIAN, SIX_PLACES)


@on_each_device
def test_a_loss_of_second_derivatives_is_trained(device):
    x, w = tensor(WAVE_ROWS, device), tensor([0.7], device)
    u = qs.torch.function(wave_circuit())(x, w)
    (u_x,) = torch.autograd.grad(u.sum(), x, create_graph=True)
    (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
    assert_close(u_xx, WAVE_CURVATURES, SIX_PLACES)
    assert_close(torch.autograd.grad(u_xx.square().sum(), w)[0], [-0.778318], SIX_PLACES)


@on_each_device
def test_strided_and_fortran_rows(device, tmp_path):
    np.save(tmp_path / "rows.npy", np.asfortranarray(PAIR_ROWS))
    f, x = pair_function(), torch.from_numpy(np.load(tmp_path / "rows.npy")).to(device)
    assert x.stride() == (1, 3)
    assert_close(f(x), PAIR_OUTPUTS)
    assert_close(f(x.flip(0)), PAIR_OUTPUTS[::-1])
    assert_close(f(x[::2]), PAIR_OUTPUTS[::2])


@on_each_device
def test_float32_stays_float32(device):
    y = cosine_layer(device).float()(tensor([0.4], device, torch.float32))
    assert y.dtype is torch.float32
    assert_close(y, [0.764842], SIX_PLACES)


@on_each_device
def test_float32_probabilities_of_a_deep_circuit(device):
    c = qs.Circuit(1)
    angle = c.inputs(1)[0] / 50
    for _ in range(50):
        c.ry(angle, 0)
    c.probs()
    x = torch.linspace(0, pi, 2000, device=device)
    y = qs.torch.function(c)(x[:, None])
    assert_close(y, torch.stack([(x / 2).cos(), (x / 2).sin()], 1) ** 2, 1e-5)
    assert y.min() >= 0


@on_each_device
def test_a_copy_has_its_own_weights(device):
    layer, x = cosine_layer(device), tensor([0.4], device)
    assert_close(layer(x), [0.764842], SIX_PLACES)
    twin = copy.deepcopy(layer)
    assert_close(twin(x), [0.764842], SIX_PLACES)
    with torch.no_grad():
        twin.weight.fill_(-0.4)
    assert_close(twin(x), [1])
    assert_close(layer(x), [0.764842], SIX_PLACES)
