"""Preprocessing steps. Each is fitted on the training rows of one fold, and sees no hidden label."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import preprocessing

from toolkit.data.limits import refuse_dense
from toolkit.evaluation.cell import Step
from toolkit.evaluation.estimators import UNLABELED, accepts_sparse, build, seed_global_generators


def densify(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    refuse_dense(X.shape[0], X.shape[1], "the sparse data, made dense,")
    return X.toarray()


def has_gaps(X: Any) -> bool:
    values = X.data if sparse.issparse(X) else X
    return bool(values.size and np.isnan(values.min()))


def encode(train: Any, test: Any, categorical: tuple[int, ...]) -> tuple[Any, Any]:
    """Fill numeric gaps with the median, and append the categories one-hot; a gap is a category."""
    is_sparse = sparse.issparse(train)
    numeric = np.setdiff1d(np.arange(train.shape[1]), categorical) if categorical else slice(None)
    blocks = [[train[:, numeric]], [test[:, numeric]]] if categorical else [[train], [test]]
    if any(has_gaps(block[0]) for block in blocks):
        from sklearn.impute import SimpleImputer

        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(blocks[0][0])
        blocks = [[imputer.transform(block[0])] for block in blocks]
    if not categorical:
        return blocks[0][0], blocks[1][0]
    codes = [densify(rows[:, list(categorical)]) for rows in (train, test)]
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=is_sparse).fit(codes[0])
    for block, rows in zip(blocks, codes, strict=True):
        block.append(encoder.transform(rows))
    train, test = (sparse.hstack(block, format="csr") if is_sparse else np.hstack(block) for block in blocks)
    return train, test


def apply_built_in(step: Step, train: Any, test: Any, seed: int) -> tuple[Any, Any]:
    is_sparse = sparse.issparse(train)
    if step.name == "standardize":
        transformer = preprocessing.StandardScaler(with_mean=not is_sparse)
    elif step.name == "minmax":
        transformer = preprocessing.MaxAbsScaler() if is_sparse else preprocessing.MinMaxScaler()
    elif step.name == "l2":
        transformer = preprocessing.Normalizer()
    else:
        from sklearn.decomposition import PCA

        size = step.params["n_components"]
        transformer = PCA(size, random_state=seed)
        # scikit-learn's sparse PCA takes only a count below the rank.
        if isinstance(size, float) or size >= min(train.shape):
            train, test = densify(train), densify(test)
    return transformer.fit_transform(train), transformer.transform(test)


def apply_custom(
    step_class: type, step: Step, train: Any, y: np.ndarray, test: Any, seed: int
) -> tuple[Any, Any]:
    def fit_transform(X: Any, labels: np.ndarray | None) -> tuple[Any, Any]:
        seed_global_generators(seed)
        transformer = build(step_class, step.params, seed)
        if hasattr(transformer, "fit_transform"):
            return transformer, transformer.fit_transform(X.copy(), labels)
        transformer.fit(X.copy(), labels)
        return transformer, transformer.transform(X.copy())

    if sparse.issparse(train) and not accepts_sparse(build(step_class, step.params, seed)):
        train, test = densify(train), densify(test)
    labeled = y != UNLABELED
    if labeled.all():
        transformer, train = fit_transform(train, y.copy())
    else:
        # Tags do not say whether a step needs labels: SelectKBest's depends on its score function.
        try:
            transformer, train = fit_transform(train, None)
        except MemoryError:
            raise
        except Exception:
            transformer, labeled_rows = fit_transform(train[labeled], y[labeled])
            blocks = [_as_matrix(labeled_rows), _as_matrix(transformer.transform(train[~labeled]))]
            stacked = sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)
            train = stacked[np.argsort(np.argsort(~labeled, kind="stable"))]
    if train.shape[0] != len(y):
        raise ValueError(f"the step {step.name} changed the number of rows, which a step may not do")
    return _as_matrix(train), _as_matrix(transformer.transform(test))


def _as_matrix(X: Any) -> Any:
    return X.tocsr() if sparse.issparse(X) else np.asarray(X)
