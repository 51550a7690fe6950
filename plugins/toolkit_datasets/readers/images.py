"""A folder of images, with a subfolder for each class. A sample is an image's pixels, row by row."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from toolkit import InputError, Table, refuse_dense

_SUFFIXES = {
    ".bmp",
    ".gif",
    ".jpeg",
    ".jpg",
    ".pbm",
    ".pgm",
    ".png",
    ".pnm",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
# Only these decoders see the files, whatever their names: some others start outside programs.
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


def read_images(
    path: Path, resize: int | Sequence[int] | None = None, greyscale: bool | None = None
) -> Table:
    files, others = _list_files(path)
    if not files:
        raise InputError("It has no images in subfolders. Give it one subfolder for each class.")
    headers = [_describe(path, file) for file in files]
    if resize is None:
        size = headers[0][0]
        for file, (other, _, _) in zip(files, headers, strict=True):
            if other != size:
                raise InputError(
                    f"{files[0]} is {size[0]} x {size[1]} pixels but {file} is {other[0]} x {other[1]}. "
                    f"Add `resize: [{size[0]}, {size[1]}]`."
                )
    else:
        size = (resize, resize) if isinstance(resize, int) else (resize[0], resize[1])
    if len({deep for _, _, deep in headers}) > 1:
        raise InputError("It mixes 8-bit images with deeper ones, whose pixels are on another scale.")
    grey = all(is_grey for _, is_grey, _ in headers) if greyscale is None else greyscale
    n_pixels = size[0] * size[1] * (1 if grey else 3)
    refuse_dense(len(files), n_pixels, "Without a smaller `resize:`, the images")
    X = np.empty((len(files), n_pixels))
    for row, file in zip(X, files, strict=True):
        row[:] = _pixels(path, file, size, grey).ravel()
    return Table(
        X,
        [file.parts[0] for file in files],
        layout={"resize": list(size), "greyscale": grey},
        notes=(f"Left out {len(others):,} files that are not images in a subfolder, such as {others[0]}.",)
        if others
        else (),
        locate=lambda row: str(files[row]),
    )


def _list_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images and the other files, relative to the folder, in the same order on every system."""
    found = (file for entry in folder.iterdir() for file in (entry.rglob("*") if entry.is_dir() else [entry]))
    images: list[Path] = []
    others: list[Path] = []
    for parts in sorted(file.relative_to(folder).parts for file in found if file.is_file()):
        if not any(part.startswith((".", "__MACOSX")) for part in parts):
            file = Path(*parts)
            (images if len(parts) > 1 and file.suffix.lower() in _SUFFIXES else others).append(file)
    return images, others


def _describe(folder: Path, file: Path) -> tuple[tuple[int, int], bool, bool]:
    """The upright size, whether the image is grey, and whether it has more than 8 bits."""
    try:
        with Image.open(folder / file, formats=_FORMATS) as image:
            turned = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
            size = (image.height, image.width) if turned else image.size
            return size, Image.getmodebase(image.mode) == "L", _is_deep(image)
    except OSError as error:
        raise InputError(f"{file} is not a readable image: {error}") from None


def _is_deep(image: Image.Image) -> bool:
    return image.mode[0] in "IF"


def _pixels(folder: Path, file: Path, size: tuple[int, int], grey: bool) -> np.ndarray:
    try:
        with Image.open(folder / file, formats=_FORMATS) as opened:
            image = ImageOps.exif_transpose(opened)
            # Converting a deep image to 8 bits would clip it.
            image = image.convert("F" if _is_deep(image) else "L" if grey else "RGB")
    except OSError as error:
        raise InputError(f"{file} is not a readable image: {error}") from None
    pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR))
    return pixels if grey or pixels.ndim == 3 else np.dstack([pixels] * 3)
