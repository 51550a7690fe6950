"""Notice the files that a user's code reads as it runs: weights, settings, a module loaded by its path."""

import hashlib
import os
import sys
from collections.abc import Container
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from toolkit.code.environment import CORE

# The interpreter, the system and this package. Keys account for these by version, or not at all.
_ELSEWHERE = tuple(
    f"{folder}{os.sep}"
    for folder in (Path(os.__file__).parent, CORE, "/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")
)


def digest_file(path: str) -> str | None:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


class ReadLog:
    """Listens to Python's audit events for the life of the process, so it belongs in a worker."""

    def __init__(self) -> None:
        self.reader: str | None = None
        """Whose code is running."""
        self._opened: set[tuple[str, str]] = set()
        self._written: set[str] = set()
        self._digests: dict[str, dict[str, str]] = {}
        sys.addaudithook(self._hear)

    def files(self, reader: str, known: Container[str]) -> dict[str, str]:
        """All that `reader` has read so far, since it may remember a file from an earlier cell.

        A file that the process also writes is a log or a cache, not an input.
        """
        while self._opened:
            who, path = self._opened.pop()
            if path.endswith(".pyc") and Path(path).parent.name == "__pycache__":
                path = source_from_cache(path)
            digests = self._digests.setdefault(who, {})
            if path not in digests and _may_be_input(path) and (digest := digest_file(path)):
                digests[path] = digest
        read = self._digests.get(reader, {})
        return {path: read[path] for path in sorted(read) if path not in self._written and path not in known}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self.reader and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._written.add(path)
            else:
                self._opened.add((self.reader, path))
        elif event == "os.rename" and self.reader:
            self._written.add(os.path.abspath(os.fsdecode(arguments[1])))  # noqa: PTH100


def _may_be_input(path: str) -> bool:
    is_library = path.startswith(_ELSEWHERE) or "site-packages" in path or "dist-packages" in path
    return not is_library and not path.endswith((".nbi", ".nbc", ".pyi")) and Path(path).is_file()
