"""One check, and how it went."""

import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from unittest import SkipTest

from toolkit.errors import one_line

MAX_MESSAGE = 500


class Fault(Exception):
    """A broken promise, in words that need no exception's name before them."""


@dataclass(frozen=True)
class Verdict:
    check: str
    status: Literal["passed", "failed", "skipped", "excused"]
    message: str = ""
    remedy: str = ""

    def __str__(self) -> str:
        remedy = f"\n  Remedy: {self.remedy}" if self.remedy else ""
        return f"{self.status.upper()} {self.check}: {self.message}{remedy}"


@dataclass(frozen=True)
class Check:
    name: str
    attempt: Callable[[], object]
    """Raises on a fault, or raises SkipTest where the check does not apply."""
    remedy: str
    excuse: str = ""
    """Why it is allowed to fail."""

    def run(self, package: str) -> Verdict:
        """`package` is the classifier's, so that an error can be traced to its own line."""
        try:
            with warnings.catch_warnings(action="ignore"):
                self.attempt()
        except SkipTest as reason:
            return Verdict(self.name, "skipped", str(reason))
        except (Exception, SystemExit) as error:
            if self.excuse:
                return Verdict(self.name, "excused", self.excuse)
            return Verdict(self.name, "failed", _describe(error, package), self.remedy)
        return Verdict(self.name, "passed")


def _describe(error: BaseException, package: str) -> str:
    text = str(error) if isinstance(error, Fault) else one_line(error)
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == package
    ]
    return text[:MAX_MESSAGE] + "..." * (len(text) > MAX_MESSAGE) + "".join(places[-1:])
