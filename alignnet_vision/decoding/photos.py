"""Gives the pixels that `alignnet_io.media.photos.read_photo` does, or refuses the file."""

import functools

import tensorflow as tf

from alignnet_io.export.checks import Input, Rule
from alignnet_io.export.limits import Limit
from alignnet_io.media.decoders import MAX_PIXELS, MAX_SIDE
from alignnet_io.media.photos import AMPLE_SIDE
from alignnet_vision.decoding.formats import FORMATS, split_alpha
from alignnet_vision.decoding.octets import Octets
from alignnet_vision.decoding.orientation import read_orientation, upright


def decode_photo(data: tf.Tensor) -> tf.Tensor:
    """[height, width, 3] in uint8, from the bytes of a file that has passed `PHOTO_FILES`."""
    file = Octets(data)
    decoders = [functools.partial(form.decode, file) for form in FORMATS]
    pixels, exif = tf.switch_case(_format_of(file), decoders)
    pixels = _on_white(tf.ensure_shape(pixels, [None] * 3))
    pixels = _shrunk(upright(pixels, read_orientation(exif, data)))
    return tf.ensure_shape(pixels, [None, None, 3])


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def _sizes(files: tf.Tensor) -> tf.Tensor:
    """[files, (width, height)] by their headers, and zeros for a file of none of the formats."""

    def size(data: tf.Tensor) -> tf.Tensor:
        file = Octets(data)
        readers = [functools.partial(form.size, file) for form in FORMATS]
        return tf.switch_case(_format_of(file), readers, default=lambda: tf.zeros([2], tf.int64))

    return tf.map_fn(size, files, fn_output_signature=tf.TensorSpec([2], tf.int64))


# For a signature's input of files. They decode nothing, so a whole batch is checked at once.
PHOTO_FILES = Input(
    rules=[
        Rule(
            f"be a picture in one of the formats {', '.join(form.name for form in FORMATS)}",
            lambda files, _: tf.reduce_all(_sizes(files) > 0, axis=1),
        )
    ],
    measures={
        "photo_side": lambda files: tf.reduce_max(_sizes(files), axis=1),
        "photo_pixels": lambda files: tf.reduce_prod(_sizes(files), axis=1),
    },
)
PHOTO_LIMITS = (
    Limit(["photo_side"], MAX_SIDE, "Shrink the photo"),
    Limit(["photo_pixels"], MAX_PIXELS, "Shrink the photo"),
)


def _format_of(file: Octets) -> tf.Tensor:
    """The index of the first of `FORMATS` whose signature it has, or else their number."""
    matches = [file.holds(*form.signature) for form in FORMATS]
    return tf.cast(tf.where([*matches, True])[0, 0], tf.int32)


def _on_white(pixels: tf.Tensor) -> tf.Tensor:
    """RGB, with white behind what is transparent."""
    colors, alpha = split_alpha(pixels)

    def blended() -> tf.Tensor:
        ink = tf.cast(255 - colors, tf.uint16) * tf.cast(alpha, tf.uint16)
        return 255 - tf.cast((ink + 127) // 255, tf.uint8)

    opaque = tf.cond(tf.size(alpha) > 0, blended, lambda: colors)
    return tf.broadcast_to(opaque, tf.concat([tf.shape(opaque)[:2], [3]], 0))


def _shrunk(pixels: tf.Tensor) -> tf.Tensor:
    """The means of squares of pixels, as large as leave each side `AMPLE_SIDE` long."""
    factor = tf.maximum(1, tf.reduce_min(tf.shape(pixels)[:2]) // AMPLE_SIDE)
    means = tf.cast(pixels, tf.float32)
    for _ in ("rows", "columns"):
        means = tf.math.segment_mean(means, tf.range(tf.shape(means)[0]) // factor)
        means = tf.transpose(means, [1, 0, 2])
    return tf.cast(means + 0.5, tf.uint8)
