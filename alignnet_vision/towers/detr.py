"""DETR (Carion et al., 2020): a hundred boxes, each with a distribution over COCO's classes."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_vision.towers import resnet
from alignnet_vision.towers.pretrained import Pretrained

_BACKBONE = "model.backbone.conv_encoder.model."
_QUERIES = "query_position_embeddings.weight"
_LONGEST_WAVE = 10_000  # Of the positions' sines, in sides of the image.
# COCO's classes at their places among the logits. config.json also names the gaps, such as "hat"
# and "door", of which DETR saw no example.
_NAMES = (
    ",person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,"
    "backpack,umbrella,,,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,"
    "baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,,wine glass,cup,fork,"
    "knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,"
    "chair,couch,potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,"
    "cell phone,microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,"
    "hair drier,toothbrush"
)
CLASSES = {name: place for place, name in enumerate(_NAMES.split(",")) if name}
_OTHER_FORMS = {"people": "person", "pedestrian": "person", "bike": "bicycle", "knives": "knife"}


def class_called(word: str) -> str | None:
    """The one of `CLASSES` that a word in lower case names, perhaps in the plural."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    return next((name for f in forms if (name := _OTHER_FORMS.get(f, f)) in CLASSES), None)


class Predictions(NamedTuple):
    """What each of DETR's queries found.

    Attributes:
        boxes: [queries, (left, top, right, bottom)] as fractions of the image.
        logits: [queries, classes + 1]. The last stands for no object.
    """

    boxes: tf.Tensor
    logits: tf.Tensor


class Detr(Pretrained):
    """Turns an image of any shape, [height, width, 3] from 0 to 255, into `Predictions`."""

    epsilon = 1e-5

    def select(self, weights: Mapping[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
        yield from resnet.folded(weights, _BACKBONE)
        for key in weights:
            if not key.startswith(_BACKBONE):
                name, value = key.removeprefix("model."), weights[key]
                is_kernel = value.ndim > 1 and name != _QUERIES
                yield name, value.reshape(len(value), -1).T if is_kernel else value

    def configure(self, config: Mapping[str, Any]) -> None:
        self.heads = config["encoder_attention_heads"]
        self.depths = config["encoder_layers"], config["decoder_layers"]
        self.width = self.stored[_QUERIES].shape[1]

    def predict(self, pixels: np.ndarray | tf.Tensor) -> Predictions:
        """`call` on uint8, as one graph for all sizes, in which each bias joins its convolution."""
        image = [tf.TensorSpec([None, None, 3], tf.uint8)]
        trace = functools.partial(tf.function, self.call, input_signature=image, autograph=False)
        return self.traced("predict", trace)(pixels)

    def call(self, pixels: tf.Tensor) -> Predictions:
        grid = resnet.features(self.stored, pixels)
        places = _sine_positions(tf.shape(grid)[0], tf.shape(grid)[1], self.width)
        cells = self.dense(tf.reshape(grid, [-1, grid.shape[2]]), "input_projection")
        for at in (f"encoder.layers.{i}." for i in range(self.depths[0])):
            placed = cells + places
            cells = self._feed(at, self._attend(f"{at}self_attn", cells, placed, placed, cells))

        queries = tf.convert_to_tensor(self.stored[_QUERIES])
        x, placed = tf.zeros_like(queries), cells + places
        for at in (f"decoder.layers.{i}." for i in range(self.depths[1])):
            x = self._attend(f"{at}self_attn", x, x + queries, x + queries, x)
            x = self._feed(at, self._attend(f"{at}encoder_attn", x, x + queries, placed, cells))
        x = self.norm(x, "decoder.layernorm")

        hidden = tf.nn.relu(self.dense(x, "bbox_predictor.layers.0"))
        hidden = tf.nn.relu(self.dense(hidden, "bbox_predictor.layers.1"))
        centre, size = tf.split(tf.sigmoid(self.dense(hidden, "bbox_predictor.layers.2")), 2, 1)
        boxes = tf.concat([centre - size / 2, centre + size / 2], axis=1)
        return Predictions(boxes, self.dense(x, "class_labels_classifier"))

    def dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """Its kernels were transposed once, which saves a third of the time of each product."""
        return tf.nn.bias_add(x @ self.stored[f"{name}.weight"], self.stored[f"{name}.bias"])

    def _attend(
        self, name: str, x: tf.Tensor, queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor
    ) -> tf.Tensor:
        """norm(x + attention). All are [rows, width]."""
        by_head = [-1, self.heads, self.width // self.heads]
        queries, keys, values = (
            tf.transpose(tf.reshape(self.dense(part, f"{name}.{letter}_proj"), by_head), [1, 0, 2])
            for letter, part in zip("qkv", (queries, keys, values), strict=True)
        )
        weights = tf.nn.softmax(tf.matmul(queries * by_head[2] ** -0.5, keys, transpose_b=True))
        read = tf.reshape(tf.transpose(tf.matmul(weights, values), [1, 0, 2]), [-1, self.width])
        return self.norm(x + self.dense(read, f"{name}.out_proj"), f"{name}_layer_norm")

    def _feed(self, at: str, x: tf.Tensor) -> tf.Tensor:
        hidden = tf.nn.relu(self.dense(x, f"{at}fc1"))
        return self.norm(x + self.dense(hidden, f"{at}fc2"), f"{at}final_layer_norm")


def _sine_positions(rows: tf.Tensor, columns: tf.Tensor, width: int) -> tf.Tensor:
    """[rows * columns, width]: alternating sines and cosines of each cell's y, and then of x."""
    steps = np.arange(width // 2)
    rates = (2 * np.pi / _LONGEST_WAVE ** (steps // 2 * 4 / width)).astype(np.float32)
    phases = (steps % 2 * np.pi / 2).astype(np.float32)
    down, across = (
        tf.sin(tf.cast(tf.range(1, count + 1) / count, tf.float32)[:, None] * rates + phases)
        for count in (rows, columns)
    )
    return tf.concat([tf.repeat(down, columns, axis=0), tf.tile(across, [rows, 1])], axis=1)
