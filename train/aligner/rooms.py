"""The rooms that aligners learn from, and the fixed pairs that they are judged on."""

import dataclasses
import functools
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_alignnet.learning.corruption import Corruption, Example

from .. import datasets

TUNING_PAIRS = 3000

# Spaced rooms as a careless sensor would report them: each feature in units of its own and with
# noise of its own, followed by six columns that hold nothing but noise.
UNEVEN = "room/uneven"
_UNITS = np.array([255, 255, 255, 2, 10, 10, 1, 1, 50, 50, 0.01, 1000], np.float32)
UNEVEN_NOISE = tuple((_UNITS * [0.3, 0.1, 0.2, 0.1, 0.02, 0.05, *[0.5] * 6]).round(6).tolist())

# Spaced rooms, of which the second list is turned in feature space, always in the same way.
ROTATED = "room/rotated"
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0].astype(np.float32)

# The most rooms of each split that are merged into larger sets.
_MERGED_ROOMS = (1024, 1024, 4096)

# These do not depend on --seed, so that every model and baseline meets the same examples.
VALIDATION_SEED = (1, 1)
TEST_SEED = (2, 2)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RotatingCorruption(Corruption):
    """A `Corruption` that ends by multiplying `after` with `ROTATION`."""

    def __call__(self, *args: Any, **kwargs: Any) -> Example:
        inputs, targets = super().__call__(*args, **kwargs)
        return inputs | {"after": inputs["after"] @ ROTATION}, targets


class Sets(NamedTuple):
    """Sets of objects, each split [n, slots, features]."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def validation_pairs(self, corruption: Corruption) -> Example:
        """One batch, to watch a training and to tune the baselines' gates."""
        return corruption(self.validation[:TUNING_PAIRS], seed=VALIDATION_SEED)

    def test_pairs(self, corruption: Corruption) -> tf.data.Dataset:
        """One pair from each test set, in batches."""
        pairs = corruption(self.test, seed=TEST_SEED)
        batch_size = max(64_000 // self.test.shape[1] ** 2, 1)
        return tf.data.Dataset.from_tensor_slices(pairs).batch(batch_size)

    def merged(self, count: int) -> "Sets":
        """Larger sets, each the union of `count` of these."""
        _, slots, features = self.test.shape
        firsts = (split[:most] for split, most in zip(self, _MERGED_ROOMS, strict=True))
        whole = (split[: len(split) // count * count] for split in firsts)
        return Sets(*(split.reshape(-1, count * slots, features) for split in whole))


@functools.cache
def load(dataset: str, data_dir: str | None) -> Sets:
    """The objects of a TFDS dataset, such as "room/spaced", or of `UNEVEN` or `ROTATED`."""
    if dataset == ROTATED:
        return load("room/spaced", data_dir)
    if dataset == UNEVEN:
        padding = [(0, 0), (0, 0), (0, 6)]
        return Sets(*(np.pad(split, padding) * _UNITS for split in load("room/spaced", data_dir)))
    builder = datasets.prepare(dataset, data_dir)
    return Sets(*(datasets.arrays(builder, split)["objects"] for split in Sets._fields))
