"""Reads a photo's EXIF orientation, and turns its pixels upright."""

import numpy as np
import tensorflow as tf

from alignnet_vision.decoding.octets import Octets, Offsets, provided

_TAG, _SHORT, _LONG = 0x0112, 3, 4  # EXIF's numbers for the orientation, and for two types.
_ENTRY_BYTES = 12  # Of a tag, a type, a count and a field, in 2, 2, 4 and 4 bytes.
_TYPE_BYTES = (0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4)  # Of one value, by the type's number.
_TRANSPOSED, _MIRRORED, _FLIPPED = (5, 6, 7, 8), (2, 3, 6, 7), (3, 4, 7, 8)
# Where Pillow looks if EXIF has no orientation: in XMP, which a PNG may hold compressed, and in
# EXIF that a PNG holds as text. `\C` is any byte.
_OTHER_PLACES = (
    r'\C*(tiff:Orientation(="|>)[2-8]|(iTXtXML:com\.adobe\.xmp\x00\x01|zTXtXML:com\.adobe\.xmp)'
    r"|(tEXt|zTXt|iTXt)(Raw profile type )?exif\x00)\C*"
)


def read_orientation(exif: tf.Tensor, file: tf.Tensor) -> tf.Tensor:
    """From 1 to 8, or 0 if there is none. `exif` is the part of `file` that holds it, or ""."""
    stated = _stated(Octets(tf.strings.regex_replace(exif, r"^(Exif\x00\x00)+", "", False)))
    is_elsewhere = tf.cond(
        tf.size(stated) == 0,
        lambda: tf.strings.regex_full_match(file, _OTHER_PLACES),
        lambda: tf.constant(False),
    )
    fault = "may state its orientation outside its EXIF data"
    return provided(~is_elsewhere, fault, tf.concat([[0], stated], 0)[-1])


def upright(pixels: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    """[height, width, channels], turned as `orientation` says."""
    is_transposed, is_flipped, is_mirrored = (
        tf.reduce_any(orientation == numbers) for numbers in (_TRANSPOSED, _FLIPPED, _MIRRORED)
    )
    pixels = tf.transpose(pixels, tf.where(is_transposed, [1, 0, 2], [0, 1, 2]))
    return tf.reverse(pixels, tf.where([is_flipped, is_mirrored])[:, 0])


def _stated(exif: Octets) -> tf.Tensor:
    """[0 or 1] the orientation in EXIF's first directory, which is laid out as in a TIFF file."""
    is_little = exif.holds(0, b"II*\0")

    def number(at: Offsets, size: int) -> tf.Tensor:
        return tf.where(is_little, exif.number(at, size, "little"), exif.number(at, size, "big"))

    directory = number(4, 4)
    end = directory + 2 + _ENTRY_BYTES * number(directory, 2)
    entries = tf.range(directory + 2, end, _ENTRY_BYTES)
    tags, types = tf.unstack(number(tf.stack([entries, entries + 2]), 2), 2)
    counts, fields = tf.unstack(number(tf.stack([entries + 4, entries + 8]), 4), 2)
    # A value of more than 4 bytes lies where its field says. Pillow stops at one that is not there.
    lengths = counts * tf.gather(np.array(_TYPE_BYTES), tf.minimum(types, len(_TYPE_BYTES) - 1))
    is_there = (lengths <= 4) | (fields + lengths <= exif.size)
    is_number = ((types == _SHORT) | (types == _LONG)) & (counts == 1)
    is_sound = tf.reduce_all(tf.where(tags == _TAG, is_number, is_there))
    is_sound &= (is_little | exif.holds(0, b"MM\0*")) & (end <= exif.size)
    values = tf.where(types == _SHORT, number(entries + 8, 2), fields)[tags == _TAG]
    return provided((exif.size == 0) | is_sound, "has damaged EXIF data", values)
