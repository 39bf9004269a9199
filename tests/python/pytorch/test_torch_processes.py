"""qshard.torch in new, forked and cooperating processes, and over a long run."""

import textwrap

import torch

from models import moons_data
from processes import run_python
from torch_support import (
    SIX_PLACES,
    assert_close,
    cosine_layer,
    moons_model,
    on_each_device,
    tensor,
    torchrun,
)


@on_each_device
def test_two_ranks_give_the_gradients_of_one_process(device, tmp_path):
    script = """
        import sys
        import torch, torch.distributed as dist
        from models import moons_data
        from torch_support import moons_model

        device, folder = sys.argv[1:]
        dist.init_process_group("gloo")
        rank = dist.get_rank()
        model = torch.nn.parallel.DistributedDataParallel(moons_model(device, torch.float64))
        model(torch.from_numpy(moons_data()[0][rank::2]).to(device)).square().mean().backward()
        torch.save([p.grad.cpu() for p in model.parameters()], f"{folder}/{rank}.pt")
        del model
        dist.destroy_process_group()
    """
    (tmp_path / "rank.py").write_text(textwrap.dedent(script))
    torchrun(tmp_path / "rank.py", device, tmp_path)
    model = moons_model("cpu", torch.float64)
    model(torch.from_numpy(moons_data()[0])).square().mean().backward()
    for rank in 0, 1:
        gradients = torch.load(tmp_path / f"{rank}.pt")
        for found, parameter in zip(gradients, model.parameters(), strict=True):
            assert_close(found, parameter.grad)


def test_a_saved_layer_runs_in_a_new_process_and_its_forks(tmp_path):
    layer = cosine_layer()
    layer(tensor([0.4]))
    torch.save(layer, tmp_path / "layer.pt")
    code = """
        import math, multiprocessing, sys
        import torch

        layer = torch.load(sys.argv[1], weights_only=False)
        print(layer(torch.tensor([0.4])).item())

        import qshard as qs, models
        f = qs.torch.function(models.cosine_circuit(), max_workers=2)
        wide = qs.torch.QuantumLayer(models.layers_circuit(8), max_workers=2)

        def inherited(x):
            wide(torch.zeros(256, 8))
            return f(torch.full((4096, 1), x), torch.zeros(1))[0].item()

        inherited(0.0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map_async(inherited, [0.0, math.pi / 3, math.pi]).get(120))
    """
    found = [float(word) for word in run_python(code, tmp_path / "layer.pt").split()]
    assert_close(found, [0.764842, 1, 0.5, -1], SIX_PLACES)


def test_the_order_of_imports_changes_neither_results_nor_torchs_threads():
    code = """
        import hashlib, sys

        def use_torch():
            import torch
            values = torch.linspace(0, 1, 2**20).sin()
            return values.sum().item(), (torch.tensor(1e-40) / 2).item(), torch.get_num_threads()

        def use_qshard():
            import numpy as np, qshard as qs, models
            sim, X = qs.Simulator(models.layers_circuit(8), "cpu"), np.sin(np.arange(2**14))
            return hashlib.sha256(sim.run(X.reshape(-1, 8), X[:144])).hexdigest()

        found = {name: globals()[name]() for name in sys.argv[1:]}
        import qshard.torch
        assert use_torch() == found["use_torch"]
        assert not sys.modules["torch"].cuda.is_initialized()
        assert "torch._dynamo" not in sys.modules
        print(sorted(found.items()))
    """
    assert run_python(code, "use_torch", "use_qshard") == run_python(
        code, "use_qshard", "use_torch"
    )


@on_each_device
def test_memory_levels_off(device):
    code = """
        import os, sys
        import torch, qshard as qs, models

        device = sys.argv[1]

        def in_use():
            with open("/proc/self/statm") as file:
                host = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            return host, torch.cuda.memory_reserved()

        # "auto" could open a GPU for host data, halfway through.
        layer = qs.torch.QuantumLayer(models.cosine_circuit(), device).to(device)
        x = torch.full((12, 1), 0.4, device=device)

        def train(i):
            layer(x).square().sum().backward()

        def build_run_and_drop(i):
            c = qs.Circuit(1)
            c.rx(c.inputs(1)[0] + i, 0)
            c.expval("Z0")
            qs.torch.function(c, device)(x)

        count = 30_000 if device == "cpu" else 2000
        for work in train, build_run_and_drop:
            for i in range(count):
                work(i)
                if i == 1000:
                    warm = in_use()
            print(*(now - then for now, then in zip(in_use(), warm)))
    """
    growth = [int(word) for word in run_python(code, device).split()]
    assert [size < 5e6 for size in growth] == [True] * 4, growth


def test_the_number_of_threads_is_not_the_one_set_for_torch():
    code = """
        import os, numpy as np, torch, qshard as qs, models

        torch.set_num_threads(1)
        c = models.layers_circuit(8)
        before = len(os.listdir("/proc/self/task"))
        qs.Simulator(c, "cpu").run(np.zeros((2000, c.n_inputs)), np.ones(c.n_weights))
        added = len(os.listdir("/proc/self/task")) - before
        assert 1 + added == min(2, len(os.sched_getaffinity(0))), added
    """
    run_python(code, OMP_NUM_THREADS="2")
