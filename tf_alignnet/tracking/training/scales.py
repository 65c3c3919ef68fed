"""Measures each feature's unit, its typical change between frames, and whether it is of any use."""

import warnings
from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import from_links
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS
from tf_alignnet.tracking.training.links import certain_links
from tf_alignnet.tracking.training.stillness import are_glimpses, still_links

# The most appearance features that are kept. More than twice as many give way to principal axes,
# which are found from about this many rows.
_MOST_FEATURES, _PCA_ROWS = 48, 2000

# Links and units are each found from the other, this many times.
_ROUNDS = 3
# A feature is of no use if it changes this much along a link, compared with between two objects.
_USELESS = 0.75
# A normal distribution's standard deviation, over its mean absolute deviation.
_SIGMA = 1.25
# Magnitudes are capped at this quantile before they are averaged.
_CAP = 0.95
# A spread is taken to be this many units in the first search for links, and if there are no links.
_FIRST_SPREAD = 30
# The least spread in units, and the least unit in spreads: of a position, and of other features.
_LEAST_SPREAD, _LEAST_UNIT = (20, 2), (1e-5, 5e-3)
# Links chosen by appearance understate its change. So those found without it are measured, if
# there are at least this share as many.
_ENOUGH_WITHOUT_APPEARANCE = 0.8
# Common motion is taken out in frames with this many links, but leaves this share of the change.
_FEWEST_FOR_COMMON_MOTION, _LEAST_OWN_CHANGE = 5, 0.1
# A value is taken to be rounded if it does not change along a share of the links between these.
# Rarer jumps are outliers, or wrong links.
_ROUNDED = (0.1, 0.9)
# Appearance is judged on this many of the longest tracklets, if they have this many rows.
_MOST_TRACKLETS, _SHORTEST_TRACKLET = 200, 4
# It is distinct if, in this share of them, every other object is this many times as unlike.
_DISTINCT_SHARE, _DISTINCT_RATIO = 0.7, 4


class Scales(NamedTuple):
    """What `measure_scales` finds: `Scaling`'s weights of the same names, and three things more.

    Attributes:
        layout: The features that are kept.
        tracklets: int [rows]: the rows that certain links join have one number.
        still: Whether every object keeps its place.
    """

    layout: Layout
    centre: np.ndarray
    projection: np.ndarray
    spread: np.ndarray
    tracklets: np.ndarray
    still: bool


class _Features(NamedTuple):
    """A sample's candidate features, before they have units.

    Attributes:
        values: [rows, features], centred, with NaN where unknown.
        ranks: int [rows]: the rank of each row's frame.
        spread: [features]: the standard deviation, or one if there is none.
        varies: bool [features].
        placed: bool [features]: the position.
        shown: bool [features]: the position and the size.
        guess: [features]: for a box, a twentieth of its size, which few links must overrule.
    """

    values: np.ndarray
    ranks: np.ndarray
    spread: np.ndarray
    varies: np.ndarray
    placed: np.ndarray
    shown: np.ndarray
    guess: np.ndarray

    def links(self, unit: np.ndarray, used: np.ndarray) -> np.ndarray:
        """The `certain_links` by the `used` features."""
        dimensions = int(np.sum(self.placed & used))
        return certain_links(self.values, self.ranks, unit, used, dimensions)

    def units(self, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's typical change along `links`, and whether that is small enough to help."""
        if not len(links):
            unit = np.where(self.guess > 0, self.guess, self.spread / _FIRST_SPREAD)
            return unit, self.placed | self.varies | (self.guess > 0)
        moves, frames = self.values[links[:, 1]] - self.values[links[:, 0]], self.ranks[links[:, 0]]
        change, own = _typical(moves), moves.copy()
        crowded = np.bincount(frames)[frames, None] >= _FEWEST_FOR_COMMON_MOTION
        own[:, self.placed] -= crowded * camera.median_steps(frames, moves[:, self.placed])[0]
        # A rounded value mostly stands still, and then jumps by its grain.
        still = np.abs(moves) < 1e-9 * self.spread
        rounded = (still.mean(axis=0) > _ROUNDED[0]) & (still.mean(axis=0) < _ROUNDED[1])
        grain = _middle(np.where(still, np.nan, np.abs(moves))) * rounded
        unit = np.max([_typical(own), _LEAST_OWN_CHANGE * change, grain], axis=0)
        unit = np.maximum(unit, self.spread * np.where(self.placed & (unit > 0), *_LEAST_UNIT))
        unit = np.maximum(unit, self.guess / np.sqrt(len(links)))
        is_steady = change < _USELESS * np.sqrt(2) * self.spread / _SIGMA
        return unit, self.placed | (self.guess > 0) | (self.varies & is_steady)


def measure_scales(
    raw: np.ndarray, ranks: np.ndarray, layout: Layout, *, animate: bool = False
) -> Scales:
    """Finds the certain links between successive frames, and measures the features along them.

    Args:
        raw: [rows, raw]: the outputs of `geometry`, side by side. Each row has a position.
        ranks: int [rows]: the rank of each row's frame, ascending from zero.
        layout: The groups of `raw`.
        animate: Whether the objects are known to be no furniture, however long they rest.
    """
    raw = np.where(np.isfinite(raw), raw, np.nan)
    centre = _middle(raw)
    basis = _principal_axes(raw - centre, layout)
    values = np.nan_to_num(raw - centre) @ basis
    values[np.isfinite(raw) @ np.abs(basis) == 0] = np.nan
    index, spread = np.arange(values.shape[1]), _typical(values) * _SIGMA
    varies = spread > 1e-9 * np.abs(centre @ basis)
    placed, shown = index < layout.position, index < layout.position + layout.size
    guess = np.zeros(len(index))
    if layout.boxes:
        guess[shown] = np.r_[np.exp(centre[layout.position :][: layout.size]), placed[placed]] / 20
    spread = np.where(varies, spread, np.where(guess > 0, guess, 1.0))
    features = _Features(values, ranks, spread, varies, placed, shown, guess)
    mixed = np.count_nonzero(basis, axis=0) > 1

    links, unit, useful = _links_and_units(features, mixed)
    staying = None if animate else still_links(values[:, placed], links)
    if staying is not None and are_glimpses(values[:, placed], staying, ranks):
        links, (unit, useful) = staying, features.units(staying)

    telling = np.where(shown, np.inf, features.spread / unit) * np.where(useful, 1, np.nan)
    count = min(useful.sum(), shown.sum() + _MOST_FEATURES)
    kept = np.sort(np.argsort(-telling, kind="stable")[:count])
    sizes = int(shown[kept].sum()) - layout.position
    boxes = layout.boxes and sizes == layout.size and not mixed.any()
    least_spread = np.where(placed | (not layout.position), *_LEAST_SPREAD)
    return Scales(
        layout=Layout(layout.position, sizes, len(kept) - layout.position - sizes, boxes),
        centre=centre,
        projection=(basis / unit)[:, kept],
        spread=np.maximum(features.spread / unit, least_spread)[kept],
        tracklets=from_links(links, len(raw)),
        still=links is staying,
    )


def _links_and_units(features: _Features, mixed: np.ndarray) -> tuple[np.ndarray, ...]:
    """The certain links, each feature's unit, and whether it is useful: each from the others."""
    _, _, spread, varies, placed, shown, guess = features
    # Principal axes share one unit at first, or the faintest would count as much as the chief.
    unit = np.where(mixed, spread[mixed].max(initial=0), spread) / _FIRST_SPREAD
    # Start from the position alone and from the appearance alone, and keep the better.
    starts = [features.links(unit, used) for used in (shown, varies & ~shown) if used.any()]
    links = measured = max(starts, key=len, default=np.zeros((0, 2), int))
    # A long drift makes one axis's spread no guide to its steps. A box's size still is one.
    if guess.any() and len(by_size := features.links(np.where(shown, guess, 1), shown)) > 2 * len(
        links
    ):
        links = measured = by_size
    useful = varies | placed | (guess > 0)
    for _ in range(_ROUNDS):
        unit, steady = features.units(measured)
        useful = steady if len(measured) >= FEWEST_LINKS else useful
        useful = useful if useful.any() else varies | (np.arange(len(varies)) == 0)
        links = measured = features.links(unit, useful)
        if placed.any() and useful[~shown].any():
            blind = features.links(unit, useful & shown)
            measured = blind if len(blind) > _ENOUGH_WITHOUT_APPEARANCE * len(links) else links
    return links, features.units(measured)[0], useful


def is_distinct(appearance: np.ndarray, ranks: np.ndarray, tracklets: np.ndarray) -> bool:
    """Whether a tracklet's start mostly looks far more like its end than like an object beside it.

    Args:
        appearance: [rows, features]: the features other than position and size, in their units.
        ranks: int [rows]: the rank of each row's frame, ascending from zero.
        tracklets: int [rows].
    """
    _, first, counts = np.unique(tracklets, return_index=True, return_counts=True)
    last = len(tracklets) - 1 - np.unique(tracklets[::-1], return_index=True)[1]
    judged = min(np.sum(counts >= _SHORTEST_TRACKLET), _MOST_TRACKLETS) if appearance.size else 0
    clear = []
    for tracklet in np.argsort(-counts)[:judged]:
        start, stop = np.searchsorted(ranks, ranks[last[tracklet]] + np.arange(2))
        if stop - start > 1:
            apart = np.linalg.norm(appearance[start:stop] - appearance[first[tracklet]], axis=1)
            own = last[tracklet] - start
            clear.append(_DISTINCT_RATIO * apart[own] < np.delete(apart, own).min())
    return bool(clear) and float(np.mean(clear)) > _DISTINCT_SHARE


def _middle(values: np.ndarray) -> np.ndarray:
    """The median of each column; zero for one with no numbers."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nan_to_num(np.nanmedian(values, axis=0))


def _typical(values: np.ndarray) -> np.ndarray:
    """The mean magnitude of each column, with its outliers capped."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        sizes = np.abs(values)
        cap = np.nanquantile(sizes, _CAP, axis=0) if len(values) else 0
        return np.nan_to_num(np.nanmean(np.minimum(sizes, np.where(cap > 0, cap, np.inf)), axis=0))


def _principal_axes(centred: np.ndarray, layout: Layout) -> np.ndarray:
    """[raw, n]: the identity, except that many complete features give way to their main axes."""
    basis = np.eye(layout.width)
    mixed = np.isfinite(centred).all(axis=0) & (layout.groups[:, 2] > 0)
    if mixed.sum() <= 2 * _MOST_FEATURES:
        return basis
    sample = centred[:: len(centred) // _PCA_ROWS + 1, mixed]
    deviation = np.where(sample.std(axis=0) > 0, sample.std(axis=0), np.inf)
    _, lengths, axes = np.linalg.svd(sample / deviation, full_matrices=False)
    axes = axes[lengths > 1e-6 * lengths[0]][:_MOST_FEATURES]
    return np.hstack([basis[:, ~mixed], basis[:, mixed] @ (axes / deviation).T])
