"""The backward call starts from the states that the forward call kept, within a bound on memory."""

import gc

import pytest
import torch
from torch.func import grad, jacrev, vmap
from torch.utils.checkpoint import checkpoint

import qshard as qs
from models import layers_circuit
from qshard._runner import Runner
from qshard.torch import _kept
from qshard.torch._parts import encode_key
from torch_support import assert_close, needs_gpu, on_each_device, random

WIRES = 13
STATE_BYTES = 16 << WIRES


def circuit():
    return layers_circuit(WIRES, 7)


@pytest.fixture(scope="module")
def f():
    return qs.torch.function(circuit())


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """What each call of a framework did with kept states: "write", "read" or None."""
    seen, run = [], Runner.run

    def spy(runner, *arguments, kept=None, **options):
        if runner.is_shared:
            seen.append(kept and ("read" if kept[2] else "write"))
        run(runner, *arguments, kept=kept, **options)

    gc.collect()
    monkeypatch.setattr(Runner, "run", spy)
    return seen


def living_bytes():
    return sum(_kept._totals.values())


def arguments(rows=2, device="cpu", seed=0):
    shapes = (rows, WIRES), (circuit().n_weights,)
    return tuple(random(*shape, device=device, seed=seed) for shape in shapes)


def loss_of(f):
    return lambda x, w: f(x, w).sin().sum()


def assert_gradients(found, x, w):
    """Compares the gradients of `loss_of` with those of one call that keeps nothing."""
    sim, x, w = qs.Simulator(circuit(), "cpu"), x.numpy(force=True), w.numpy(force=True)
    _, *expected = sim.vjp(x, w, torch.from_numpy(sim.run(x, w)).cos().numpy())
    for one, other in zip(found, expected, strict=True):
        assert_close(one, other)


@on_each_device
def test_the_states_live_as_long_as_the_graph_needs_them(f, calls, device):
    x, w = arguments(device=device)
    loss = loss_of(f)(x, w)
    f(*arguments(device=device, seed=1))  # another call in between changes nothing
    for retain in True, False:
        assert 2 * STATE_BYTES <= living_bytes() < 3 * STATE_BYTES
        assert_gradients(torch.autograd.grad(loss, (x, w), retain_graph=retain), x, w)
    assert calls == ["write", "write", "read", "read"]
    assert living_bytes() == 0


@on_each_device
def test_the_backward_call_does_not_simulate_the_rows_again(device):
    """The gradient is that of the kept rows, even if the inputs change behind autograd's back."""
    # "auto" could send the host's rows to a GPU, which keeps no states for them.
    f = qs.torch.function(circuit(), "cpu" if device == "cpu" else "auto")
    x, w = arguments(device=device)
    before = x.detach().clone()
    loss = loss_of(f)(x.detach(), w)
    x.data.zero_()
    (dw,) = torch.autograd.grad(loss, w)
    assert_close(dw, grad(loss_of(f), 1)(before, w))


def test_nothing_is_kept_without_a_gradient_or_for_a_narrow_state_on_the_cpu(f, calls):
    x, w = arguments()
    f(x.detach(), w.detach())
    vmap(f, (0, None))(x.detach(), w.detach())
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            f(x, w)
            vmap(f, (0, None))(x, w)
    qs.torch.function(layers_circuit(8, 6))(random(2048, 8), random(144))
    assert calls == [None] * 7


@pytest.mark.parametrize("wrap", [lambda f: f, lambda f: vmap(f, (0, None))])
def test_the_bound_is_for_all_living_states_together(f, calls, monkeypatch, wrap):
    monkeypatch.setattr(_kept, "KEPT_BYTES", 5 * STATE_BYTES)
    x, w = arguments(8)
    loss = sum(loss_of(wrap(f))(rows, w) for rows in x.split(2))
    assert calls == ["write", "write", None, None]
    assert_gradients(torch.autograd.grad(loss, (x, w)), x, w)
    assert calls[4:] == [None, None, "read", "read"]


def test_max_memory_lowers_the_bound(calls):
    capped, (x, w) = qs.torch.function(circuit(), max_memory=40 * STATE_BYTES), arguments(30)
    loss = loss_of(capped)(x, w) + loss_of(capped)(x, w)
    assert calls == ["write", None]
    assert_gradients(torch.autograd.grad(loss / 2, (x, w)), x, w)


def test_a_call_does_without_states_that_cannot_be_allocated(f, calls, monkeypatch):
    def refuse(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(_kept, "allocate", refuse)
    x, w = arguments()
    assert_gradients(torch.autograd.grad(loss_of(f)(x, w), (x, w)), x, w)
    assert calls == [None, None]


@on_each_device
@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_keeps_states_only_when_it_recomputes(f, calls, device, reentrant):
    x, w = arguments(device=device)
    loss = checkpoint(loss_of(f), x, w, use_reentrant=reentrant)
    assert living_bytes() == 0
    loss.backward()
    assert_gradients((x.grad, w.grad), x, w)
    assert calls[1:] == ["write", "read"]


def test_a_checkpoint_may_find_no_room_when_it_recomputes(f, calls, monkeypatch):
    x, w = arguments()
    loss = checkpoint(loss_of(f), x, w, use_reentrant=False)
    monkeypatch.setattr(_kept, "KEPT_BYTES", 1)
    assert_gradients(torch.autograd.grad(loss, (x, w)), x, w)
    assert calls == ["write", None, None]


def test_hooks_on_saved_tensors_copy_no_states(f, calls):
    x, w, sizes = *arguments(), []

    def pack(tensor):
        sizes.append(tensor.nbytes)
        return tensor.clone()

    with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        loss = loss_of(f)(x, w)
    assert max(sizes) < STATE_BYTES
    assert living_bytes() == 0
    assert_gradients(torch.autograd.grad(loss, (x, w)), x, w)
    assert calls[-1] is None


@on_each_device
def test_transforms(f, calls, device):
    x, w = arguments(device=device)
    mapped, both = vmap(f, (0, None)), (0, 1)
    assert_gradients(grad(loss_of(f), both)(x, w), x, w)
    assert_gradients(grad(loss_of(mapped), both)(x, w), x, w)
    assert_gradients(torch.autograd.grad(loss_of(mapped)(x, w), (x, w)), x, w)
    assert_gradients(vmap(grad(loss_of(f), both), (0, None))(x, w), x, w.expand(2, -1))
    models = random(2, len(w), device=device)
    dx, dw = vmap(grad(loss_of(f), both), (None, 0))(x, models)
    assert_gradients((dx.sum(0), dw[:, None]), x, models[:, None])
    assert calls == ["write", "read"] * 5

    assert_gradients(jacrev(loss_of(f), both)(x, w), x, w)
    loss = loss_of(f)(x, w)
    batched = torch.autograd.grad(loss, (x, w), loss.new_ones(2), is_grads_batched=True)
    assert_gradients([gradient[1] for gradient in batched], x, w)


@on_each_device
def test_a_compiled_graph_keeps_states_within_the_bound(f, calls, monkeypatch, device):
    monkeypatch.setattr(_kept, "KEPT_BYTES", 5 * STATE_BYTES)
    torch.compiler.reset()
    fast = torch.compile(loss_of(f), fullgraph=True, backend="aot_eager", dynamic=True)
    for rows, stance in (2, "default"), (4, "fail_on_recompile"), (6, "default"):
        x, w = arguments(rows, device)
        with torch.compiler.set_stance(stance):
            assert_gradients(torch.autograd.grad(fast(x, w), (x, w)), x, w)
    with torch.no_grad():
        fast(*arguments(2, device))
    assert calls == ["write", "read", "write", "read", None, None, None]
    assert living_bytes() == 0


def test_an_exported_program_decides_when_it_runs(calls):
    layer, (x, _) = qs.torch.QuantumLayer(circuit(), dtype=torch.float64), arguments()
    program = torch.export.export(layer, (x.detach(),))
    assert program.graph.find_nodes(op="call_function", target=torch.ops.qshard.forward.default)
    module = program.module()
    assert_gradients(
        torch.autograd.grad(module(x).sin().sum(), (x, module.weight)), x, layer.weight
    )
    assert calls == ["write", "read"]


def test_the_operator_refuses_states_of_other_rows(f):
    x, w = (tensor.detach() for tensor in arguments())
    key, size = encode_key(f._runner.key), f._runner.kept_row_bytes(False, False, 2, 1)
    y, states = torch.ops.qshard.forward_keeping(x, w, key, size)
    with pytest.raises(ValueError, match=r"the kept states are torch.uint8 of shape \(1, "):
        torch.ops.qshard.backward_from_kept(x, w, states[:1], y, key, True, True)


@needs_gpu
@pytest.mark.parametrize(("n_wires", "rows"), [(10, 520), (WIRES, 2)])
def test_a_cuda_graph_keeps_states(calls, n_wires, rows):
    c, graph, side = layers_circuit(n_wires, 6), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    f = qs.torch.function(c)
    with torch.cuda.stream(side):
        x, w = random(rows, n_wires, device="cuda"), random(c.n_weights, device="cuda")
        torch.autograd.grad(f(x, w).sum(), (x, w))
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=side):
        found = torch.autograd.grad(f(x, w).sum(), (x, w))
    assert calls == ["write", "read"] * 2
    with torch.no_grad():
        x.mul_(0.5)
    graph.replay()
    arrays = (tensor.numpy(force=True) for tensor in (x, w, torch.ones_like(x)))
    for one, other in zip(found, qs.Simulator(c, "cpu").vjp(*arrays)[1:], strict=True):
        assert_close(one, other, 1e-9)


@on_each_device
def test_a_derivative_in_forward_mode_keeps_states_of_its_own(f, calls, device):
    x, w = arguments(device=device)
    direction = x.detach().cos()
    dy = torch.func.jvp(lambda x: f(x, w), (x,), (direction,))[1]
    found = torch.autograd.grad(dy.sum(), w)[0]
    assert calls == ["write", "write", "read"]
    ahead, behind = (
        torch.autograd.grad(f(x + step * direction, w).sum(), w)[0] for step in (1e-5, -1e-5)
    )
    assert_close(found, (ahead - behind) / 2e-5, 1e-8)
