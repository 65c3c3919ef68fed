"""Chooses among events, such as links and divisions, of which no two may share a row's end."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tf_alignnet.tracking.maths.backends import Array, backend

# Independent groups of events are solved together up to about this many, which keeps time linear.
_EVENTS_A_PROGRAM = 4000
# With gains up to this many nats, float64 survives taking an event's own term out of a sum.
GREATEST_GAIN = 30.0
# The rounds of belief propagation within a frame, and over a whole recording.
_FRAME_ROUNDS, _RECORDING_ROUNDS = 3, 8


def _exclusive_log_odds(
    sources: Array, targets: Sequence[Array], gains: Array, count: Array, rounds: int
) -> Array:
    """float64 [events]: the log-odds of each event, given that no source or target is used twice.

    A set of events is as likely as the exponential of the sum of its gains. The marginals come from
    belief propagation, which is exact where the events form no loop and `rounds` spans them.

    Args:
        sources: int [events].
        targets: One array int [events], or two if an event may have two targets.
        gains: [events], in nats, within `GREATEST_GAIN`.
        count: A number above all sources and targets.
        rounds: How many times rivals are heard.
    """
    xp = backend(gains)
    odds = weights = xp.exp(xp.cast(gains, np.float64))
    contests = [1.0] * len(targets)
    for _ in range(rounds):
        claims = weights / (xp.take(xp.segment_sum(odds, sources, count), sources) - odds + 1)
        if len(targets) == 1:
            contest = xp.take(xp.segment_sum(claims, targets[0], count), targets[0]) - claims + 1
        else:  # An event's bid for one target is its claim, over the contest for the other.
            bids = [
                (claims / other, end) for other, end in zip(contests[::-1], targets, strict=True)
            ]
            totals = sum(xp.segment_sum(bid, end, count) for bid, end in bids)
            contests = [xp.take(totals, end) - bid + 1 for bid, end in bids]
            contest = contests[0] * contests[1]
        odds = weights / contest
    return xp.log(claims / contest)


def link_log_odds(slots: Array, detections: Array, gains: Array, count: Array) -> Array:
    """float32 [links]: the log-odds of a frame's links, with a gradient for any gain."""
    xp = backend(gains)
    squashed = GREATEST_GAIN * xp.tanh(gains / GREATEST_GAIN)
    odds = _exclusive_log_odds(slots, [detections], squashed, count, _FRAME_ROUNDS)
    return xp.cast(odds, np.float32)


def event_log_odds(
    sources: np.ndarray, targets: Sequence[np.ndarray], gains: np.ndarray, count: int
) -> np.ndarray:
    """[events]: the log-odds of the links or divisions of a whole recording."""
    bounded = gains.clip(-GREATEST_GAIN, GREATEST_GAIN)
    return _exclusive_log_odds(sources, targets, bounded, count, _RECORDING_ROUNDS)


def best_events(needs: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """bool [events]: the events of greatest total gain, of which no two need the same thing.

    It solves the linear relaxation, which is exact for events with two needs, and rounds it.

    Args:
        needs: int [events, k]: what each event uses up, padded with -1.
        gains: [events]. One of zero or less is never chosen.
    """
    chosen, useful = np.zeros(len(gains), bool), np.flatnonzero(gains > 0)
    if not len(useful):
        return chosen
    events, places = np.nonzero(needs[useful] >= 0)
    uses = coo_array((np.ones(len(events)), (needs[useful][events, places], events))).tocsc()
    groups = connected_components(uses @ uses.T, directed=False)[1][needs[useful, 0]]
    sizes = np.bincount(groups)
    chosen[useful[sizes[groups] == 1]] = True
    programs = np.where(sizes > 1, np.cumsum(sizes * (sizes > 1)) // _EVENTS_A_PROGRAM, -1)[groups]
    for program in np.unique(programs[programs >= 0]):
        part = np.flatnonzero(programs == program)
        limits = uses[:, part].tocsr()
        limits = limits[np.flatnonzero(np.diff(limits.indptr))]
        shares = linprog(-gains[useful[part]], limits, np.ones(limits.shape[0]), bounds=(0, 1)).x
        order = useful[part[np.lexsort((-gains[useful[part]], -shares.round(3)))]]
        chosen[order] = first_come(needs[order])
    return chosen


def first_come(needs: np.ndarray) -> list[bool]:
    """For each event in turn, whether all that it needs is still free, so that it takes it."""
    taken: set[int] = set()
    served = []
    for needed in needs.tolist():
        served.append(taken.isdisjoint(needed))
        if served[-1]:
            taken.update(need for need in needed if need >= 0)
    return served
