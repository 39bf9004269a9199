"""What circuits keep once their layer or function is gone, and that loops do not allocate."""

import gc
import resource
from pathlib import Path

import jax
import numpy as np
import pytest
import torch

import qshard as qs
from processes import run_python
from qshard import _native
from reference import assert_close

MIB = 2**20
BUDGET = 256 * MIB


def chain(n_wires, turn):
    """The circuit's first output is cos(x + w + turn), and it needs the state of all its wires."""
    c = qs.Circuit(n_wires)
    c.ry(c.inputs(1)[0] + c.weights(1)[0] + turn, 0)
    for wire in range(1, n_wires):
        c.crx(1.0, wire - 1, wire)
    c.expval("Z0")
    c.expval(f"Z{n_wires - 1}")
    return c


def kept():
    return _native.memory(None)


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.fixture(autouse=True)
def collector_runs_only_on_request():
    gc.collect()
    _native.release_memory()
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    yield
    gc.set_threshold(*thresholds)


def run_layer(c):
    """The result still has its autograd graph."""
    layer = qs.torch.QuantumLayer(c, "cpu")
    torch.nn.init.zeros_(layer.weight)
    return layer(torch.zeros(1))


def run_jitted(c):
    g = qs.jax.function(c, "cpu")
    return jax.jit(g)(np.zeros(1, "f"), np.zeros(1, "f")).block_until_ready()


@pytest.mark.parametrize("run", [run_layer, run_jitted])
def test_dropped_circuits_share_one_budget(run):
    """Each dropped model has states of 128 MiB."""
    results = [run(chain(2, 0.0))]
    before, resident_before = kept(), resident()
    for turn in range(1, 5):
        results.append(run(chain(24, turn)))
        assert 128 * MIB < kept() - before <= BUDGET
        assert resident() - resident_before < BUDGET
    assert_close([y[0].item() for y in results], np.cos(range(5)), 1e-5)


def test_a_function_keeps_states_that_pass_the_budget_until_it_is_dropped():
    before = kept()
    f = qs.torch.function(chain(25, 0.5), "cpu")
    f(torch.zeros(1), torch.zeros(1))
    assert kept() - before > BUDGET
    del f
    assert kept() - before < MIB


def test_programs_that_outlive_their_function_run_within_the_budget():
    x = torch.zeros(1)
    layer = qs.torch.QuantumLayer(chain(25, 0.25), "cpu")
    torch.nn.init.zeros_(layer.weight)
    exported = torch.export.export(layer, (x,)).module()
    g = qs.jax.function(chain(25, 0.75), "cpu")
    compiled = jax.jit(lambda x, g=g: g(x, x)).lower(x.numpy()).compile()
    del layer, g
    gc.collect()
    before = kept()
    assert_close(exported(x)[0].item(), np.cos(0.25), 1e-5)
    assert kept() - before < MIB
    assert_close(compiled(x.numpy())[0].item(), np.cos(0.75), 1e-5)
    assert kept() - before < MIB


def test_models_in_reference_cycles_do_not_pile_up():
    before = kept()
    for turn in range(3):
        cycle = [qs.Simulator(chain(25, turn), "cpu")]
        cycle.append(cycle)
        cycle[0].run(np.zeros(1, "f"), np.zeros(1, "f"))
        assert BUDGET < kept() - before < 2 * BUDGET


def test_a_loop_that_makes_its_function_anew_keeps_the_same_states():
    c, x, w = chain(18, 0.125), torch.zeros(1), torch.zeros(1, requires_grad=True)
    before, between_passes = kept(), []
    for _ in range(3):
        y = qs.torch.function(c, "cpu")(x, w)
        between_passes.append(kept() - before)
        y.sum().backward()
    # A forward pass takes one state of 2 MiB. From the second step on it finds two already there.
    assert between_passes[0] < 4 * MIB < between_passes[1] == between_passes[2]


def test_idle_states_are_freed_for_states_and_for_numpy_arrays():
    code = """
        import resource, numpy as np, qshard as qs
        def wide(turn):
            c = qs.Circuit(24)
            for wire in range(24):
                c.ry(turn, wire)
            c.expval(" ".join(f"Z{wire}" for wire in range(24)))
            return qs.Simulator(c, "cpu", max_workers=1)
        narrow = qs.Circuit(10)
        narrow.ry(narrow.inputs(1)[0], 0)
        narrow.state()
        first, second = wide(0.1), wide(0.2)
        first.run()
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 2**26, resource.RLIM_INFINITY))
        print(second.run()[0], first.run()[0])
        print(qs.Simulator(narrow, "cpu", max_workers=1).run(np.zeros((2**13, 1)))[-1, 0].real)
    """
    printed = [float(word) for word in run_python(code).split()]
    assert_close(printed, [np.cos(0.2) ** 24, np.cos(0.1) ** 24, 1])
