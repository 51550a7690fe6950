"""The values of a grid axis: a list, or a series such as `{pow2: [-8, 8]}`."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from toolkit.errors import InputError, suggest
from toolkit.plugin.specs import Grid

MAX_CANDIDATES = 100_000

_BASES = {"pow2": 2, "pow10": 10, "range": None}


def expand_axis(axis: Any) -> list[Any]:
    """The values of one parameter in a grid: a list as it is, or a series written out."""
    if isinstance(axis, list | tuple):
        if not axis:
            raise InputError("the list is empty. Give at least one value.")
        return list(axis)
    if not isinstance(axis, dict) or len(axis) != 1:
        raise InputError(
            f"expected a list such as [0.1, 1], or a series such as {{pow2: [-8, 8]}}, not {axis!r}. "
            "A fixed value belongs in `params`."
        )
    [(kind, bounds)] = axis.items()
    if kind not in _BASES:
        raise InputError(f"there is no series named '{kind}'. {suggest(kind, _BASES)}")
    steps = _steps(kind, bounds)
    whole = all(isinstance(bound, int) for bound in bounds)
    base = _BASES[kind]
    if base is None:
        return [int(step) if whole else float(step) for step in steps]
    if max(abs(steps[0]), abs(steps[-1])) * Decimal(base).log10() > 300:
        raise InputError(f"{kind} takes exponents, and {bounds} are too large. Try {{{kind}: [-3, 3]}}.")
    # Whole powers stay integers, since an integer is a count and a float is a share.
    number: Callable[[Decimal], Any] = int if whole and steps[0] >= 0 and base ** steps[-1] < 2**53 else float
    return [number(Decimal(10) ** step if base == 10 else Decimal(2.0 ** float(step))) for step in steps]


def _steps(kind: str, bounds: Any) -> list[Decimal]:
    numeric = isinstance(bounds, list) and all(
        type(b) is int or (type(b) is float and math.isfinite(b)) for b in bounds
    )
    if not numeric or len(bounds) not in (2, 3):
        raise InputError(f"{kind} takes the numbers [first, last] or [first, last, step], not {bounds!r}.")
    # Decimal, so that 0.1 to 0.3 in steps of 0.1 ends on 0.3.
    first, last, step = (Decimal(str(bound)) for bound in [*bounds, 1][:3])
    if step <= 0 or last < first:
        raise InputError(f"{kind} must rise from first to last in positive steps, and {bounds} does not.")
    count = int((last - first) / step) + 1
    _refuse_large(count)
    return [first + index * step for index in range(count)]


def covering_points(grid: Grid) -> list[dict[str, Any]]:
    """The first point of a grid, and for each other value of each axis a point that differs only in that."""
    first = {axis: values[0] for axis, values in grid.items()}
    return [first, *(first | {axis: value} for axis, values in grid.items() for value in values[1:])]


def count_candidates(grids: Sequence[Grid]) -> int:
    """The number of points in the grids. Raise if it is past the limit."""
    count = sum(math.prod(len(values) for values in grid.values()) for grid in grids)
    _refuse_large(count)
    return count


def _refuse_large(count: int) -> None:
    if count > MAX_CANDIDATES:
        raise InputError(
            f"the grid has {count:,} points, and the limit is {MAX_CANDIDATES:,}. Use larger steps."
        )
