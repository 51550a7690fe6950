"""The code that a worker has loaded."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import platformdirs

from toolkit.code.environment import Environment
from toolkit.code.reads import ReadLog
from toolkit.code.reference import Code
from toolkit.code.snapshot import Snapshot


class DifferentCode(RuntimeError):
    """A worker would not run what the cell's key describes."""


class Workspace:
    def __init__(self) -> None:
        self._environment = Environment()
        self._reads = ReadLog()
        self._snapshots: dict[str, Snapshot] = {}
        self._loaded: dict[str, Any] = {}
        self._fingerprinted: dict[str, set[str]] = {}
        self._readers: dict[str, set[str]] = {}
        """Origins that import a module in common. It is loaded once, so what it reads for one serves them all."""

    def load(self, code: Code) -> None:
        if code.identity in self._loaded:
            return
        if code.origin not in self._snapshots:
            snapshot = Snapshot(code.fingerprint)
            with snapshot.active():
                self._verify(code)
            self._snapshots[code.origin] = snapshot
            modules = (
                part.removeprefix("module ") for part in code.fingerprint.parts if part.startswith("module ")
            )
            specs = filter(None, map(self._environment.find, modules))
            files = {*snapshot.files, *(str(spec.origin) for spec in specs)}
            self._fingerprinted[code.origin], self._readers[code.origin] = files, {code.origin}
            for origin, others in self._fingerprinted.items():
                if not others.isdisjoint(files.difference(snapshot.files)):
                    self._readers[origin].add(code.origin)
                    self._readers[code.origin].add(origin)
        with self._running(code):
            self._loaded[code.identity] = code.load()

    @contextmanager
    def using(self, code: Code) -> Iterator[Any]:
        with self._running(code):
            yield self._loaded[code.identity]

    def files_read(self, codes: Iterable[Code]) -> dict[str, str | None]:
        """What the codes have read that their fingerprints do not cover, with digests."""
        files: dict[str, str | None] = {}
        for code in codes:
            for reader in self._readers.get(code.origin, ()):
                files |= self._reads.files(reader, self._fingerprinted[reader])
        return files

    @contextmanager
    def _running(self, code: Code) -> Iterator[None]:
        if code.fingerprint.compiled:
            _keep_compiled_code_apart(code.fingerprint.digest)
        self._reads.reader = code.origin
        try:
            with self._snapshots[code.origin].active():
                yield
        finally:
            self._reads.reader = None

    def _verify(self, code: Code) -> None:
        for part, planned in code.fingerprint.parts.items():
            kind, _, name = part.partition(" ")
            found = self._environment.state(part)
            if found is None:
                raise DifferentCode(
                    f"{name} is missing from {sys.prefix}, or is installed there in another way"
                )
            if found != planned and kind == "library":
                raise DifferentCode(f"{name} has version {found}, but the run was planned with {planned}")
            if found != planned:
                raise DifferentCode(f"the code of {name} differs from the code that the run was planned with")


def _keep_compiled_code_apart(fingerprint: str) -> None:
    """numba's own cache misses an edit to a function or a constant that comes from another file."""
    folder = str(platformdirs.user_cache_path("classifier-bench") / "numba" / fingerprint[:16])
    if os.environ.get("NUMBA_CACHE_DIR") != folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        if config := sys.modules.get("numba.core.config"):
            config.reload_config()
