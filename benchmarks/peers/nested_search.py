"""The scikit-learn script that `toolkit run` replaces: nested SVM and NN grids after PCA, on two workers.

Usage: nested_search.py DATA.csv SCORES.json
"""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

GRIDS = {
    "svm": {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1]},
    "nn": {"n_neighbors": [1, 3, 5, 7, 9]},
}

if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    y = table.pop("target").to_numpy()
    outer = RepeatedStratifiedKFold(n_splits=10, n_repeats=1, random_state=0)
    scores = {}
    for name, model in [("svm", SVC()), ("nn", KNeighborsClassifier())]:
        pipeline = Pipeline([("scale", StandardScaler()), ("pca", PCA(0.98)), ("model", model)])
        grid = {f"model__{key}": values for key, values in GRIDS[name].items()}
        search = GridSearchCV(pipeline, grid, cv=StratifiedKFold(5, shuffle=True, random_state=0))
        scores[name] = cross_val_score(search, table.to_numpy(float), y, cv=outer, n_jobs=2).tolist()
    Path(sys.argv[2]).write_text(json.dumps(scores))
