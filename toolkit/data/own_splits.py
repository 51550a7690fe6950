"""The splits that a dataset brings with it: from a column of folds, a KEEL folder or a test file."""

from dataclasses import dataclass

import numpy as np

from toolkit.data.dataset import Splits, SplitsFrom, split_of_test_rows
from toolkit.errors import InputError, Key

# scikit-learn's PredefinedSplit marks such rows with -1. Tuning makes its own validation sets.
_NEVER_TESTED = ("-1", "train", "training", "val", "valid", "validation", "dev")


@dataclass(frozen=True, eq=False)
class OwnSplits:
    """A dataset's own splits while it is being built, and where they came from."""

    splits: Splits
    origin: SplitsFrom

    @property
    def key(self) -> Key:
        """The key of the dataset's entry at which an error about these splits is shown."""
        return ("path",) if self.origin == "keel" else (self.origin,)

    def keep(self, kept: np.ndarray, n_rows: int) -> "OwnSplits":
        """The same splits once only the rows at `kept` are left."""
        moved = np.full(n_rows, -1)
        moved[kept] = np.arange(len(kept))

        def remaining(rows: np.ndarray) -> np.ndarray:
            return moved[rows][moved[rows] >= 0]

        return OwnSplits(
            tuple((remaining(train), remaining(test)) for train, test in self.splits), self.origin
        )

    def check(self, y: np.ndarray, classes: tuple[str, ...]) -> list[str]:
        """Raise if a split has an empty side, or if a test file shares no label with its training file."""
        for number, (train, test) in enumerate(self.splits, start=1):
            if not (len(train) and len(test)):
                where = f" in split {number}" if len(self.splits) > 1 else ""
                raise InputError(f"No {'test' if len(train) else 'training'} row is left{where}.", self.key)
        if self.origin != "test_path":
            return []
        train, test = self.splits[0]
        unseen = np.setdiff1d(y[test], y[train])
        listed = ", ".join(f"'{classes[position]}'" for position in unseen[:10])
        if len(unseen) == len(np.unique(y[test])):
            raise InputError(
                f"No label of the test file ({listed}) occurs in the training file. If they are spelt "
                "differently, merge them with `classes: {NAME: [LABEL, LABEL], ...}`.",
                self.key,
            )
        return [f"Some classes occur only in the test file: {listed}."] if len(unseen) else []

    def refuse_straddling(self, groups: np.ndarray, names: tuple[str, ...]) -> None:
        """Raise if a group has rows on both sides of a split."""
        for number, (train, test) in enumerate(self.splits, start=1):
            if len(shared := np.intersect1d(groups[train], groups[test])):
                where = f" of split {number}" if len(self.splits) > 1 else ""
                raise InputError(
                    f"The group '{names[shared[0]]}' is in both the training and the test rows{where} "
                    f"(such groups in all: {len(shared):,}). Keep each group on one side, or replace `groups` "
                    "with `drop` if the overlap is meant.",
                    ("groups",),
                )


def splits_from_folds(codes: np.ndarray, folds: tuple[str, ...], name: str) -> OwnSplits:
    """A split for each value of the column, which tests the rows that have that value."""
    tested = [code for code, fold in enumerate(folds) if fold.lower() not in _NEVER_TESTED]
    if len(folds) < 2 or not tested:
        raise InputError(
            f"The column '{name}' must give each row's test fold, such as 1 to 5, or say train or test. "
            f"It holds only {', '.join(folds)}.",
            ("folds",),
        )
    if len(tested) * len(codes) > 10**8:
        raise InputError(
            f"The column '{name}' has {len(tested):,} different values in {len(codes):,} rows, which is too "
            "many for folds. If it names groups, use `groups`.",
            ("folds",),
        )
    return OwnSplits(tuple(split_of_test_rows(codes == code) for code in tested), "folds")
