"""The rules for the types, shapes and devices of a call's tensors.

Nothing here reads a tensor's data, so the tensors may be fake ones, or be under vmap.
"""

import functools

import torch
from torch import Tensor

from .. import _shapes
from .._checks import refusal
from .._shapes import Layout, Shape, Sizes


def as_tensors(sizes: Sizes, x: Tensor | None, w: Tensor | None) -> tuple[Tensor, Tensor]:
    """Checks that x and w are dense tensors, and replaces None with an empty tensor.

    If the weights change the call's precision, x is cast to that precision, because the operators
    take their precision from x alone (see `working_type`).
    """
    for name, value, columns, noun in (
        ("x", x, sizes.n_inputs, "inputs"),
        ("w", w, sizes.n_weights, "weights"),
    ):
        if value is None:
            _shapes.leading_axes(name, None, columns, noun)
        elif not isinstance(value, Tensor):
            raise refusal(name, value, f"a torch.Tensor, not {type(value).__name__}")
        elif value.layout is not torch.strided or value.is_nested:
            came = "is nested" if value.is_nested else f"has layout {value.layout}"
            raise ValueError(f"{name} {came}; it must be a dense tensor")
    if x is None:
        x = torch.empty(0, dtype=torch.float64) if w is None else w.new_empty(0)
    if w is None:
        return x, x.new_empty(0)
    if x.dtype is not w.dtype and sizes.n_inputs and sizes.n_weights:
        check_kinds(x, w)
        if _promoted(x.dtype, w.dtype) is not _promoted(x.dtype):
            x = x.to(_promoted(x.dtype, w.dtype))
    return x, w


@functools.cache
def _promoted(*dtypes: torch.dtype) -> torch.dtype:
    names = (str(dtype).removeprefix("torch.") for dtype in dtypes)
    return torch.float32 if _shapes.is_single(*names) else torch.float64


def check_kinds(x: Tensor, w: Tensor) -> None:
    for name, value in ("x", x), ("w", w):
        if value.dtype.is_complex or value.is_quantized:
            raise ValueError(f"{name} has dtype {value.dtype}; it must hold plain real numbers")
    if x.device != w.device:
        raise ValueError(f"x is on {x.device} and w is on {w.device}; they must be on one device")
    if x.is_cuda and torch.version.hip:  # ROCm's addresses and streams mean nothing to CUDA
        raise ValueError(
            f"x and w are on {x.device}, which is an AMD GPU in this build of PyTorch for ROCm; "
            'move them to the CPU, from where devices="opencl" can still run them on the GPU'
        )
    if not (x.is_cpu or x.is_cuda or x.is_meta):
        raise ValueError(f"x and w are on {x.device}; they must be on the CPU or a CUDA GPU")


def check(sizes: Sizes, x: Tensor, w: Tensor) -> Layout:
    check_kinds(x, w)
    return _shapes.layout(sizes, x.shape, w.shape)


def check_cotangent(cotangent: Tensor, shape: Shape, device: torch.device) -> None:
    if cotangent.shape != shape or cotangent.device != device:
        raise ValueError(
            f"cotangent has shape {tuple(cotangent.shape)} on {cotangent.device}; "
            f"it must be like the outputs, {tuple(shape)} on {device}"
        )


def check_states(states: Tensor, y_shape: Shape, device: torch.device) -> None:
    if (states.ndim, states.shape[:-1]) != (len(y_shape), y_shape[:-1]) or (
        (states.dtype, states.device) != (torch.uint8, device)
    ):
        raise ValueError(
            f"the kept states are {states.dtype} of shape {tuple(states.shape)} "
            f"on {states.device}; they must be those that the forward call returned"
        )


def may_need_gradient(x: Tensor, w: Tensor) -> bool:
    return (w.requires_grad or x.requires_grad) and torch.is_grad_enabled()


def working_type(sizes: Sizes, x: Tensor, w: Tensor) -> torch.dtype:
    """Returns the precision of a call. x decides it, or w if the circuit has no inputs.

    An exported program records the type of each operator's result, so this rule must never change.
    """
    return _promoted((x if sizes.n_inputs else w).dtype)


def output_type(sizes: Sizes, dtype: torch.dtype) -> torch.dtype:
    return dtype.to_complex() if sizes.is_state else dtype
