"""What qshard.jax does only on a GPU. The other files' tests run there too."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import models
import qshard as qs
from jax_support import assert_all_close, calls_in, circuit, numbers, value_and_vjp
from reference import assert_close

pytest_plugins = ["jax_support"]


def test_the_call_is_queued_on_the_gpu(gpu):
    g = qs.jax.function(circuit(), "auto")
    y = g(numbers(7, 2), numbers(4))
    assert y.devices() == {gpu}
    assert_close(y, qs.Simulator(circuit(), "cpu").run(numbers(7, 2), numbers(4)))
    shards = [(shard.device, shard.rows, shard.seconds) for shard in g.report()]
    assert shards == [(f"cuda:{gpu.local_hardware_id}", 7, 0)]


def test_scratch_is_a_result_of_the_call(gpu):
    (call,) = calls_in(qs.jax.function(circuit()), numbers(7, 2), numbers(4))
    assert 'results = "ys"' in call
    assert "xui8>" in call


def test_calls_keep_the_order_of_the_stream(gpu):
    """Each step reads what XLA's kernels wrote from the one before, and the host never waits."""
    g = qs.jax.function(models.cosine_circuit())
    step = jax.jit(lambda x, w: 0.5 * g(jnp.sin(x), w) + x)
    x, w = numbers(50_000, 1), np.array([0.3])
    found, on_gpu = jax.device_put((x, w))
    for _ in range(20):
        found = step(found, on_gpu)
    for _ in range(20):
        x = 0.5 * np.cos(np.sin(x) + w) + x
    assert_close(found, x)


def test_a_bad_row_gives_nan_there_alone(gpu):
    g = qs.jax.function(models.cosine_circuit(), "auto")
    y = np.asarray(g(np.array([[0.1], [np.nan], [0.2]]), np.array([0.3])))
    assert np.isnan(y[1, 0])
    assert_close(y[::2], np.cos([[0.4], [0.5]]))


@pytest.mark.parametrize(
    ("n_wires", "rows", "options"),
    [
        (8, 300, {}),
        (15, 3, {}),
        (4, 20_000, {"max_memory": 2**20}),
        (4, 300, {"devices": "cuda:0=1,cuda:0=1"}),
        (4, 300, {"devices": "cuda:0=1,cpu=1"}),
        (4, 300, {"devices": "cpu"}),
    ],
    ids=str,
)
def test_widths_and_options_agree_with_the_cpu(gpu, n_wires, rows, options):
    c = models.layers_circuit(n_wires, 2)
    arguments = numbers(rows, n_wires), numbers(c.n_weights), numbers(rows, n_wires) / rows
    g = qs.jax.function(c, **options)
    expected = qs.Simulator(c, "cpu").vjp(*arguments)
    run = jax.jit(value_and_vjp(g))
    for _ in range(3):  # from the second, the library may replay a graph
        assert_all_close(run(*arguments), expected)
    if "devices" in options:
        asked = [part.split("=")[0] for part in options["devices"].split(",")]
        assert [shard.device for shard in g.report()] == asked


def test_arrays_on_the_cpu_may_run_on_the_gpu(gpu):
    g = qs.jax.function(circuit(), "cuda:0")
    arguments = numbers(7, 2), numbers(4), numbers(7, 3)
    found = jax.jit(value_and_vjp(g))(*jax.device_put(arguments, jax.devices("cpu")[0]))
    assert_all_close(found, qs.Simulator(circuit(), "cpu").vjp(*arguments))
    assert {shard.device for shard in g.report()} == {"cuda:0"}
