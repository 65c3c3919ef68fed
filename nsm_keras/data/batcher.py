"""Examples as `tf.data` batches. Each scene is laid out once, so a batch costs a few gathers."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Scene
from nsm_keras.data.examples import Example
from nsm_keras.data.requests import Tensors, make_request

_SCENES_AT_ONCE = 256
# Questions are sorted by length within pools of this many batches. That saves most of the
# padding, while a batch still holds a mix of questions.
POOL = 8
_OF_EDGES = ("edges", "relations", "relation_probabilities")  # All else is of objects.
_CHANCES = "_probabilities"  # "names" have "name_probabilities", and so on.


class Batcher:
    """Holds examples in memory, and serves `(inputs, targets)` for `fit` and `evaluate`.

    A subclass says what its machine reads of a scene and of a question, and what its targets are.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        lengths: np.ndarray,
        encode_scenes: Callable[[Tensors], Tensors],
        targets: Mapping[str, np.ndarray],
        members: np.ndarray | None = None,
    ) -> None:
        """Lays out `examples`.

        Args:
            examples: At least one.
            lengths: [examples] of the questions, in words.
            encode_scenes: From a request with boxes to inputs [scenes, objects or edges, ...].
            targets: Each is [examples, ...].
            members: [objects of all examples, sets] 1 in a set, 0 outside it, or -1 if that is not
                known. It is served as the target "members" [batch, sets, objects].
        """
        if not examples:
            raise ValueError("examples is empty; give at least one.")
        scenes = {id(example.scene): example.scene for example in examples}
        places = {key: i for i, key in enumerate(scenes)}
        self._scene = tf.constant([places[id(example.scene)] for example in examples])
        self._objects, self._edges = _lay_out(list(scenes.values()), encode_scenes)
        self._lengths = tf.constant(lengths, tf.int32)
        self._targets = {name: tf.constant(values) for name, values in targets.items()}
        self._members = None
        if members is not None:
            sizes = np.array([len(example.scene.objects) for example in examples])
            self._members = Rows(sizes, {"members": members}, padding=-1)

    def in_order(self, batch_size: int) -> tf.data.Dataset:
        """Every example once, in the order given."""
        return self._gathered(tf.data.Dataset.range(len(self._scene)).batch(batch_size))

    def shuffled(
        self, batch_size: int, *, seed: int = 0, start: int = 0, shortest: float = 1.0
    ) -> tf.data.Dataset:
        """Endless full batches, in a new order each epoch.

        Args:
            batch_size: The examples in a batch.
            seed: Fixes the whole sequence.
            start: The number of its batches to skip, which costs no time.
            shortest: The share of the examples to use, those with the fewest words.
        """
        return self._gathered(self._indices(batch_size, seed, start, shortest))

    def curriculum(
        self, batch_size: int, stages: Sequence[tuple[int, float]], seed: int = 0, start: int = 0
    ) -> tf.data.Dataset:
        """As `shuffled`, after stages that each give a number of batches and their `shortest`."""
        if not stages:
            return self.shuffled(batch_size, seed=seed, start=start)
        length, shortest = stages[0]
        rest = self.curriculum(batch_size, stages[1:], seed, max(0, start - length))
        if start >= length:
            return rest
        first = self.shuffled(batch_size, seed=seed, start=start, shortest=shortest)
        return first.take(length - start).concatenate(rest)

    def _indices(self, batch_size: int, seed: int, start: int, shortest: float) -> tf.data.Dataset:
        """The places of the examples in each of the batches of `shuffled`."""
        pool = self._pool(batch_size)
        return shuffled_indices(self._lengths, batch_size, seed, start, shortest, pool)

    def _pool(self, batch_size: int) -> int:
        """How many batches are sorted by length together."""
        return POOL

    def _question_inputs(self, indices: tf.Tensor) -> Tensors:
        """What the machine reads of these examples' questions."""
        raise NotImplementedError

    def _gathered(self, indices: tf.data.Dataset) -> tf.data.Dataset:
        return indices.map(self._gather).prefetch(2)

    @tf.autograph.experimental.do_not_convert
    def _gather(self, indices: tf.Tensor) -> tuple[Tensors, Tensors]:
        scenes = tf.gather(self._scene, indices)
        inputs = _narrowed(self._objects.padded(scenes) | self._edges.padded(scenes))
        targets = {name: tf.gather(values, indices) for name, values in self._targets.items()}
        if self._members is not None:
            members = self._members.padded(indices)["members"]
            targets["members"] = tf.cast(tf.transpose(members, [0, 2, 1]), tf.float32)
        return self._question_inputs(indices) | inputs, targets


def shuffled_indices(
    lengths: tf.Tensor,
    batch_size: int,
    seed: int,
    start: int,
    shortest: float = 1.0,
    pool: int = POOL,
) -> tf.data.Dataset:
    """Endless batches of places in `lengths`, of like length. See `Batcher.shuffled`."""
    size = max(1, round(shortest * len(lengths)))
    chosen = tf.argsort(lengths, stable=True)[:size]
    pooled = pool * batch_size
    pools = -(-size // pooled)

    @tf.autograph.experimental.do_not_convert
    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        noise = tf.random.stateless_uniform([size], tf.stack([seed, number]))
        order = tf.gather(tf.argsort(noise), tf.range(pools * pooled) % size)
        order = tf.reshape(tf.gather(chosen, order), [pools, pooled])
        by_length = tf.argsort(tf.gather(lengths, order), stable=True)
        batches = tf.reshape(tf.gather(order, by_length, batch_dims=1), [-1, batch_size])
        noise = tf.random.stateless_uniform([pools * pool], tf.stack([seed, -1 - number]))
        return tf.data.Dataset.from_tensor_slices(tf.gather(batches, tf.argsort(noise)))

    first, skipped = divmod(start, pools * pool)
    return tf.data.Dataset.counter(first).flat_map(epoch).skip(skipped)


class Rows:
    """Columns whose rows differ in length, stored end to end. Text is padded with ""."""

    def __init__(
        self, lengths: np.ndarray, columns: Mapping[str, np.ndarray], padding: int = 0
    ) -> None:
        self.lengths = tf.constant(lengths, tf.int32)
        self._starts = tf.constant(np.cumsum(lengths) - lengths + 1, tf.int32)
        self._columns = {  # Entry 0 is the padding.
            name: tf.constant(np.concatenate([_blank(x, (1, *x.shape[1:]), padding), x]))
            for name, x in columns.items()
        }

    def padded(self, rows: tf.Tensor) -> Tensors:
        """Each column as [rows, longest, ...]."""
        lengths = tf.gather(self.lengths, rows)[:, None]
        offsets = tf.range(tf.maximum(1, tf.reduce_max(lengths)))
        places = tf.where(offsets < lengths, tf.gather(self._starts, rows)[:, None] + offsets, 0)
        return {name: tf.gather(values, places) for name, values in self._columns.items()}


def _lay_out(scenes: Sequence[Scene], encode: Callable[[Tensors], Tensors]) -> tuple[Rows, Rows]:
    """The inputs that have a row for each object, and those that have one for each edge."""
    objects = np.array([len(scene.objects) for scene in scenes])
    edges = np.array([len(scene.relations) for scene in scenes])
    pieces: dict[str, list[np.ndarray]] = {}
    for start in range(0, len(scenes), _SCENES_AT_ONCE):
        part = slice(start, start + _SCENES_AT_ONCE)
        request = make_request(scenes[part], [""] * len(scenes[part]), boxes=True)
        for name, values in encode(request).items():
            lengths = (edges if name in _OF_EDGES else objects)[part, None]
            is_real = np.arange(values.shape[1]) < lengths
            pieces.setdefault(name, []).append(np.asarray(values)[is_real])
    columns = {name: _stack(arrays) for name, arrays in pieces.items()}
    of_edges = {name: columns.pop(name) for name in _OF_EDGES}
    return Rows(objects, columns), Rows(edges, of_edges)


def _stack(arrays: Sequence[np.ndarray]) -> np.ndarray:
    if arrays[0].ndim == 2:
        width = max(x.shape[1] for x in arrays)
        arrays = [np.hstack([x, _blank(x, (len(x), width - x.shape[1]))]) for x in arrays]
    return np.concatenate(arrays)


def _blank(like: np.ndarray, shape: tuple[int, ...], number: int = 0) -> np.ndarray:
    return np.full(shape, b"" if like.dtype == object else number, like.dtype)


def _narrowed(inputs: Tensors) -> Tensors:
    """Drops the columns of labels that only other scenes fill."""
    narrowed = dict(inputs)
    for chances in (name for name in inputs if name.endswith(_CHANCES)):
        used = tf.cast(tf.reduce_any(inputs[chances] > 0, axis=[0, 1]), tf.int32)
        width = tf.maximum(1, tf.reduce_max(used * tf.range(1, tf.size(used) + 1)))
        for name in (chances, chances.replace(_CHANCES, "s")):
            narrowed[name] = inputs[name][..., :width]
    return narrowed
