"""Arguments that qshard.torch refuses, and tensors that have no memory to read."""

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.testing._internal.two_tensor import TwoTensor

import qshard as qs
from qshard.torch._parts import encode_key
from torch_support import assert_close, mixed_circuit, mixed_formula, random, step

X, W = torch.zeros(4, 2), torch.zeros(3)


@pytest.mark.parametrize(
    ("x", "w", "message"),
    [
        (torch.zeros(4, 3), W, r"x has shape \(4, 3\); it must have shape \(\.\.\., 2\)"),
        (torch.zeros(()), W, r"x has shape \(\); it must have shape \(\.\.\., 2\)"),
        (X, torch.zeros(3, 1), r"w has shape \(3, 1\); it must have shape \(\.\.\., 3\)"),
        (X, torch.zeros(5, 3), r"x has the leading axes \(4,\) and w has \(5,\)"),
        (None, W, r"x is None; it must have shape \(\.\.\., 2\)"),
        (X, None, r"w is None; it must have shape \(\.\.\., 3\)"),
        (np.zeros(2), W, r"x is array.*; it must be a torch.Tensor, not ndarray"),
        (X, [1, 2, 3], r"w is \[1, 2, 3\]; it must be a torch.Tensor, not list"),
        (X.cfloat(), W, "x has dtype torch.complex64; it must hold plain real numbers"),
        (X, W.cdouble(), "w has dtype torch.complex128; it must hold plain real numbers"),
        (X.to_sparse(), W, "x has layout torch.sparse_coo; it must be a dense tensor"),
        (X, W.to("meta"), "x is on cpu and w is on meta; they must be on one device"),
        (X.to("meta"), W, "x is on meta and w is on cpu; they must be on one device"),
        (X.index_fill(0, torch.tensor(2), torch.nan), W, r"row 2\b"),
    ],
)
def test_bad_arguments_are_named(x, w, message):
    f = qs.torch.function(mixed_circuit())
    with pytest.raises(ValueError, match=message):
        f(x, w)
    assert_close(f(X, W), mixed_formula(X, W), 1e-6)


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_nested_tensors_are_refused():
    with pytest.raises(ValueError, match="x is nested; it must be a dense tensor"):
        qs.torch.function(mixed_circuit())(torch.nested.nested_tensor([X, X[:1]]), W)


def test_other_kinds_of_device_are_refused():
    f = qs.torch.function(mixed_circuit())
    with FakeTensorMode(), pytest.raises(ValueError, match="x and w are on xla:0; they must be"):
        f(torch.empty(4, 2, device="xla:0"), torch.empty(3, device="xla:0"))


def test_tensors_of_rocm_are_not_taken_for_those_of_nvidia(monkeypatch):
    f = qs.torch.function(mixed_circuit())
    with FakeTensorMode():
        x, w = torch.empty(4, 2, device="cuda:0"), torch.empty(3, device="cuda:0")
        assert f(x, w).is_cuda
        monkeypatch.setattr(torch.version, "hip", "7.0")
        with pytest.raises(ValueError, match=r"AMD GPU .* ROCm; move them to the CPU"):
            f(x, w)
    assert_close(f(X, W), mixed_formula(X, W), 1e-6)


@pytest.mark.parametrize("make", [qs.torch.function, qs.torch.QuantumLayer])
def test_bad_circuits_are_refused_at_once(make):
    with pytest.raises(ValueError, match="circuit is 'h 0'"):
        make("h 0")
    with pytest.raises(ValueError, match="no outputs"):
        make(qs.Circuit(1))


def test_a_mapped_axis_does_not_pass_for_columns():
    f = qs.torch.function(mixed_circuit())
    with pytest.raises(ValueError, match=r"x has shape \(\)"):
        torch.func.vmap(f, (0, None))(torch.zeros(2), W)


def test_the_operators_check_their_own_arguments():
    circuit, ops = encode_key(qs.torch.function(mixed_circuit())._runner.key), torch.ops.qshard
    with pytest.raises(ValueError, match=r"w has shape \(1,\)"):
        ops.forward(X, W[:1], circuit)
    with pytest.raises(ValueError, match=r"cotangent has shape \(1, 4\) on cpu; .* \(4, 4\)"):
        ops.backward(X, W, torch.zeros(1, 4), circuit, True, True)


def test_freed_storage_is_not_read():
    x = torch.zeros(4, 2)
    x.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="inputs"):
        qs.torch.function(mixed_circuit())(x, W)


def test_meta_and_fake_tensors_give_shapes():
    f = qs.torch.function(mixed_circuit(state=True))

    def check(device):
        x = torch.empty(5, 2, dtype=torch.float16, device=device, requires_grad=True)
        w = torch.empty(7, 1, 3, device=device, requires_grad=True)
        y, dx, dw = step(f, x, w)
        assert (y.shape, y.dtype, y.device.type) == ((7, 5, 4), torch.complex64, device)
        assert (dx.shape, dx.dtype, dw.shape) == (x.shape, x.dtype, w.shape)

    check("meta")
    with FakeTensorMode():
        check("cpu")


def test_subclasses_get_their_say():
    class Tagged(torch.Tensor):
        pass

    f, a, b, w = qs.torch.function(mixed_circuit()), random(4, 2), random(4, 2, seed=1), random(3)
    tagged = f(a.as_subclass(Tagged), w)
    assert type(tagged) is Tagged
    assert_close(tagged, mixed_formula(a, w))
    both = f(TwoTensor(a.detach(), b.detach()), w.detach())
    assert_close(both.a, mixed_formula(a, w))
    assert_close(both.b, mixed_formula(b, w))
