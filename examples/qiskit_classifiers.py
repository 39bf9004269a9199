"""Two classifiers of Qiskit Machine Learning, which run on qshard with one import changed."""

import numpy as np
from qiskit.circuit.library import efficient_su2, z_feature_map, zz_feature_map
from qiskit_machine_learning.algorithms import QSVC, NeuralNetworkClassifier
from qiskit_machine_learning.optimizers import L_BFGS_B
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from qshard.qiskit import FidelityQuantumKernel, SamplerQNN

N_QUBITS, N_CLASSES = 4, 3


def main() -> None:
    X, y = load_iris(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    scaler = MinMaxScaler((0, 1.5)).fit(X_train)
    X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)

    features, ansatz = z_feature_map(N_QUBITS, reps=1), efficient_su2(N_QUBITS)
    network = SamplerQNN(
        circuit=features.compose(ansatz),
        input_params=features.parameters,
        weight_params=ansatz.parameters,
        interpret=lambda outcome: outcome % N_CLASSES,
        output_shape=N_CLASSES,
    )
    variational = NeuralNetworkClassifier(
        network,
        loss="cross_entropy",
        one_hot=True,
        optimizer=L_BFGS_B(maxiter=50),
        initial_point=np.random.default_rng(0).random(network.num_weights),
    )
    svm = QSVC(quantum_kernel=FidelityQuantumKernel(feature_map=zz_feature_map(N_QUBITS, reps=1)))

    for name, classifier in ("variational circuit", variational), ("kernel", svm):
        accuracy = classifier.fit(X_train, y_train).score(X_test, y_test)
        print(f"held-out accuracy of the {name}: {accuracy:.3f}")


if __name__ == "__main__":
    main()
