"""The scikit-learn script for a study of RBF twins on imbalanced tables, tuned for AUC, on two workers.

Usage: twin_study.py SCORES.json TABLE.csv...
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from toolkit_classifiers import LSPTSVM, LSTSVM, SVM, TWSVM
from toolkit_classifiers.specs import baselines, twin

FOLDS, INNER_FOLDS = 5, 3


class Fuzzy(LSTSVM):
    """Trusts a row less the farther it lies from the centre of its class."""

    def row_weights(self, X, y):
        weights = np.empty(len(y))
        for label in self.classes_:
            distances = np.linalg.norm(X[y == label] - X[y == label].mean(axis=0), axis=1)
            weights[y == label] = 1 - distances / (distances.max() + 0.1)
        return weights


# Each classifier, and the name of its default grid.
CLASSIFIERS = [(SVM, "svm"), (TWSVM, "twsvm"), (LSTSVM, "lstsvm"), (LSPTSVM, "lsptsvm"), (Fuzzy, "lstsvm")]

if __name__ == "__main__":
    specs = {spec.name: spec for spec in [*baselines.SPECS, *twin.SPECS]}
    outer, inner = (StratifiedKFold(folds, shuffle=True, random_state=0) for folds in (FOLDS, INNER_FOLDS))
    scores = []
    for path in sys.argv[2:]:
        table = pd.read_csv(path)
        y, X = table.pop("target").to_numpy(), table.to_numpy(float)
        # Only a table with gaps pays for filling them.
        fill = [("fill", SimpleImputer(strategy="median"))] if np.isnan(X).any() else []
        for cls, name in CLASSIFIERS:
            grid = specs[name].grid(len(X), *X.shape, params={"kernel": "rbf"})
            pipeline = Pipeline([*fill, ("scale", MinMaxScaler()), ("model", cls(kernel="rbf"))])
            grid = {f"model__{key}": values for key, values in grid.items()}
            search = GridSearchCV(pipeline, grid, cv=inner, scoring="roc_auc")
            scores.append(cross_val_score(search, X, y, cv=outer, scoring="roc_auc", n_jobs=2).mean())
    Path(sys.argv[1]).write_text(json.dumps(scores))
