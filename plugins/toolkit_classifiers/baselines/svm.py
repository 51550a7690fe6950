"""The support vector machine."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.svm import SVC, _libsvm
from sklearn.utils import check_array, check_X_y
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from toolkit_classifiers.candidates import Candidates, configure, group_by

# Past this size of the shared matrices (about 5,000 rows), each candidate is fitted on libsvm's own kernel.
SHARED_KERNEL_BYTES = 600 * 2**20
SHARED_KERNELS = ("linear", "poly", "rbf", "sigmoid")


class SVM(SVC):
    """scikit-learn's `SVC`, with `coef0=1` so that the polynomial kernel keeps its lower-order terms.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the hinge loss.
    kernel : {"rbf", "linear", "poly", "sigmoid", "precomputed"} or callable, default="rbf"
    coef0 : float, default=1.0
        The constant in the polynomial and sigmoid kernels.
    degree, gamma, shrinking, tol, cache_size, class_weight, verbose, max_iter, decision_function_shape, \
break_ties, random_state
        As in `sklearn.svm.SVC`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. The other attributes are `SVC`'s too.

    References
    ----------
    Chang and Lin (2011), LIBSVM: a library for support vector machines.

    Examples
    --------
    >>> SVM().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[4.5]]).tolist()
    ['b']
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[..., Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 1.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            C=C,
            kernel=kernel,
            degree=degree,
            gamma=gamma,
            coef0=coef0,
            shrinking=shrinking,
            tol=tol,
            cache_size=cache_size,
            class_weight=class_weight,
            verbose=verbose,
            max_iter=max_iter,
            decision_function_shape=decision_function_shape,
            break_ties=break_ties,
            random_state=random_state,
        )

    def predict_grid(
        self, X: ArrayLike, y: ArrayLike, X_test: ArrayLike, candidates: Candidates
    ) -> np.ndarray:
        """Each candidate's predictions, from one kernel matrix for every C and one set of inner products."""
        n_train, n_test = np.shape(X)[0], np.shape(X_test)[0]
        predictions = np.empty((len(candidates), n_test), dtype=np.asarray(y).dtype)
        # Three matrices are alive at a time: the inner products, a kernel and a temporary.
        fits = 3 * 8 * n_train * (n_train + n_test) <= SHARED_KERNEL_BYTES
        dense = not issparse(X) and not issparse(X_test)
        # Input that `SVC` refuses is left to it, for its own message.
        can_share = fits and dense and np.shape(X)[1:] == np.shape(X_test)[1:] and len(np.unique(y)) > 1
        groups = group_by(configure(self, candidates), lambda svm: can_share and _is_plain(svm))
        for position, model in groups.get(False, []):
            predictions[position] = model.fit(X, y).predict(X_test)
        if True in groups:
            for position, labels in _predict_on_shared_kernels(groups[True], X, y, X_test):
                predictions[position] = labels
        return predictions


def _is_plain(svm: SVM) -> bool:
    """Whether `SVC` would add nothing to libsvm's own predictions: no other vote, log or warning."""
    return svm.kernel in SHARED_KERNELS and not svm.break_ties and not svm.verbose and svm.max_iter == -1


def _predict_on_shared_kernels(
    models: list[tuple[int, SVM]], X: ArrayLike, y: ArrayLike, X_test: ArrayLike
) -> Iterator[tuple[int, np.ndarray]]:
    train, labels = check_X_y(X, y, dtype=np.float64, order="C")
    test = check_array(X_test, dtype=np.float64, order="C")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    weights = {
        key: compute_class_weight(group[0][1].class_weight, classes=classes, y=labels)
        for key, group in group_by(models, lambda svm: id(svm.class_weight)).items()
    }
    variance = train.var()
    named_gammas = {"scale": 1 / (train.shape[1] * variance) if variance else 1.0, "auto": 1 / train.shape[1]}
    for radial, family in group_by(models, lambda svm: svm.kernel == "rbf").items():
        pairs = (
            _squared_distances(train, test) if radial else _inner_products(np.vstack([train, test]), train)
        )
        by_kernel: dict[Any, list[tuple[int, SVM]]] = group_by(
            family, lambda svm: (svm.kernel, named_gammas.get(svm.gamma, svm.gamma), svm.degree, svm.coef0)
        )
        for settings, group in by_kernel.items():
            kernel = _kernel(pairs, *settings)
            for position, model in group:
                yield position, classes[_fit_predict(model, kernel, codes, weights[id(model.class_weight)])]


def _fit_predict(svm: SVM, kernel: np.ndarray, codes: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """The test rows' classes, from a kernel of training rows and then test rows.

    These are the two calls that `SVC` makes. On a small table its checks take three times as long as they do.
    """
    _libsvm.set_verbosity_wrap(0)
    support, vectors, counts, coefficients, intercepts, *_ = _libsvm.fit(
        kernel[: len(codes)],
        codes.astype(np.float64),
        kernel="precomputed",
        C=svm.C,
        tol=svm.tol,
        shrinking=svm.shrinking,
        cache_size=svm.cache_size,
        class_weight=class_weights,
    )
    if not (np.isfinite(coefficients).all() and np.isfinite(intercepts).all()):
        raise ValueError("The SVM's coefficients are not finite. Scale the features, for example to [0, 1].")
    model = support, vectors, counts, coefficients, intercepts
    return _libsvm.predict(kernel[len(codes) :], *model, kernel="precomputed").astype(np.intp)


# libsvm stops at a tolerance, so a kernel that rounds differently can lead it to a slightly different model.
# The three functions below therefore repeat libsvm's own arithmetic, in its order.


def _inner_products(rows: np.ndarray, train: np.ndarray) -> np.ndarray:
    """One BLAS dot product a pair: a matrix product would sum in another order."""
    return np.vecdot(rows[:, None], train)


def _squared_distances(train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """To the training rows: from themselves by inner products, then from the test rows by differences."""
    products = _inner_products(train, train)
    squares = products.diagonal()
    distances = np.empty((len(train) + len(test), len(train)))
    np.add.outer(squares, squares, out=distances[: len(train)])
    distances[: len(train)] -= 2 * products
    for row, sample in enumerate(test, start=len(train)):
        differences = sample - train
        distances[row] = np.vecdot(differences, differences)
    return distances


def _kernel(pairs: np.ndarray, kernel: str, gamma: float, degree: int, coef0: float) -> np.ndarray:
    if kernel == "linear":
        return pairs
    if kernel == "rbf":
        exponents = -gamma * pairs
        return np.exp(exponents, out=exponents)
    base = gamma * pairs + coef0
    if kernel == "sigmoid":
        return np.tanh(base, out=base)
    power = np.ones_like(base)
    while degree:
        if degree % 2:
            power *= base
        degree //= 2
        base *= base
    return power
