"""A served file gives the pixels that Python reads from it, or is refused."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image

from alignnet_io.export import checks
from alignnet_io.media.photos import read_photo
from alignnet_vision.decoding.photos import PHOTO_FILES, PHOTO_LIMITS, decode_photo
from tests import tiny_encoders

PHOTO = tiny_encoders.photo(size=(21, 14))
PIXELS = np.asarray(PHOTO).astype(np.uint16)
CLEAR = Image.merge("RGBA", [*PHOTO.split(), Image.linear_gradient("L").resize(PHOTO.size)])
FEW_COLORS = PHOTO.quantize(16)
XMP = b'<rdf:Description tiff:Orientation="6"/>'


@tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
def serve(file):
    request, inputs = {"image": file[None]}, {"image": PHOTO_FILES}
    request = checks.check_values(checks.check_limits(request, inputs, PHOTO_LIMITS), inputs)
    return decode_photo(request["image"][0])


@pytest.fixture(scope="module", autouse=True)
def unoptimized():
    with tiny_encoders.unoptimized_graphs():
        yield


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def exif(orientation):
    data = Image.Exif()
    data[ExifTags.Base.Make], data.endian = "A camera", "<>"[orientation % 2]
    data[ExifTags.Base.Orientation] = orientation
    return data.tobytes()


def patched(file, at, new):
    return file[:at] + new + file[at + len(new) :]


def with_chunk(png, kind, data):
    """The chunk comes last, after the pixels."""
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    return png[:-12] + chunk + png[-12:]


def masked_bmp(*masks):
    """With 32 bits, the header of version 4, and the top row first."""
    info = struct.pack("<IiiHHI20x4I52x", 108, 21, -14, 1, 32, 3, *masks)
    return struct.pack("<2s8xI", b"BM", 122) + info + CLEAR.tobytes("raw", "BGRA")


def animation(kind, first=PHOTO, **options):
    return saved(first, kind, save_all=True, append_images=[PHOTO.rotate(90)], **options)


JPEG, PNG, GIF = (saved(PHOTO, kind) for kind in ("JPEG", "PNG", "GIF"))
SERVED = {
    **{f"JPEG {mode}": saved(PHOTO.convert(mode), "JPEG") for mode in ("L", "RGB", "CMYK")},
    "JPEG progressive": saved(PHOTO, "JPEG", progressive=True),
    "JPEG with EXIF in a comment": saved(PHOTO, "JPEG", comment=exif(6)),
    "JPEG whose EXIF overrules XMP": saved(PHOTO, "JPEG", exif=exif(1), xmp=XMP),
    **{f"PNG {mode}": saved(CLEAR.convert(mode), "PNG") for mode in ("1", "L", "LA", "RGBA")},
    **{f"PNG {2**n} colours": saved(PHOTO.quantize(2**n), "PNG") for n in (1, 2, 4, 8)},
    "PNG clear palette": saved(FEW_COLORS, "PNG", transparency=bytes(range(0, 240, 20))),
    "PNG clear colour": saved(PHOTO, "PNG", transparency=PHOTO.getpixel((0, 0))),
    "PNG clear grey": saved(PHOTO.getchannel(0), "PNG", transparency=PHOTO.getpixel((0, 0))[0]),
    "PNG 16 bits": imagecodecs.png_encode(np.asarray(CLEAR).astype(np.uint16) * 257),
    "PNG 16 bits grey": imagecodecs.png_encode(PIXELS[:, :, 0] * 200),
    "PNG with EXIF last": with_chunk(PNG, b"eXIf", exif(6)[6:]),
    "PNG animated": animation("PNG"),
    "GIF": GIF,
    "GIF clear": saved(FEW_COLORS, "GIF", transparency=3, comment=b"x" * 600),
    "GIF animated": animation("GIF", FEW_COLORS, transparency=3, loop=0, include_color_table=True),
    **{f"BMP {mode}": saved(CLEAR.convert(mode), "BMP") for mode in ("L", "RGB", "RGBA")},
    "BMP palette": saved(FEW_COLORS, "BMP"),
    "BMP with alpha": masked_bmp(0xFF0000, 0xFF00, 0xFF, 0xFF000000),
    "BMP with a spare byte": masked_bmp(0xFF0000, 0xFF00, 0xFF, 0),
    "WebP": saved(PHOTO, "WEBP"),
    "WebP clear": saved(CLEAR, "WEBP"),
    "WebP lossless": saved(CLEAR, "WEBP", lossless=True),
    **{
        f"{kind} orientation {number}": saved(PHOTO, kind, exif=exif(number))
        for kind in ("JPEG", "PNG", "WEBP")
        for number in range(1, 9)
    },
}
REFUSED = {
    "be a picture": [b"", b"\0\0\0\x20ftypisom", saved(PHOTO, "TIFF"), saved(PHOTO, "AVIF")],
    "a part of its 16 bits": [imagecodecs.png_encode(x) for x in (PIXELS * 16, PIXELS + 30_000)],
    "a transparent colour": [saved(PHOTO.convert("1"), "PNG", transparency=0)],
    "outside its EXIF": [
        saved(PHOTO, "JPEG", xmp=XMP),
        with_chunk(PNG, b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP * 9)),
        with_chunk(PNG, b"tEXt", b"Raw profile type exif\0\nexif\n0\n" + exif(6).hex().encode()),
    ],
    "damaged EXIF": [saved(PHOTO, "JPEG", exif=exif(6)[:end]) for end in (20, -6)],
    "Adobe": [SERVED["JPEG CMYK"].replace(b"Adobe", b"Other")],
    "BMP that": [saved(PHOTO.convert("1"), "BMP"), masked_bmp(0xFF, 0xFF00, 0xFF0000, 0xFF000000)],
    "animated": [animation("WEBP")],
    "does not fill": [patched(GIF, 6, struct.pack("<HH", 30, 30))],
    "cut short": [PNG[:-40], GIF[:-40], SERVED["WebP"][:-40]],
    "photo_side is 70000": [patched(PNG, 16, struct.pack(">II", 1, 70_000))],
    "photo_pixels is 144000000": [
        patched(JPEG, JPEG.index(b"\xff\xc0") + 5, struct.pack(">HH", 12_000, 12_000)),
        patched(PNG, 16, struct.pack(">II", 12_000, 12_000)),
        patched(GIF, 6, struct.pack("<HH", 12_000, 12_000)),
        patched(SERVED["BMP RGB"], 18, struct.pack("<ii", 12_000, -12_000)),
        patched(SERVED["WebP"], 26, struct.pack("<HH", 12_000, 12_000)),
        patched(SERVED["WebP clear"], 24, (11_999).to_bytes(3, "little") * 2),
        patched(SERVED["WebP lossless"], 21, struct.pack("<I", 11_999 * (2**14 + 1))),
    ],
}


@pytest.mark.filterwarnings("ignore:.*several frames")
@pytest.mark.parametrize("name", SERVED)
def test_it_gives_the_pixels_that_python_reads(name):
    rounding = int("CMYK" in name)
    np.testing.assert_allclose(serve(SERVED[name]), read_photo(SERVED[name]), atol=rounding)


@pytest.mark.parametrize("reason", REFUSED)
def test_it_refuses_what_it_would_read_otherwise(reason):
    for file in REFUSED[reason]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=reason):
            serve(file)


def test_a_large_photo_is_shrunk_as_in_python(monkeypatch):
    for module in ("alignnet_io.media.photos", "alignnet_vision.decoding.photos"):
        monkeypatch.setattr(f"{module}.AMPLE_SIDE", 3)
    file = SERVED["PNG orientation 7"]
    assert read_photo(file).shape == (6, 4, 3)
    np.testing.assert_allclose(decode_photo(tf.constant(file)), read_photo(file), atol=1)
