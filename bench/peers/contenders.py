"""The simulators that are compared, and the settings with which each is tried."""

from typing import Any, Literal, NamedTuple

OURS = "qshard"
# This contender is another build of qshard. The variable names the folder that has its package.
BASELINE, BASELINE_VARIABLE = f"{OURS}, baseline", "PEERS_BASELINE"

# A packaged simulator takes any circuit. A program by hand is written for one family of workloads.
Kind = Literal["ours", "packaged", "by hand"]


class Contender(NamedTuple):
    kind: Kind
    maker: str  # "module.function" here, which makes a step from (workload, rows, on_gpu)
    needs: tuple[str, ...] = ()  # distributions, whose versions are recorded
    places: tuple[str, ...] = ("cpu", "gpu")
    settings: tuple[dict[str, Any], ...] = ({},)  # further arguments; the best one counts
    most_rows: int | None = None  # a cap for a contender that loops over rows
    jitted: bool = False


def _fusing(*counts: int) -> tuple[dict[str, Any], ...]:
    return tuple({"fused_wires": count} for count in counts)


_PRODUCTS = {"precision": "highest"}, {"precision": "BF16_BF16_F32_X3"}

CONTENDERS = {
    OURS: Contender("ours", "ours.native"),
    f"{OURS}, OpenCL": Contender("ours", "ours.opencl", places=("gpu",)),
    BASELINE: Contender("ours", "ours.native"),
    "JAX, gate by gate": Contender("by hand", "by_hand.jitted", ("jax",), jitted=True),
    "JAX, one matrix": Contender(
        "by hand", "dense.jitted", ("jax",), settings=_PRODUCTS, jitted=True
    ),
    "TensorCircuit-NG": Contender(
        "packaged", "on_tensorcircuit.jitted", ("tensorcircuit-ng", "jax"), jitted=True
    ),
    # Its kernels for four wires take minutes to compile.
    "triton-qml": Contender(
        "packaged",
        "on_triton_qml.fused",
        ("triton-qml", "torch"),
        ("gpu",),
        _fusing(3, 2),
        jitted=True,
    ),
    "default.qubit, jax.jit": Contender(
        "packaged", "on_pennylane.under_jit", ("pennylane", "jax"), jitted=True
    ),
    "default.qubit, torch": Contender(
        "packaged", "on_pennylane.under_torch", ("pennylane", "torch")
    ),
    "lightning.qubit": Contender(
        "packaged",
        "on_pennylane.lightning",
        ("pennylane-lightning", "torch"),
        ("cpu",),
        most_rows=2,
    ),
    "lightning.gpu": Contender(
        "packaged",
        "on_pennylane.lightning",
        ("pennylane-lightning-gpu", "torch"),
        ("gpu",),
        most_rows=2,
    ),
    "qsim": Contender(
        "packaged", "forward_only.qsim", ("qsimcirq",), ("cpu",), _fusing(2, 3, 4, 5)
    ),
    "Qiskit Aer": Contender(
        "packaged", "forward_only.aer", ("qiskit-aer",), ("cpu",), _fusing(2, 3, 4, 5)
    ),
    "JAX, Pauli basis": Contender(
        "by hand", "pauli_basis.by_rows", ("jax",), settings=_fusing(2, 1, 3), jitted=True
    ),
    "JAX, Pauli basis by linearity": Contender(
        "by hand", "pauli_basis.by_linearity", ("jax",), jitted=True
    ),
    "default.mixed, torch": Contender("packaged", "on_pennylane.mixed", ("pennylane", "torch")),
}
