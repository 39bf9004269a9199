"""A support vector machine whose kernel is the overlap of IQP-embedded states."""

from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import qshard as qs

N_WIRES = 4


def main() -> None:
    c = qs.Circuit(N_WIRES)
    qs.templates.iqp_embedding(c, c.inputs(N_WIRES), n_repeats=2)
    sim = qs.Simulator(c)

    X, y = load_wine(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    # Over a wide range of angles all states are nearly orthogonal, and the kernel says nothing.
    features = make_pipeline(StandardScaler(), PCA(N_WIRES), MinMaxScaler((0, 1)))
    A, B = features.fit_transform(X_train), features.transform(X_test)

    svm = SVC(kernel="precomputed").fit(sim.gram(A), y_train)
    print(f"held-out accuracy: {svm.score(sim.gram(B, A), y_test):.3f}")


if __name__ == "__main__":
    main()
