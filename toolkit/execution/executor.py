"""The interface between a run and whatever evaluates its cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from toolkit.code.reference import Code
    from toolkit.evaluation.cell import Cell, Machine, Outcome


class Executor(Protocol):
    def prepare(self, codes: Sequence[Code], n_cells: int) -> None:
        """Get ready for so many cells of this code, or raise `InputError` if it cannot be run."""

    def run(self, blocks: Iterator[list[Cell]]) -> Iterator[tuple[Cell, Outcome, Machine]]:
        """Yield each cell as it ends, taking blocks only as they are needed. A cell's failure is an outcome."""

    def close(self) -> None:
        """Stop whatever is running, and leave no process behind."""
