"""The self-supervision of §3.1 with real change in the place of noise.

`after` is part of a frame. `before` is what a memory might hold by then: other sightings of the
same tracklets, some fresh and some old. The tracklets of one frame are surely different objects,
so leaving one out of either list makes an object that is truly dropped or truly new.
"""

import numpy as np
import tensorflow as tf

from alignnet_io.slots import Videos
from tf_alignnet.learning import tracklets as chains
from tf_alignnet.learning.corruption import Example, target_indices
from tf_alignnet.learning.linking import distances_within_frames

# The most objects of a pair. From a fuller frame, those nearest to one of them are taken.
_GROUP = 16
_PAIRS = 100_000
# The longest absence, in sightings. Their lengths are log-uniform.
_LONGEST_ABSENCE = 30
# Each pair draws its shares of hidden, new and returning objects, uniformly up to these.
_MOST_HIDDEN, _MOST_NEW, _MOST_RETURNING = 0.6, 0.4, 1.0
# The share of pairs whose objects are moved closer together, and by how much of the way at most.
_CROWDED_PAIRS, _MOST_CROWDING = 0.5, 0.7


def draw_pairs(
    videos: Videos, tracklets: np.ndarray, metric: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """int32 [pairs, 2, slots]: the rows of `before` and of `after`, or -1.

    Two rows in the same slot show one object. The network cannot see that, as it is told no index.

    Args:
        videos: The sightings.
        tracklets: int [rows], or -1 for a duplicate.
        metric: [features, directions]: under which a group is made of nearest neighbours.
        rng: The source of chance.
    """
    apart = distances_within_frames(videos, videos.sightings.astype(np.float64) @ metric)
    frame_rows = videos.rows.reshape(-1, apart.shape[1])[videos.frames]
    groups = np.take_along_axis(frame_rows, np.argsort(apart, axis=1)[:, :_GROUP], axis=1)
    rows = groups[rng.choice(np.flatnonzero(tracklets >= 0), _PAIRS)]

    def some(most: float) -> np.ndarray:
        return rng.random(rows.shape) < most * rng.random((_PAIRS, 1))

    hidden, new = some(_MOST_HIDDEN), some(_MOST_NEW)
    ages = _LONGEST_ABSENCE ** (rng.random(rows.shape) * (hidden | some(_MOST_RETURNING)))
    # Time may run either way, and an age past the tracklet's end stops at that end.
    earlier, later = (count[rows] for count in chains.sightings_around(tracklets + 1))
    forwards = rng.random(rows.shape) * (earlier + later) < later
    offsets = np.clip(np.where(forwards, 1, -1) * ages.round().astype(int), -earlier, later)
    remembered = (rows >= 0) & (tracklets[rows] >= 0) & (offsets != 0) & ~new
    before = np.where(remembered, chains.other_rows(rows, tracklets, offsets), -1)
    # A duplicate of a hidden object would be that object in view.
    shown = ~hidden & ((tracklets[rows] >= 0) | ~hidden.any(axis=1, keepdims=True))
    return np.stack([before, np.where(shown, rows, -1)], axis=1).astype(np.int32)


def pair_batches(
    sightings: np.ndarray, pairs: np.ndarray, *, batch_size: int, start: int = 0
) -> tf.data.Dataset:
    """Endless batches of `pairs`, in order, from batch number `start` on."""
    table, pool = tf.constant(sightings), tf.constant(pairs)

    def batch(number: tf.Tensor) -> Example:
        picks = (number * batch_size + tf.range(batch_size, dtype=tf.int64)) % len(pairs)
        before, after = tf.unstack(tf.gather(pool, picks), axis=1)
        shift = _crowding(table, tf.where(after >= 0, after, before), seed=number)
        inputs, ids = {}, []
        for name, rows in (("before", before), ("after", after)):
            inputs[name] = tf.gather(table, tf.maximum(rows, 0)) + shift
            inputs[f"{name}_mask"] = rows >= 0
            ids.append(tf.where(rows >= 0, tf.range(pairs.shape[2]), -1))
        return inputs, target_indices(*ids)

    return tf.data.Dataset.counter(start).map(batch).prefetch(2)


def _crowding(table: tf.Tensor, rows: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """[batch, slots, features]: moves each object of some pairs part of the way to the first.

    Both of its sightings move alike, so the change between them stays real. This makes new
    objects and close rivals, of which a single video has too few.
    """
    objects, shape = tf.gather(table, tf.maximum(rows, 0)), tf.shape(rows)
    shares = tf.random.stateless_uniform(shape, [seed, 0], maxval=_MOST_CROWDING)
    chosen = tf.random.stateless_uniform([shape[0], 1], [seed, 1]) < _CROWDED_PAIRS
    return tf.where(chosen & (rows[:, :1] >= 0), shares, 0)[..., None] * (objects[:, :1] - objects)
