"""Exports a SavedModel from a photo's bytes and a question to the answer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from alignnet_io.export import signatures
from alignnet_io.export.checks import WORDS, Input
from alignnet_io.export.saved_model import DEFAULT
from alignnet_io.files.paths import PathLike
from nsm_keras.data.encoding import Tensors
from nsm_keras.photos.detector import load_detector
from nsm_keras.photos.graph import assembly, sight
from nsm_keras.tree.model import TreeStateMachine

_SPECS = [tf.TensorSpec([None], tf.string, name) for name in ("image", "question")]
_INPUTS = {"image": Input(), "question": Input(rules=[WORDS])}
_EXIF_BYTES = 2**16  # A JPEG's EXIF segment is at its start, and no longer than this.
# EXIF's entry for the orientation, in either byte order, in hexadecimal. The group is its value.
_ORIENTATION = (
    r"^ffd8.*?457869660000(?:4d4d.*?0112000300000001000|4949.*?12010300010000000)([1-8]).*"
)
_TRANSPOSED, _MIRRORED, _FLIPPED = list("5678"), list("2367"), list("3478")


def export_for_photos(
    model: TreeStateMachine,
    base: PathLike,
    *,
    names: Sequence[str] = (),
    weights: PathLike | None = None,
) -> Path:
    """Writes a SavedModel as the next version in `base` ("1", "2", ...), and returns its folder.

    It takes "image", the bytes of a JPEG, PNG, WebP, GIF or BMP file, and "question". It returns
    what the model's `respond` does, and each object's "boxes" and likeliest "names". It holds no
    text encoder, so it knows only the built-in labels and `names`. `weights` is as for `detect`.
    """
    if not isinstance(model, TreeStateMachine):
        raise ValueError(f"model is a {type(model).__name__}. Give one like `pretrained()`.")
    detector = load_detector(weights)
    alphabet, towers = detector.alphabet(names), detector.image_towers

    def describe(image: tf.Tensor) -> Tensors:
        pixels = decode(image)
        seen = sight.look(lambda side: _resized(pixels, side), *towers, alphabet)
        return assembly.padded(assembly.graph(seen, alphabet))

    one = tf.function(describe, [tf.TensorSpec([], tf.string)], autograph=False)
    shapes = tf.nest.map_structure(
        tf.TensorSpec.from_tensor, one.get_concrete_function().structured_outputs
    )

    def serve(request: Tensors) -> Tensors:
        images, places = tf.unique(request["image"])  # Several questions may share a photo.
        graphs = tf.map_fn(one, images, fn_output_signature=shapes, parallel_iterations=1)
        graphs = {name: tf.gather(values, places) for name, values in graphs.items()}
        response = model.respond(graphs | {"question": request["question"]})
        return response | {"boxes": graphs["boxes"], "names": graphs["names"][:, :, 0]}

    grey = tf.io.encode_png(tf.fill([8, 8, 3], np.uint8(128))).numpy()
    sample = {"image": np.array([grey], object), "question": np.array([b"What is this?"], object)}
    served = {DEFAULT: signatures.Signature(serve, _SPECS, _INPUTS, sample)}
    return signatures.export(served, base, tables=model.tables)


def decode(image: tf.Tensor) -> tf.Tensor:
    """[height, width, 3], upright, and white where it is transparent."""
    pixels = tf.cond(
        tf.io.is_jpeg(image),
        lambda: tf.io.decode_jpeg(image, 3, dct_method="INTEGER_ACCURATE"),
        lambda: _on_white(image),
    )
    octets = tf.io.decode_raw(tf.strings.substr(image, 0, _EXIF_BYTES), tf.uint8)
    digits = tf.gather([f"{octet:02x}" for octet in range(256)], tf.cast(octets, tf.int32))
    turn = tf.strings.regex_replace(tf.strings.reduce_join(digits), _ORIENTATION, r"\1")
    order = tf.where(tf.reduce_any(turn == _TRANSPOSED), [1, 0, 2], [0, 1, 2])
    axes = tf.where([tf.reduce_any(turn == _FLIPPED), tf.reduce_any(turn == _MIRRORED)])[:, 0]
    return tf.ensure_shape(tf.reverse(tf.transpose(pixels, order), axes), [None, None, 3])


def _on_white(image: tf.Tensor) -> tf.Tensor:
    is_png = tf.strings.substr(image, 1, 3) == "PNG"
    pixels = tf.cond(
        is_png,
        lambda: tf.io.decode_png(image, 4),
        lambda: tf.io.decode_image(image, expand_animations=False),
    )
    pixels = tf.cast(pixels, tf.float32)
    opacity = tf.reduce_min(
        tf.concat([pixels[:, :, 3:] / 255, pixels[:, :, :1] * 0 + 1], 2), 2, True
    )
    colors = pixels[:, :, :3] * tf.ones([3])
    return tf.cast(tf.round(colors * opacity + 255 * (1 - opacity)), tf.uint8)


def _resized(pixels: tf.Tensor, side: int) -> tf.Tensor:
    """[side, side, 3] from 0 to 255. Pillow's filter, which Python uses, rounds a little apart."""
    pixels = tf.image.resize(pixels, [side, side], "bicubic", antialias=True)
    return tf.clip_by_value(tf.round(pixels), 0, 255)
