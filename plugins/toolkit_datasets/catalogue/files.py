"""The data folder, and downloading into it."""

import os
from pathlib import Path

import platformdirs
import pooch

from toolkit import InputError

REGISTRY = Path(__file__).with_name("registry.txt")


def data_folder() -> Path:
    return Path(
        os.environ.get("TOOLKIT_DATA") or platformdirs.user_cache_dir("classifier-bench")
    ).expanduser()


def fetch(name: str) -> Path:
    """A file of the registry, checked against its hash."""
    registry = pooch.create(data_folder(), base_url="")
    registry.load_registry(REGISTRY)
    return download(name, registry.get_url(name), f"sha256:{registry.registry[name]}")


def download(name: str, url: str, checksum: str | None) -> Path:
    """The copy at `name` in the data folder, downloaded unless it is there and has the checksum."""
    path = data_folder() / name
    try:
        pooch.retrieve(url, checksum, fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        state = "has the wrong checksum" if path.exists() else "is not there"
        # pooch reports a wrong checksum as a ValueError, and requests its failures as OSErrors.
        cause = type(error).__name__ if isinstance(error, OSError) else "the server sent a different file"
        raise InputError(
            f"{path} {state}, and downloading it failed ({cause}). Save {url} as that file"
            f"{f' ({checksum})' if checksum else ''}, or set TOOLKIT_DATA to a folder that holds {name}."
        ) from error
    return path
