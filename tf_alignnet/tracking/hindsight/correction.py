"""Tunes hindsight's network to one table, by contrasting its sure links with their neighbours.

A stretch of a track is hidden, and a linear term is added to the network's gains that better tells
the track's next row from the rows around it. Boxes that a detector has bent mislead this, so only a
table without clutter is tuned so.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from tf_alignnet.learning.tracklets import from_links, other_rows, sightings_around
from tf_alignnet.tracking.cues.motion import USUAL_MAX_AGE
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame
from tf_alignnet.tracking.step.candidates import CANDIDATES
from tf_alignnet.tracking.step.network import Graph

# Hidden stretches are easier than real absences, so only this share of what they teach is applied.
_SHARE = 0.5


class Contrasts(NamedTuple):
    """Rows, each with its track's row some time later, and the rows around that one.

    Attributes:
        sources: int [n].
        targets: int [n, 1 + CANDIDATES]: the true one first.
        offered: bool, likewise: false where a frame has too few rows.
    """

    sources: np.ndarray
    targets: np.ndarray
    offered: np.ndarray

    @classmethod
    def draw(
        cls,
        times: np.ndarray,
        places: np.ndarray,
        cover: np.ndarray,
        links: np.ndarray,
        count: int,
        rng: np.random.Generator,
    ) -> Self:
        """Along `links` [links, 2], and more often where rows have `cover` [rows, 1]."""
        tracks, rates = from_links(links, len(times)), 0.05 + np.float64(cover[links[:, 0], 0])
        sources = rng.choice(links[:, 0], min(count, len(links)), p=rates / rates.sum())
        longest = np.minimum(sightings_around(tracks)[1][sources] + 1, USUAL_MAX_AGE)
        true = other_rows(
            sources, tracks, np.maximum(longest ** rng.random(len(sources)), 1).astype(int)
        )
        middles, ranks = (
            (places[sources] + places[true]) / 2,
            np.unique(times, return_inverse=True)[1],
        )
        near, _ = nearest_in_frame(ranks, places, ranks[true], middles, CANDIDATES + 1)
        near[near == true[:, None]] = -1
        near = np.c_[true, np.take_along_axis(near, np.argsort(near < 0, 1, "stable"), 1)[:, :-1]]
        return cls(sources, np.where(near >= 0, near, true[:, None]), near >= 0)

    def graph(
        self, before: np.ndarray, after: np.ndarray, edges: np.ndarray, prior: np.ndarray
    ) -> Graph:
        """From the features of the sources, of the flat targets and of their links."""
        sources = np.arange(len(self.sources)).repeat(self.targets.shape[1])
        return Graph(before, after, edges, prior, sources, np.arange(len(sources)))

    def weights(self, edges: np.ndarray, gains: np.ndarray, log_gaps: np.ndarray) -> np.ndarray:
        """Those of `corrected`, by conditional logistic regression, from the links of `graph`.

        The true links keep their mean gain at each gap, so the odds of a return stay as they are.
        """
        shape, ages = self.targets.shape, _ages(log_gaps)
        inputs = np.c_[gains, edges]
        inputs = single(np.hstack([inputs, inputs * ages])).reshape(*shape, -1)
        rivals, gains = inputs - inputs[:, :1], gains.reshape(shape)
        start = np.where(self.offered, gains - gains[:, :1], -np.inf)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            chances = softmax(start + rivals @ single(weights), axis=1)
            slope = single(chances).ravel() @ rivals.reshape(chances.size, -1)
            pull = FEWEST_LINKS * weights
            return -np.log(chances[:, 0] + 1e-300).sum() + pull @ weights / 2, slope + pull

        found = minimize(
            loss, np.zeros(inputs.shape[2]), jac=True, method="L-BFGS-B", options={"maxiter": 40}
        ).x
        trend = np.c_[np.ones(len(gains)), ages[:: shape[1]]]
        level = np.linalg.lstsq(trend, inputs[:, 0] @ found)[0]
        return single(_SHARE * np.c_[found.reshape(2, -1), -level].T)


def corrected(
    gains: np.ndarray, edges: np.ndarray, log_gaps: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The `gains` [links] and a term that is linear in them, in `edges`, and in each times the log
    of the gap [links, 1]. `weights` is [2 + edges' width, 2]."""
    terms = np.c_[gains, edges] @ weights[:-1] + weights[-1]
    return gains + terms[:, 0] + terms[:, 1] * _ages(log_gaps)[:, 0]


def _ages(log_gaps: np.ndarray) -> np.ndarray:
    return log_gaps / 2 - 1
