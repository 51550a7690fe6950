"""TPTSSR and ATPCRC as the papers state them: one projection, then a NumPy loop over the test samples."""

import numpy as np
from sklearn.preprocessing import normalize


def tptssr_residuals(X, y, X_test, classes, n_atoms, alpha=0.01, gamma=0.01):
    X, X_test = normalize(X), normalize(X_test)
    if len(X) <= X.shape[1]:
        projection = np.linalg.solve(X @ X.T + alpha * np.eye(len(X)), X)
    else:  # the same matrix, from the smaller system
        projection = np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T).T.copy()
    residuals = np.empty((len(X_test), len(classes)))
    for row, q in enumerate(X_test):
        a = projection @ q
        differences = q - a[:, None] * X
        kept = np.argsort(np.einsum("ij,ij->i", differences, differences), kind="stable")[:n_atoms]
        S, labels = X[kept], y[kept]
        b = np.linalg.solve(S @ S.T + gamma * np.eye(len(S)), S @ q)
        for column, label in enumerate(classes):
            own = labels == label
            error = q - b[own] @ S[own]
            residuals[row, column] = error @ error
    return residuals


def tptssr(X, y, X_test, n_atoms):
    classes = np.unique(y)
    return classes[tptssr_residuals(X, y, X_test, classes, n_atoms).argmin(axis=1)]


def atpcrc(X, y, X_test, n_atoms, n_atoms_labeled, eta=0.8):
    labeled = y != -1
    classes = np.unique(y[labeled])
    completed = y.copy()
    completed[~labeled] = tptssr(X[labeled], y[labeled], X[~labeled], n_atoms_labeled)
    on_labeled = tptssr_residuals(X[labeled], y[labeled], X_test, classes, n_atoms_labeled)
    on_all = tptssr_residuals(X, completed, X_test, classes, n_atoms)
    return classes[(eta * on_labeled + (1 - eta) * on_all).argmin(axis=1)]
