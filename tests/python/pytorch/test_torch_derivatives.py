"""Higher derivatives and forward mode in PyTorch, against those of a circuit's closed form."""

import functools
import gc
import itertools

import pytest
import torch
from torch.autograd import forward_ad, functional, gradcheck, gradgradcheck
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap
from torch.utils.checkpoint import checkpoint

import qshard as qs
from models import cosine_circuit
from qshard._runner import Runner
from torch_support import (
    assert_all_close,
    assert_close,
    mixed_circuit,
    mixed_formula,
    needs_gpu,
    on_each_device,
    random,
)

with_each_output = pytest.mark.parametrize("state", [False, True], ids=["expvals", "state"])


def compare(results, state=False, tolerance=1e-10):
    """`results` takes a function of x and w, and gives a sequence of tensors."""
    expected = results(functools.partial(mixed_formula, state=state))
    assert_all_close(results(qs.torch.function(mixed_circuit(state))), expected, tolerance)


def loss_of(f):
    """It is not linear in the outputs, so their cotangent has derivatives too."""
    return lambda x, w: (f(x, w) + (0.5 + 0.25j)).abs().square().sin().sum()


def derivative(u, x):
    return torch.autograd.grad(u.sum(), x, create_graph=True)[0]


@on_each_device
@with_each_output
@pytest.mark.parametrize("models", [(), (2, 1)], ids=["shared", "ensemble"])
def test_the_checks_of_pytorch_pass(device, state, models):
    f = qs.torch.function(mixed_circuit(state))
    arguments = random(2, 2, device=device), random(*models, 3, device=device)
    both = {"check_batched_grad": True, "fast_mode": True}
    assert gradcheck(f, arguments, check_forward_ad=True, check_batched_forward_grad=True, **both)
    assert gradgradcheck(f, arguments, check_fwd_over_rev=True, **both)


@on_each_device
@with_each_output
@pytest.mark.parametrize(
    "modes",
    list(itertools.product([jacfwd, jacrev], repeat=3)),
    ids=lambda modes: " ".join(m.__name__ for m in modes),
)
def test_each_nesting_of_the_third_order(device, state, modes):
    def results(f):
        function = lambda v: loss_of(f)(v[:4].reshape(2, 2), v[4:])  # noqa: E731
        for mode in modes:
            function = mode(function)
        return [function(random(7, device=device).detach())]

    compare(results, state)


@on_each_device
@pytest.mark.parametrize("by", list(itertools.product([0, 1], repeat=2)), ids=str)
def test_mixed_derivatives_inside_and_outside_vmap(device, by):
    x, models = random(3, 2, device=device), random(2, 3, device=device)

    def results(f):
        inner = jacfwd(grad(loss_of(f), by[0]), by[1])
        mapped = vmap(vmap(inner, (0, None)), (None, 0))(x, models)
        outside = jacrev(jacfwd(vmap(f, (None, 0)), by[0]), by[1])(x, models)
        return mapped, outside, *torch.autograd.grad(mapped.square().sum(), (x, models))

    compare(results)


@on_each_device
@with_each_output
@pytest.mark.parametrize("vectorize", [False, True])
def test_the_functional_interface(device, state, vectorize):
    x, w = random(2, 2, device=device), random(3, device=device)

    def results(f):
        loss = loss_of(f)
        blocks = functional.hessian(loss, (x, w), create_graph=True, vectorize=vectorize)
        found = [*itertools.chain(*blocks), *functional.hvp(loss, (x, w), (x.cos(), w.cos()))[1]]
        if vectorize:
            found += functional.jacobian(loss, (x, w), vectorize=True, strategy="forward-mode")
        third = torch.autograd.grad(blocks[0][1].square().sum(), (x, w))
        return *found, *third, functional.jvp(f, (x, w), (x.sin(), w.sin()))[1]

    compare(results, state)


@on_each_device
@with_each_output
def test_dual_tensors(device, state):
    x, w = random(4, 2, device=device), random(3, device=device)

    def results(f):
        y = f(x, w)
        with forward_ad.dual_level():
            dual = forward_ad.make_dual(x, x.cos())
            with torch.no_grad():
                without_graph = f(dual, w)
            cotangent = forward_ad.make_dual(y.detach().cos(), y.detach().sin())
            duals = without_graph, f(dual, w), *torch.autograd.grad(y, (x, w), cotangent)
            duals += torch.autograd.grad(loss_of(f)(dual, w), (x, w))
            tangents = [forward_ad.unpack_dual(one).tangent for one in duals]
        return *tangents, *torch.autograd.grad(tangents[1].abs().square().sum(), (x, w))

    compare(results, state)


@on_each_device
@pytest.mark.parametrize(
    "wrap",
    [lambda f: f, lambda f: functools.partial(checkpoint, f, use_reentrant=False)],
    ids=["plain", "checkpoint"],
)
@pytest.mark.parametrize(
    ("x_type", "w_type"), list(itertools.product([torch.float32, torch.float64], repeat=2)), ids=str
)
def test_a_physics_informed_loss_of_a_hybrid_model(device, wrap, x_type, w_type):
    t = random(5, 1, device=device, dtype=x_type)
    before, w = random(1, 2, device=device, dtype=x_type), random(3, device=device, dtype=w_type)

    def results(f):
        u = wrap(f)((t @ before).tanh(), w).exp().mean(-1, keepdim=True)
        u_tt = derivative(derivative(u, t), t)
        return u_tt, *torch.autograd.grad((u_tt + u).square().mean(), (before, w))

    compare(results, tolerance=1e-10 if x_type is w_type is torch.float64 else 1e-5)


@on_each_device
def test_a_tangent_that_reaches_only_the_cotangent(device):
    x, w, scale = (random(*shape, device=device) for shape in [(2, 2), (3,), (4,)])

    def results(f):
        def penalty(x, scale):
            return grad(lambda x: (f(x, w) * scale).sum())(x).sum()

        return jacfwd(grad(penalty, (0, 1)), 1)(x, scale)

    compare(results)


@on_each_device
@pytest.mark.parametrize("size", [0, 1e-20, 1e20])
def test_a_tangent_of_any_size(device, size):
    x, w = (random(*shape, device=device, dtype=torch.float32) for shape in [(4, 2), (3,)])

    def results(f):
        tangents = (size * x.cos()).detach().requires_grad_(), size * w.cos()
        dy = jvp(f, (x, w), tangents)[1]
        by_x, by_tangent = torch.autograd.grad(dy.sum(), (x, tangents[0]))
        return dy / (size or 1), by_x / (size or 1), by_tangent

    compare(results, tolerance=1e-4)


def test_only_the_tangents_and_gradients_that_are_used_are_computed(monkeypatch):
    calls, run = [], Runner.run

    def spy(runner, *arguments, **options):
        gradients = [name for name, at in zip("xw", arguments[-2:], strict=True) if at is not None]
        calls.append((runner.sizes.n_inputs, runner.sizes.n_weights, *gradients))
        run(runner, *arguments, **options)

    monkeypatch.setattr(Runner, "run", spy)
    x, w = random(4, 2), random(3)
    u = qs.torch.function(mixed_circuit())(x, w)
    derivative(derivative(u, x), x).square().sum().backward(inputs=[w])
    assert calls == [(2, 3), (2, 3, "x"), (4, 3, "x"), (6, 3, "w")]


def test_circuits_without_inputs_weights_or_rows():
    for kind in "inputs", "weights":
        c = qs.Circuit(1)
        c.ry(getattr(c, kind)(1)[0], 0)
        c.expval("Z0")
        f, t = qs.torch.function(c), random(1)
        g = f if kind == "inputs" else functools.partial(f, None)
        assert_close(jacfwd(hessian(g))(t).flatten(), t.sin())
        assert_close(derivative(derivative(g(t), t), t), -t.cos())
    x, w = random(0, 1), random(1)
    u_x = derivative(qs.torch.function(cosine_circuit())(x, w), x)
    assert_close(derivative(u_x, w), [0.0])


def test_an_order_past_the_limit_is_refused_with_the_cause():
    x = random(1, dtype=torch.float32)
    u = qs.torch.function(cosine_circuit())(x, x.new_zeros(1))
    with pytest.raises(ValueError, match="order"):
        for order in range(1, 20):
            u = derivative(u, x)
            assert_close(u, (x + order * torch.pi / 2).cos(), 1e-4)


@on_each_device
def test_an_infinite_cotangent_flows_through_a_second_derivative(device):
    """A GradScaler relies on that to skip a step."""
    x, w = random(2, 2, device=device), random(3, device=device)
    u_x = derivative(qs.torch.function(mixed_circuit())(x, w), x)
    scale = torch.tensor([[1.0], [torch.inf]], device=device)
    dx, dw = torch.autograd.grad((u_x * scale).sum(), (x, w))
    assert_close(dx[0], derivative(derivative(mixed_formula(x, w), x), x)[0])
    assert not dx[1].isfinite().all()
    assert not dw.isfinite().all()


@needs_gpu
def test_a_cuda_graph_captures_a_physics_informed_step():
    def step(f, x, w):
        u_xx = derivative(derivative(f(x, w), x), x)
        return torch.autograd.grad(u_xx.square().sum(), w)[0]

    f, graph, stream = (
        qs.torch.function(mixed_circuit()),
        torch.cuda.CUDAGraph(),
        torch.cuda.Stream(),
    )
    with torch.cuda.stream(stream):
        x, w = random(5, 2, device="cuda"), random(3, device="cuda")
        step(f, x, w)
    gc.collect()
    with torch.cuda.graph(graph, stream=stream):
        found = step(f, x, w)
    with torch.no_grad():
        x += 0.3
    graph.replay()
    assert_close(found, step(mixed_formula, x, w), 1e-9)
