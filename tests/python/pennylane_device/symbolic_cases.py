"""Operations with real parameters, of many kinds, for the tests of symbols and of `compile`."""

import networkx
import numpy as np
import pennylane as qml

WIRES = range(4)
BITS = qml.qchem.hf_state(2, 4)
SINGLES, DOUBLES = qml.qchem.excitations(2, 4)
WORDS = [qml.X(0) @ qml.Y(1), qml.Z(1), qml.Y(2) @ qml.Z(3) @ qml.X(0)]
COMMUTING = [qml.X(0) @ qml.Y(1), qml.Y(0) @ qml.X(1)]
COST, MIXER = qml.qaoa.maxcut(networkx.cycle_graph(4))
GATES = {
    **dict.fromkeys(("RX", "RY", "RZ", "PhaseShift", "Rot", "U1", "U2", "U3"), 1),
    **dict.fromkeys(("CRX", "CRY", "CRZ", "CRot", "ControlledPhaseShift", "PSWAP"), 2),
    **dict.fromkeys(("CPhaseShift00", "CPhaseShift01", "CPhaseShift10", "FermionicSWAP"), 2),
    **dict.fromkeys(("IsingXX", "IsingYY", "IsingZZ", "IsingXY", "MultiRZ", "GlobalPhase"), 2),
    **dict.fromkeys(("SingleExcitation", "SingleExcitationPlus", "SingleExcitationMinus"), 2),
    **dict.fromkeys(("DoubleExcitation", "DoubleExcitationPlus", "DoubleExcitationMinus"), 4),
    "OrbitalRotation": 4,
}


def _gate(name):
    kind = getattr(qml, name)
    return lambda w: kind(*(w() for _ in range(kind.num_params)), wires=range(GATES[name]))


# Each makes an operation from `w`, where w(*shape) gives new parameters.
CASES = {
    **{name: _gate(name) for name in GATES},
    "PauliRot": lambda w: qml.PauliRot(w(), "XIY", [0, 1, 2]),
    "PCPhase": lambda w: qml.PCPhase(w(), 3, [0, 1, 2]),
    "AngleEmbedding": lambda w: qml.AngleEmbedding(w(3), WIRES, "Y"),
    "IQPEmbedding": lambda w: qml.IQPEmbedding(w(4), WIRES, n_repeats=2),
    "QAOAEmbedding": lambda w: qml.QAOAEmbedding(w(4), w(2, 8), WIRES),
    "BasicEntanglerLayers": lambda w: qml.BasicEntanglerLayers(w(2, 4), WIRES),
    "StronglyEntanglingLayers": lambda w: qml.StronglyEntanglingLayers(w(2, 4, 3), WIRES),
    "SimplifiedTwoDesign": lambda w: qml.SimplifiedTwoDesign(w(4), w(2, 3, 2), WIRES),
    "RandomLayers": lambda w: qml.RandomLayers(w(2, 4), WIRES),
    "GateFabric": lambda w: qml.GateFabric(w(2, 1, 2), WIRES, BITS, include_pi=True),
    "ParticleConservingU1": lambda w: qml.ParticleConservingU1(w(1, 3, 2), WIRES, BITS),
    "ParticleConservingU2": lambda w: qml.ParticleConservingU2(w(1, 7), WIRES, BITS),
    "AllSinglesDoubles": lambda w: qml.AllSinglesDoubles(w(3), WIRES, BITS, SINGLES, DOUBLES),
    "UCCSD": lambda w: qml.UCCSD(
        w(3), WIRES, *qml.qchem.excitations_to_wires(SINGLES, DOUBLES), BITS
    ),
    "kUpCCGSD": lambda w: qml.kUpCCGSD(w(*qml.kUpCCGSD.shape(1, 4, 0)), WIRES, init_state=BITS),
    "FermionicSingleExcitation": lambda w: qml.FermionicSingleExcitation(w(), [0, 1, 2]),
    "FermionicDoubleExcitation": lambda w: qml.FermionicDoubleExcitation(w(), [0, 1], [2, 3]),
    "ArbitraryUnitary": lambda w: qml.ArbitraryUnitary(w(15), [0, 1]),
    "ArbitraryStatePreparation": lambda w: qml.ArbitraryStatePreparation(w(6), [0, 1]),
    "MPS": lambda w: qml.MPS(WIRES, 2, _block, 2, w(3, 2)),
    "TTN": lambda w: qml.TTN(WIRES, 2, _block, 2, w(3, 2)),
    "MERA": lambda w: qml.MERA(WIRES, 2, _block, 2, w(5, 2)),
    "TwoLocalSwapNetwork": lambda w: qml.templates.TwoLocalSwapNetwork(
        WIRES, lambda index, wires, param: qml.CRY(param, index), w(6)
    ),
    "Reflection": lambda w: qml.Reflection(qml.RY(w(), 0) @ qml.H(1), w()),
    "Select": lambda w: qml.Select([qml.RX(w(), 1), qml.CRY(w(), [1, 2])], [0]),
    "ControlledSequence": lambda w: qml.ControlledSequence(qml.RX(w(), 2), [0, 1]),
    "QuantumPhaseEstimation": lambda w: qml.QuantumPhaseEstimation(
        qml.RX(w(), 0), estimation_wires=[1, 2]
    ),
    "adjoint": lambda w: qml.adjoint(qml.QAOAEmbedding(w(4), w(1, 8), WIRES)),
    "ctrl": lambda w: qml.ctrl(qml.BasicEntanglerLayers(w(2, 3), range(3)), 3),
    "pow": lambda w: qml.pow(qml.IsingXY(w(), [0, 1]), 3),
    "prod": lambda w: qml.RX(w(), 0) @ qml.CRZ(w(), [0, 1]),
    "change_op_basis": lambda w: qml.change_op_basis(qml.RX(w(), 0), qml.CRZ(w(), [0, 1])),
    "exp": lambda w: qml.exp(WORDS[2], 1j * w()),
    "evolve": lambda w: qml.evolve(0.3 * WORDS[0], w()),
    "evolve_scaled": lambda w: qml.evolve(qml.Y(1) * w(), w()),
    "TrotterProduct": lambda w: qml.TrotterProduct(qml.dot([1, 2, 3], WORDS), w(), n=2, order=4),
    "TrotterProduct_trained": lambda w: qml.TrotterProduct(qml.dot(w(3), WORDS), w(), n=2, order=2),
    "ApproxTimeEvolution": lambda w: qml.ApproxTimeEvolution(qml.Hamiltonian(w(3), WORDS), w(), 2),
    "CommutingEvolution": lambda w: qml.CommutingEvolution(qml.Hamiltonian(w(2), COMMUTING), w()),
    "cost_layer": lambda w: qml.qaoa.cost_layer(w(), COST),
    "mixer_layer": lambda w: qml.qaoa.mixer_layer(w(), w() * MIXER),
}


def _block(weights, wires):
    qml.CNOT(wires)
    qml.RY(weights[0], wires[0])
    qml.RX(np.pi * weights[1], wires[1])
