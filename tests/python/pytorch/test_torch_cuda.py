"""Tests that need a GPU: streams, CUDA graphs, replicas and PyTorch's allocator."""

import gc
import os
import subprocess
import sys
import time
from collections import Counter
from textwrap import dedent

import pytest
import torch

import qshard as qs
from models import MOONS_LOSSES, layers_circuit
from processes import TIMEOUT
from qshard._runner import Runner
from qshard.torch._graphs import captured
from torch_support import (
    assert_all_close,
    assert_close,
    mixed_circuit,
    mixed_formula,
    moons_losses,
    moons_model,
    needs_gpu,
    random,
    step,
)

pytestmark = needs_gpu


def arguments(rows=64, seed=0):
    return random(rows, 2, device="cuda", seed=seed), random(3, device="cuda", seed=seed)


def unshared_function(mark, devices=None, **options):
    """Returns `mixed_circuit` as a function whose runner no other test has prepared or holds."""
    c = mixed_circuit()
    c.gphase(mark)
    return qs.torch.function(c, devices, **options)


@pytest.fixture(autouse=True)
def without_garbage():
    """Collecting an earlier test's graph or JAX arrays during a capture would invalidate it."""
    gc.collect()


@pytest.fixture
def calls(monkeypatch):
    """The addresses and the place of each call to the library."""
    seen, run = [], Runner.run

    def spy(runner, *arguments, cuda=None, **options):
        seen.append((arguments[3:], cuda))
        run(runner, *arguments, cuda=cuda, **options)

    monkeypatch.setattr(Runner, "run", spy)
    return seen


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-6), (torch.float32, 1e-5)])
def test_moons_under_data_parallel(dtype, tolerance):
    model = torch.nn.DataParallel(moons_model("cuda:0", dtype), device_ids=[0, 0])
    assert_close(moons_losses(model), MOONS_LOSSES, tolerance)
    assert [(shard.device, shard.rows) for shard in model.module[0].report()] == [("cuda:0", 100)]


def test_tensors_are_used_in_place_with_torchs_scratch(calls):
    f, (x, w) = qs.torch.function(mixed_circuit()), arguments()
    y = f(x, w)
    ((addresses, place),) = calls
    assert addresses[:3] == (x.data_ptr(), w.data_ptr(), y.data_ptr())
    assert place.gpu == 0
    assert any(
        0 <= place.scratch - segment["address"] <= segment["total_size"] - place.scratch_bytes
        for segment in torch.cuda.memory_snapshot()
    ), f"the scratch of {place} is not torch's"


def test_both_passes_queue_on_the_current_stream(calls):
    f, stream = qs.torch.function(mixed_circuit()), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        late, w = arguments(seed=1)
        expected = step(mixed_formula, late, w)
        step(f, late, w)
        x = torch.zeros_like(late)
        stream.synchronize()
        torch.cuda._sleep(200_000_000)  # work on any other stream would still find zeros in x
        found = step(f, x.copy_(late.detach()).requires_grad_(), w)
        stream.synchronize()
    assert [place.stream for _, place in calls] == [stream.cuda_stream] * 4
    assert_all_close(found, expected)


def test_two_streams_at_once():
    c = layers_circuit(8, 2)
    f, w = qs.torch.function(c), random(c.n_weights, device="cuda").detach()
    tables = [random(4096, 8, device="cuda", seed=seed).detach() for seed in range(2)]
    expected, streams, found = [f(x, w) for x in tables], [torch.cuda.Stream() for _ in tables], []
    torch.cuda.synchronize()
    for _ in range(10):
        for x, stream in zip(tables, streams, strict=True):
            with torch.cuda.stream(stream):
                found.append(f(x, w))
    torch.cuda.synchronize()
    assert_all_close(found, expected * 10)


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        ("cuda:0=3,cuda:0=1", {"cuda:0": 64}),
        ("cuda:0=3,cpu=1", {"cuda:0": 48, "cpu": 16}),
        ("cpu", {"cpu": 64}),
    ],
    ids=["twice", "mixed", "host"],
)
@pytest.mark.parametrize("source", ["cuda", "cpu"])
def test_listed_devices_get_rows_and_results_return_to_the_arrays_device(devices, expected, source):
    f = qs.torch.function(mixed_circuit(), devices)
    x, w = random(64, 2, device=source), random(3, device=source)
    assert_all_close(step(f, x, w), step(mixed_formula, x, w))
    assert Counter(shard.device for shard in f.report() for _ in range(shard.rows)) == expected


def test_weights_on_the_host_are_refused():
    with pytest.raises(ValueError, match="x is on cuda:0 and w is on cpu"):
        qs.torch.QuantumLayer(mixed_circuit())(arguments()[0])


def test_under_a_cap_the_library_holds_the_scratch(calls):
    x, w = arguments(20_000)
    found = step(qs.torch.function(mixed_circuit(), max_memory=2**24), x, w)
    assert_all_close(found, step(mixed_formula, x, w), 1e-9)
    assert [place.scratch for _, place in calls] == [0, 0]
    with pytest.raises(MemoryError, match="max_memory"):
        qs.torch.function(mixed_circuit(), max_memory=1)(x, w)


def test_less_scratch_does_when_torch_is_short(monkeypatch, calls):
    c = layers_circuit(14, 1)
    f, x, w = qs.torch.function(c), random(16, 14, device="cuda"), random(42, device="cuda")
    expected, empty = f(x, w), torch.empty
    room = calls[0][1].scratch_bytes // 2

    def short(size, **options):
        if options.get("dtype") is torch.uint8 and torch.tensor(size).prod() > room:
            raise torch.OutOfMemoryError
        return empty(size, **options)

    monkeypatch.setattr(torch, "empty", short)
    assert_close(f(x, w), expected)
    assert 0 < calls[1][1].scratch_bytes <= room
    room = 1024
    with pytest.raises(MemoryError, match="one row"):
        f(x, w)


@pytest.mark.parametrize(
    "options",
    [{}, {"max_memory": 2**26}, {"devices": "cuda:0=1,cuda:0=1"}],
    ids=["auto", "capped", "twice"],
)
def test_a_captured_step_replays_after_its_function_is_gone(options):
    f, graph, side = unshared_function(0.1, **options), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    x, w = arguments()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(f, x, w)
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        found = step(f, x, w)

    del f
    for i in range(20):  # more than the runners that are kept idle
        unshared_function(1 + i)(*arguments())
    gc.collect()
    for seed in 1, 2:
        fresh = arguments(seed=seed)
        with torch.no_grad():
            x.copy_(fresh[0])
            w.copy_(fresh[1])
        graph.replay()
        assert_all_close(found, step(mixed_formula, *fresh))


def test_a_captured_circuit_is_kept_just_as_long_as_its_graph():
    f, other, graph = unshared_function(0.15), unshared_function(0.16), torch.cuda.CUDAGraph()
    x, w = (value.detach() for value in arguments())
    f(x, w)
    with torch.cuda.graph(graph):
        f(x, w)
    for _ in range(3):
        graph.replay()
        torch.cuda.synchronize()
        time.sleep(0.05)
        other(x, w)
        assert f._runner in captured.values()

    del graph
    deadline = time.monotonic() + TIMEOUT / 20
    while f._runner in captured.values():
        assert time.monotonic() < deadline, "the circuit outlives its graph"
        other(x, w)
        torch.cuda.synchronize()


def test_a_capture_without_a_warm_up_is_refused_and_stays_valid():
    f, graph = unshared_function(0.2), torch.cuda.CUDAGraph()
    x, w = (value.detach() for value in arguments())
    expected = x + 1
    with torch.cuda.graph(graph):
        with pytest.raises(ValueError, match="once before capturing"):
            f(x, w)
        found = x + 1
    graph.replay()
    assert_close(found, expected)
    assert_close(f(x, w), mixed_formula(x, w))


def run_alone(script, **environment):
    """Runs a script that changes PyTorch's state for good, in a process of its own."""
    preamble = (
        "import pytest, torch, qshard as qs\n"
        "from torch_support import assert_all_close, mixed_circuit, mixed_formula, random, step\n"
        "x, w = random(64, 2, device='cuda'), random(3, device='cuda')\n"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    command = [sys.executable, "-c", preamble + dedent(script)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_every_allocators_memory_is_spread_and_captured(allocator):
    script = """
        for devices in "cuda:0=1,cuda:0=1", "cuda":
            f, graph = qs.torch.function(mixed_circuit(), devices), torch.cuda.CUDAGraph()
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                assert_all_close(step(f, x, w), step(mixed_formula, x, w))
            torch.cuda.synchronize()
            with torch.cuda.graph(graph, stream=side):
                found = step(f, x, w)
            with torch.no_grad():
                x.copy_(x.flip(0) / 2)
            graph.replay()
            assert_all_close(found, step(mixed_formula, x, w))
            del found  # cudaMallocAsync cannot free it during the next capture
    """
    run_alone(script, PYTORCH_CUDA_ALLOC_CONF=allocator)


def test_a_capture_that_something_else_invalidated_is_reported_as_that():
    script = """
        import os

        f = qs.torch.function(mixed_circuit())
        side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        f(x, w)
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            graph.capture_begin()
            f(x, w)
            with pytest.raises(RuntimeError):
                side.synchronize()
            with pytest.raises(RuntimeError, match="invalidated by an earlier operation"):
                f(x, w)
            os._exit(0)  # PyTorch cannot tidy up after such a capture
    """
    run_alone(script)


def test_the_compiler_captures_a_step():
    torch.compiler.reset()
    f = unshared_function(0.3)
    fast = torch.compile(f, fullgraph=True, mode="reduce-overhead")
    for seed in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        x, w = arguments(seed=seed)
        assert_all_close(step(fast, x, w), step(mixed_formula, x, w))
    assert f._runner in captured.values(), "the results are right, but there is no CUDA graph"
