"""The simulators that are compared, and the settings with which each is tried."""

from typing import Any, NamedTuple

OURS = "qshard"


class Contender(NamedTuple):
    maker: str  # "module.function" here, which makes a step from (workload, rows, on_gpu)
    needs: tuple[str, ...]  # distributions, whose versions are recorded
    places: tuple[str, ...] = ("cpu", "gpu")
    settings: tuple[dict[str, Any], ...] = ({},)  # further arguments; the best one counts
    most_rows: int | None = None  # a cap for a contender that loops over rows
    jitted: bool = False


_FUSION = tuple({"fused_wires": count} for count in (2, 3, 4, 5))
_PRODUCTS = {"precision": "highest"}, {"precision": "BF16_BF16_F32_X3"}

CONTENDERS = {
    OURS: Contender("ours.native", ("qshard",)),
    f"{OURS}, OpenCL": Contender("ours.opencl", ("qshard",), ("gpu",)),
    "JAX by hand": Contender("by_hand.jitted", ("jax",), jitted=True),
    "JAX, one matrix": Contender("dense.jitted", ("jax",), settings=_PRODUCTS, jitted=True),
    "TensorCircuit-NG": Contender(
        "on_tensorcircuit.jitted", ("tensorcircuit-ng", "jax"), jitted=True
    ),
    "default.qubit, jax.jit": Contender(
        "on_pennylane.under_jit", ("pennylane", "jax"), jitted=True
    ),
    "default.qubit, torch": Contender("on_pennylane.under_torch", ("pennylane", "torch")),
    "lightning.qubit": Contender(
        "on_pennylane.lightning", ("pennylane-lightning", "torch"), ("cpu",), most_rows=16
    ),
    "lightning.gpu": Contender(
        "on_pennylane.lightning", ("pennylane-lightning-gpu", "torch"), ("gpu",), most_rows=16
    ),
    "qsim": Contender("forward_only.qsim", ("qsimcirq",), ("cpu",), _FUSION),
    "Qiskit Aer": Contender("forward_only.aer", ("qiskit-aer",), ("cpu",), _FUSION),
}
