"""scikit-learn's convention for semi-supervised targets: the label -1 marks a row without a label."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

UNLABELED = -1


def split_labels(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them (`UNLABELED` where it has no label)."""
    labels = np.asarray(y)
    # NumPy turns the -1 in a list of text labels into "-1".
    labeled = (labels != UNLABELED) & (labels != str(UNLABELED))
    known = labels[labeled]
    if known.dtype == object and not any(isinstance(label, str) for label in known):
        known = np.array(known.tolist())
    check_classification_targets(known)
    classes, positions = np.unique(known, return_inverse=True)
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no class"
        raise ValueError(
            f"The labelled rows of y hold {found}, and at least two are needed. A semi-supervised classifier "
            f"reads the label {UNLABELED} as 'unlabelled'. If {UNLABELED} is one of your classes, "
            "rename the classes, for example to 0 and 1."
        )
    codes = np.full(len(labels), UNLABELED, dtype=np.intp)
    codes[labeled] = positions
    return classes, codes
