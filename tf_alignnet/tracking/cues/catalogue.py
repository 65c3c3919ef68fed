"""The cues that tell objects apart by their own columns, as one layer.

To add one, write a `Cue` in this folder and name it in `CUES`. Fitting then measures it, the step
and hindsight weigh it, and it is stored, served and reported.
"""

import itertools
from collections.abc import Mapping

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.keras2 import keras
from tf_alignnet.tracking.cues.appearance import Embedding
from tf_alignnet.tracking.cues.classes import Classes
from tf_alignnet.tracking.cues.cue import Cue, Evidence, Sample
from tf_alignnet.tracking.maths.backends import Array, backend

# A state holds their descriptors in this order, so a new one goes last.
CUES: dict[str, type[Cue]] = {"embedding": Embedding, "classes": Classes}

# The least share of a new descriptor in a slot's mean.
_LEAST_SHARE = 0.05


def measure(columns: Columns, sample: Sample) -> dict[str, Evidence]:
    """What each cue is worth, of those that the table has and that are worth something."""
    found = {
        name: kind.measure(sample.recording.inputs[:, columns.places(kind.reads(columns))], sample)
        for name, kind in CUES.items()
        if kind.reads(columns)
    }
    return {name: evidence for name, evidence in found.items() if evidence is not None}


class Cues(keras.layers.Layer):
    """The cues that are named in `widths`, with their descriptors side by side."""

    def __init__(self, columns: Columns, widths: Mapping[str, int]):
        super().__init__()
        self.members = {n: kind(columns, widths[n]) for n, kind in CUES.items() if n in widths}
        stops = np.cumsum([0, *(cue.width for cue in self.members.values())]).tolist()
        self.width, self.slices = (
            stops[-1],
            list(itertools.starmap(slice, itertools.pairwise(stops))),
        )

    def encode(self, inputs: Array) -> Array:
        """float32 [rows, width], from float64 [rows, inputs]."""
        xp = backend(inputs)
        parts = [cue.encode(xp.columns(inputs, cue.places)) for cue in self.members.values()]
        return xp.concat(parts) if parts else xp.cast(inputs[:, :0], np.float32)

    def with_lookalikes(
        self, candidates: Array, remembered: Array, found: Array, mask: Array
    ) -> Array:
        """`candidates` [slots, k], and for each cue the detection most like the slot, or -1."""
        xp = backend(candidates)
        for cue, part in zip(self.members.values(), self.slices, strict=True):
            if (likeness := cue.likeness(remembered[:, part], found[:, part])) is not None:
                best = xp.argmax(xp.where(mask, likeness, -np.inf))
                is_new = (xp.min(xp.abs(candidates - best), -1, True) > 0) & xp.take(mask, best)
                candidates = xp.concat([candidates, xp.where(is_new, best, -1)])
        return candidates

    def weigh(self, gains: Array, remembered: Array, found: Array) -> Array:
        """`Cue.weigh` of each cue in turn."""
        for cue, part in zip(self.members.values(), self.slices, strict=True):
            gains = cue.weigh(gains, remembered[:, part], found[:, part])
        return gains


def running_mean(means: Array, taken: Array, counts: Array) -> Array:
    """The slots' `means` once they have `taken` descriptors, and so been seen `counts` times."""
    return means + (taken - means) * backend(means).maximum(1 / counts, _LEAST_SHARE)
