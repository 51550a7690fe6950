"""What TWSVM, LSTSVM, PTSVM and LSPTSVM share: their penalties, and the choice of primal or dual form."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..constraints import POSITIVE
from . import dual
from .base import PairwiseClassifier
from .nearest import NearestSideClassifier
from .pair import Pair
from .rows import Rows
from .sides import Settings, Side


@dataclass(kw_only=True, repr=False, eq=False)
class PenalisedTwin(NearestSideClassifier):
    """The parameters of the four methods with a loss on the other class and a ridge."""

    c1: float = 2**-4
    c2: float | None = None
    c3: float = 2**-6
    c4: float | None = None
    unit_distance: bool = False

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "c1": POSITIVE,
        "c2": [*POSITIVE, None],
        "c3": POSITIVE,
        "c4": [*POSITIVE, None],
        "unit_distance": ["boolean"],
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        return self.c1, self.c3, self.c2 or self.c1, self.c4 or self.c3

    def _solve_primal(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        raise NotImplementedError

    def _solve_dual(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        raise NotImplementedError

    def _coordinates(self, pair: Pair, first: Settings, second: Settings) -> Pair:
        # Narrowing wide data costs more than the whole of the dual form.
        return pair if dual.suits(pair, first).all() and dual.suits(pair, second).all() else pair.narrowed()

    def _solve_side(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        suited = dual.suits(pair, settings)
        if not suited.any():
            return self._solve_primal(pair, own, other, settings)
        size = len(suited)
        merged = Side(np.empty((size, 1, own.width)), np.empty((size, 1)), np.empty((size, 1)))
        for chosen, solve in (suited, self._solve_dual), (~suited, self._solve_primal):
            if chosen.any():
                side = solve(pair, own, other, settings.subset(chosen))
                merged.weights[chosen], merged.offsets[chosen] = side.weights, side.offsets
                merged.lengths[chosen] = side.lengths
        return merged
