"""Checkpoints, pickles and copies of a PyTorch layer or function."""

import io
import pickle
import pickletools

import pytest
import torch

import qshard as qs
from models import cosine_circuit
from torch_support import SIX_PLACES, assert_close, cosine_layer, on_each_device, tensor

# As the first release saves a function. This must load for good.
FIRST_FORMAT = (
    b"cqshard.torch\nfunction\n)\x81}Vqshard\n(V"
    b'{"format":1,"wires":1,"steps":[["inputs",1],["gate","ry",[0],[0],[],false],["weights",1],'
    b'["gate","ry",[1],[0],[],false],["expval",[["Z0",1.0]]]]}'
    b"\nVcpu=1,cpu=1\nI1\nNtsb."
)


def test_the_first_format_loads():
    f = pickle.loads(FIRST_FORMAT)
    assert_close(f(tensor([[0.4], [-0.3]]), tensor([0.3])), [[0.764842], [1]], SIX_PLACES)
    assert [shard.rows for shard in f.report()] == [1, 1]
    now = qs.torch.function(cosine_circuit(), "cpu=1,cpu=1", max_workers=1)
    assert now.__getstate__().keys() == f.__getstate__().keys()


def test_a_later_format_asks_for_a_newer_release():
    with pytest.raises(ValueError, match="newer qshard"):
        pickle.loads(FIRST_FORMAT.replace(b'"format":1', b'"format":3'))


def test_a_pickle_names_only_public_classes():
    front_ends = cosine_layer(), qs.torch.function(cosine_circuit())
    front_ends[0](tensor([0.4]))
    steps = pickletools.genops(pickle.dumps(front_ends, protocol=2))
    names = {name for step, name, _ in steps if step.name == "GLOBAL" and "qshard" in name}
    assert names == {"qshard.torch QuantumLayer", "qshard.torch function"}


@on_each_device
def test_a_saved_layer_loads_without_running_code(device):
    layer, file = cosine_layer(device), io.BytesIO()
    layer(tensor([0.4], device))
    torch.save(layer, file)
    file.seek(0)
    with torch.serialization.safe_globals([qs.torch.QuantumLayer]):
        loaded = torch.load(file, map_location="cpu", weights_only=True)
    assert_close(loaded(tensor([0.4])), [0.764842], SIX_PLACES)


def test_the_state_dict_is_the_weight():
    state, fresh = cosine_layer().state_dict(), qs.torch.QuantumLayer(cosine_circuit()).double()
    assert list(state) == ["weight"]
    fresh.load_state_dict(state)
    assert_close(fresh(tensor([0.4])), [0.764842], SIX_PLACES)
