"""What TWSVM, LSTSVM, PTSVM and LSPTSVM share: their penalties, and the choice of primal or dual form."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from . import dual
from .base import POSITIVE, PairwiseClassifier
from .multiclass import Pair
from .nearest import NearestSideClassifier
from .rows import Rows
from .sides import Settings, Side


@dataclass(kw_only=True, repr=False, eq=False)
class PenalisedTwin(NearestSideClassifier):
    """The parameters of the four methods with a loss on the other class and a ridge."""

    c1: float = 0.015625
    c2: float | None = None
    c3: float = 0.015625
    c4: float | None = None
    unit_distance: bool = False

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "c1": [POSITIVE],
        "c2": [POSITIVE, None],
        "c3": [POSITIVE],
        "c4": [POSITIVE, None],
        "unit_distance": ["boolean"],
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        return self.c1, self.c3, self.c2 or self.c1, self.c4 or self.c3

    def _solve_primal(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        raise NotImplementedError

    def _solve_dual(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        raise NotImplementedError

    def _solve_side(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        # The dual form is the cheaper when there is a feature for every row.
        if pair.space.features.shape != (pair.count, pair.count) or settings.n_axes > 1:
            return self._solve_primal(pair, own, other, settings)
        accurate = dual.is_accurate(pair, settings)
        size = len(accurate)
        merged = Side(np.empty((size, 1, own.width)), np.empty((size, 1)), np.empty((size, 1)))
        for chosen, solve in (accurate, self._solve_dual), (~accurate, self._solve_primal):
            if chosen.any():
                side = solve(pair, own, other, settings.subset(chosen))
                merged.weights[chosen], merged.offsets[chosen] = side.weights, side.offsets
                merged.lengths[chosen] = side.lengths
        return merged
