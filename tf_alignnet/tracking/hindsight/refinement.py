"""Cuts tracks where the two passes are unsure or disagree, and joins the tracklets again."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from alignnet_io.detections import doubts
from tf_alignnet.alignment import IMPOSSIBLE
from tf_alignnet.tracking.cues import clutter, motion
from tf_alignnet.tracking.features.labels import Labels, gaps_of, ids_of, links_of
from tf_alignnet.tracking.features.recordings import MOST_ROWS
from tf_alignnet.tracking.hindsight.correction import Contrasts, corrected
from tf_alignnet.tracking.hindsight.tracklets import Passes, Tracklets, log_gaps, votes
from tf_alignnet.tracking.hindsight.weak_rows import with_weak_rows
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS
from tf_alignnet.tracking.maths.matching import GREATEST_GAIN, best_events, event_log_odds
from tf_alignnet.tracking.step.network import Graph, Network
from tf_alignnet.tracking.step.realism import by_age
from tf_alignnet.tracking.step.step import Step

# From a graph of tracklets, and the two rows of each of its links, to their gains in nats.
Joiner = Callable[[Graph, np.ndarray], np.ndarray]

# A link stands if both passes are so sure of it. The others are made in rounds, of which each takes
# those with these log-odds, and so gives the next longer tracklets to judge by.
_STANDS, _CLEAR = 0.99, (3.0, 1.5, -np.inf)
# Real returns surprise a tuned network more than hidden stretches do, and get these nats back.
_LOYALTY = 0.7
# Each pass that made a link counts for so many more nats on real tables than on simulated ones.
_VOTE = 1.0


def refined(step: Step, passes: Passes, joiner: Joiner) -> Labels:
    """New tracks for one recording's rows. A closed population that they exceed keeps its own."""
    times, _, (realness, _), forwards, backwards = passes
    found, rows = Labels.none(len(times)), in_play(passes)
    if not len(rows):
        return forwards
    # Among bent boxes that all look alike, a second opinion on a link is no better than the first.
    cuts = not step.clutter or bool(step.cues.width)
    found.ids[rows], found.confidence[rows] = rejoined(step, passes.take(rows), joiner, cuts=cuts)
    if step.clutter:
        # A track is false unless its rows add up to three real ones.
        found = found.only(found.totals(realness[:, 0]) >= min(2.5, len(np.unique(times)) / 2))
    found = with_weak_rows(times, found, forwards, backwards)
    fits = len(np.unique(found.ids[found.ids >= 0])) <= (step.form.max_objects or np.inf)
    return found if fits else forwards


def tuned_joiner(
    step: Step, passes: Passes, network: Network, count: int, rng: np.random.Generator
) -> Joiner:
    """The `network`, with a `correction` from `count` links on which both passes agree."""
    passes = passes.take(in_play(passes)[:MOST_ROWS])
    times, seen, verdict, forwards, backwards = passes
    links = links_of(times, forwards.ids)
    agreed = backwards.ids[links[:, 0]] == backwards.ids[links[:, 1]]
    links = links[agreed & (forwards.confidence[links[:, 1]] >= 0.5)]
    if step.clutter or min(count, len(links)) < FEWEST_LINKS:
        return lambda graph, links: network(graph)
    drawn = Contrasts.draw(
        times, seen.values[:, : step.layout.places], verdict.cover, links, count, rng
    )
    hidden = Tracklets(step, passes).contrasted(drawn, links, rng)
    weights = drawn.weights(hidden.edges, network(hidden), log_gaps(hidden))

    def joiner(graph: Graph, links: np.ndarray) -> np.ndarray:
        gains = network(graph)
        tuned = corrected(gains, graph.edges, log_gaps(graph), weights) + _LOYALTY
        # It may prefer another link to one that both passes made, but does not refuse that one.
        return np.where(votes(graph) > 1, np.maximum(tuned, np.minimum(gains, 1)), tuned)

    return joiner


def in_play(passes: Passes) -> np.ndarray:
    """The rows that are joined anew: those with an id in both passes, or in one if likely real."""
    votes = (passes.forwards.ids >= 0) * 1 + (passes.backwards.ids >= 0)
    return np.flatnonzero(votes + (passes.verdict.realness[:, 0] >= clutter.LIKELY_REAL) > 1)


def rejoined(step: Step, passes: Passes, joiner: Joiner, *, cuts: bool = True) -> Labels:
    """An id for each row, and the probability of its link. Unless it `cuts`, it only joins."""
    times, tracklets = passes.times, Tracklets(step, passes)
    links = _standing(passes) if cuts else links_of(times, passes.forwards.ids)
    confidence, shots = (
        passes.forwards.confidence.copy(),
        doubts.cuts(times, passes.forwards.ids, 1),
    )
    for least in _CLEAR:
        graph, offered, looks = tracklets.graph(links)
        sources, targets = offered.T
        is_cut = np.diff(np.searchsorted(shots, times[offered], "right"))[:, 0] > 0
        gains = joiner(graph, offered) + by_age(log_gaps(graph)[:, 0], step.weights)
        gains += _VOTE * (votes(graph) - 1)
        gains = step.bounded(gains, graph.edges, looks, is_cut).astype(float)
        if step.form.max_distance is not None:
            distances = step.scaling.distance(*passes.seen.values[offered.T])
            gains[distances > step.form.max_distance] = IMPOSSIBLE
        odds = event_log_odds(sources, [targets], gains, len(times))
        if least == -np.inf and step.form.max_objects is not None:
            gains += GREATEST_GAIN  # In a closed population nothing comes or goes.
        chosen = best_events(np.c_[sources, len(times) + targets], gains * (odds > least))
        is_head = np.bincount(links[:, 1], minlength=len(times)) == 0
        confidence[is_head] = 1 - np.bincount(targets, expit(odds), len(times))[is_head]
        confidence[targets[chosen]] = expit(odds[chosen])
        links = np.vstack([links, offered[chosen]])
    return Labels(ids_of(times, links), confidence.clip(0, 1))


def _standing(passes: Passes) -> np.ndarray:
    """The links forwards that are not cut: the sure ones, and those too long to be sought."""
    times, _, _, forwards, backwards = passes
    links = links_of(times, forwards.ids)
    (sources, targets), gaps = links.T, gaps_of(times, links)
    agreed = (backwards.ids[sources] == backwards.ids[targets]) & (gaps < motion.AGE_KNOTS[0])
    sure = np.minimum(forwards.confidence[targets], backwards.confidence[sources]) > _STANDS
    return links[(agreed & sure) | (gaps > motion.USUAL_MAX_AGE + 1)]
