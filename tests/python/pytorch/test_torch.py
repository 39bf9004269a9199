"""Values, gradients, shapes, types and options of qshard.torch, in eager mode."""

import math

import numpy as np
import pytest
import torch

import qshard as qs
from models import MOONS_LOSSES, layers_circuit
from qshard._runner import Runner
from torch_support import (
    assert_all_close,
    assert_close,
    cosine_layer,
    layer_with,
    mixed_circuit,
    mixed_formula,
    moons_losses,
    moons_model,
    on_each_device,
    random,
    step,
    tensor,
)


@on_each_device
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-6), (torch.float32, 1e-5)])
def test_moons_reaches_the_reference_losses(device, dtype, tolerance):
    assert_close(moons_losses(moons_model(device, dtype)), MOONS_LOSSES, tolerance)


@on_each_device
@pytest.mark.parametrize("state", [False, True])
@pytest.mark.parametrize(
    ("rows", "models"),
    [
        ((), ()),
        ((5,), ()),
        ((2, 5), ()),
        ((5,), (5,)),
        ((), (4,)),
        ((5,), (1, 1)),
        ((5,), (4, 1)),
        ((2, 1, 5), (4, 1)),
        ((0,), ()),
        ((0,), (4, 1)),
        ((1,), (0,)),
    ],
    ids=str,
)
def test_leading_axes_broadcast(device, state, rows, models):
    x, w = random(*rows, 2, device=device), random(*models, 3, device=device)
    expected = step(lambda x, w: mixed_formula(x, w, state), x, w)
    assert_all_close(step(qs.torch.function(mixed_circuit(state)), x, w), expected)


@on_each_device
@pytest.mark.parametrize("state", [False, True])
def test_gradcheck(device, state):
    f = qs.torch.function(mixed_circuit(state))
    for models in (), (2, 1):
        arguments = random(3, 2, device=device), random(*models, 3, device=device)
        assert torch.autograd.gradcheck(f, arguments, check_batched_grad=True)


@on_each_device
@pytest.mark.parametrize("n_wires", [8, 14])
def test_a_larger_circuit_agrees_with_numpy(device, n_wires):
    c = layers_circuit(n_wires, 2)
    x, w = random(5, n_wires, device=device), random(c.n_weights, device=device)
    y = qs.torch.function(c)(x, w)
    found = y, *torch.autograd.grad(y, (x, w), y.detach())
    arrays = (value.numpy(force=True) for value in (x, w, y))
    for one, other in zip(found, qs.Simulator(c, "cpu").vjp(*arrays), strict=True):
        assert_close(one, other)


@on_each_device
@pytest.mark.parametrize("state", [False, True])
@pytest.mark.parametrize(
    ("x_type", "w_type"),
    [
        (torch.float32, torch.float64),
        (torch.float64, torch.float32),
        (torch.float16, torch.float32),
        (torch.bfloat16, torch.bfloat16),
    ],
    ids=str,
)
def test_results_have_the_wider_type_and_gradients_their_arguments(device, state, x_type, w_type):
    x, w = random(5, 2, device=device, dtype=x_type), random(3, device=device, dtype=w_type)
    found = step(qs.torch.function(mixed_circuit(state)), x, w)
    exact = (value.detach().double().requires_grad_() for value in (x, w))
    expected = step(lambda x, w: mixed_formula(x, w, state), *exact)
    working = torch.float64 if torch.float64 in (x_type, w_type) else torch.float32
    dtypes = working.to_complex() if state else working, x_type, w_type
    for one, other, dtype in zip(found, expected, dtypes, strict=True):
        assert one.dtype is dtype
        rounding = torch.finfo(dtype).eps * other.abs().max().item()
        assert_close(one.to(other.dtype), other, rounding + 100 * torch.finfo(working).eps)


@on_each_device
@pytest.mark.parametrize("dtype", [torch.int64, torch.uint8, torch.bool], ids=str)
def test_whole_numbers_are_double(device, dtype):
    y = cosine_layer(device)(torch.tensor([[0], [1]], dtype=dtype, device=device))
    assert_close(y, np.cos([[0.3], [1.3]]))


@pytest.mark.parametrize(
    ("dtype", "result"), [(torch.int64, torch.float64), (torch.uint8, torch.float32)], ids=str
)
def test_whole_numbers_beside_float32_promote_as_in_numpy(dtype, result):
    y = cosine_layer().float()(torch.tensor([[0], [1]], dtype=dtype))
    assert y.dtype is result
    assert_close(y, np.cos([[0.3], [1.3]]), 1e-6)


@pytest.mark.parametrize("mode", ["eager", "autocast", "vmap", "compile", "export"])
def test_float32_rows_do_not_round_float64_weights(mode):
    layer, x = cosine_layer(), torch.tensor([[0.3], [0.5]], requires_grad=True)
    run = {
        "eager": lambda: layer,
        "autocast": lambda: torch.autocast("cpu")(layer),
        "vmap": lambda: torch.func.vmap(layer),
        "compile": lambda: torch.compile(layer, backend="aot_eager", fullgraph=True),
        "export": lambda: torch.export.export(layer, (x,)).module(),
    }[mode]()
    y = run(x)
    assert_close(y, (x.double() + 0.3).cos(), 1e-14)
    (dx,) = torch.autograd.grad(y.sum(), x)
    assert dx.dtype is torch.float32
    assert_close(dx, -(x + 0.3).sin(), 1e-6)


@on_each_device
def test_a_circuit_without_inputs_follows_its_weights(device):
    c = qs.Circuit(1)
    c.ry(c.weights(1)[0], 0)
    c.expval("Z0")
    f, w = qs.torch.function(c), tensor([[0.3], [0.4]], device, torch.float32)
    for x in None, torch.empty(2, 0, dtype=torch.float64, device=device):
        y = f(x, w)
        assert (y.dtype, y.device) == (w.dtype, w.device)
        assert_close(y, w.cos(), 1e-6)
        assert_close(torch.autograd.grad(y.sum(), w)[0], -w.sin(), 1e-6)
    assert_close(layer_with(c, [0.3], device)(), np.cos([0.3]))


@on_each_device
def test_a_layer_without_weights(device):
    c = qs.Circuit(1)
    c.ry(c.inputs(1)[0], 0)
    c.expval("Z0")
    layer, x = qs.torch.QuantumLayer(c).to(device), random(3, 1, device=device)
    layer(x).sum().backward()
    layer(x.detach()).sum().backward()
    assert_close(x.grad, -x.sin())
    assert layer.weight.grad.shape == (0,)


def test_a_circuit_of_constants():
    c = qs.Circuit(1)
    c.ry(0.3, 0)
    c.expval("Z0")
    assert_close(qs.torch.function(c)(), np.cos([0.3]))


@on_each_device
def test_a_weight_that_no_gate_uses_has_a_zero_gradient(device):
    c = mixed_circuit()
    c.weights(2)
    _, _, dw = step(qs.torch.function(c), random(4, 2, device=device), random(5, device=device))
    assert dw[:3].all()
    assert_close(dw[3:], [0, 0], 0)


@on_each_device
@pytest.mark.parametrize("state", [False, True])
def test_views_are_read_for_their_values(device, state):
    f = qs.torch.function(mixed_circuit(state))
    table, w = random(8, 4, device=device), random(3, device=device)
    views = {
        "offset": table.flatten()[3:11].view(4, 2),
        "strided": table[::2, 1::2],
        "transposed": table[:2].T,
        "repeated": table[0, :1].expand(4, 2),
        "negated": torch._neg_view(table.view(16, 2)),
    }
    for name, x in views.items():
        expected = step(lambda x, w: mixed_formula(x, w, state), x, w)
        torch.testing.assert_close(step(f, x, w), expected, rtol=0, atol=1e-11, msg=name)


@on_each_device
def test_cotangents_are_read_for_their_values(device):
    x, w = random(4, 2, device=device), random(3, device=device)
    y, formula = qs.torch.function(mixed_circuit(True))(x, w), mixed_formula(x, w, True)
    dense = formula.detach() * (1 + 2j)
    zeros = torch._efficientzerotensor(y.shape, dtype=y.dtype, device=y.device)
    for cotangent in dense.conj(), torch._neg_view(dense), dense.T, dense[0, 0].expand(4, 4), zeros:
        found = torch.autograd.grad(y, (x, w), cotangent, retain_graph=True)
        assert_all_close(found, torch.autograd.grad(formula, (x, w), cotangent, retain_graph=True))


def test_memory_that_is_not_aligned():
    memory = bytearray(b"\0" + np.array([0.4, 0.5]).tobytes())
    x = torch.frombuffer(memory, dtype=torch.float64, offset=1).view(2, 1)
    assert_close(cosine_layer()(x), np.cos([[0.7], [0.8]]))


def test_outputs_may_be_changed_in_place_but_saved_arguments_not():
    layer, x = cosine_layer(), tensor([[0.4]])
    layer(x).mul_(2).sum().backward()
    assert_close(x.grad, [[-2 * math.sin(0.7)]])
    y = layer(x)
    with torch.no_grad():
        layer.weight += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@on_each_device
@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("needed", [(True, False), (False, True), (True, True)], ids=str)
def test_only_needed_gradients_are_computed(monkeypatch, device, create_graph, needed):
    calls, run = [], Runner.run

    def spy(runner, *arguments, **options):
        calls.append(tuple(address is not None for address in arguments[-2:]))
        run(runner, *arguments, **options)

    monkeypatch.setattr(Runner, "run", spy)
    x = random(4, 2, device=device).requires_grad_(needed[0])
    w = random(3, device=device).requires_grad_(needed[1])
    leaves = [value for value in (x, w) if value.requires_grad]
    loss = qs.torch.function(mixed_circuit())(x, w).sum()
    found = torch.autograd.grad(loss, leaves, create_graph=create_graph)
    assert calls == [(False, False), needed]
    assert_all_close(found, torch.autograd.grad(mixed_formula(x, w).sum(), leaves))


@on_each_device
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_autocast_rounds_neither_weights_nor_results(device, dtype):
    layer = layer_with(mixed_circuit(), [0.123456, 5.4321, 3.21098], device, torch.float32)
    rows, mixer = (random(n, 2, device=device, dtype=torch.float32) for n in (5, 2))
    with torch.autocast(device, dtype):
        x = rows @ mixer
        y = layer(x)
    assert (x.dtype, y.dtype) == (dtype, torch.float32)
    dx, dw, _ = torch.autograd.grad(y.sum(), (x, layer.weight, mixer))
    formula = mixed_formula(x.float(), layer.weight)
    assert_all_close((y, dw), (formula, *torch.autograd.grad(formula.sum(), layer.weight)), 1e-5)
    assert dx.dtype is dtype


@on_each_device
def test_inference_mode_and_checkpointing(device):
    from torch.utils.checkpoint import checkpoint

    f = qs.torch.function(mixed_circuit())
    x, w = random(4, 2, device=device), random(3, device=device)
    with torch.inference_mode():
        assert_close(f(x + 1, w), mixed_formula(x + 1, w))
    found = step(lambda x, w: checkpoint(f, x, w, use_reentrant=False), x, w)
    assert_all_close(found, step(mixed_formula, x, w))


def test_weights_start_uniform_from_torchs_generator():
    c = layers_circuit(8, 50)
    torch.manual_seed(1)
    weight = qs.torch.QuantumLayer(c).weight
    assert (weight.shape, weight.dtype) == ((1200,), torch.float32)
    assert 0 <= weight.min() < 0.1
    assert 6.2 < weight.max() < 2 * math.pi
    assert abs(weight.mean() - math.pi) < 0.2
    torch.manual_seed(1)
    assert torch.equal(qs.torch.QuantumLayer(c).weight, weight)


def test_a_layer_keeps_a_copy_of_its_circuit():
    c = mixed_circuit()
    layer, x = layer_with(c, [0.1, 0.2, 0.3]), random(4, 2)
    c.x(0)
    assert_close(layer(x), mixed_formula(x, layer.weight))
    assert repr(layer) == "QuantumLayer(wires=2, inputs=2, weights=3, outputs=4)"


@pytest.mark.parametrize("make", [qs.torch.function, qs.torch.QuantumLayer])
def test_options_reach_the_library(make):
    def call(front_end):
        x = random(8, 2)
        return front_end(x) if isinstance(front_end, torch.nn.Module) else front_end(x, random(3))

    c = mixed_circuit()
    c.expval({"I": float(make is qs.torch.function)})  # no other test shares its report
    front_end = make(c, "cpu=3,cpu=1", max_workers=1, max_memory=2**24)
    assert front_end.report() == []
    call(front_end)
    assert [(shard.device, shard.rows) for shard in front_end.report()] == [("cpu", 6), ("cpu", 2)]
    with pytest.raises(MemoryError, match="max_memory"):
        call(make(c, "cpu", max_memory=1))
    with pytest.raises(qs.DeviceError, match="cuda:63"):
        call(make(c, "cuda:63"))
    with pytest.raises(ValueError, match="max_workers is 0"):
        make(c, max_workers=0)


def test_a_layer_takes_a_device_and_a_type_like_other_modules():
    layer = torch.nn.utils.skip_init(qs.torch.QuantumLayer, mixed_circuit(), dtype=torch.float64)
    assert (layer.weight.dtype, layer.weight.device.type) == (torch.float64, "cpu")


@on_each_device
def test_a_default_device_changes_neither_the_place_nor_the_values(device):
    f, x, w = (
        qs.torch.function(mixed_circuit()),
        random(4, 2, device=device),
        random(2, 1, 3, device=device),
    )
    with torch.device("meta"):
        found = step(f, x, w)
    assert_all_close(found, step(mixed_formula, x, w))
