"""Counts and shares, as numbers of rows and in words."""

from collections.abc import Iterable


def count_of(size: int | float, total: int) -> int:
    """A count or a share of `total`, as a count. A share gives the nearest count, and at least one."""
    return size if isinstance(size, int) else max(1, nearest(size * total))


def nearest(amount: float) -> int:
    """The nearest whole number. A half is rounded up."""
    # The small constant keeps 0.35 * 10, which is just under 3.5 in floating point, from rounding down.
    return int(amount + 0.5 + 1e-9)


def percent(share: float) -> str:
    return f"{share * 100:g}%"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def size_in_words(size: int | float, whole: str = "") -> str:
    return f"{percent(size)}{whole}" if isinstance(size, float) else counted(size, "row")


def in_turn(amounts: Iterable[str]) -> str:
    """The levels for a sentence, as in "10%, 20% and 30% in turn"."""
    *others, last = amounts
    return f"{', '.join(others)} and {last} in turn" if others else last
