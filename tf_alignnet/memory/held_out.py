"""Scores an aligner on held-out sequences that have no true ids, beside Hungarian matching.

The tracklets stand in for the truth. They are the links that are easy, so each is hidden for a
quarter of the time, and the memory must find its objects again.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from alignnet_io.slots import Videos
from tf_alignnet import baselines
from tf_alignnet.learning import linking
from tf_alignnet.learning import tracklets as chains
from tf_alignnet.memory.step import SequenceMemory
from tf_alignnet.metrics import Scorer

OURS = "AlignNet"
ON_RAW = "Hungarian, on the raw features"
ON_STANDARDISED = "Hungarian, on standardised features"
ON_PROJECTION = "Hungarian, on the learned projection"

_CLIP_FRAMES, _MOST_SLOTS = 100, 20_000
_LONGEST_OCCLUSION = 10
# The memory has this many times the slots of a frame, so that room decides nothing.
_ROOM = 4


class HeldOutScores(NamedTuple):
    """What `score` finds.

    Attributes:
        accuracies: For each method, the share of the scored sightings that have the right id.
        sightings: How many were scored.
        coverage: The share of all sightings that lie in a tracklet of two or more.
    """

    accuracies: dict[str, float]
    sightings: int
    coverage: float


def score(aligner: Scorer, linker: linking.Linker, videos: Videos, seed: int = 0) -> HeldOutScores:
    """Runs the aligner's memory, and each baseline's, over clips of `videos`."""
    videos = videos.clips(_CLIP_FRAMES).first(_MOST_SLOTS)
    tracklets = linker.tracklets(videos)
    tracklets = np.where(tracklets >= 0, tracklets, tracklets.max() + np.cumsum(tracklets < 0))
    linked = np.bincount(tracklets)[tracklets] > 1
    rng = np.random.default_rng(seed)
    visible = chains.unoccluded(videos.frames, tracklets, _LONGEST_OCCLUSION, rng)
    scored, meet = visible & linked, chains.meetings(tracklets, videos.frames)
    if not scored.any():
        return HeldOutScores({}, 0, float(linked.mean()))

    def accuracy(ids: np.ndarray) -> float:
        return chains.agreement(tracklets[scored], ids[videos.mask][scored], meet)

    mask = videos.padded(visible, False)
    capacity = _ROOM * mask.shape[2]
    _, written = SequenceMemory(aligner, capacity=capacity, rule="hard")(videos.slots, mask)
    rivals = hungarian_scores(linker, videos, mask, capacity, accuracy)
    accuracies = {OURS: accuracy(written.ids.numpy()), **rivals}
    return HeldOutScores(accuracies, int(scored.sum()), float(linked.mean()))


def hungarian_scores(
    linker: linking.Linker,
    videos: Videos,
    mask: np.ndarray,
    capacity: int,
    accuracy: Callable[[np.ndarray], float],
) -> Mapping[str, float]:
    """The accuracy of `baselines.hungarian_ids` on three distances, each with its best gate.

    The last is the aligner without its network: it has the linear discriminants, and is told
    which slots are duplicates.

    Args:
        linker: What was learned of other videos of this kind.
        videos: What to score on.
        mask: bool [videos, time, slots]: the slots to show.
        capacity: The memory's number of slots.
        accuracy: Scores ids [videos, time, slots].
    """
    raw = (videos.slots - linker.mean)[..., videos.complete]
    spread = raw[videos.mask].std(axis=0)
    standardised = raw / np.where(spread > 0, spread, 1)
    projected = (videos.slots - linker.mean) @ linker.by_gap[-1].metric
    twins = linker.first_twins(videos.slots, mask)

    def with_twins(ids: np.ndarray) -> float:
        return accuracy(np.take_along_axis(ids, twins, axis=2))

    distinct = mask & (twins == np.arange(mask.shape[2]))
    return {
        ON_RAW: baselines.best_hungarian_score(raw, mask, capacity, accuracy),
        ON_STANDARDISED: baselines.best_hungarian_score(standardised, mask, capacity, accuracy),
        ON_PROJECTION: baselines.best_hungarian_score(projected, distinct, capacity, with_twins),
    }
