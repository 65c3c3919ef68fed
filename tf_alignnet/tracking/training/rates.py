"""Learns how often objects are born, and how likely an absent one is to come back.

Each row that continues nothing from the previous frame is a birth or a return. The two rates are
fitted to those rows by expectation-maximisation. The tracker's own choice between the two plays no
part in that, so a tracker that hands old ids to newcomers does not teach the next round to do so.
"""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import other_rows
from tf_alignnet.tracking.cues.lifetimes import OCTAVES
from tf_alignnet.tracking.cues.motion import Prediction, Slots, surprisal
from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.training.replays import BIRTHS, PLAIN_REPLAYS, Replays

# A row's fit to a forecast is measured against that of this many others. Only so many pairs of a
# row and an absent object are measured, unless that leaves under so many frames.
_CONTROLS, _MOST_PAIRS, _FEWEST_FRAMES = 96, 20_000, 3
_PAIRS_A_PART = 500
_ITERATIONS = 50
# An object of age a usually comes back in a frame with the chance this / a. An octave of age is
# expected to follow the one before it in that way, which counts for as much as this many returns.
_USUAL_RETURN, _PRIOR_RETURNS = 0.15, 1.0
# A rate counts as this much more than it is, so that its log is finite.
_LEAST_RATE = 5e-4
# The first round's labels are tracklets, which start far more often than tracks do.
_LEAST_FIRST_BIAS = 2.5
# Hidden objects come back sooner in training than in life.
_EARLY_RETURN_BIAS = 0.5
# A wrong return would teach the next round to make more, so only the last round adds this.
_LAST_BIAS = 0.5
# The bias is generous to returns. Where they are rare and births are common, that would hand old
# ids to newcomers, so their rarity counts up to this many times, without and with clutter.
_CAUTION, _CLUTTERED_CAUTION = 3.5, 2.0
# Where births are rare, even the long absent are expected back: their links gain such a share of
# the bias for births again, times the log of their age over a long one.
_ABSENCE_SHARE, _CLUTTERED_ABSENCE_SHARE, _LONG_AGE = 0.35, 0.45, 15
_LONG = np.maximum(np.log(OCTAVES / _LONG_AGE), 0)
# The bias at the `OCTAVES` before training, and for objects that keep still.
UNTRAINED_BIAS, STILL_BIAS = 2 + OCTAVES**-2 + 0.7 * _LONG, -3 - 1.05 * _LONG


class Rates(NamedTuple):
    """What happens in a table.

    Attributes:
        births: The share of the rows that are new objects.
        breaks: The share that continue nothing from the previous frame.
        tracks: The share that start a track of the labels.
        returns: [octaves]: the chance that an object of that age comes back in a frame.
    """

    births: float
    breaks: float
    tracks: float
    returns: np.ndarray


def measure(
    replays: Replays,
    predicted: Prediction,
    seen: Seen,
    tracks: np.ndarray,
    ranks: np.ndarray,
    layout: Layout,
    rng: np.random.Generator,
) -> Rates:
    """The rates in a recording whose rows are `seen`, belong to `tracks` and have these `ranks`.

    `predicted` is the forecast of each of the `replays`' slots.
    """
    following = other_rows(np.arange(len(tracks)), tracks, 1)
    back = np.where(following >= 0, ranks[following], np.inf)
    continued = np.isin(np.arange(len(tracks)), following[back == ranks + 1])
    starts = np.flatnonzero(~continued & (ranks > 0))
    counts = np.bincount(ranks[starts], minlength=ranks[-1] + 1)
    frames, absent = _watched(replays, ranks, back, counts, rng)

    # Each absent object is paired with each of its frame's starts.
    now = replays.ranks[replays.moments]
    each = counts[now[absent]]
    slots = absent.repeat(each)
    places = np.arange(len(slots)) - (np.cumsum(each) - each).repeat(each)
    rows = np.searchsorted(ranks[starts], now[slots]) + places
    controls = np.append(rng.permutation(starts), rng.integers(len(tracks), size=_CONTROLS))
    forecasts = predicted.mean[slots], predicted.scale[slots]
    ratios = _ratios(*forecasts, seen, starts[rows], controls[:_CONTROLS], layout)

    ages = Slots.of(replays.slots, layout.width).age[:, 0]
    octaves = np.log2(ages.clip(1, OCTAVES[-1])).round().astype(int)
    exposure = np.bincount(octaves[absent], minlength=len(OCTAVES))
    watched = np.isin(ranks[starts], frames)
    births, returns = _births_and_returns(
        rows, octaves[slots], ratios, exposure, watched, len(frames)
    )
    labelled, total = len(np.unique(tracks)) - np.sum(ranks == 0), len(ranks)
    return Rates(births * (ranks[-1] + 1) / total, len(starts) / total, labelled / total, returns)


def _watched(
    replays: Replays,
    ranks: np.ndarray,
    back: np.ndarray,
    counts: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The ranks of a bounded sample of frames, and the replays' slots that are absent in those.

    `back` [rows] is the rank at which each row's track goes on, and `counts` each frame's starts.
    """
    # Each frame counts once, in a replay that saw all of it.
    moments = np.flatnonzero(np.isin(replays.replays, PLAIN_REPLAYS))
    frames, first = np.unique(replays.ranks[moments], return_index=True)
    now, sources = replays.ranks[replays.moments], replays.sources
    gone = np.isin(replays.moments, moments[first])
    gone &= (back[sources] > ranks[sources] + 1) & (back[sources] >= now)
    pairs, draws = counts[now[gone]].sum(), rng.random(len(frames))
    frames = frames[
        np.isin(draws, np.sort(draws)[:_FEWEST_FRAMES]) | (draws * pairs <= _MOST_PAIRS)
    ]
    return frames, np.flatnonzero(gone & np.isin(now, frames))


def _births_and_returns(
    starts: np.ndarray,
    octaves: np.ndarray,
    ratios: np.ndarray,
    exposure: np.ndarray,
    watched: np.ndarray,
    frames: int,
) -> tuple[float, np.ndarray]:
    """The births a frame, and `Rates.returns`, by expectation-maximisation.

    Args:
        starts: int [pairs]: the start that each pair of an absent object and a start explains.
        octaves: int [pairs]: that object's age.
        ratios: [pairs]: the pair's likelihood ratio.
        exposure: [octaves]: how often an object of each age was absent.
        watched: bool [starts]: those in the frames that were sampled.
        frames: The number of such frames.
    """
    returns, births = _USUAL_RETURN / OCTAVES, (watched.sum() + 1) / (frames + 1)
    for _ in range(_ITERATIONS):
        claims = returns[octaves] * ratios
        totals = births + np.bincount(starts, claims, len(watched))
        returned = np.bincount(octaves, claims / totals[starts], len(OCTAVES))
        for i, age in enumerate(OCTAVES):
            expected = returns[i - 1] / 2 if age > 2 else _USUAL_RETURN / age
            returns[i] = (returned[i] + _PRIOR_RETURNS) / (exposure[i] + _PRIOR_RETURNS / expected)
        births = (np.sum(births / totals[watched]) + 1) / (frames + 1)
    return births, returns


def link_bias(rates: Rates, *, first: bool, last: bool, cluttered: bool) -> np.ndarray:
    """[octaves]: the bias after a round of training, which may be the `first` or the `last`.

    Training makes a share `BIRTHS` of the rows look new. If the table's own rate is r, a link is
    likelier than the network thinks by log(1 + BIRTHS / r). An absent object's link is less likely
    where returns are rarer than usual. In a `cluttered` table, a detector's errors split the
    labels' tracks and distort returns, so there the measured rates also count in the link's favour.
    """
    shares = np.array([rates.births if cluttered else rates.tracks, rates.breaks])
    births, breaks = np.log1p(BIRTHS / (shares + _LEAST_RATE))
    births = max(births, _LEAST_FIRST_BIAS) if first else births
    returns = np.log(rates.returns * OCTAVES / _USUAL_RETURN)
    rarity = np.minimum(returns, 0) * rates.births / (rates.births + BIRTHS)
    if cluttered:
        absent = returns + _CLUTTERED_CAUTION * rarity + _LAST_BIAS * last
        absent += _CLUTTERED_ABSENCE_SHARE * births * _LONG
    else:
        slope = _ABSENCE_SHARE * (births - _EARLY_RETURN_BIAS) + _LAST_BIAS * last
        absent = _CAUTION * rarity - _EARLY_RETURN_BIAS + slope * _LONG
        absent += (breaks + _EARLY_RETURN_BIAS) / OCTAVES**2
    return births + np.where(OCTAVES > 1, absent, breaks)


def _ratios(
    mean: np.ndarray,
    scale: np.ndarray,
    seen: Seen,
    rows: np.ndarray,
    controls: np.ndarray,
    layout: Layout,
) -> np.ndarray:
    """[pairs]: how much likelier each of `rows` is under its forecast than the `controls` are.

    If a row has nothing to do with the forecast, the ratio's mean is one, even where objects are
    born just where others end.
    """
    ratios = np.zeros(len(rows))
    for start in range(0, len(rows), _PAIRS_A_PART):
        part = slice(start, start + _PAIRS_A_PART)
        compared = np.c_[rows[part], np.tile(controls, (len(rows[part]), 1))]
        errors = (seen.values[compared] - mean[part, None]) / scale[part, None]
        costs = surprisal(errors, seen.known[compared], layout).sum(axis=2)
        costs[:, 1:][compared[:, 1:] == compared[:, :1]] = np.inf
        likelihoods = np.exp(costs.min(axis=1, keepdims=True) - costs)
        ratios[part] = likelihoods[:, 0] / likelihoods.mean(axis=1)
    return ratios
