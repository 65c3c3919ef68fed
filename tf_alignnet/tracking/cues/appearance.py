"""The cue of an embedding, whose one metric is the cosine about the table's mean."""

import numpy as np
import tensorflow as tf

from alignnet_io.detections import Columns
from tf_alignnet.learning.tracklets import other_rows, sightings_around
from tf_alignnet.tracking.cues.cue import Cue, Evidence, Sample
from tf_alignnet.tracking.maths.backends import Array, backend

# Motion counts at most this many nats against a link, so a closer likeness brings an object back
# anywhere.
_ANYWHERE = 8.0
# Cosines are measured on this many pairs of rows, up to this many sightings apart.
_PAIRS, _LONGEST_LAG, _FEWEST_PAIRS = 4000, 50, 20
# An embedding is of use if it is more alike within an object by this many standard deviations.
_LEAST_SEPARATION = 0.5
# No likeness is taken to mislead more rarely than this.
_LEAST_ERROR = 1e-6


class Embedding(Cue):
    """A row's descriptor is its embedding at unit length, and then a one to say that it has one.

    Attributes:
        moments: [2, columns]: what is taken from each column, and what it is then divided by.
        similarity: [4]: a cosine c is worth clip(slope * (c - even), least, most) nats. These are
            the slope, even, least and most.
    """

    def __init__(self, columns: Columns, width: int):
        super().__init__(columns, width)
        self.moments = self.measured("moments", 2, width - 1, dtype=tf.float64)
        self.similarity = self.measured("similarity", 4)

    @staticmethod
    def reads(columns: Columns) -> tuple[str, ...]:
        return columns.embedding

    @staticmethod
    def measure(values: np.ndarray, sample: Sample) -> Evidence | None:
        """The columns keep their own weights, which may be learned, unless equal ones do better."""
        given = np.ma.masked_invalid(values[np.nan_to_num(values).any(axis=1)])
        if not len(given):
            return None
        mean, deviation = given.mean(axis=0).filled(0), given.std(axis=0).filled(0)
        deviation[deviation <= 1e-9 * np.abs(mean)] = np.inf
        pairs, best, weights = _pairs(sample), _LEAST_SEPARATION, None
        for divisors in (np.where(np.isinf(deviation), np.inf, deviation.min()), deviation):
            with np.errstate(invalid="ignore"):
                units = _at_unit_length(values, moments := np.stack([mean, divisors]))
            separation, similarity = _discriminant(*(_cosines(units, *rows) for rows in pairs))
            if separation > best:
                best, weights = separation, {"moments": moments, "similarity": similarity}
        if weights is None:
            return None
        return Evidence(len(mean) + 1, weights, decisive=weights["similarity"][-1] > _ANYWHERE)

    def encode(self, values: Array) -> Array:
        return _at_unit_length(values, self.moments)

    def weigh(self, gains: Array, remembered: Array, found: Array) -> Array:
        xp, products = backend(gains), remembered * found
        slope, even, least, most = (self.similarity[i] for i in range(4))
        excess = xp.sum(products[:, :-1], -1) - even * products[:, -1]
        return xp.maximum(gains, -_ANYWHERE) + xp.minimum(xp.maximum(slope * excess, least), most)

    def likeness(self, remembered: Array, found: Array) -> Array:
        return remembered[:, :-1] @ backend(found).transpose(found[:, :-1])


def _at_unit_length(values: Array, moments: Array) -> Array:
    xp = backend(values)
    finite = xp.is_finite(values)
    known = xp.max(xp.cast(finite & (xp.abs(values) > 0), np.float64), -1, True)
    values = xp.where(finite, (values - moments[0]) / moments[1], np.float64(0)) * known
    values /= xp.sqrt(xp.sum(xp.square(values), -1, True)) + 1e-12
    return xp.cast(xp.concat([values, known]), np.float32)


def _pairs(sample: Sample) -> list[np.ndarray]:
    """int [2, pairs]: rows of one object, of two objects, and of one in successive sightings."""
    recording, tracklets, _ = sample
    rng, ahead = np.random.default_rng(0), sightings_around(tracklets)[1]
    rows = rng.permutation(np.flatnonzero(ahead))[:_PAIRS]
    later = other_rows(rows, tracklets, rng.integers(np.minimum(ahead[rows], _LONGEST_LAG)) + 1)
    ranks = recording.ranks[later]
    beside = rng.integers(recording.starts[ranks], recording.starts[ranks + 1])
    strangers = np.stack([rows, beside])[:, beside != later]
    return [np.stack([rows, later]), strangers, np.stack([rows, other_rows(rows, tracklets, 1)])]


def _cosines(units: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of those pairs of rows that both have an embedding."""
    products = units[first] * units[second]
    return products[products[:, -1] > 0, :-1].sum(axis=1)


def _discriminant(
    same: np.ndarray, other: np.ndarray, successive: np.ndarray
) -> tuple[float, np.ndarray]:
    """The standard deviations between the cosines of one object and of two, and the `similarity`.

    That is a linear discriminant, bounded by how often the cosine misleads.
    """
    if min(len(same), len(other)) < _FEWEST_PAIRS:
        return 0.0, np.zeros(4)
    variance = (same.var() + other.var()) / 2 + _LEAST_ERROR
    # A few objects are unlike their own mean in opposite ways. A stranger is not.
    stranger = max(other.mean(), 0)
    gap, even = same.mean() - stranger, (same.mean() + stranger) / 2
    # Pairs that pass for the other kind lie on both sides of that kind's mean, so they count twice.
    misleading = [
        np.mean(np.append(successive, same.max()) < stranger),
        np.mean(other > same.mean()),
    ]
    least, most = np.log(np.minimum(2 * np.array(misleading) + _LEAST_ERROR, 1))
    return gap / np.sqrt(variance), np.array([gap / variance, even, least, -most])
