"""The output folder: one run at a time, and no file overwritten that a run did not write."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from toolkit.code.reads import digest_file
from toolkit.errors import InputError, RunError
from toolkit.store.database import Store, open_store
from toolkit.store.location import FILE_NAME

REPORT_FILES = ("results.csv", "significance.csv", "report.html", "report.md", "tables.tex")


@contextmanager
def claim(folder: Path) -> Iterator[Store]:
    """Open the folder's store for a run. The lock is the operating system's, so it dies with the process."""
    if not (folder / FILE_NAME).exists():
        _refuse_foreign_files(folder, ())
    lock = filelock.FileLock(folder / ".run.lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another run is using {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise InputError(
            f"{folder} cannot be the output folder: {error.strerror}. Choose another --out."
        ) from None
    try:
        with open_store(folder, create=True) as store:
            _refuse_foreign_files(folder, _written(store))
            yield store
    finally:
        lock.release()


def files_are_intact(store: Store) -> bool:
    return all(digest_file(str(store.folder / path)) in digests for path, digests in _written(store).items())


def replace_files(store: Store, files: Iterable[tuple[str, bytes]], tell: Callable[[str], None]) -> None:
    """Make `files` the folder's report. Each appears whole, and a file that someone edited is kept aside."""
    execute, current = store.connection.execute, {}
    scratch = store.folder / ".writing"
    try:
        with filelock.FileLock(store.folder / ".report.lock"):
            before = _written(store)
            for name, content in files:
                path, current[name] = store.folder / name, hashlib.sha256(content).hexdigest()
                # Recorded first: after a kill, the old content and the new are both known to be ours.
                execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (name, current[name]))
                if path.exists() and digest_file(str(path)) not in {*before[name], current[name]}:
                    tell(f"{path} was changed by hand, so it is kept as {_move_aside(path).name}.")
                path.parent.mkdir(exist_ok=True)
                scratch.write_bytes(content)
                scratch.replace(path)
            for name in before.keys() - current.keys():
                path = store.folder / name
                if (
                    path.resolve().is_relative_to(store.folder.resolve())
                    and digest_file(str(path)) in before[name]
                ):
                    path.unlink()
            with store.transaction():
                execute("DELETE FROM files")
                store.connection.executemany("INSERT INTO files VALUES (?, ?)", current.items())
    except OSError as error:
        scratch.unlink(missing_ok=True)
        raise RunError(
            f"The report cannot be written: {error}. The cells are kept; put that right, then run "
            f"`toolkit report {store.folder}`."
        ) from None


def _written(store: Store) -> dict[str, set[str]]:
    digests = defaultdict(set)
    for path, digest in store.connection.execute("SELECT path, sha256 FROM files"):
        digests[path].add(digest)
    return digests


def _refuse_foreign_files(folder: Path, written: Iterable[str]) -> None:
    if foreign := [name for name in REPORT_FILES if (folder / name).exists() and name not in written]:
        raise InputError(
            f"{folder} already holds {', '.join(foreign)}, which no run in it wrote. "
            "Move what is there, or choose another --out."
        )


def _move_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}.edited-{number}{path.suffix}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))
