"""Makes a step of a function f(x, w), in PyTorch or in JAX.

A step returns its outputs and then its gradients, once they are ready on the device.
"""

from collections.abc import Callable, Sequence
from typing import Any

from .workload import Workload

Step = Callable[[], Sequence[Any]]


class UnsuitedError(Exception):
    """A contender does not take a workload. The message says why."""


class Jitted:
    """A step that can be compiled before it first runs."""

    def __init__(self, function: Any, arrays: Sequence[Any]) -> None:
        self._function, self._arrays = function, arrays

    def compile(self) -> None:
        self._function = self._function.lower(*self._arrays).compile()

    def __call__(self) -> Sequence[Any]:
        return [array.block_until_ready() for array in self._function(*self._arrays)]


class WarmedUp:
    """A step that compiles its kernels as it first runs, so that running it is how to compile."""

    def __init__(self, step: Step) -> None:
        self.compile = self._step = step

    def __call__(self) -> Sequence[Any]:
        return self._step()


def gram(states: Any) -> Any:
    return abs(states.conj() @ states.T) ** 2


def in_torch(f: Callable[[Any, Any], Any], work: Workload, rows: int, on_gpu: bool) -> Step:
    import torch

    x, w, cotangent = (torch.tensor(a, device="cuda" if on_gpu else "cpu") for a in work.data(rows))
    wanted = [w] * work.weight_grad + [x] * work.input_grad
    for tensor in wanted:
        tensor.requires_grad_()

    def step() -> Sequence[Any]:
        y = gram(f(x, w)) if work.output == "gram" else f(x, w)
        gradients = torch.autograd.grad(y, wanted, cotangent.to(y.dtype)) if wanted else ()
        if on_gpu:
            torch.cuda.synchronize()
        return y.detach(), *gradients

    return step


def in_jax(f: Callable[[Any, Any], Any], work: Workload, rows: int, on_gpu: bool) -> Step:
    import jax

    # A GPU would otherwise round the factors of a matrix product to ten bits.
    jax.config.update("jax_default_matmul_precision", "highest")

    def whole(x: Any, w: Any, cotangent: Any) -> Sequence[Any]:
        if not work.weight_grad:
            return [gram(f(x, w)) if work.output == "gram" else f(x, w)]
        if work.input_grad:
            y, pull_back = jax.vjp(lambda w, x: f(x, w), w, x)
        else:
            y, pull_back = jax.vjp(lambda w: f(x, w), w)
        return y, *pull_back(cotangent)

    arrays = jax.device_put(work.data(rows), jax.devices("cuda" if on_gpu else "cpu")[0])
    # A process's first program, whatever it is, pays for loading JAX's compiler.
    jax.jit(lambda weights: weights + 1)(arrays[1]).block_until_ready()
    return Jitted(jax.jit(whole), arrays)
