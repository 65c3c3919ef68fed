"""From unlabelled sequences to what `fit` needs: a model that starts well, and batches of pairs."""

import dataclasses
import warnings
from typing import Any, Self

import numpy as np
import tensorflow as tf

from alignnet_io.slots import Videos
from tf_alignnet.learning import empty_slots, linking, tracklet_pairs
from tf_alignnet.learning.projection import ProjectionEncoder

# Below these values of `linking.continuity`, there is nothing to learn, and little.
_NO_CONTINUITY, _WEAK_CONTINUITY = 0.2, 0.6
_CURE = (
    "Check that the frames are in order and that the axes are [videos, time, slots, features]; or "
    "use more frames a second, or features that tell the objects apart."
)


class WeakSequencesWarning(UserWarning):
    """The sequences teach an aligner little, so that it will often be wrong."""


@dataclasses.dataclass(frozen=True)
class SelfSupervision:
    """The pseudo-labels of some videos.

    Attributes:
        videos: What to learn from, with every empty slot marked.
        empty: What the spare slots hold, if they were not marked.
        linker: The discriminants, which also find the tracklets of other videos.
        continuity: See `linking.continuity`.
        pairs: See `tracklet_pairs.draw_pairs`.
    """

    videos: Videos
    empty: empty_slots.EmptyVector | None
    linker: linking.Linker
    continuity: float
    pairs: np.ndarray

    @classmethod
    def of(cls, videos: Videos, *, seed: int = 0) -> Self:
        """Finds them, or raises an error if the videos cannot teach an aligner."""
        empty = empty_slots.find(videos)
        videos = videos if empty is None else empty.marked_in(videos)
        rng = np.random.default_rng(seed)
        linker = linking.calibrate(videos, linking.Analysis(videos, rng))
        continuity = linking.continuity(videos, linker, rng)
        finding = (
            f"beyond chance, {max(continuity, 0):.0%} of the sightings are clearly like one of "
            "the next frame"
        )
        if continuity < _NO_CONTINUITY:
            raise ValueError(f"These sequences cannot teach an aligner: {finding}. {_CURE}")
        if continuity < _WEAK_CONTINUITY:
            message = f"These sequences teach little, so expect many wrong ids: {finding}. {_CURE}"
            warnings.warn(message, WeakSequencesWarning, stacklevel=3)
        metric = linker.by_gap[-1].metric
        pairs = tracklet_pairs.draw_pairs(videos, linker.tracklets(videos), metric, rng)
        return cls(videos, empty, linker, continuity, pairs)

    def model_arguments(self) -> dict[str, Any]:
        """The arguments of a new `AlignNet` that depend on these videos, with a new encoder."""
        features, directions = self.linker.by_gap[0].directions.shape
        encoder = ProjectionEncoder(
            features=features,
            directions=directions,
            columns=self.videos.names,
            empty_directions=0 if self.empty is None else self.empty.metric.shape[1],
        )
        encoder.start_from(self.linker, self.videos.sightings.std(axis=0), self.empty)
        return {"encoder": encoder, "features": features}

    def batches(self, batch_size: int, start: int = 0) -> tf.data.Dataset:
        """Endless batches of pairs, from batch number `start` on."""
        return tracklet_pairs.pair_batches(
            self.videos.sightings, self.pairs, batch_size=batch_size, start=start
        )
