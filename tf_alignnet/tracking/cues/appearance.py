"""The cue of an embedding, whose one metric is the cosine about the table's mean."""

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.learning.tracklets import other_rows, sightings_around
from tf_alignnet.tracking.cues.cue import Cue, Evidence, Sample
from tf_alignnet.tracking.maths.backends import Array, backend, single
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS, TINY

# Motion counts at most this many nats against a link, so a closer likeness brings an object back
# anywhere.
ANYWHERE = 8.0
# An embedding that learned from these very tracklets keeps from this share of their cosine to all
# of it across an absence.
_LEAST_KEPT = 0.3
# Cosines are measured on this many pairs of rows, up to this many sightings apart.
_PAIRS, _LONGEST_LAG = 4000, 50
# An embedding is of use if it is more alike within an object by this many standard deviations.
_LEAST_SEPARATION = 0.5


class Embedding(Cue):
    """A row's descriptor is its embedding at unit length, and then a one to say that it has one.

    Weights:
        moments: float64 [2, columns]: what is taken from each column, and then its divisor.
        similarity: [4]: a cosine c is worth clip(slope * (c - even), least, most) nats. These are
            the slope, even, least and most.
    """

    @property
    def width(self) -> int:
        return self.weights["moments"].shape[1] + 1

    @staticmethod
    def reads(columns: Columns) -> tuple[str, ...]:
        return columns.embedding

    @staticmethod
    def measure(values: np.ndarray, sample: Sample) -> Evidence | None:
        """The columns keep their own weights. Those of a table may get equal ones, if better."""
        given = np.ma.masked_invalid(values[np.nan_to_num(values).any(axis=1)])
        if not len(given):
            return None
        mean, deviation = given.mean(axis=0).filled(0), given.std(axis=0).filled(0)
        deviation[deviation <= 1e-9 * np.abs(mean)] = np.inf
        pairs, best, weights = _pairs(sample), _LEAST_SEPARATION, None
        own = np.where(np.isinf(deviation), np.inf, deviation.min())
        for divisors in [own] if sample.columns.attached else [own, deviation]:
            with np.errstate(invalid="ignore"):
                units = _at_unit_length(values, moments := np.stack([mean, divisors]))
            same, other, successive = (_cosines(units, *rows) for rows in pairs)
            if sample.columns.attached:
                same = same * np.linspace(_LEAST_KEPT, 1, len(same))
            separation, similarity = _discriminant(same, other, successive)
            if separation > best:
                best, weights = separation, {"moments": moments, "similarity": similarity}
        if weights is None:
            return None
        return Evidence(weights, decisive=weights["similarity"][-1] > ANYWHERE)

    def encode(self, values: Array) -> Array:
        return _at_unit_length(values, self.weights["moments"])

    def log_ratio(self, remembered: Array, found: Array) -> Array:
        xp, products = backend(found), remembered * found
        slope, even, least, most = (self.weights["similarity"][i] for i in range(4))
        excess = xp.sum(products[:, :-1], -1) - even * products[:, -1]
        return xp.minimum(xp.maximum(slope * excess, least), most)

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
    recording, tracklets = sample.recording, sample.tracklets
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
    if min(len(same), len(other)) < FEWEST_LINKS:
        return 0.0, np.zeros(4)
    variance = (same.var() + other.var()) / 2 + TINY
    # A few objects are unlike their own mean in opposite ways. A stranger is not.
    stranger = max(other.mean(), 0)
    gap, even = same.mean() - stranger, (same.mean() + stranger) / 2
    # Pairs that pass for the other kind lie on both sides of that kind's mean, so they count twice.
    misleading = [
        np.mean(np.append(successive, same.max()) < stranger),
        np.mean(other > same.mean()),
    ]
    least, most = np.log(np.minimum(2 * np.array(misleading) + TINY, 1))
    return gap / np.sqrt(variance), single([gap / variance, even, least, -most])
