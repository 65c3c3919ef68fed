"""What each detector is shown of a photo, so that none takes more than a few CPU-seconds.

DETR sees the whole photo in its own shape, and sees more pixels of a large one. OWL-ViT takes only
squares, so it sees a wide or a tall photo as two overlapping tiles.
"""

import tensorflow as tf

from alignnet_vision.resizing import Pixels, resize
from alignnet_vision.towers.detr import Detr, Predictions
from alignnet_vision.towers.owlvit import OwlImage, Proposals

_LONG = 2  # A photo is tiled if one side is this many times the other.
_TILE_FIFTHS = 3  # Of the long side.
# The side of a square with as many pixels as DETR sees, in sides of OWL-ViT's square: of any
# photo, and of a large one that is not tiled.
_DETR_SIDE, _DETR_LARGE_SIDE = 25 / 32, 35 / 32
_DETR_LENGTHS = 32, 2400  # The least and the most pixels along a side.


def predictions(detr: Detr, pixels: Pixels, side: int) -> Predictions:
    """DETR's, of [height, width, 3] in uint8. `side` is that of OWL-ViT's square."""
    shape = tf.cast(_shape(pixels), tf.float64)
    area, least = tf.reduce_prod(shape), (_DETR_SIDE * side) ** 2
    most = tf.where(
        _is_long(pixels), tf.constant(least, tf.float64), (_DETR_LARGE_SIDE * side) ** 2
    )
    scale = tf.sqrt(tf.clip_by_value(area / 2, least, most) / area)
    shown = tf.clip_by_value(tf.cast(shape * scale + 0.5, tf.int32), *_DETR_LENGTHS)
    return detr.predict(resize(pixels, shown[0], shown[1]))


def proposals(owl: OwlImage, pixels: Pixels) -> Proposals:
    """OWL-ViT's, of the photo or of both its tiles, with boxes as fractions of the photo."""

    def of_tile(tile: tf.Tensor) -> Proposals:
        return owl(resize(pixels[tile[1] : tile[3], tile[0] : tile[2]], owl.side))

    windows = tiles(pixels)
    specs = Proposals(*[tf.float32] * len(Proposals._fields))
    found = tf.map_fn(of_tile, windows, fn_output_signature=specs, parallel_iterations=1)
    return merged(found, tf.cast(windows / tf.tile(_shape(pixels)[::-1], [2]), tf.float32))


def tiles(pixels: Pixels) -> tf.Tensor:
    """[1 or 2, (left, top, right, bottom)] in pixels."""
    size = _shape(pixels)[::-1]
    is_cut = _is_long(pixels) & (size == tf.reduce_max(size))
    tile = tf.where(is_cut, size * _TILE_FIFTHS // 5, size)
    both = tf.stack([tf.concat([0 * size, tile], 0), tf.concat([size - tile, size], 0)])
    return both[: 1 + tf.cast(_is_long(pixels), tf.int32)]


def merged(found: Proposals, windows: tf.Tensor) -> Proposals:
    """Joins the proposals [tiles, boxes, ...] of `windows` [tiles, 4], which are fractions.

    Where tiles overlap, a box is kept by the one whose middle is nearest to its own.
    """
    starts, sizes = (tf.tile(x, [1, 2])[:, None] for x in (windows[:, :2], _sizes(windows)))
    boxes = starts + sizes * tf.clip_by_value(found.boxes, 0.0, 1.0)
    distances = tf.norm(_middles(boxes)[:, :, None] - _middles(windows), axis=3)
    is_own = tf.argmin(distances, 2, tf.int32) == tf.range(tf.shape(windows)[0])[:, None]
    return Proposals(*(field[is_own] for field in found._replace(boxes=boxes)))


def _sizes(boxes: tf.Tensor) -> tf.Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def _middles(boxes: tf.Tensor) -> tf.Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _shape(pixels: Pixels) -> tf.Tensor:
    """(height, width). An array is not copied into a tensor for this."""
    return tf.shape(pixels)[:2] if tf.is_tensor(pixels) else tf.constant(pixels.shape[:2])


def _is_long(pixels: Pixels) -> tf.Tensor:
    return tf.reduce_max(_shape(pixels)) >= _LONG * tf.reduce_min(_shape(pixels))
