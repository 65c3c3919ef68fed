"""Clutter: false and duplicate detections, told from real objects by which kinds of rows last."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy.special import expit

from tf_alignnet.learning import tracklets
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.features.layout import UNSCORED, Layout, Seen
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.features.scaling import Measured
from tf_alignnet.tracking.maths import boxes, neighbours
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import logistic_regression

# A detection that is at least this likely to be real may start a track, and is trained on.
LIKELY_REAL = 0.8
# A weak detection continues a track whose last strong one is at most this old.
LONGEST_WEAK_SPELL = 30

# The log-odds are piecewise linear in the score and in the overlap, each with this many pieces.
_PIECES = 7
# The overlaps at which the pieces meet. A smaller overlap says nothing.
_OVERLAP_KNOTS = np.linspace(0.3, 1, _PIECES + 1, dtype=np.float32)
# Two points overlap by one half at this many units, and a point and a forecast at so many scales.
_POINT_WIDTH, _FORECAST_WIDTH = 2.0, 4.0
# A weak detection must overlap a forecast by more than this. The odds that such a link is right
# are then so many times overlap / (1 - overlap).
_LEAST_OVERLAP, _ODDS = 0.5, 4.0
# A detection lasts if nearest neighbours carry it through this many frames.
_LASTING = 8
# A cue shows clutter if the rows that it blames most last less than this share as often as the
# rest. Real objects that overlap are often about to be hidden, so an overlap alone must show more.
_FLEETING_BY_SCORE, _FLEETING_BY_OVERLAP = 0.75, 0.25
# Those rows are this share of all, and at least so many. The shortfall must be significant.
_BLAMED_SHARE, _FEWEST_BLAMED, _STANDARD_ERRORS = 0.02, 20, 4
# The weight of the L2 penalty on the log-odds, which keeps them finite.
_SHRINKAGE = 0.05
# In hindsight, a track is false unless its rows' chances of being real add up to this.
_LEAST_REALNESS = 2.5


class Overlaps(NamedTuple):
    """How each detection of a frame overlaps k others.

    Attributes:
        others: int [seen, k].
        sizes: [seen, k]: from 0 to 1, and 0 for itself and for a masked one.
        margins: [seen, k]: how far the other's score is above its own.
    """

    others: Array
    sizes: Array
    margins: Array


class Verdict(NamedTuple):
    """Which detections of a frame may be clutter.

    Attributes:
        strength: [seen, 1]: `Seen.strength`, lowered for those.
        weak: bool [seen]: likely clutter, which the aligner is not offered.
        doubtful: bool [seen]: those, and both of two that overlap and have one score.
        overlaps: What they were judged by, if the table has clutter.
    """

    strength: Array
    weak: Array
    doubtful: Array
    overlaps: Overlaps | None = None

    @classmethod
    def without_clutter(cls, seen: Seen) -> "Verdict":
        """Every detection is offered to the aligner."""
        return cls(seen.strength, ~seen.mask, seen.strength[:, 0] < 0)


class Clutter(Measured):
    """A logistic model of whether a detection lasts, from its score and its overlap with others.

    Attributes:
        knots: [pieces + 1]: the scores at which the pieces meet.
        penalties: [2, pieces]: the log-odds lost over each piece of a falling score, and of a
            rising overlap.
        best: The log-odds that a detection with the best score and no overlap lasts.
    """

    def __init__(self, layout: Layout, box_units: tf.Variable | None):
        super().__init__()
        self.layout, self.box_units = layout, box_units
        self.knots = self.measured("knots", _PIECES + 1, dtype=tf.float64)
        self.penalties, self.best = self.measured("penalties", 2, _PIECES), self.measured("best")

    def realness(self, score: Array, overlap: Array) -> Array:
        """[seen, 1]: the chance that a detection lasts, over that of the best kind."""
        xp = backend(score)
        lost = (1 - _pieces(score, self.knots)) @ self.penalties[0, :, None]
        lost += _pieces(overlap, _OVERLAP_KNOTS) @ self.penalties[1, :, None]
        return (1 + xp.exp(-self.best)) / (1 + xp.exp(lost - self.best))

    def judge(self, seen: Seen) -> Verdict:
        """Of two that overlap and have one score, either may be real, so neither is weak."""
        xp, near = backend(seen.score), overlaps(seen, self.layout, self.box_units)
        lenient, strict = (
            xp.minimum(seen.strength, _strength(self._beside(seen, near, rivals)))
            for rivals in (near.margins > 0, near.margins >= 0)
        )
        return Verdict(lenient, lenient[:, 0] < 0, strict[:, 0] < 0, near)

    def may_start(self, seen: Seen, near: Overlaps, taken: Array) -> Array:
        """bool [seen]: whether a detection is likely real, beside those that tracks have `taken`.

        Of two with one score that both continue no track, the later is the duplicate.
        """
        xp = backend(taken)
        earlier = near.others < xp.expand(xp.positions(taken), -1)
        rivals = (near.margins > 0) | ((near.margins == 0) & earlier) | xp.take(taken, near.others)
        return self._beside(seen, near, rivals)[:, 0] >= LIKELY_REAL

    def weak_chances(self, mean: Array, scale: Array, values: Array) -> Array:
        """[links]: that a weak detection's `values` continue the track with this forecast, or 0."""
        xp, layout = backend(values), self.layout
        if layout.boxes:
            sizes = boxes.overlap(*(layout.box_sides(x, self.box_units) for x in (mean, values)))[
                :, 0
            ]
        else:
            sizes = _nearness(((values - mean) / scale)[:, : layout.places], _FORECAST_WIDTH)
        return xp.where(sizes > _LEAST_OVERLAP, _ODDS * sizes / (1 + (_ODDS - 1) * sizes), 0.0)

    def _beside(self, seen: Seen, near: Overlaps, rivals: Array) -> Array:
        """The `realness` if only the overlaps with `rivals`, bool [seen, k], count."""
        xp = backend(rivals)
        return self.realness(seen.score, xp.max(xp.where(rivals, near.sizes, 0.0), -1, True))


class Fit(NamedTuple):
    """A `Clutter`'s weights by name, and the `Seen.strength` [rows] of the rows behind them.

    `least_score` is what a detection that overlaps no other needs to start a track, or None.
    """

    weights: dict[str, np.ndarray]
    strength: np.ndarray
    least_score: float | None


def fit(
    recording: Recording,
    seen: Seen,
    links: np.ndarray,
    layout: Layout,
    box_units: np.ndarray | None,
    min_confidence: float | None,
) -> Fit | None:
    """Learns which rows are clutter, or gives None if all seem real.

    `links` [links, 2] join nearest neighbours in successive frames. A `min_confidence` stands in
    for what would be learned of the scores.
    """
    overlap, twins = greatest_overlaps(recording, seen, layout, box_units)
    scores, overlapping = seen.score[:, 0], overlap > _OVERLAP_KNOTS[0]
    lasts = _lasts(links, np.where(overlapping, twins, np.arange(len(twins))))
    by_score = min_confidence is None and _is_fleeting(lasts, -scores, _FLEETING_BY_SCORE)
    knots = _knots(scores) if by_score else np.arange(_PIECES + 1.0)
    low = (1 - _pieces(seen.score, knots)) * by_score
    inputs = np.c_[np.ones(len(lasts)), -low, -_pieces(overlap[:, None], _OVERLAP_KNOTS)]
    weights = np.zeros(inputs.shape[1])
    if by_score or _is_fleeting(lasts, overlap * overlapping, _FLEETING_BY_OVERLAP):
        # A fault only ever lowers the log-odds.
        weights = logistic_regression(inputs, lasts, _SHRINKAGE, least=[-np.inf, *weights[1:]])
    elif min_confidence is None:
        return None
    best, penalties = weights[0], weights[1:].reshape(2, _PIECES)
    strength, least = _strength(expit(inputs @ weights) / expit(best)), min_confidence
    if min_confidence is None:
        least = _least_score(knots, penalties[0], best)
    else:
        strength = np.minimum(strength, np.sign(scores - min_confidence))
    return Fit({"knots": knots, "penalties": penalties, "best": best}, strength, least)


def overlaps(seen: Seen, layout: Layout, box_units: Array) -> Overlaps:
    """The intersection over union of boxes, or else the nearness of points, within a frame."""
    xp, place = backend(seen.mask), seen.values[:, : layout.places]
    own = xp.expand(xp.positions(seen.mask), -1)

    def nearby() -> Array:
        axes = place[:, : layout.position or 2]
        found = neighbours.nearby(axes, axes, seen.mask)
        return xp.where(found >= 0, xp.cast(found, np.int32), own)

    few = xp.length(seen.mask) <= neighbours.FEW
    others = xp.cond(few, lambda: xp.transpose(own) + 0 * own, nearby)
    if layout.boxes:
        sides = layout.box_sides(seen.values, box_units)
        sizes = boxes.overlap(xp.expand(sides, -2), xp.take(sides, others))[..., 0]
    else:
        sizes = _nearness(xp.expand(place, -2) - xp.take(place, others), _POINT_WIDTH)
    sizes = xp.where((others != own) & xp.take(seen.mask, others), sizes, 0.0)
    return Overlaps(others, sizes, xp.take(seen.score[:, 0], others) - seen.score)


def greatest_overlaps(
    recording: Recording, seen: Seen, layout: Layout, box_units: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """For a recording's rows: the greatest overlap with a row that is no weaker, and that row."""
    sizes, twins = np.zeros(len(seen.mask), np.float32), np.zeros(len(seen.mask), int)
    for rows in recording.slices():
        near = overlaps(seen.part(rows), layout, box_units)
        found = near.sizes * (near.margins >= 0)
        best = np.arange(len(found)), found.argmax(axis=1)
        sizes[rows], twins[rows] = found[best], rows.start + near.others[best]
    return sizes, twins


def without_false_tracks(times: np.ndarray, labels: Labels, realness: np.ndarray) -> Labels:
    """With -1 for each track that is too brief or too weak, by its rows' `realness`."""
    return labels.only(labels.totals(realness) >= min(_LEAST_REALNESS, len(np.unique(times)) / 2))


def _pieces(values: Array, knots: Array) -> Array:
    """[..., pieces]: the share of each piece that lies below `values` [..., 1]."""
    xp = backend(values)
    inside = xp.minimum(xp.maximum(values, knots[:-1]), knots[1:])
    return xp.cast((inside - knots[:-1]) / (knots[1:] - knots[:-1]), np.float32)


def _strength(realness: Array) -> Array:
    """The `Seen.strength` that is zero at `LIKELY_REAL`, and one for the surely real."""
    return (realness - LIKELY_REAL) / (1 - LIKELY_REAL)


def _nearness(offsets: Array, width: float) -> Array:
    """The overlap of points: one half where `offsets` [..., axes] are `width` long."""
    xp = backend(offsets)
    return width / (width + xp.sqrt(xp.sum(xp.square(offsets), -1)))


def _lasts(links: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """bool [rows]. Two that overlap may swap their chains, so it counts how long both are there."""
    sightings = tracklets.sightings_around(tracklets.from_links(links, len(twins)))
    before, after = (np.minimum(side, side[twins]) for side in sightings)
    return before + 1 + after >= _LASTING


def _least_score(knots: np.ndarray, penalties: np.ndarray, best: float) -> float | None:
    lost = np.append(np.cumsum(penalties[::-1])[::-1], 0)
    most = best + np.log((1 + np.exp(-best)) / LIKELY_REAL - 1)
    return float(np.interp(-most, -lost, knots)) if lost[0] > most else None


def _is_fleeting(lasts: np.ndarray, blame: np.ndarray, share: float) -> bool:
    """Whether the rows with the most `blame` last clearly less often than the others."""
    count = max(int(_BLAMED_SHARE * len(lasts)), _FEWEST_BLAMED)
    if len(lasts) < 2 * count:
        return False
    blamed = (blame >= np.sort(blame)[-count]) & (blame > blame.min())
    if not blamed.any():
        return False
    theirs, usual = lasts[blamed].mean(), lasts[~blamed].mean()
    noise = lasts.std() * np.sqrt(1 / blamed.sum() + 1 / np.sum(~blamed))
    return bool(theirs < min(share * usual, usual - _STANDARD_ERRORS * noise))


def _knots(scores: np.ndarray) -> np.ndarray:
    """Rising scores, half way between evenly spaced ones and quantiles: good on any scale."""
    known, shares = scores[scores < UNSCORED], np.linspace(0, 1, _PIECES + 1)
    low, high = np.quantile(known, [_BLAMED_SHARE / 2, 1 - _BLAMED_SHARE / 2])
    low, high = (low, high) if high > low else (known.min() - 1, known.max())
    return (np.quantile(known.clip(low, high), shares) + low + (high - low) * shares) / 2
