"""The life of a worker process. Nothing heavy is imported until it is tied to its parent."""

import faulthandler
import gc
import os
import signal
import sys
import threading
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Any


def serve(orders: Connection, lifeline: Connection, last_words: Connection, reports_clock: bool) -> None:
    _die_with_parent(lifeline)
    # What a classifier prints belongs with the diagnostics, not with the results.
    os.dup2(2, 1)
    if sys.platform != "win32":
        faulthandler.enable(last_words.fileno(), all_threads=False)
        faulthandler.register(signal.SIGTERM, last_words.fileno(), all_threads=False, chain=True)

    gc.disable()
    from toolkit.errors import one_line
    from toolkit.evaluation.cell import Outcome
    from toolkit.evaluation.clock import Clock
    from toolkit.evaluation.evaluate import Evaluator

    # Collecting the libraries' objects would slow the imports, and later fall within some cell's timing.
    gc.freeze()
    gc.enable()
    evaluator = Evaluator(Clock(orders.send if reports_clock else lambda signal: None))
    datasets: dict[str, Any] = {}
    recipes: dict[str, Any] = {}
    while True:
        try:
            kind, content = orders.recv()
        except (EOFError, ConnectionError):
            return
        if kind == "dataset":
            datasets, recipes = content, {}
        elif kind == "recipe":
            recipes[content.key] = content
        elif kind == "cell":
            cell = replace(content, dataset=datasets[content.dataset_key], recipe=recipes[content.recipe])
            orders.send(evaluator.evaluate(cell))
        else:
            try:
                evaluator.load(content)
                orders.send(Outcome("ok"))
            except (Exception, SystemExit) as error:
                orders.send(Outcome("error", one_line(error)))


def _die_with_parent(lifeline: Connection) -> None:
    """Only the parent holds the other end of `lifeline`, so it closes however the parent ends."""
    if sys.platform != "win32":
        # A group of its own keeps Ctrl-C for the parent, and lets a fit be killed with its children.
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    if sys.platform == "linux":
        import fcntl

        # The kernel sends the signal. A watching thread would never run beside native code that holds the GIL.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        if lifeline.poll():
            os._exit(1)
    else:
        threading.Thread(target=lambda: (wait([lifeline]), os._exit(1)), daemon=True).start()
