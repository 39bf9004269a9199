"""Finds the transforms that stand between a QNode's function and its device."""

import copy
from typing import Any

import pennylane as qml
from pennylane.exceptions import DeviceError

from .._mending import noise_models


def pipeline_of(qnode: Any) -> Any:
    """The QNode's own transforms, and then any with which its device adds noise."""
    pipeline, layers = qnode.compile_pipeline, noise_models.transforms_of(qnode.device)
    if not layers:
        return pipeline
    if not all(map(noise_models.adds_noise, layers)):
        raise DeviceError("compile does not support a device's transform that adds no noise")
    pipeline = copy.copy(pipeline)
    pipeline.add_transform(noise_models.as_on_default_mixed)
    for layer in layers:
        pipeline = layer.transform(pipeline, *layer.targs, **layer.tkwargs)
    return pipeline


def arguments_of_transforms(qnode: Any) -> list[Any]:
    """What the transforms read beside the tape, with each noise model taken apart."""
    given = [value for one in pipeline_of(qnode) for value in (*one.args, *one.kwargs.values())]
    for model in [value for value in given if isinstance(value, qml.NoiseModel)]:
        conditions = [condition.fn for condition in (*model.model_map, *model.meas_map)]
        given += [model.model_map, model.meas_map, model.metadata, *conditions]
    return given
