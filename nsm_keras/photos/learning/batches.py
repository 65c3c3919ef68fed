"""Batches of questions with their photos' regions, from which a model makes the graphs itself."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Scene
from alignnet_io.scenes.parses import Parse
from alignnet_vision.regions import LAYOUT, Regions
from nsm_keras.data.batcher import Rows
from nsm_keras.data.examples import Example
from nsm_keras.data.requests import Tensors
from nsm_keras.photos.detector import PhotoScene
from nsm_keras.tree.batches import TreeBatches

_TOGETHER = 8  # This many questions about one photo come in a row, and share the work on it.
_FIELDS = [f"regions_{i}" for i in range(len(tf.nest.flatten(LAYOUT)))]


class PhotoBatches(TreeBatches):
    """Serves examples whose scenes are from `detect` to the `fit` of a `PhotoStateMachine`.

    The inputs are the "question", the number of its "photo", and what `unpacked` reads.
    """

    def __init__(self, examples: Sequence[Example], rehearsal: Sequence[Parse] = ()) -> None:
        blank = Scene()
        super().__init__([Example(blank, e.question, e.answer) for e in examples], rehearsal)
        scenes = {id(e.scene): e.scene for e in examples if isinstance(e.scene, PhotoScene)}
        places = {key: place for place, key in enumerate(scenes)}
        self._photo = tf.constant([places[id(example.scene)] for example in examples])
        columns = zip(*(tf.nest.flatten(x.regions) for x in scenes.values()), strict=True)
        self._regions = {
            name: Rows(np.array(list(map(len, column))), {name: np.concatenate(column)})
            for name, column in zip(_FIELDS, columns, strict=True)
        }

    def _indices(self, batch_size: int, seed: int, start: int, shortest: float) -> tf.data.Dataset:
        size = len(self._photo)

        @tf.autograph.experimental.do_not_convert
        def epoch(number: tf.Tensor) -> tf.data.Dataset:
            within, between = tf.unstack(tf.random.stateless_uniform([2, size], [seed, number]))
            order = tf.argsort(tf.cast(self._photo, tf.float64) + tf.cast(within, tf.float64))
            runs = tf.argsort(tf.gather(between, tf.range(size) // _TOGETHER), stable=True)
            return tf.data.Dataset.from_tensor_slices(tf.gather(order, runs))

        first, skipped = divmod(start * batch_size, size)
        indices = tf.data.Dataset.counter(first).flat_map(epoch).skip(skipped)
        return indices.batch(batch_size, drop_remainder=True)

    @tf.autograph.experimental.do_not_convert
    def _gather(self, indices: tf.Tensor) -> tuple[Tensors, Tensors]:
        photos = tf.gather(self._photo, indices)
        inputs = {name: rows.padded(photos)[name] for name, rows in self._regions.items()}
        inputs |= {"photo": photos, "objects": tf.gather(self._regions[_FIELDS[0]].lengths, photos)}
        return self._question_inputs(indices) | inputs, super()._gather(indices)[1]


def unpacked(inputs: Tensors, row: tf.Tensor) -> Regions:
    """Those of one question of a batch."""
    fields = [inputs[name][row, : inputs["objects"][row]] for name in _FIELDS]
    return tf.nest.pack_sequence_as(LAYOUT, fields)
