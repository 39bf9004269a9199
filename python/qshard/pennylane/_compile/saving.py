"""Pickles a QNode, whose function `pickle` alone cannot find if it is decorated or local."""

import copy
import functools
import io
import pickle
import pkgutil
import sys
from typing import Any

import pennylane as qml
from pennylane.transforms.core import Transform

from .._caching.snapshots import is_library


class Owner:
    """Marks the classes that save a QNode, and that its function may refer back to."""


def saved(qnode: Any) -> tuple[bytes, list[Any]]:
    """Gives the QNode's bytes, and the objects within it that the caller's own pickler must save.

    Those are tensors, modules and owners. They thus keep their identity, `torch.load` can move
    them, and a function may refer to the model that holds its layer.
    """
    import cloudpickle

    outside: list[Any] = []
    torch = sys.modules.get("torch")
    kinds = (Owner, torch.Tensor, torch.nn.Module) if torch else (Owner,)

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, kinds):
                return None
            outside.append(value)
            return len(outside) - 1

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Transform) and (name := _name_of(value)):
                return pkgutil.resolve_name, (name,)
            if isinstance(value, qml.devices.Device) and hasattr(value, "original_device"):
                layer: Any = value  # Its class is local to the function that made it.
                given = layer.original_device, *layer.targs
                return functools.partial(layer.transform, *given, **layer.tkwargs), ()
            # Once a Lightning device has run, it holds a state that cannot be pickled.
            if isinstance(value, qml.devices.Device) and value.name.startswith("lightning."):
                return functools.partial(qml.device, value.name, wires=value.wires), ()
            return super().reducer_override(value)

    file = io.BytesIO()
    Pickler(file).dump(without_last_call(qnode))
    return file.getvalue(), outside


def _name_of(transform: Any) -> str | None:
    """The name of one of PennyLane's transforms, whose function cannot be pickled by its own."""
    module, name = transform.__module__, getattr(transform, "__name__", "")
    is_found = is_library(module) and getattr(sys.modules[module], name, None) is transform
    return f"{module}:{name}" if is_found else None


def restored(data: bytes, outside: list[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: Any) -> Any:
            return outside[place]

    return Unpickler(io.BytesIO(data)).load()


def without_last_call(qnode: Any) -> Any:
    """A QNode keeps its last tape, whose tensors may belong to an autograd graph."""
    qnode = copy.copy(qnode)
    qnode._tape = qnode._qfunc_output = None
    return qnode
