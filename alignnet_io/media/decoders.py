"""Decodes the first frame of a picture's file, without losing any of its depth.

Pillow reads most files. It keeps only the high byte of 16-bit colour and cannot open colour in
floats, so tifffile and imagecodecs read the TIFF and PNG files that have more than 8 bits.
"""

from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from alignnet_io.media import depth

MAX_PIXELS = 120_000_000
MAX_SIDE = 65_535

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_BIT_DEPTH = 24  # Its place in the file.
_DEEP_MODES = ("I", "F")  # How Pillow's names for them start.


class Frame(NamedTuple):
    """A picture as it is stored.

    Attributes:
        image: Its pixels, in any of Pillow's modes of 8 bits or fewer.
        orientation: EXIF's number for how it must be turned. 1 is upright.
        has_more: Whether other frames or pages follow it.
    """

    image: Image.Image
    orientation: int = 1
    has_more: bool = False


def from_file(file: BinaryIO) -> Frame:
    """Decodes a seekable file.

    Raises:
        Image.DecompressionBombError: Its header gives a size past the limits.
        Image.UnidentifiedImageError: It is in none of the formats.
        NotImplementedError: Its channels are not those of a picture.
    """
    head = file.read(_PNG_BIT_DEPTH + 1)
    file.seek(0)
    if head.startswith(_TIFF_SIGNATURES) and (frame := _from_deep_tiff(file)):
        return frame
    image = Image.open(file, formats=_FORMATS)
    # A phone's JPEG holds previews and depth maps, which are no frames.
    has_more = image.format != "MPO" and getattr(image, "is_animated", False)
    frame = from_image(image)._replace(has_more=has_more)
    if image.format == "PNG" and head[_PNG_BIT_DEPTH] == 16:
        import imagecodecs  # Only deep pictures need it.

        file.seek(0)
        return frame._replace(image=from_samples(imagecodecs.png_decode(file.read())).image)
    return frame


def from_image(image: Image.Image) -> Frame:
    """Decodes what Pillow has opened."""
    _check_size(*image.size)
    image.load()  # This turns a TIFF upright and drops its orientation, so it comes first.
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.mode.startswith(_DEEP_MODES):
        image = from_samples(np.asarray(image)).image
    return Frame(image, orientation)


def from_samples(samples: np.ndarray) -> Frame:
    """Takes [height, width], or [height, width, channels] of grey or RGB, and perhaps alpha."""
    _check_size(samples.shape[1], samples.shape[0])
    pixels = depth.to_8_bits(np.atleast_3d(samples))
    return Frame(Image.fromarray(pixels[:, :, 0] if pixels.shape[2] == 1 else pixels))


def _from_deep_tiff(file: BinaryIO) -> Frame | None:
    """None if Pillow reads it: it has 8 bits or fewer, or is neither grey nor RGB."""
    import tifffile  # Only TIFFs need it.

    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        is_plain = page.photometric in (kinds.MINISWHITE, kinds.MINISBLACK, kinds.RGB)
        if not is_plain or page.dtype in (np.uint8, bool):
            return None
        image = from_samples(_samples_of(page)).image
        if page.photometric == kinds.MINISWHITE:
            image = image.point(lambda value: 255 - value)
        orientation = page.tags.valueof(ExifTags.Base.Orientation, 1)
        return Frame(image, orientation, tiff.pages.is_multipage)


def _samples_of(page: Any) -> np.ndarray:
    """[height, width, channels] of a `tifffile.TiffPage`, whose channels may be stored apart."""
    _check_size(page.imagewidth, page.imagelength)
    has_alpha = any(page.extrasamples[-1:])  # 0 marks a channel that has no stated meaning.
    if page.samplesperpixel - has_alpha not in (1, 3) or page.imagedepth > 1:
        raise NotImplementedError(f"it has {page.samplesperpixel * page.imagedepth} channels")
    samples = np.moveaxis(page.asarray(squeeze=False), 0, -1)
    return samples.reshape(page.imagelength, page.imagewidth, page.samplesperpixel)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise Image.DecompressionBombError
    if not width * height:
        raise ValueError("it has no pixels")
