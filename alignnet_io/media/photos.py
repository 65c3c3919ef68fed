"""Reads photos as upright 8-bit RGB pixels, and finds those in a folder."""

import io
import os
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from alignnet_io.files.paths import PathLike

Photo = PathLike | bytes | np.ndarray | Image.Image

MAX_PIXELS = 120_000_000  # Decoding takes up to 12 bytes of memory for each.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
SUFFIXES: tuple[str, ...] = (
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".webp",
    ".avif",
    ".gif",
    ".bmp",
)
SUFFIXES += (".tif", ".tiff", ".heic", ".heif")  # The last two are listed so as to be reported.
# A side is shrunk by a whole factor as long as it stays this long: twice what any model reads.
_AMPLE_SIDE = 1536
_BEHIND_TRANSPARENCY = "white"


def read_photo(photo: Photo) -> np.ndarray:
    """The pixels [height, width, 3] in uint8, turned as the EXIF orientation says.

    What is transparent becomes white. A photo of many megapixels is shrunk.

    Args:
        photo: A path, a file's bytes, a PIL image, or an array: [height, width] or [height, width,
            channels], of 8 or 16 bits, or of floats from 0 to 1.

    Raises:
        ValueError: It is no picture, is damaged, or has more than `MAX_PIXELS`.
    """
    if isinstance(photo, str | os.PathLike):
        path = Path(photo).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder. Name one photo.")
        with path.open("rb") as file:
            return _decode(file, str(path))
    if isinstance(photo, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(photo), "The photo")
    return _decode(photo if isinstance(photo, Image.Image) else _from_array(photo), "The photo")


def find_photos(*sources: PathLike) -> dict[str, Path]:
    """The named photos, and those in the named folders and their subfolders, in order and by id.

    An id is the file's name without its suffix. Where two would share one, each goes by its path
    from the folder that holds them all. Hidden files and folders are left out.
    """
    by_stem: dict[str, list[Path]] = {}
    for path in dict.fromkeys(p for s in sources for p in _photos_at(Path(s).expanduser())):
        by_stem.setdefault(path.stem.strip(), []).append(path)
    root = os.path.commonpath([Path(source).expanduser().absolute() for source in sources])
    return {
        stem if len(paths) == 1 else path.absolute().relative_to(root).as_posix(): path
        for stem, paths in by_stem.items()
        for path in paths
    }


def _photos_at(source: Path) -> list[Path]:
    if not source.exists():
        raise FileNotFoundError(f"{source} does not exist.")
    if not source.is_dir():
        return [source]
    found = []
    for folder, inner, names in os.walk(source, followlinks=True):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in SUFFIXES]
    if not found:
        raise ValueError(f"{source} holds no photo: no file ends in .jpg, .png, .webp or the like.")
    return found


def _decode(source: BinaryIO | Image.Image, name: str) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):  # Of odd metadata, and Pillow's own limit.
            if isinstance(source, Image.Image):
                image = source
            else:
                image = Image.open(source, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image = _in_rgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise ValueError(f"{name} has more than {MAX_PIXELS:,} pixels. Shrink it.") from None
    except Image.UnidentifiedImageError:
        raise ValueError(
            f"{name} is not a picture that can be read. Save it as JPEG, PNG or WebP."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise ValueError(f"{name} is damaged or cut short ({error}). Copy it again.") from error
    if not image.width * image.height:
        raise ValueError(f"{name} has no pixels.")
    across, down = (max(1, side // _AMPLE_SIDE) for side in image.size)
    return np.asarray(image.reduce(min(across, down)))


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, where it scales 16-bit colour.
        image = Image.fromarray((np.asarray(image).clip(0, 2**16 - 1) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, _BEHIND_TRANSPARENCY)
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(values: np.ndarray) -> Image.Image:
    array = np.asarray(values)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise ValueError(
            f"The photo is a {type(values).__name__} of shape {array.shape}. Give a path, bytes, "
            "a PIL image, or an array [height, width, channels]."
        )
    if array.dtype == np.uint16:
        array = array >> 8
    elif array.dtype.kind in "bf":
        if not 0 <= array.min() <= array.max() <= 1:
            raise ValueError(
                f"The photo's floats run from {array.min():g} to {array.max():g}. Scale them to "
                "between 0 and 1, or give uint8."
            )
        array = np.round(array * 255.0)
    elif array.dtype.kind not in "iu" or not 0 <= array.min() <= array.max() <= 255:
        raise ValueError(f"The photo's values, of type {array.dtype}, must run from 0 to 255.")
    return Image.fromarray(array.astype(np.uint8))
