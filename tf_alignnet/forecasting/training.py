"""Teaches a `ForecastMemory` from recordings with true ids."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import tensorflow as tf

from alignnet_io.keras.descent import Descent, annealed_rates
from tf_alignnet.forecasting import recordings
from tf_alignnet.forecasting.memory import ForecastMemory
from tf_alignnet.forecasting.recordings import Recording
from tf_alignnet.keras2 import keras
from tf_alignnet.slots import Pair, require_count

STEPS = 1500

_BATCH, _RATE = 128, 8e-3
# The filter learns from runs of this many sightings.
_RUN = 16
_MATCH_BIASES = (0.0, 2.0, 4.0)

Labelled = tuple[Sequence[Recording], Sequence[np.ndarray]]


def teach(
    train: Labelled, validation: Labelled, *, steps: int = STEPS, seed: int = 0
) -> ForecastMemory:
    """A trained memory.

    Args:
        train: Recordings, and the true id of each of their rows.
        validation: Others, which choose `match_bias` and `fewest_sightings`.
        steps: The gradient steps of the filter, and of the aligner.
        seed: Seeds the weights and the batches.
    """
    require_count("steps", steps, 1)
    keras.utils.set_random_seed(seed)
    values = np.vstack([np.hstack(recording[1:]) for recording in train[0]])
    memory = ForecastMemory(
        centre=values.mean(axis=0).tolist(),
        spread=np.where(values.std(axis=0) > 0, values.std(axis=0), 1).tolist(),
        axes=train[0][0].positions.shape[1],
    )
    rng = np.random.default_rng(seed)
    _teach_motion(memory, train, steps, rng)
    _teach_aligner(memory, train, steps, rng)

    scores = {}
    for bias in _MATCH_BIASES:
        memory.match_bias = bias
        scores[bias] = recordings.best_filter(memory.ids(validation[0]), validation[1])
    memory.match_bias = max(scores, key=scores.__getitem__)
    memory.fewest_sightings = scores[memory.match_bias][1]
    return memory


def _teach_motion(
    memory: ForecastMemory, train: Labelled, steps: int, rng: np.random.Generator
) -> None:
    """The tracks are laid end to end. A run across a joint teaches recovery from a wrong match."""
    tracks = [
        (
            memory.standardised(recording)[ids == owner, : memory.axes],
            recording.frames[ids == owner],
        )
        for recording, ids in zip(*train, strict=True)
        for owner in np.unique(ids)
    ]
    positions = np.vstack([places for places, _ in tracks])
    gaps = np.concatenate([np.diff(times, prepend=times[0]) for _, times in tracks])
    joints = gaps == 0
    speeds = np.diff(positions, axis=0)[~joints[1:]] / gaps[~joints, None]
    memory.motion.step.assign(np.sqrt(np.mean(speeds**2)))
    gaps[joints] = rng.choice(gaps[~joints], joints.sum())
    data = [tf.constant(part, tf.float32) for part in (positions, gaps, ~joints)]

    def loss(rows: tf.Tensor) -> tf.Tensor:
        places, waits, weights = (tf.gather(part, rows) for part in data)
        return tf.reduce_mean(memory.motion((places, waits)) * weights[:, 1:])

    starts = rng.integers(len(gaps), size=(steps, _BATCH, 1))
    _descend(loss, memory.motion, (starts + np.arange(_RUN)) % len(gaps))


def _teach_aligner(
    memory: ForecastMemory, train: Labelled, steps: int, rng: np.random.Generator
) -> None:
    """The true ids fill the memory, and each frame is then a pair with a known answer."""
    given = train[0]
    truth = [
        [numbered[rows] for rows in recording.by_frame()]
        for recording, numbered in zip(given, (pd.factorize(x)[0] for x in train[1]), strict=True)
    ]
    width = max(len(ids) for frames in truth for ids in frames)
    capacity = max(len(np.unique(ids)) for ids in train[1])
    examples = []

    def choose(step: int, pair: Pair, known: np.ndarray) -> np.ndarray:
        ids, running = np.full(pair.before_mask.shape, -1), pair.before_mask[:, 0]
        for i in np.flatnonzero(running):
            ids[i, : len(truth[i][step])] = truth[i][step]
        targets = np.where((ids >= 0) & (ids < known[:, None]), ids, capacity).astype(np.int32)
        parts = zip((*pair[:4], targets), (width, width, capacity, capacity, width), strict=True)
        examples.append([_padded(part[running], size) for part, size in parts])
        return ids

    memory.play(given, choose)
    data = [tf.constant(np.concatenate(parts)) for parts in zip(*examples, strict=True)]

    def loss(rows: tf.Tensor) -> tf.Tensor:
        *parts, targets = (tf.gather(part, rows) for part in data)
        pair = Pair._make([*parts, tf.zeros_like(parts[1])])
        logits = tf.transpose(memory.aligner(pair, training=True), [0, 2, 1])
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
        return tf.reduce_sum(tf.where(pair.before_mask, losses, 0.0)) / _BATCH

    _descend(loss, memory.aligner, rng.integers(len(data[0]), size=(steps, _BATCH)))


def _descend(
    loss: Callable[[tf.Tensor], tf.Tensor], layer: keras.layers.Layer, batches: np.ndarray
) -> None:
    """Takes one gradient step on `layer` for each batch of row numbers."""
    spec = tf.TensorSpec(batches.shape[1:], tf.int64)
    Descent(loss, layer.trainable_weights, spec)(batches, annealed_rates(_RATE, len(batches)))


def _padded(values: np.ndarray, size: int) -> np.ndarray:
    return np.pad(values, [(0, (size - n) * (axis == 1)) for axis, n in enumerate(values.shape)])
