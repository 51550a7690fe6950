"""Run cells in worker processes on this machine."""

from __future__ import annotations

import platform
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import loky

from toolkit.execution.slot import Slot, ready
from toolkit.machine import hardware

if TYPE_CHECKING:
    from toolkit.code.reference import Code
    from toolkit.evaluation.cell import Cell, Machine, Outcome


class LocalExecutor:
    def __init__(self, jobs: int | None, timeout: float | None) -> None:
        self._jobs = jobs or loky.cpu_count()
        self._timeout = timeout
        self._slots: list[Slot] = []

    def prepare(self, codes: Sequence[Code], n_cells: int) -> None:
        while len(self._slots) < min(self._jobs, n_cells):
            self._slots.append(Slot(self._timeout))
            self._slots[-1].start()

    def run(self, blocks: Iterator[list[Cell]]) -> Iterator[tuple[Cell, Outcome, Machine]]:
        from toolkit.evaluation.cell import Machine

        machine = Machine(platform.node(), hardware(), self._jobs)
        queues: dict[Slot, deque[Cell]] = {slot: deque() for slot in self._slots}
        running: dict[Slot, Cell] = {}

        def refill(slot: Slot) -> deque[Cell]:
            if not queues[slot]:
                queues[slot].extend(next(blocks, ()))
            return queues[slot]

        def occupy(slot: Slot) -> None:
            # A worker keeps to one block, whose cells share their preprocessing, and helps out at the end.
            own = refill(slot)
            if source := own or max(queues.values(), key=len):
                running[slot] = source.popleft() if source is own else source.pop()
                slot.submit(running[slot])

        for slot in self._slots:
            occupy(slot)
        while busy := list(running):
            for slot, is_ready in zip(busy, ready(busy), strict=True):
                if outcome := slot.collect(is_ready):
                    cell = running.pop(slot)
                    # The worker goes on while this cell is stored, unless starting it would keep the cell waiting.
                    if queues[slot] and slot.holds(queues[slot][0]):
                        occupy(slot)
                    yield cell, outcome, machine
                    if slot not in running:
                        occupy(slot)
                    refill(slot)

    def close(self) -> None:
        for slot in self._slots:
            slot.release()
        while self._slots:
            self._slots.pop().close()
