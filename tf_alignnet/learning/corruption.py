"""The self-supervision of §3.1: two lists made from one set, so that their alignment is known."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_alignnet import alignment
from tf_alignnet.slots import Pair, masked, require_choice, require_count

# Half the width of uniform noise: one number, or one a feature.
Noise = float | Sequence[float]
Example = tuple[dict[str, tf.Tensor], tf.Tensor]

# In one feature, a near miss differs from its object by a multiple of the most that noise can do:
# the first number, plus an exponential draw whose mean is the second.
_LEAST_MISS, _MEAN_EXCESS = 1.05, 0.2
# For that, noise counts as at least this share of the feature's spread. A finer line would take
# far longer to learn, and part few objects.
_FINEST_LINE = 0.5


def target_indices(
    before_ids: tf.Tensor, after_ids: tf.Tensor, before_padding: tf.Tensor | None = None
) -> tf.Tensor:
    """The true aligning indices I* of §3.1, int32 [batch, before].

    Args:
        before_ids: int [batch, before]: the identity of each slot's object, or -1 if it is empty.
        after_ids: int [batch, after], likewise.
        before_padding: bool [batch, before]: slots that do not exist.
    """
    before_ids, after_ids = tf.convert_to_tensor(before_ids), tf.convert_to_tensor(after_ids)
    same = before_ids[:, :, None] == after_ids[:, None, :]
    with_null = tf.pad(tf.cast(same, tf.int32) * 2, [[0, 0], [0, 0], [0, 1]], constant_values=1)
    lists = {
        "before": before_ids[..., None],
        "before_mask": before_ids >= 0,
        "after": after_ids[..., None],
        "after_mask": after_ids >= 0,
        "before_padding": before_padding,
    }
    return alignment.place_by_counting(lists, tf.argmax(with_null, axis=2, output_type=tf.int32))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Corruption:
    """How a set of objects becomes a pair of lists. Call it on a batch.

    Each object is kept (in both lists), dropped (only in `before`), added (only in `after`) or
    left out, which leaves a slot that stays empty. With none of the three limits given, every
    division of the set into those four groups is equally likely: the Aligner's task of §4.4.
    Otherwise each group's size is uniform from 0 to its limit, and a limit not given is 0.

    Attributes:
        max_add: The most objects added.
        max_drop: The most objects dropped.
        max_empty: The most objects left out.
        min_add: The fewest objects added, in place of 0, as far as the set has them.
        noise: Half the width of the uniform noise, in the features' own units: one number, or
            one a feature.
        noise_on: "both" lists (§4.2), or only "after" (§3.1).
        overflow: The share of pairs in which `before` loses some or all of its free slots, so
            that new objects may find no room.
        close_calls: For training: the share of pairs in which added objects are near misses of
            dropped ones, just beyond the noise, and some kept ones lie anywhere within it. By
            chance alone, about one pair of rooms in 500 shows where a match ends.
    """

    max_add: int | None = None
    max_drop: int | None = None
    max_empty: int | None = None
    min_add: int = 0
    noise: Noise = 0.1
    noise_on: str = "both"
    overflow: float = 0.0
    close_calls: float = 0.0

    def __post_init__(self) -> None:
        for name in ("max_add", "max_drop", "max_empty", "min_add"):
            require_count(name, getattr(self, name) or 0, 0)
        if self.min_add > (self.max_add or 0):
            raise ValueError(f"min_add is {self.min_add}, so max_add must be at least that.")
        require_choice("noise_on", self.noise_on, ("both", "after"))
        noise = np.asarray(self.noise, float)
        if noise.ndim > 1 or not np.all(np.isfinite(noise) & (noise >= 0)):
            raise ValueError(
                f"noise must be a number, 0 or more, or one such a feature; got {self.noise}."
            )
        for name in ("overflow", "close_calls"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} is a share from 0 to 1; got {getattr(self, name)}.")

    @property
    def any_mix(self) -> bool:
        """Whether no limit is given."""
        return (self.max_add, self.max_drop, self.max_empty) == (None, None, None)

    def __call__(
        self, objects: tf.Tensor, mask: tf.Tensor | None = None, *, seed: tf.Tensor | Sequence[int]
    ) -> Example:
        """Makes one pair from each set.

        Args:
            objects: [batch, slots, features].
            mask: bool [batch, slots]: the slots that hold an object. By default, all.
            seed: Two integers. The same seed gives the same pairs.

        Returns:
            The fields of a `Pair` as a dictionary, and the true indices [batch, slots].
        """
        objects, mask = masked("objects", objects, mask)
        if np.ndim(self.noise) and np.size(self.noise) != objects.shape[-1]:
            raise ValueError(
                f"noise has {np.size(self.noise)} entries, but objects have {objects.shape[-1]} "
                "features."
            )
        seeds = tf.unstack(tf.random.experimental.stateless_split(tf.cast(seed, tf.int64), 7))
        slots = tf.shape(mask)[1]

        # In this order, a set is its kept, dropped, added and left-out objects.
        objects = tf.gather(objects, _shuffle(mask, seeds[0]), batch_dims=1)
        count = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1, keepdims=True)
        kept, dropped, added = self._group_sizes(count, slots, seeds[1])
        known = kept + dropped

        crowd, share = tf.unstack(_uniform([2, tf.shape(mask)[0], 1], seeds[2]))
        capacity = tf.where(crowd < self.overflow, known + _below(slots - known, share), slots)
        exists = tf.range(slots) < capacity

        before_ids = _shuffle(exists, seeds[3])
        before_ids = tf.where(before_ids < known, before_ids, -1)
        after_ids = _shuffle(tf.ones_like(mask), seeds[4])
        visible = (after_ids < kept) | ((after_ids >= known) & (after_ids < known + added))
        after_ids = tf.where(visible, after_ids, -1)

        before_noise = self.noise if self.noise_on == "both" else 0.0
        pair = Pair(
            observe(objects, before_ids, before_noise, seeds[5]),
            before_ids >= 0,
            observe(objects, after_ids, self.noise, seeds[6]),
            after_ids >= 0,
            ~exists,
        )
        if self.close_calls:
            seed = tf.random.experimental.stateless_fold_in(seeds[6], tf.constant(1, tf.int64))
            after = self._with_close_calls(pair, before_ids, after_ids, kept, known, seed)
            pair = pair._replace(after=after)
        return pair._asdict(), target_indices(before_ids, after_ids, ~exists)

    @property
    def _reach(self) -> np.ndarray:
        """The most by which the noise can make two sightings of one object differ."""
        return np.asarray(self.noise, np.float32) * (2 if self.noise_on == "both" else 1)

    def _with_close_calls(
        self,
        pair: Pair,
        before_ids: tf.Tensor,
        after_ids: tf.Tensor,
        kept: tf.Tensor,
        known: tf.Tensor,
        seed: tf.Tensor,
    ) -> tf.Tensor:
        """`pair.after`, with some of its objects moved next to one of `pair.before`.

        The k-th added object becomes a near miss of the k-th dropped one. As many kept objects,
        and one more, get a difference that is uniform over all that the noise allows.
        """
        choice, within, beyond = tf.unstack(tf.random.experimental.stateless_split(seed, 3))
        chosen = _uniform(tf.shape(kept), choice) < self.close_calls
        missing = chosen & (after_ids >= known) & (after_ids - known < known - kept)
        misses = tf.reduce_sum(tf.cast(missing, tf.int32), axis=1, keepdims=True)
        straying = (misses > 0) & pair.after_mask & (after_ids < tf.minimum(kept, misses + 1))

        rivals = tf.where(missing, after_ids - known + kept, after_ids)
        slots = alignment.holders(tf.where(pair.before_mask, before_ids, pair.null), pair.null)
        slots = tf.maximum(tf.gather(slots, tf.maximum(rivals, 0), batch_dims=1), 0)
        inside = self._reach * (2 * _uniform(tf.shape(pair.after), within) - 1)
        spread = tf.math.reduce_std(pair.before[pair.before_mask], axis=0)
        lines = tf.maximum(self._reach, _FINEST_LINE * spread)
        outside = _pushed_past(inside / 2**0.5, lines, beyond)
        moved = tf.gather(pair.before, slots, batch_dims=1)
        moved += tf.where(missing[..., None], outside, inside)
        return tf.where((missing | straying)[..., None], moved, pair.after)

    def _group_sizes(
        self, count: tf.Tensor, slots: tf.Tensor, seed: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The numbers of kept, dropped and added objects, each [batch, 1]."""
        if self.any_mix:
            # Three dividers, placed at random in a row with the objects, cut it into four groups.
            places = _shuffle(tf.range(slots + 3) < count + 3, seed)[:, :3]
            first, second, third = tf.split(tf.sort(places, axis=1), 3, axis=1)
            return first, second - first - 1, third - second - 1
        left, sizes = count, []
        draws = tf.unstack(_uniform([3, tf.shape(count)[0], 1], seed))
        ranges = ((self.min_add, self.max_add), (0, self.max_drop), (0, self.max_empty))
        for (low, high), draw in zip(ranges, draws, strict=True):
            least, most = tf.minimum(left, low), tf.minimum(left, high or 0)
            sizes.append(least + _below(most - least + 1, draw))
            left -= sizes[-1]
        return left, sizes[1], sizes[0]


def observe(
    objects: tf.Tensor,
    ids: tf.Tensor,
    noise: Noise,
    seed: tf.Tensor | Sequence[int],
) -> tf.Tensor:
    """Noisy sightings of objects.

    Args:
        objects: [batch, objects, features].
        ids: int [batch, ...]: which object each slot shows, or -1 for an empty slot.
        noise: Half the width of the uniform noise: one number, or one a feature.
        seed: Two integers.

    Returns:
        [batch, ..., features], with zeros in the empty slots.
    """
    seen = tf.gather(objects, tf.maximum(ids, 0), batch_dims=1)
    seen += (2 * _uniform(tf.shape(seen), seed) - 1) * np.asarray(noise, np.float32)
    return tf.where(ids[..., None] >= 0, seen, 0.0)


def _pushed_past(differences: tf.Tensor, lines: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """`differences` [batch, slots, features], with one feature of each just past its line."""
    batch, slots, _ = tf.unstack(tf.shape(differences))
    which, excess = tf.unstack(_uniform([2, batch, slots], seed))
    # A feature that is constant and has no noise has no line to pass.
    ranks = tf.cumsum(tf.cast(lines > 0, tf.int32))
    feature = tf.cast(ranks == 1 + _below(ranks[-1], which)[..., None], tf.float32)
    gaps = lines * (_LEAST_MISS - _MEAN_EXCESS * tf.math.log1p(-excess))[..., None]
    return differences + feature * (tf.where(differences < 0, -gaps, gaps) - differences)


def _uniform(shape: Sequence[tf.Tensor | int], seed: tf.Tensor) -> tf.Tensor:
    return tf.random.stateless_uniform(shape, seed)


def _below(limit: tf.Tensor, draw: tf.Tensor) -> tf.Tensor:
    """Turns a uniform `draw` in [0, 1) into a whole number below `limit` (0 if that is 0)."""
    return tf.cast(draw * tf.cast(limit, tf.float32), tf.int32)


def _shuffle(first: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """A random order of each row's positions, which starts with those where `first` is true."""
    return tf.argsort(tf.where(first, _uniform(tf.shape(first), seed), 2.0), axis=1)
