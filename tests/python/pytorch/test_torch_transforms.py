"""qshard.torch under torch.func, tracing and compiling."""

import itertools

import pytest
import torch
from torch.autograd import forward_ad
from torch.func import functional_call, grad, hessian, jacrev, jvp, vmap
from torch.fx.experimental.proxy_tensor import make_fx

import qshard as qs
from qshard.torch._parts import encode_key
from torch_support import (
    assert_all_close,
    assert_close,
    layer_with,
    mixed_circuit,
    mixed_formula,
    on_each_device,
    random,
    step,
)


@pytest.fixture
def f():
    return qs.torch.function(mixed_circuit())


def loss_of(f):
    return lambda x, w: (f(x, w) + 0.5).abs().square().sum()


@on_each_device
@pytest.mark.parametrize("state", [False, True])
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "axes"),
    [
        ((5, 2), (3,), (0, None)),
        ((4, 2), (5, 3), (None, 0)),
        ((4, 2), (4, 3), (None, 0)),
        ((2, 5), (3, 5), (1, 1)),
        ((4, 5, 2), (3,), (1, None)),
        ((5, 2), (4, 1, 3), (0, None)),
        ((1, 2), (3,), (0, None)),
    ],
    ids=str,
)
def test_vmap_with_gradients_inside_and_outside(device, state, x_shape, w_shape, axes):
    x, w = random(*x_shape, device=device), random(*w_shape, device=device)

    def results(f):
        inside = [vmap(grad(loss_of(f), wrt), axes)(x, w) for wrt in [(0,), (1,), (0, 1)]]
        outside = grad(loss_of(vmap(f, axes)), (0, 1))(x, w)
        return *step(vmap(f, axes), x, w), *itertools.chain(*inside), *outside

    expected = results(lambda x, w: mixed_formula(x, w, state))
    assert_all_close(results(qs.torch.function(mixed_circuit(state))), expected)


@on_each_device
def test_jacobians_and_nested_maps(f, device):
    x, w, models = (random(*shape, device=device) for shape in [(5, 2), (3,), (4, 3)])

    def results(f):
        return (
            *jacrev(f, (0, 1))(x, w),
            jacrev(f, 1)(x, w),
            *vmap(jacrev(f, (0, 1)), (0, None))(x, w),
            vmap(vmap(grad(loss_of(f), 1), (0, None)), (None, 0))(x, models),
            *torch.func.vjp(f, x, w)[1](torch.ones(5, 4, dtype=x.dtype, device=device)),
            *torch.autograd.functional.jacobian(f, (x, w), vectorize=True),
        )

    assert_all_close(results(f), results(mixed_formula))


def test_a_map_is_one_call(f):
    vmap(grad(loss_of(f), 1), (None, 0))(random(5, 2), random(7, 3))
    assert sum(shard.rows for shard in f.report()) == 35


def test_functional_call_replaces_the_weight():
    layer, x, models = layer_with(mixed_circuit(), [0, 0, 0]), random(5, 2), random(4, 3)
    found = vmap(lambda w: functional_call(layer, {"weight": w}, x))(models)
    assert_close(found, mixed_formula(x, models[:, None]))


@on_each_device
@pytest.mark.parametrize(("state", "models"), [(False, ()), (True, (2, 1))], ids=str)
def test_opcheck(device, state, models):
    f = qs.torch.function(mixed_circuit(state))
    x, w = random(2, 5, device=device, dtype=torch.float32).T, random(*models, 3, device=device)
    x, circuit = x.detach().requires_grad_(), encode_key(f._runner.key)
    results = torch.library.opcheck(torch.ops.qshard.forward.default, (x, w, circuit))
    assert set(results.values()) == {"SUCCESS"}
    arguments = x.detach(), w.detach(), f(x, w).detach(), circuit, state, True
    results = torch.library.opcheck(torch.ops.qshard.backward.default, arguments)
    assert set(results.values()) == {"SUCCESS"}


def compiled(f, **options):
    """Through all of the compiler but its generator of code, which needs C++ or Triton."""
    torch.compiler.reset()
    return torch.compile(f, fullgraph=True, backend="aot_eager", **options)


@on_each_device
def test_the_default_compiler_takes_a_layer(device):
    layer = layer_with(mixed_circuit(), [0.1, 0.2, 0.3], device)
    fast, x = torch.compile(layer, fullgraph=True), random(5, 2, device=device)
    found = step(lambda x, _: fast(x), x, layer.weight)
    assert_all_close(found, step(mixed_formula, x, layer.weight))


@on_each_device
@pytest.mark.parametrize("state", [False, True])
def test_one_graph_serves_any_number_of_rows(device, state):
    f, w = qs.torch.function(mixed_circuit(state)), random(3, device=device)
    fast = compiled(lambda x, w: 2 * f(x.sin(), w), dynamic=True)
    for rows, stance in (5, "default"), (9, "fail_on_recompile"):
        x = random(rows, 2, device=device)
        with torch.compiler.set_stance(stance):
            found = step(fast, x, w)
        assert_all_close(found, step(lambda x, w: 2 * mixed_formula(x.sin(), w, state), x, w))


def test_compiled_code_tells_circuits_apart():
    flipped, x = mixed_circuit(), random(5, 2)
    flipped.x(0)
    call = compiled(lambda layer, x: layer(x))
    for circuit, signs in (mixed_circuit(), [1, 1, 1, 1]), (flipped, [-1, 1, 1, 1]):
        layer = layer_with(circuit, [0.1, 0.2, 0.3])
        assert_close(call(layer, x), mixed_formula(x, layer.weight) * torch.tensor(signs))


@on_each_device
@pytest.mark.parametrize(
    "transformed",
    [
        lambda f: vmap(grad(loss_of(f), 1), (0, None)),
        lambda f: lambda x, w: jvp(f, (x, w), (x.cos(), w.sin()))[1],
        lambda f: jacrev(grad(loss_of(f))),
        lambda f: hessian(loss_of(f), 1),
    ],
    ids=["vmap of grad", "jvp", "jacrev of grad", "hessian"],
)
def test_transforms_inside_compiled_code(f, device, transformed):
    x, w = random(5, 2, device=device).detach(), random(3, device=device).detach()
    assert_close(compiled(transformed(f))(x, w), transformed(mixed_formula)(x, w))


@on_each_device
def test_a_compiled_gradient_can_be_trained(f, device):
    x, w = random(5, 2, device=device), random(3, device=device)
    found = step(compiled(grad(loss_of(f)), dynamic=True), x, w)
    assert_all_close(found, step(grad(loss_of(mixed_formula)), x, w))


def test_traced_graphs_hold_the_call_and_not_its_result(f):
    layer, x, other = layer_with(mixed_circuit(), [0.1, 0.2, 0.3]), random(5, 2), random(5, 2) + 1
    w = layer.weight
    traced = make_fx(lambda x, w: f(x, w=w))(x, w)
    assert_all_close(step(traced, other, w), step(mixed_formula, other, w))
    exported = torch.export.export(layer, (x,)).module()
    found = step(lambda x, _: exported(x), other, exported.weight)
    assert_all_close(found, step(mixed_formula, other, w))
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, other)
        results = exported(dual), mixed_formula(dual, w)
        assert_close(*(forward_ad.unpack_dual(y).tangent for y in results))
    hessian_by_x = torch.autograd.functional.hessian
    found = hessian_by_x(lambda x: exported(x).square().sum(), x)
    assert_close(found, hessian_by_x(lambda x: mixed_formula(x, w).square().sum(), x))
