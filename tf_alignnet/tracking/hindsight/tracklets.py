"""The graph of tracklets' tails and heads, each end seen as the step's memory would see it."""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import sightings_around
from tf_alignnet.tracking.cues import motion
from tf_alignnet.tracking.cues.clutter import Verdict
from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.hindsight.correction import Contrasts
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame
from tf_alignnet.tracking.step.candidates import CANDIDATES
from tf_alignnet.tracking.step.histories import (
    CommonMotion,
    Ends,
    ends_of,
    slots_along,
    with_restarts,
)
from tf_alignnet.tracking.step.network import Graph
from tf_alignnet.tracking.step.step import Step

# The widths of the features of a tail, a head and a link.
WIDTHS = (27, 27, 72)
# Pairs are described this many at a time, which keeps the memory flat.
_PAIRS_A_PART = 20_000


class Passes(NamedTuple):
    """One recording's rows in the order of time, and what the step made of them in each direction.

    Attributes:
        times: [rows], in intervals.
    """

    times: np.ndarray
    seen: Seen
    verdict: Verdict
    forwards: Labels
    backwards: Labels

    def take(self, rows: np.ndarray) -> "Passes":
        """Those rows, by index or by mask."""
        verdict = Verdict(*(part[rows] for part in self.verdict))
        labels = self.forwards.take(rows), self.backwards.take(rows)
        return Passes(self.times[rows], self.seen.part(rows), verdict, *labels)


class _Direction:
    """Forecasts from the last rows of tracklets, with time running one `way`: 1 or -1.

    Rows are numbered as in `passes`, whichever way that is.
    """

    def __init__(self, step: Step, passes: Passes, way: int) -> None:
        self._step, self._order = step, np.arange(len(passes.times))[::way]
        self._times, self._seen = way * passes.times[::way], passes.seen.part(self._order)
        self._strength, self._way = passes.verdict.strength[::way], way
        self._labels = passes.forwards if way > 0 else passes.backwards
        links = links_of(self._times, self._labels.ids[::way])
        self._common = CommonMotion.of(self._times, self._seen, links)
        self._next = np.full(len(self._order), -1)
        self._next[self._order[links[:, 0]]] = self._order[links[:, 1]]
        self._sides = step.scaling.sides(passes.seen.values)[0] if step.layout.boxes else None
        self._given = passes.seen

    def ends(self, links: np.ndarray) -> Ends:
        """Of the tracklets that `links` [links, 2] make, which run forwards."""
        own = self._order[links[:, :: self._way]]
        ends = ends_of(self._times, self._seen, self._strength, own, self._common)
        return ends._replace(rows=self._order[ends.rows])

    def nodes(self, ends: Ends) -> np.ndarray:
        """[ends, width]: those of a slot that is one frame old, its length, and the time left."""
        slots, rows = ends.slots._replace(age=1 + ends.slots.age), self._order[ends.rows]
        predicted = self._step.forecast.predict(
            slots, single(self._common.steps[self._common.ranks[rows]])
        )
        bounds = self._given.values.dot(self._step.layout.outwards).max(axis=0, keepdims=True)
        left = np.minimum(self._times[-1] - self._times[rows], motion.USUAL_MAX_AGE)
        own = np.c_[np.minimum(ends.lengths, motion.USUAL_MAX_AGE), left, self._next[ends.rows] < 0]
        return self._step.encoder.nodes(
            slots, predicted, slots.last[:0], bounds, ([single(own)], [])
        )[0]

    def at_all_rows(self, links: np.ndarray, rng: np.random.Generator) -> Ends:
        """As if a tracklet ended at each row of the tracks that `links` make."""
        own = with_restarts(self._order[links[:, :: self._way]], rng)
        slots = slots_along(self._times, self._seen, self._strength, own, self._common).take(
            self._order
        )
        return Ends(
            np.arange(len(self._order)), slots.count[:, 0], slots, 0 * self._given.descriptors
        )

    def edges(
        self, ends: Ends, which: np.ndarray, rows: np.ndarray, looks: np.ndarray
    ) -> list[np.ndarray]:
        """For links from the ends `which` to `rows`: the step's features and prior logits, the
        errors of position in their scales, the odds of such a return, and this pass's votes."""
        encoder, places = self._step.encoder, (self._order[ends.rows[which]], self._order[rows])
        slots, predicted = self._common.forecast(
            self._step, ends.slots.take(which), *places, self._times
        )
        found, sides = self._given.part(rows), None if self._sides is None else self._sides[rows]
        expected, observed = (
            encoder.expectations(slots, predicted),
            encoder.observations(found, sides),
        )
        errors = ((found.values - predicted.mean) * predicted.precision)[
            :, : self._step.layout.position
        ]
        returns = predicted.basis @ self._step.weights["lifetimes/facts"][:, :1]
        ids, is_next = self._labels.ids, self._next[ends.rows[which]] == rows
        votes = np.c_[
            is_next * self._labels.confidence[rows],
            (ids[ends.rows[which]] == ids[rows]) & (ids[rows] >= 0),
        ]
        return [*encoder.edges(expected, observed, looks), errors, returns, votes]

    def following(self, ends: Ends) -> np.ndarray:
        """int [ends]: the row with which this pass went on, or -1."""
        return self._next[ends.rows]


class Tracklets:
    """Describes the links that may join the tracklets of one recording."""

    def __init__(self, step: Step, passes: Passes) -> None:
        self._step, self._passes = step, passes
        self._directions = _Direction(step, passes, 1), _Direction(step, passes, -1)

    def graph(self, links: np.ndarray) -> tuple[Graph, np.ndarray, np.ndarray]:
        """For the tracklets that `links` make: the graph from tails to heads; and for each of its
        edges, the two rows [edges, 2] and `Cues.log_ratio` [edges]."""
        tails, heads = (way.ends(links) for way in self._directions)
        pairs = self._candidates(tails, heads)
        # Each end keeps its likeliest few, and any that a pass chose.
        guesses = np.concatenate([self._guess(tails, heads, part) for part in _parts(pairs)])
        ranks = [
            sightings_around(side[order := np.argsort(-guesses)])[0][np.argsort(order)]
            for side in pairs.T
        ]
        pairs = pairs[np.minimum(*ranks) < CANDIDATES]
        parts = [self._edges(tails, heads, part) for part in _parts(pairs)]
        edges, prior, looks = map(np.concatenate, zip(*parts, strict=True))
        before, after = (
            way.nodes(ends) for way, ends in zip(self._directions, (tails, heads), strict=True)
        )
        rows = np.c_[tails.rows[pairs[:, 0]], heads.rows[pairs[:, 1]]]
        return Graph(before, after, edges, prior, *pairs.T.copy()), rows, looks

    def contrasted(self, drawn: Contrasts, links: np.ndarray, rng: np.random.Generator) -> Graph:
        """The graph of hidden stretches of the tracks that `links` make. No pass votes in it."""
        tails, heads = (way.at_all_rows(links, rng) for way in self._directions)
        pairs = np.c_[drawn.sources.repeat(drawn.targets.shape[1]), drawn.targets.ravel()]
        edges, prior, _ = self._edges(tails, heads, pairs, votes=False)
        before = self._directions[0].nodes(tails.take(drawn.sources))
        return drawn.graph(before, self._directions[1].nodes(heads.take(pairs[:, 1])), edges, prior)

    def _candidates(self, tails: Ends, heads: Ends) -> np.ndarray:
        """int [pairs, 2]: each tail with the nearest heads at every scale of gap, and with those
        that either pass chose."""
        times, (ahead, behind) = self._passes.times, self._directions
        longest, axes = (
            min(self._step.form.longest, motion.USUAL_MAX_AGE + 1),
            min(self._step.layout.places, 3),
        )
        ticks, each = times.round().astype(int), np.arange(len(tails.rows))
        at_rows = np.full((2, len(times) + 1), -1)
        at_rows[0, tails.rows], at_rows[1, heads.rows] = each, each
        pairs = [
            np.c_[each, at_rows[1, ahead.following(tails)]],
            np.c_[at_rows[0, behind.following(heads)], each],
        ]
        places, speeds = heads.slots.last[:, :axes], tails.slots.velocities[:, :axes]
        for span in 3 ** np.arange(int(np.log(max(longest, 1)) / np.log(3)) + 1):
            # Frames are pooled in spans, of which three reach past the next longer span.
            expected = tails.slots.last[:, :axes] + speeds * min(span, motion.AGE_KNOTS[1])
            for later in range(1, 4):
                at = ticks[tails.rows] // span + later
                near, _ = nearest_in_frame(
                    ticks[heads.rows] // span, places, at, expected, CANDIDATES
                )
                pairs.append(np.c_[each.repeat(CANDIDATES), near.ravel()])
        found = np.vstack(pairs)
        found = np.c_[
            np.divmod(np.unique(found[(found >= 0).all(axis=1)] @ [len(each), 1]), len(each))
        ]
        gaps = times[heads.rows[found[:, 1]]] - times[tails.rows[found[:, 0]]]
        return found[(gaps > 0) & (gaps <= self._step.form.longest)]

    def _looks(self, tails: Ends, heads: Ends, pairs: np.ndarray) -> np.ndarray:
        return self._step.cues.log_ratio(
            tails.descriptors[pairs[:, 0]], heads.descriptors[pairs[:, 1]]
        )

    def _guess(self, tails: Ends, heads: Ends, pairs: np.ndarray) -> np.ndarray:
        """[pairs]: the prior logit forwards, or infinity for a link that a pass made."""
        (tail, head), (ahead, behind) = pairs.T, self._directions
        prior = ahead.edges(tails, tail, heads.rows[head], self._looks(tails, heads, pairs))[1]
        voted = (ahead.following(tails)[tail] == heads.rows[head]) | (
            behind.following(heads)[head] == tails.rows[tail]
        )
        return np.where(voted, np.inf, prior)

    def _edges(
        self, tails: Ends, heads: Ends, pairs: np.ndarray, *, votes: bool = True
    ) -> list[np.ndarray]:
        """The features, the prior logits and the cues' log-ratios."""
        (tail, head), looks, layout = pairs.T, self._looks(tails, heads, pairs), self._step.layout
        ahead = self._directions[0].edges(tails, tail, heads.rows[head], looks)
        behind = self._directions[1].edges(heads, head, tails.rows[tail], looks)
        features, priors, errors, returns, chosen = zip(ahead, behind, strict=True)
        voted = np.hstack(chosen) * votes
        before, after, width = tails.slots.take(tail), heads.slots.take(head), layout.width
        means = (
            after.last + after.to_mean - before.last - before.to_mean
        ) / self._step.scaling.spread
        slow = [slots.velocities[:, width : 2 * width] for slots in (before, after)]
        turn = (slow[0] + slow[1]) / np.sqrt(1 + np.square(slow[0]) + np.square(slow[1]))
        gaps = np.diff(self._passes.times[np.c_[tails.rows[tail], heads.rows[head]]])
        squares = [
            np.square(10 * x * before.known * after.known) @ layout.group_means
            for x in (means, turn)
        ]
        squares += [
            np.square(errors[0] + way * errors[1]).sum(axis=1, keepdims=True) for way in (1, -1)
        ]
        logs = np.log1p(np.hstack([*squares, np.minimum(gaps, motion.USUAL_MAX_AGE)]))
        edges = np.hstack([*features, logs, returns[0], voted])
        prior = (priors[0] + priors[1]) / 2 + 2 * (voted[:, 0] + voted[:, 2] - 1)
        return [single(edges), single(prior), looks[:, 0]]


def log_gaps(graph: Graph) -> np.ndarray:
    """[links, 1]: log(1 + the gap), which stands before the odds of a return and four votes."""
    return graph.edges[:, -6:-5]


def votes(graph: Graph) -> np.ndarray:
    """[links]: the sum of the two passes' confidences in a link, each zero unless it made it."""
    return graph.edges[:, -4] + graph.edges[:, -2]


def _parts(pairs: np.ndarray) -> list[np.ndarray]:
    return np.array_split(pairs, len(pairs) // _PAIRS_A_PART + 1)
