"""The content of a text file: unpacked, and as UTF-8."""

import bz2
import codecs
import gzip
import lzma
import mmap
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from toolkit import InputError

Content = bytes | mmap.mmap

MAX_UNPACKED_BYTES = 2 * 2**30
ALWAYS_UNPACKED_BYTES = 256 * 2**20
MAX_EXPANSION = 200

# Left to choose among all encodings, the detector garbles short Western files.
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_CHUNK_BYTES = 2**16
_LINE_END = re.compile(rb"\r\n?|\n")
_PICKLES = {".pkl", ".pickle", ".joblib", ".pt", ".pth"}


def read_utf8(path: Path, encoding: str | None) -> tuple[Content, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it had."""
    if path.suffix.lower() in _PICKLES:
        raise InputError("A pickle could run code, so it is never loaded. Save the data as Parquet or .npz.")
    opener = _OPENERS.get(path.suffix.lower())
    content = _map(path) if opener is None else _unpack(path, opener)
    if encoding is None and _is_utf8(content):
        # The usual large file needs no detector, and no copy unless it has a mark.
        return content[3:] if content[:3] == codecs.BOM_UTF8 else content, "utf-8"
    data = content[:]
    encoding = encoding or _detect(data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f"There is no encoding '{encoding}'. Try utf-8 or cp1252.", ("encoding",)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line} is not {encoding} text. Change `encoding:`.", ("encoding",)) from None
    return text.removeprefix("\ufeff").encode(), codecs.lookup(encoding).name


def _map(path: Path) -> Content:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""


def _is_utf8(content: Content) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(content), _CHUNK_BYTES):
            if "\0" in decoder.decode(content[start : start + _CHUNK_BYTES]):
                return False  # UTF-16, or no text at all
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _detect(data: bytes) -> str:
    import charset_normalizer

    best = charset_normalizer.from_bytes(data, cp_isolation=_LIKELY_ENCODINGS, threshold=0.5).best()
    if best is None or "\0" in str(best):
        raise InputError(
            "It is not UTF-8, UTF-16 or Western European text. Add its encoding, as in `encoding: cp1251`, "
            "or its `format:` if it is not text."
        )
    return best.encoding


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"The archive holds {len(names)} files. Unpack it, and give the path of one.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def _unpack(path: Path, opener: Callable[[Path], IO[bytes]]) -> bytes:
    limit = min(max(MAX_EXPANSION * path.stat().st_size, ALWAYS_UNPACKED_BYTES), MAX_UNPACKED_BYTES)
    # Stated sizes can be wrong, so measure by unpacking once and keeping nothing.
    size = 0
    with opener(path) as stream:
        while chunk := stream.read(2**20):
            size += len(chunk)
            if size > limit:
                raise InputError(
                    f"It unpacks to more than {limit // 2**20:,} MiB, the limit for a compressed file of "
                    "its size. Unpack it first."
                )
    with opener(path) as stream:
        return stream.read(size)


def lines_of(content: Content) -> Iterator[str]:
    """The lines with their ends, of whichever kind. It costs only as much as is read."""
    start = 0
    while start < len(content):
        match = _LINE_END.search(content, start + _CHUNK_BYTES)
        end = match.end() if match else len(content)
        yield from map(bytes.decode, content[start:end].splitlines(keepends=True))
        start = end
