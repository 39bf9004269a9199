"""Decides which of the primitives and gradients given to a network or a kernel qshard replaces.

Programs often pass one of Qiskit's reference simulators, and qshard computes the same results. Any
other primitive may stand for hardware or have noise of its own, so it runs as it was given.
"""

import copy
import warnings
from typing import Any, TypeVar

from qiskit.primitives import StatevectorEstimator, StatevectorSampler
from qiskit_machine_learning import gradients
from qiskit_machine_learning.primitives import QMLEstimator, QMLSampler

from .._options import Devices
from ._primitives import Estimator, Sampler

_Primitive = TypeVar("_Primitive", Estimator, Sampler)

_REFERENCES: dict[type, type] = {
    StatevectorEstimator: Estimator,
    QMLEstimator: Estimator,
    StatevectorSampler: Sampler,
    QMLSampler: Sampler,
}

# These compute the true gradient, as the adjoint method does.
_EXACT_GRADIENTS = (
    gradients.ParamShiftEstimatorGradient,
    gradients.ParamShiftSamplerGradient,
    gradients.LinCombEstimatorGradient,
    gradients.LinCombSamplerGradient,
)


def replacement(
    kind: type[_Primitive], given: Any, devices: Devices, noise_model: Any
) -> _Primitive | None:
    """qshard's primitive with the settings of the given one, or None if that must run itself."""
    if isinstance(given, kind):
        if devices is None and noise_model is None:
            return given
        options, changed = kind(devices=devices, noise_model=noise_model), copy.copy(given)
        changed._devices = options._devices or given._devices
        changed._noise = options._noise or given._noise
        return changed
    settings: dict[str, Any] = {}
    if _REFERENCES.get(type(given)) is kind:
        settings["seed"] = given.seed
        if kind is Estimator:
            settings["default_precision"] = given.default_precision
        elif not getattr(given, "_exact_mode", False):
            settings["default_shots"] = given.default_shots
    elif given is not None:
        name = type(given).__name__
        if devices is not None or noise_model is not None:
            raise ValueError(
                f"the {name} runs the circuits itself, so it takes no devices or noise_model"
            )
        message = f"the {name} runs the circuits, and qshard does not; leave it out to use qshard"
        warnings.warn(message, stacklevel=3)
        return None
    return kind(**settings, devices=devices, noise_model=noise_model)


def primitive_of(gradient: Any) -> Any:
    """The primitive whose true gradient this computes, or None if it computes something else."""
    real = gradients.DerivativeType.REAL
    if type(gradient) not in _EXACT_GRADIENTS or getattr(gradient, "derivative_type", real) != real:
        return None
    return getattr(gradient, "_estimator", None) or gradient._sampler


def gradient_for(
    gradient: Any, given: Any, own: _Primitive | None, devices: Devices, noise_model: Any
) -> Any:
    """The gradient over qshard's primitive, if it is exact or would otherwise miss the noise.

    `own` is the replacement for the network's `given` primitive.
    """
    if gradient is None or own is None or (noise_model is None and not primitive_of(gradient)):
        return gradient
    name = "_estimator" if isinstance(own, Estimator) else "_sampler"
    primitive, gradient = getattr(gradient, name), copy.copy(gradient)
    if primitive is not given:
        kind: Any = Estimator if isinstance(own, Estimator) else Sampler
        own = replacement(kind, primitive, devices, noise_model)
    setattr(gradient, name, own or primitive)
    return gradient
