"""What the twins with a loss and a ridge share: their parameters, and the choice of primal or dual form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..constraints import POSITIVE
from . import dual
from .base import CLASS_WEIGHT, PairwiseClassifier
from .nearest import NearestSideClassifier
from .pair import Pairs, Problems
from .sides import Settings, Side


@dataclass(kw_only=True, repr=False, eq=False)
class PenalisedTwin(NearestSideClassifier):
    """A twin with a loss on the other class and a ridge. Subclasses give its primal and its dual form."""

    c1: float = 2**-4
    c2: float | None = None
    c3: float = 2**-6
    c4: float | None = None
    unit_distance: bool = False
    class_weight: dict[Any, float] | str | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "c1": POSITIVE,
        "c2": [*POSITIVE, None],
        "c3": POSITIVE,
        "c4": [*POSITIVE, None],
        "unit_distance": ["boolean"],
        "class_weight": CLASS_WEIGHT,
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        return self.c1, self.c3, self.c2 or self.c1, self.c4 or self.c3

    def _solve_side(self, problems: Problems, settings: Settings) -> Side:
        """The primal form, whose matrices have a row for each feature."""
        raise NotImplementedError

    def _solve_dual(self, problem: dual.Problem, settings: Settings) -> Side:
        raise NotImplementedError

    def _solve_sides(self, pairs: Pairs, settings: Sequence[Settings]) -> tuple[Pairs, list[Side]]:
        suited = [dual.suits(*side, self._fits_planes) for side in zip(pairs.sides, settings, strict=True)]
        # Narrowing wide data costs more than the whole of the dual form.
        if not all(each.all() for each in suited):
            pairs = pairs.narrowed()
        if not any(each.any() for each in suited):
            return pairs, list(map(self._solve_side, pairs.sides, settings))
        return pairs, list(map(self._solve_either, dual.problems_of(pairs), settings, suited))

    def _solve_either(self, problem: dual.Problem, settings: Settings, suited: np.ndarray) -> Side:
        """Solve the `suited` settings in the dual form, and the others in the primal."""
        if suited.all():
            return self._solve_dual(problem, settings)
        primal = self._solve_side(problem.batch, settings.subset(~suited))
        if not suited.any():
            return primal
        solved = zip(primal.arrays, self._solve_dual(problem, settings.subset(suited)).arrays, strict=True)
        place = np.argsort(np.argsort(suited, kind="stable"))
        return Side(*(np.concatenate(both, axis=1)[:, place] for both in solved))
