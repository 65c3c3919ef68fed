"""What the memory would hold along given tracks, for all of them at once and with no matching."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from tf_alignnet.learning.tracklets import from_links, sightings_around
from tf_alignnet.tracking.cues import camera, motion
from tf_alignnet.tracking.cues.motion import Slots
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.densities import TINY

# A slot is rebuilt from this many of its latest rows.
RECALLED = 50


class CommonMotion(NamedTuple):
    """The motion that a recording's objects share.

    Attributes:
        ranks: int [rows]: the rank of each row's frame.
        elapsed: [frames]: the intervals since the frame before.
        steps: [frames, features]: the common motion since then.
        travelled: [frames, features]: its sum so far.
        own: [rows, features]: how that frame's step differs without the row's own.
    """

    ranks: np.ndarray
    elapsed: np.ndarray
    steps: np.ndarray
    travelled: np.ndarray
    own: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, seen: Seen, links: np.ndarray) -> Self:
        """`camera.common_step` along the `links` [links, 2] of rows at these `times`."""
        frames, ranks = np.unique(times, return_inverse=True)
        sources, targets = links[np.diff(ranks[links])[:, 0] == 1].T
        moved, at = seen.values[targets] - seen.values[sources], ranks[targets]
        weights = seen.known[sources] * seen.known[targets]
        weights = weights / np.hypot(1, moved - camera.median_steps(at, moved)[0])
        (sums, totals), own = np.zeros((2, len(frames), moved.shape[1])), np.zeros_like(seen.values)
        np.add.at(sums, at, weights * moved)
        np.add.at(totals, at, weights)
        steps = sums / (totals + TINY)
        own[targets] = (sums[at] - weights * moved) / (totals[at] - weights + TINY) - steps[at]
        return cls(ranks, np.diff(frames, prepend=frames[0] - 1), steps, steps.cumsum(axis=0), own)

    def waiting(
        self, slots: Slots, sources: np.ndarray, targets: np.ndarray, gaps: np.ndarray
    ) -> tuple[Slots, np.ndarray]:
        """The `slots` of `sources`, `gaps` later in the frames of `targets`; and the drift."""
        latest = self.ranks[targets] - 1
        carried = self.travelled[latest] - self.travelled[self.ranks[sources]]
        lapse = np.minimum(self.elapsed[latest + 1], motion.AGE_KNOTS[1]) / self.elapsed[latest]
        aged = slots._replace(age=single(gaps[:, None]), carried=single(carried))
        return aged, single(self.steps[latest] * lapse[:, None])


def with_restarts(links: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The `links` less a few, which makes young slots of old ones."""
    return links[rng.random(len(links)) * RECALLED > 1]


def slots_along(
    times: np.ndarray, seen: Seen, strength: np.ndarray, links: np.ndarray, common: CommonMotion
) -> Slots:
    """Each row's slot just after it has taken that row, if tracks follow the `links` [links, 2].

    The rows are in the order of their `times`, which count intervals. `strength` is [rows, 1].
    """
    rows, width = seen.values.shape
    previous, travelled = np.full(rows, rows), common.travelled[common.ranks]
    previous[links[:, 1]] = links[:, 0]
    ages, carried = np.zeros((rows, 1), np.float32), np.zeros_like(seen.values)
    ages[links[:, 1]] = np.diff(times[links])
    carried[links[:, 1]] = travelled[links[:, 1]] - travelled[links[:, 0]]
    depths = sightings_around(from_links(links, rows))[0]
    objects, ones = np.zeros((rows + 1, sum(Slots.widths(width))), np.float32), np.ones_like(ages)
    for i in np.split(np.argsort(depths, kind="stable"), np.bincount(depths).cumsum()[:-1]):
        before = Slots.of(objects[previous[i]], width)._replace(age=ages[i], carried=carried[i])
        after = motion.observe(before, seen.values[i], seen.known[i], strength[i], ones[: len(i)])
        objects[i] = np.concatenate(after, axis=1)
    return Slots.of(objects[:-1], width)


class Ends(NamedTuple):
    """Tracks as the memory holds them after their last rows.

    Attributes:
        rows: int [tracks]: the last row of each.
        slots: Its slot just after that row.
        descriptors: [tracks, width]: the mean of its latest rows'.
    """

    rows: np.ndarray
    slots: Slots
    descriptors: np.ndarray


def ends_of(
    times: np.ndarray, seen: Seen, strength: np.ndarray, links: np.ndarray, common: CommonMotion
) -> Ends:
    """The ends of the tracks that `slots_along` would follow, from their last `RECALLED` rows."""
    tracks = from_links(links, len(times))
    after = sightings_around(tracks)[1]
    rows, near = np.flatnonzero(after == 0), np.flatnonzero(after < RECALLED)
    places = np.full(len(times), -1)
    places[near] = np.arange(len(near))
    recent = places[links[places[links[:, 0]] >= 0]]
    common = common._replace(ranks=common.ranks[near])
    slots = slots_along(times[near], seen.part(near), strength[near], recent, common)
    shares = 1 / np.bincount(tracks[near])[tracks[near]].astype(np.float32)
    means = csr_array((shares, (tracks[near], near)), (len(rows), len(times))) @ seen.descriptors
    return Ends(rows, slots.take(places[rows]), means[tracks[rows]])
