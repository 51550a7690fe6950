"""One worker process as its parent sees it. It takes a cell at a time, and is replaced when it dies."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from typing import TYPE_CHECKING, Any

from loky.backend import get_context

from toolkit.execution.worker import serve

if TYPE_CHECKING:
    from toolkit.code.reference import Code
    from toolkit.evaluation.cell import Cell, Outcome

START_UP_SECONDS = 600.0
"""With a timeout set, the most that imports or one compilation may take."""
POLL_SECONDS = 0.25
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
    ),
    "1",
)
# Code that walks a set of text would otherwise take another order in each process.
_ENVIRONMENT = _ONE_THREAD | {"PYTHONHASHSEED": "0"}


class Slot:
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._process: Any = None
        self._dataset_key = ""
        self._recipe_keys: set[str] = set()
        self._is_busy = False
        self._deadline = 0.0
        self._seconds_left: float | None = None
        """Of the cell's own time, while its clock is stopped."""

    def start(self) -> None:
        if self._process is not None:
            return
        # loky's processes, unlike the standard library's, do not run the user's script again.
        context = get_context("loky")
        self.connection, orders = context.Pipe()
        lifeline, self._lifeline = context.Pipe(duplex=False)
        self._last_words, last_words = context.Pipe(duplex=False)
        arguments = (orders, lifeline, last_words, self._timeout is not None)
        process = context.Process(target=serve, args=arguments, env=_ENVIRONMENT)
        with _ctrl_c_held():
            process.start()
            self._process, self._dataset_key = process, ""
        for end in (orders, lifeline, last_words):
            end.close()

    def holds(self, cell: Cell) -> bool:
        """Whether the worker is up, with the cell's dataset."""
        return self._process is not None and cell.dataset_key == self._dataset_key

    def submit(self, cell: Cell) -> None:
        """A dataset and a recipe are sent once, and named by their keys afterwards."""
        self._revive()
        messages: list[tuple[str, Any]] = []
        if cell.dataset_key != self._dataset_key:
            self._dataset_key, self._recipe_keys = cell.dataset_key, set()
            messages.append(("dataset", {cell.dataset_key: cell.dataset}))
        if cell.recipe.key not in self._recipe_keys:
            self._recipe_keys.add(cell.recipe.key)
            messages.append(("recipe", cell.recipe))
        self._send([*messages, ("cell", replace(cell, dataset=None, recipe=cell.recipe.key))])  # type: ignore[arg-type]

    def submit_check(self, codes: Sequence[Code]) -> None:
        """Have the worker import the code, and compare it with what was planned."""
        self._revive()
        self._send([("check", list(codes))])

    def collect(self, is_ready: bool) -> Outcome | None:
        """The outcome of what was submitted, if there is one yet. `is_ready` is from `ready`."""
        from toolkit.evaluation.cell import Outcome

        if is_ready:
            try:
                message = self.connection.recv()
            except (EOFError, OSError):
                return Outcome("error", *self._explain_death())
            if isinstance(message, Outcome):
                self._is_busy = False
                return message
            self._set_clock(message)
        elif self.connection.poll():
            return None
        elif not self._process.is_alive():
            # A child that the fit forked is keeping the connection open.
            return Outcome("error", *self._explain_death())
        elif self._timeout is not None and time.monotonic() > self._deadline:
            started = self._seconds_left is None
            limit = (
                f"the timeout of {self._timeout:g} s" if started else f"{START_UP_SECONDS:g} s of start-up"
            )
            self._process.terminate()
            self._process.join(0.5)
            return Outcome("timeout", f"stopped after {limit}", self._bury())
        return None

    def release(self) -> None:
        """Let an idle worker begin to end by itself, so that it flushes its files."""
        if self._process is not None and not self._is_busy:
            self.connection.close()

    def close(self) -> None:
        if self._process is not None:
            self.release()
            if self._dataset_key and not self._is_busy:
                wait([self._process.sentinel], 2.0)
            self._bury()

    def _revive(self) -> None:
        if self._process is not None and not self._process.is_alive():
            self._bury()
        self.start()

    def _send(self, messages: list[tuple[str, Any]]) -> None:
        self._is_busy = True
        # If the worker has just died, `collect` will say how.
        with contextlib.suppress(ConnectionError):
            for message in messages:
                self.connection.send(message)
        self._seconds_left, self._deadline = self._timeout, time.monotonic() + START_UP_SECONDS

    def _set_clock(self, change: str) -> None:
        now = time.monotonic()
        if change == "pause" and self._seconds_left is None:
            self._seconds_left, self._deadline = self._deadline - now, now + START_UP_SECONDS
        elif change != "pause":
            left = self._timeout if change == "restart" else self._seconds_left
            if left is not None:
                self._seconds_left, self._deadline = None, now + left

    def _explain_death(self) -> tuple[str, str]:
        wait([self._process.sentinel], 2.0)
        process, traceback = self._process, self._bury()
        if process.exitcode >= 0:
            return f"the worker process exited with status {process.exitcode}", traceback
        name = (
            signal.Signals(-process.exitcode).name if -process.exitcode in set(signal.Signals) else "a signal"
        )
        cause = "most likely for lack of memory" if name == "SIGKILL" else signal.strsignal(-process.exitcode)
        return f"the worker process was killed by {name} ({cause})", traceback

    def _bury(self) -> str:
        """Kill the worker with its children, and return the stack that it wrote as it died, if any."""
        process, self._process, self._is_busy = self._process, None, False
        stack = ""
        if sys.platform == "win32":
            process.terminate()
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            if process.is_alive():
                os.kill(process.pid, signal.SIGKILL)
            if self._last_words.poll():
                stack = os.read(self._last_words.fileno(), 2**16).decode(errors="replace")
        process.join()
        for end in (self.connection, self._lifeline, self._last_words):
            end.close()
        return stack


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A new worker inherits the block, and keeps it until it has left the terminal's process group."""
    if sys.platform == "win32":
        yield
        return
    # Starting it later would lift the block.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def ready(slots: Sequence[Slot]) -> list[bool]:
    """Wait a moment for any of these busy slots to send something, and say which did."""
    heard = wait([slot.connection for slot in slots], POLL_SECONDS)
    return [slot.connection in heard for slot in slots]
