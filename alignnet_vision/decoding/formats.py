"""For each format: its signature, the size in its header, and its pixels as Pillow reads them.

TensorFlow's decoders take some files otherwise than Pillow does. Such a file is put right before
or after decoding, or else refused. The offsets are those of each format's specification.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from alignnet_io.media import depth
from alignnet_vision.decoding.octets import Octets, provided

_PNG_PALETTE = 3  # A colour type.
_WEBP_ANIMATED, _WEBP_HAS_EXIF = 0x02, 0x08  # Flags.
_BMP_PLAIN, _BMP_MASKED = 0, 3  # Kinds of compression.
_BMP_BGR_MASKS, _BMP_ALPHA_MASK = bytes.fromhex("0000ff00 00ff0000 ff000000"), b"\0\0\0\xff"


class Format(NamedTuple):
    """A kind of file.

    Attributes:
        name: What people call it.
        signature: An offset, and the bytes that every such file has there.
        size: From the file to its (width, height), without decoding it.
        decode: From the file to its pixels and its EXIF data, or "". The pixels are [height,
            width, channels] in uint8: grey or RGB, and perhaps alpha.
    """

    name: str
    signature: tuple[int, bytes]
    size: Callable[[Octets], tf.Tensor]
    decode: Callable[[Octets], tuple[tf.Tensor, tf.Tensor]]


def split_alpha(pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The 1 or 3 channels of colour, and the 0 or 1 of alpha."""
    count = tf.where(tf.shape(pixels)[2] < 3, 1, 3)
    return pixels[:, :, :count], pixels[:, :, count:]


def _jpeg_size(file: Octets) -> tf.Tensor:
    return tf.image.extract_jpeg_shape(file.data, tf.int64)[1::-1]


def _decode_jpeg(file: Octets) -> tuple[tf.Tensor, tf.Tensor]:
    segments = file.walk(
        2, lambda at: at + 2 + file.number(at + 2, 2), lambda at: file.holds(at, b"\xff\xda")
    )
    markers = file.number(segments, 2)
    is_chain = tf.reduce_all((markers >= 0xFFC0) & (markers < 0xFFFF))
    data = provided(is_chain, "has stray bytes between its segments", file.data)
    # Pillow takes all CMYK for Adobe's, which is inverted, and TensorFlow only what says so.
    is_adobes = tf.reduce_any((markers == 0xFFEE) & file.holds(segments + 4, b"Adobe"))
    is_cmyk = tf.image.extract_jpeg_shape(data)[2] == 4
    data = provided(is_adobes | ~is_cmyk, "is in CMYK without Adobe's marker", data)
    is_exif = (markers == 0xFFE1) & file.holds(segments + 4, b"Exif\0\0")
    pixels = tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE")
    return pixels, file.first_chunk(segments, is_exif, header=4)


def _png_size(file: Octets) -> tf.Tensor:
    return file.number([16, 20], 4)


def _decode_png(file: Octets) -> tuple[tf.Tensor, tf.Tensor]:
    chunks = file.walk(
        8, lambda at: at + 12 + file.number(at, 4), lambda at: file.holds(at + 4, b"IEND")
    )
    bits, is_exif = file.number(24), file.holds(chunks + 4, b"eXIf")
    data = provided(tf.math.count_nonzero(is_exif) <= 1, "has EXIF data twice", file.data)
    has_transparency = tf.reduce_any(file.holds(chunks + 4, b"tRNS"))
    has_clear_color = has_transparency & (file.number(25) != _PNG_PALETTE)
    fault = "has a transparent colour, and other than 8 bits"
    data = provided(~has_clear_color | (bits == 8), fault, data)
    # An alpha channel that TensorFlow adds to fewer than 8 bits is nearly clear, so it is asked
    # for one only where it would otherwise ignore the transparent colour.
    pixels = tf.cond(
        has_clear_color, lambda: tf.io.decode_png(data, 4), lambda: tf.io.decode_png(data)
    )
    has_alpha = tf.shape(pixels)[2] == 4
    pixels = provided(has_alpha | ~has_transparency, "has damaged transparency", pixels)
    is_scaled = tf.cond(bits == 16, lambda: _fills_16_bits(pixels), lambda: tf.constant(True))
    pixels = provided(is_scaled, "uses only a part of its 16 bits", pixels)
    return pixels, file.first_chunk(chunks, is_exif, header=8)


def _fills_16_bits(high_bytes: tf.Tensor) -> tf.Tensor:
    """Whether `depth.to_8_bits` too is sure to give the high bytes of this picture's samples."""
    values = tf.reshape(split_alpha(high_bytes)[0], [-1])
    outliers = tf.size(values) // depth.SAMPLES_PER_OUTLIER
    darkest, lightest = (
        tf.cast(tf.raw_ops.NthElement(input=values, n=outliers, reverse=reverse), tf.float32)
        for reverse in (False, True)
    )
    needs_16_bits = lightest > depth.WHITE_LEVELS[-2] / 256
    return needs_16_bits & (lightest - darkest > depth.LEAST_CONTRAST * 256)


def _gif_size(file: Octets) -> tf.Tensor:
    return file.number([6, 8], 2, "little")


def _decode_gif(file: Octets) -> tuple[tf.Tensor, tf.Tensor]:
    """TensorFlow decodes every frame, and shows transparency as black.

    So it is given a GIF of the first frame alone, in whose palette the transparent colour is white.
    """
    blocks = 13 + _gif_palette_bytes(file.number(10))
    frame, clear = _gif_extensions(file, blocks)
    local_palette = _gif_palette_bytes(file.number(frame + 9))
    rows = file.walk(
        frame + 11 + local_palette,
        lambda at: at + 1 + file.number(at),
        lambda at: file.number(at) == 0,
    )
    palette, length = tf.unstack(
        tf.where(local_palette > 0, [frame + 10, local_palette], [13, blocks - 13])
    )
    entry = palette + 3 * clear
    painted = Octets(
        tf.where(
            3 * clear < length,
            file.between(0, entry) + b"\xff\xff\xff" + file.between(entry + 3, file.size),
            file.data,
        )
    )
    single = painted.between(0, blocks) + painted.between(frame, rows[-1] + 1) + ";"
    is_whole = file.holds(frame, b",\0\0\0\0") & (file.number(frame + 5, 4) == file.number(6, 4))
    single = provided(is_whole, "has a first frame that does not fill it", single)
    return tf.io.decode_gif(single)[0], tf.constant("")


def _gif_palette_bytes(flags: tf.Tensor) -> tf.Tensor:
    return (flags // 128) * 3 * 2 ** (flags % 8 + 1)


def _gif_extensions(file: Octets, start: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The offset of the first frame, and its transparent index or 256, from what stands before it.

    An extension is "!", a label, and pieces that each start with their length, down to one of 0.
    """
    rest = Octets("\0" + file.between(start, file.size))  # As if an extension had just ended.

    def following(at: tf.Tensor) -> tf.Tensor:
        length = rest.number(at)
        return tf.where(length == 0, at + 3, at + 1 + length)

    pieces = rest.walk(0, following, lambda at: rest.holds(at, b"\0") & ~rest.holds(at + 1, b"!"))
    controls = pieces[rest.holds(pieces, b"\0!\xf9") & (rest.number(pieces + 4) % 2 == 1)]
    return start + pieces[-1], tf.concat([[256], rest.number(controls + 7)], 0)[-1]


def _bmp_size(file: Octets) -> tf.Tensor:
    sides = file.number([18, 22], 4, "little")
    return tf.minimum(sides, 2**32 - sides)  # The height is negative if the top row comes first.


def _decode_bmp(file: Octets) -> tuple[tf.Tensor, tf.Tensor]:
    """TensorFlow ignores the palette, and takes any fourth byte of a pixel for alpha."""
    start, header, compression, listed = tf.unstack(file.number([10, 14, 30, 46], 4, "little"))
    bits, colors = file.number(28, 2, "little"), tf.where(listed > 0, listed, 256)
    has_palette = (bits == 8) & (colors > 2) & (colors <= 256) & (start >= 14 + header + 4 * colors)
    is_plain = (compression == _BMP_PLAIN) & (has_palette | (bits == 24) | (bits == 32))
    is_masked = (compression == _BMP_MASKED) & (bits == 32) & file.holds(54, _BMP_BGR_MASKS)
    has_alpha = is_masked & (header >= 56) & file.holds(66, _BMP_ALPHA_MASK)
    fault = "is a BMP that is compressed, or has other than 8, 24 or 32 bits"
    pixels = tf.io.decode_bmp(provided((header >= 40) & (is_plain | is_masked), fault, file.data))

    def through_palette() -> tf.Tensor:
        palette = file.values(14 + header + 4 * tf.range(colors), 3)[:, ::-1]
        return tf.gather(palette, tf.cast(pixels[:, :, 0], tf.int32))

    channels = tf.where(has_alpha, 4, 3)
    return tf.cond(has_palette, through_palette, lambda: pixels[:, :, :channels]), tf.constant("")


def _webp_size(file: Octets) -> tf.Tensor:
    lossy = file.number([26, 28], 2, "little") % 2**14
    lossless = file.number(21, 4, "little") // [1, 2**14] % 2**14 + 1
    extended = file.number([24, 27], 3, "little") + 1
    simple = tf.where(file.holds(12, b"VP8L"), lossless, lossy)
    return tf.where(file.holds(12, b"VP8X"), extended, simple)


def _decode_webp(file: Octets) -> tuple[tf.Tensor, tf.Tensor]:
    def following(at: tf.Tensor) -> tf.Tensor:
        length = file.number(at + 4, 4, "little")
        return at + 8 + length + length % 2

    def has_flag(flag: int) -> tf.Tensor:
        return file.holds(12, b"VP8X") & (file.number(20) // flag % 2 == 1)

    end = 8 + file.number(4, 4, "little")
    chunks = file.walk(12, following, lambda at: at >= end)
    data = provided(~has_flag(_WEBP_ANIMATED), "is an animated WebP", file.data)
    is_exif = has_flag(_WEBP_HAS_EXIF) & file.holds(chunks, b"EXIF")
    pixels = tf.io.decode_image(data, expand_animations=False)
    return pixels, file.first_chunk(chunks, is_exif, header=8)


FORMATS = (
    Format("JPEG", (0, b"\xff\xd8\xff"), _jpeg_size, _decode_jpeg),
    Format("PNG", (0, b"\x89PNG"), _png_size, _decode_png),
    Format("GIF", (0, b"GIF8"), _gif_size, _decode_gif),
    Format("BMP", (0, b"BM"), _bmp_size, _decode_bmp),
    Format("WebP", (8, b"WEBP"), _webp_size, _decode_webp),
)
